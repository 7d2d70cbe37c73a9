"""`gatekeeper synthesize`."""

import json
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from gatekeeper.cli import options
from gatekeeper.cli.progress import showing_progress
from gatekeeper.data.io.locations import Location
from gatekeeper.model.guarantee import budget_text
from gatekeeper.workflows.synthesize import (
    DEFAULT,
    DEFAULT_FOR_LINKED,
    DEFAULT_PRIVATE,
    SynthesisRequest,
    overlaid,
    write_release,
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
    "--epsilon", type=float, help=f"The budget of differential privacy, for {DEFAULT_PRIVATE}."
)
@click.option("--delta", type=float, help="Its delta.  [default: 1e-9]")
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
    real: Location,
    method: str | None,
    output: Path,
    rows: int | None,
    epsilon: float | None,
    delta: float | None,
    settings: tuple[dict[str, Any], ...],
    schema: Path | None,
    sheet: str | None,
    encoding: str | None,
    seed: int,
) -> None:
    """Make a release from REAL. `gatekeeper plugins` lists the methods and their settings.

    The release is not cleared until `gatekeeper check` has passed it.
    """
    budget = {k: v for k, v in {"epsilon": epsilon, "delta": delta}.items() if v is not None}
    chosen = overlaid(*settings, budget)
    request = SynthesisRequest(method, rows, schema, seed, sheet, encoding, chosen)
    with showing_progress():
        made, spent = write_release(real, output, request)
    click.echo(
        f"Wrote {made.release.root.people:,} people to {output} with {made.release.name}. "
        "Only you can read it. Run `gatekeeper check` on it before it leaves."
    )
    if made.guarantee and spent:
        click.echo(
            f"It is differentially private with {budget_text(made.guarantee)}. "
            f"All runs on these people come to {budget_text(spent)}."
        )
