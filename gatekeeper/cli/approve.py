"""`gatekeeper approve`. `reject` is the same command with the other answer."""

from collections.abc import Sequence
from pathlib import Path

import click

from gatekeeper.cli import signing
from gatekeeper.data.io.locations import Location
from gatekeeper.trust.approvals.countersigning import key_for
from gatekeeper.trust.approvals.sign_offs import Answer
from gatekeeper.trust.status import Status
from gatekeeper.trust.summary import summarise
from gatekeeper.trust.verifying import verify
from gatekeeper.workflows.approve import sign_dossier


def countersigning(answer: Answer, usual_reason: str, summary: str) -> click.Command:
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
        release: Location | None,
        trusted: Sequence[Path],
        yes: bool,
    ) -> None:
        verified = verify(dossier, release, trusted)
        signing.say(summarise(verified))
        key_for(role, verified, answer)  # refuses before the question
        if not yes:
            click.confirm(f"Sign \"{answer}: {reason}\" as '{role}'?", abort=True, err=True)
        after = sign_dossier(verified, role, answer, reason, trusted)
        whom = f" by {', '.join(after.tally.missing)}" if after.status is Status.AWAITING else ""
        signing.say([f"Signed {after.document.path} as '{role}'. Status: {after.status}{whom}."])

    return command


command = countersigning(
    Answer.APPROVED,
    usual_reason="I have read this dossier and approve the release.",
    summary="Verify a dossier that passed, show its summary, and countersign its PDF.",
)
