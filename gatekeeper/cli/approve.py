"""`gatekeeper approve`."""

from typing import Any

import click

from gatekeeper.cli import signing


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
    signing.countersign(**given, rejecting=False)
