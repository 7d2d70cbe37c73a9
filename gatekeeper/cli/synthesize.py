"""`gatekeeper synthesize`."""

import json
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from gatekeeper.cli import options
from gatekeeper.cli.progress import showing_progress
from gatekeeper.data.declared import load_schema
from gatekeeper.data.io.write import require_writable, write_dataset
from gatekeeper.data.load import read_real
from gatekeeper.workflows.synthesize import (
    DEFAULT,
    DEFAULT_FOR_LINKED,
    choose_synthesizer,
    make_release,
    overlaid,
)


def _setting(text: str) -> dict[str, Any]:
    """A line of TOML, whose value needs no quotes if it is a word."""
    key, equals, value = text.partition("=")
    for spelt in (value, json.dumps(value)):
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"{key}{equals}{spelt}")
    raise click.BadParameter(f"'{text}' is not like leaf=50 or methods.\"my column\"=normal.")


@click.command()
@click.argument("real", type=options.TABLES)
@click.option(
    "--method",
    help=f"A synthesizer's name.  [default: {DEFAULT}; for linked tables, {DEFAULT_FOR_LINKED}]",
)
@click.option(
    "--output", type=options.NEW, required=True, help="A new file; for linked tables, a folder."
)
@click.option("--rows", type=int, help="How many people to make.  [default: as many as in REAL]")
@click.option(
    "--set",
    "settings",
    type=_setting,
    multiple=True,
    metavar="KEY=VALUE",
    help="A setting of the synthesizer, over the schema's.",
)
@options.schema
@options.sheet
@options.encoding
@options.seed
def command(
    real: Path,
    method: str | None,
    output: Path,
    rows: int | None,
    settings: tuple[dict[str, Any], ...],
    schema: Path | None,
    sheet: str | None,
    encoding: str | None,
    seed: int,
) -> None:
    """Make a release from REAL. `gatekeeper plugins` lists the methods and their settings.

    The release is not cleared until `gatekeeper check` has passed it.
    """
    require_writable(output, folder=real.is_dir())
    with showing_progress():
        source = read_real(real, load_schema(schema, encoding), sheet)
        synthesizer = choose_synthesizer(source, method, overlaid(*settings))
        release = make_release(source, synthesizer, rows, seed)
        write_dataset(release, output)
    click.echo(
        f"Wrote {release.root.people:,} people to {output} with {synthesizer.name}. "
        "Run `gatekeeper check` on it before it leaves."
    )
