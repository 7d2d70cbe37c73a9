"""`gatekeeper review`."""

from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.cli.signing import say
from gatekeeper.data.declared import load_schema
from gatekeeper.data.io.locations import Location
from gatekeeper.data.load import read_study
from gatekeeper.system.files import require_new, require_outside, write_new
from gatekeeper.workflows.review import FEWEST_RECORDS, MOST_RECORDS, review_page, scores


@click.command()
@click.argument("real", type=options.TABLES)
@click.argument("synthetic", type=options.TABLES)
@click.option(
    "--output", type=options.NEW, default="review.html", show_default=True, help="The page."
)
@click.option(
    "--records", type=click.IntRange(FEWEST_RECORDS, MOST_RECORDS), default=100, show_default=True
)
@click.option(
    "--score",
    type=options.EXISTING_FILE,
    multiple=True,
    help="A reader's saved answers, to score instead of drawing a page.",
)
@options.schema
@options.sheet
@options.encoding
@options.seed
def command(
    real: Location,
    synthetic: Location,
    output: Path,
    records: int,
    score: tuple[Path, ...],
    schema: Path | None,
    sheet: str | None,
    encoding: str | None,
    seed: int,
) -> None:
    """Draw real and synthetic records into an offline page, for readers to tell apart."""
    if not score:
        require_new(output)
        require_outside(output, (real, synthetic))
    source, release, _ = read_study(
        real, synthetic, schema=load_schema(schema, encoding), sheet=sheet
    )
    if score:
        say(scores(score, source, release))
    else:
        write_new(output, review_page(source, release, records, seed), private=True)
        click.echo(
            f"Wrote {output}. It holds real records: give it only to those who may see them."
        )
