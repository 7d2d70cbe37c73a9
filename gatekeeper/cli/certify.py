"""`gatekeeper certify`."""

from pathlib import Path

import click

from gatekeeper.cli import options, signing
from gatekeeper.cli.options import NEW
from gatekeeper.data.io.locations import Location
from gatekeeper.workflows.certify import certify


@click.command()
@signing.dossier
@click.option("--output", required=True, type=NEW, help="The certificate's PDF.")
@signing.release
@options.templates
def command(dossier: Path, output: Path, release: Location | None, templates: Path | None) -> None:
    """Issue the recipient's one-page certificate for a cleared release."""
    certify(dossier, output, release, templates)
    signing.say([f"Wrote {output}. Send it with the release, and keep the dossier here."])
