"""`gatekeeper approve`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from gatekeeper.cli import signing
from gatekeeper.signoff import sign_off
from gatekeeper.trust.approvals import key_for
from gatekeeper.trust.documents import APPROVED, REJECTED
from gatekeeper.trust.status import Status
from gatekeeper.trust.summary import summarise
from gatekeeper.trust.verifying import verify


@click.command()
@signing.dossier
@signing.role
@click.option(
    "--reason",
    default="I have read this dossier and approve the release.",
    callback=signing.checked_reason,
    help="The grounds, shown in the signature.",
)
@signing.release
@signing.trust
@signing.yes
def command(**given: Any) -> None:
    """Verify a dossier that passed, show its summary, and countersign its PDF."""
    countersign(**given, decision=APPROVED)


def countersign(
    *,
    dossier: Path,
    role: str,
    reason: str,
    release: Path | None,
    trusted: Sequence[Path],
    yes: bool,
    decision: str,
) -> None:
    """`reject` goes the same way."""
    verified = verify(dossier, release, trusted)
    signing.say(summarise(verified))
    key = key_for(role, verified, rejecting=decision == REJECTED)
    if not yes:
        click.confirm(f"Sign as '{role}': \"{decision}: {reason}\"?", abort=True, err=True)
    sign_off(verified, key, role, reason, decision)
    after = verify(dossier, release, trusted)
    waiting = after.document.missing if after.status is Status.AWAITING else []
    status = f"{after.status} by {', '.join(waiting)}" if waiting else after.status
    signing.say([f"Signed {after.document.path} as '{role}'. Its status is now: {status}."])
