"""`gatekeeper verify`."""

from collections.abc import Sequence
from pathlib import Path

import click

from gatekeeper.cli import options, signing
from gatekeeper.cli.options import EXISTING, EXISTING_FILE
from gatekeeper.data.io.locations import Location
from gatekeeper.trust.status import Status
from gatekeeper.trust.summary import summarise
from gatekeeper.trust.verifying import verify


@click.command()
@click.argument("document", type=EXISTING)
@signing.release
@click.option("--no-release", is_flag=True, help="Verify the document alone, against no file.")
@signing.trust
@click.option(
    "--withdrawals",
    type=EXISTING_FILE,
    multiple=True,
    help="A custodian's signed list of withdrawn releases.",
)
@click.option(
    "--rerun",
    type=options.TABLES,
    metavar="REAL",
    help="Measure again on this real data, and compare.",
)
@options.holdout
@options.sheet
@click.option("--review", type=EXISTING_FILE, multiple=True, help="A reader's answers.")
@click.option(
    "--alongside",
    type=options.TABLES,
    multiple=True,
    help="An earlier release that the check attacked too.",
)
@click.pass_context
def command(
    ctx: click.Context,
    document: Path,
    release: Location | None,
    no_release: bool,
    trusted: Sequence[Path],
    withdrawals: Sequence[Path],
    rerun: Location | None,
    holdout: Location | None,
    sheet: str | None,
    review: Sequence[Path],
    alongside: Sequence[Location],
) -> None:
    """Is a document authentic, is it for this file, and is the file cleared?

    DOCUMENT is a dossier's folder, its report.pdf alone, or a certificate.
    """
    if no_release == (release is not None):
        raise click.UsageError("Give either --release FILE or --no-release.")
    if rerun and no_release:
        raise click.UsageError("--rerun needs --release.")
    if (holdout or sheet or review or alongside) and not rerun:
        raise click.UsageError("--holdout, --sheet, --review and --alongside are for --rerun.")
    verified = verify(document, release, trusted, withdrawals)
    lines, status = list(summarise(verified)), verified.status
    if rerun and release:
        from gatekeeper.workflows.rerun import measure_again

        again = measure_again(verified, rerun, release, holdout, sheet, review, alongside)
        lines.append(again.summary)
        status = status if again.agrees else min(status, Status.INCONCLUSIVE, key=[*Status].index)
    signing.say(lines)
    ctx.exit(status.exit_code)
