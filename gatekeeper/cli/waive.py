"""`gatekeeper waive`."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import click

from gatekeeper.cli import signing
from gatekeeper.cli.options import NEW
from gatekeeper.trust.approvals.waivers import write_waiver
from gatekeeper.trust.verifying import verify


@click.command()
@signing.dossier
@click.option("--rule", required=True, help="The id of the rule to waive.")
@signing.reason(required=True)
@signing.expires(required=True, help="Its last day, and that of a clearance that rests on it.")
@click.option("--output", required=True, type=NEW, help="The waiver's file.")
@signing.trust
def command(
    dossier: Path, rule: str, reason: str, expires: date, output: Path, trusted: Sequence[Path]
) -> None:
    """Sign an exception to one rule, for the release and the policy of a dossier."""
    write_waiver(verify(dossier, trusted=trusted).check, rule, reason, expires, output)
    signing.say([f"Wrote {output}. Run the check again with --waiver {output}."])
