"""`gatekeeper split`."""

from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.data.declared import load_schema
from gatekeeper.data.io.write import require_writable
from gatekeeper.data.load import real_sheets, typed_real
from gatekeeper.data.split import USUAL_SHARE, draw, write_parts
from gatekeeper.model.study import seeded
from gatekeeper.system.files import require_outside
from gatekeeper.trust.ledger.sources import record_split
from gatekeeper.workflows.dossier import prepare_to_sign

SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)


@click.command()
@click.argument("real", type=options.TABLES)
@click.option("--train", type=options.NEW, required=True, help="A new file, for the synthesizer.")
@click.option("--holdout", type=options.NEW, required=True, help="A new file, to keep from it.")
@click.option("--share", type=SHARE, help=f"Of the people, to set aside.  [default: {USUAL_SHARE}]")
@click.option("--size", type=click.IntRange(1), help="How many people to set aside.")
@options.schema
@options.sheet
@options.encoding
@options.seed
def command(
    real: Path,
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

    If REAL is a folder of linked tables, the two parts are folders too.
    """
    if share and size:
        raise click.UsageError("Give --share or --size, not both.")
    places = train.resolve(), holdout.resolve()
    if places[0].is_relative_to(places[1]) or places[1].is_relative_to(places[0]):
        raise click.UsageError("Give --train and --holdout separate places.")
    for path in (train, holdout):
        require_outside(path, [real])
        require_writable(path, folder=real.is_dir())
    declared = load_schema(schema, encoding)
    read = real_sheets(real, declared, sheet)
    source = typed_real(read, declared)
    split = draw(read, source, size or share or USUAL_SHARE, seeded(seed, "split"))
    prepare_to_sign()
    write_parts(read, split, train, holdout, folders=real.is_dir())
    record_split(split.part(source, train, held=False), split.part(source, holdout, held=True))
    for part in source.unexamined:
        click.echo(f"Left out of both parts: {part}.", err=True)
    click.echo(
        f"Wrote {split.kept_people:,} people to {train} and {split.held_people:,} to {holdout}. "
        "Keep the holdout from whoever makes the release."
    )
