"""`gatekeeper request`, and `gatekeeper ledger import`, which takes the answer."""

from collections.abc import Sequence
from pathlib import Path

import click

from gatekeeper.cli import options, signing
from gatekeeper.trust.approvals.importing import import_decisions


@click.command()
@signing.dossier
@click.option("--role", required=True, help="The role to ask, which the policy names.")
@click.option("--output", required=True, type=options.NEW, metavar="PAGE.html", help="The page.")
@options.templates
def command(dossier: Path, role: str, output: Path, templates: Path | None) -> None:
    """Write one offline page, on which an approver reads a dossier and signs a decision."""
    from gatekeeper.workflows.approve import request_decision  # `ledger` need not load the reports

    request_decision(dossier, role, output, templates)
    signing.say(
        [
            f"Wrote {output}. It holds the dossier, so send it only to your '{role}'.",
            "Give the file that they send back to `gatekeeper ledger import`.",
        ]
    )


@click.command("import")
@click.argument("file", type=options.EXISTING)
@click.option(
    "--fingerprint",
    help="As the approver read it to you. Trusts their browser's key for the role, from now on.",
)
@signing.trust
def import_command(file: Path, fingerprint: str | None, trusted: Sequence[Path]) -> None:
    """Enter the decisions in a countersigned dossier, or in a file from an approval page."""
    signing.say(import_decisions(file, trusted, fingerprint))
