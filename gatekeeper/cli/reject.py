"""`gatekeeper reject`."""

from typing import Any

import click

from gatekeeper.cli import signing
from gatekeeper.cli.approve import countersign
from gatekeeper.trust.documents import REJECTED


@click.command()
@signing.dossier
@signing.role
@click.option(
    "--reason",
    default="I do not agree to this release.",
    callback=signing.checked_reason,
    help="The grounds, shown in the signature.",
)
@signing.release
@signing.trust
@signing.yes
def command(**given: Any) -> None:
    """Verify a dossier, show its summary, and countersign its PDF with a refusal.

    Send the PDF to the custodian, whose `gatekeeper ledger import` makes the refusal stick.
    """
    countersign(**given, decision=REJECTED)
