"""`gatekeeper schema`."""

from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.data.declared import load_schema
from gatekeeper.data.io.locations import Location
from gatekeeper.workflows.schema import draft_schema


@click.command()
@click.argument("real", type=options.TABLES)
@click.option("--output", type=options.NEW, help="A new file.  [default: print it]")
@options.schema
@options.sheet
@options.encoding
def command(
    real: Location,
    output: Path | None,
    schema: Path | None,
    sheet: str | None,
    encoding: str | None,
) -> None:
    """Draft a schema to edit: how each column of REAL is read, and how its tables are linked."""
    text = draft_schema(real, load_schema(schema, encoding), sheet, output)
    if output:
        click.echo(f"Wrote {output}. Edit it, and pass it with --schema.")
    else:
        click.echo(text.encode(), nl=False)  # TOML is UTF-8, whatever the terminal is
