"""`gatekeeper split`."""

from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.data.declared import load_schema
from gatekeeper.data.io.locations import Location
from gatekeeper.data.split import USUAL_SHARE
from gatekeeper.workflows.split import split

SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)
ENOUGH = 300  # people on each side, for the membership attack


@click.command()
@click.argument("real", type=options.TABLES)
@click.option("--train", type=options.NEW, required=True, help="A new file, for the synthesizer.")
@click.option("--holdout", type=options.NEW, required=True, help="A new file, to keep from it.")
@click.option(
    "--share", type=SHARE, help=f"A person's chance of being set aside.  [default: {USUAL_SHARE}]"
)
@click.option("--size", type=click.IntRange(1), help="Exactly how many people to set aside.")
@options.schema
@options.sheet
@options.encoding
@options.seed
def command(
    real: Location,
    train: Path,
    holdout: Path,
    share: float | None,
    size: int | None,
    schema: Path | None,
    sheet: str | None,
    encoding: str | None,
    seed: int,
) -> None:
    """Set people aside at random, each with all their rows, and note it in the ledger.

    With the same share and seed, a person stays on their side as others join. If REAL is a folder
    or a database, the two parts are folders.
    """
    if share and size:
        raise click.UsageError("Give --share or --size, not both.")
    declared, wanted = load_schema(schema, encoding), size or share or USUAL_SHARE
    kept, held, left_out = split(
        real, train, holdout, size=wanted, schema=declared, sheet=sheet, seed=seed
    )
    for part in left_out:
        click.echo(f"Left out of both parts: {part}.", err=True)
    click.echo(
        f"Wrote {kept:,} people to {train} and {held:,} to {holdout}. "
        "Keep the holdout from whoever makes the release."
    )
    if held < ENOUGH <= (kept + held) // 2:
        click.echo(
            f"The membership attack needs {ENOUGH} people in the holdout. To have it run, split "
            "again with a larger --share before the release is made.",
            err=True,
        )
