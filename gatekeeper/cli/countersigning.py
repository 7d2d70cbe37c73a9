"""The command behind `approve` and `reject`, which differ only in what they sign."""

from collections.abc import Sequence
from pathlib import Path

import click

from gatekeeper.cli import signing
from gatekeeper.trust.approvals.countersigning import key_for
from gatekeeper.trust.status import Status
from gatekeeper.trust.summary import summarise
from gatekeeper.trust.verifying import verify
from gatekeeper.workflows.certify import sign_off


def countersigning(decision: str, usual_reason: str, summary: str) -> click.Command:
    @click.command(help=summary)
    @signing.dossier
    @click.option("--role", required=True, help="The role to sign as, which the policy names.")
    @signing.reason(default=usual_reason)
    @signing.release
    @signing.trust
    @click.option("--yes", "-y", is_flag=True, help="Sign without asking.")
    def command(
        dossier: Path,
        role: str,
        reason: str,
        release: Path | None,
        trusted: Sequence[Path],
        yes: bool,
    ) -> None:
        verified = verify(dossier, release, trusted)
        signing.say(summarise(verified))
        key = key_for(role, verified, decision)
        if not yes:
            click.confirm(f"Sign \"{decision}: {reason}\" as '{role}'?", abort=True, err=True)
        sign_off(verified, key, role, reason, decision)
        after = verify(dossier, release, trusted)
        whom = f" by {', '.join(after.document.missing)}" if after.status is Status.AWAITING else ""
        signing.say([f"Signed {after.document.path} as '{role}'. Status: {after.status}{whom}."])

    return command
