"""`gatekeeper schema`."""

from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.data.declared import load_schema
from gatekeeper.data.draft import drafted
from gatekeeper.data.load import read_real
from gatekeeper.system.files import require_new, require_outside, write_new


@click.command()
@click.argument("real", type=options.TABLES)
@click.option("--output", type=options.NEW, help="A new file.  [default: print it]")
@options.schema
@options.sheet
@options.encoding
def command(
    real: Path, output: Path | None, schema: Path | None, sheet: str | None, encoding: str | None
) -> None:
    """Draft a schema to edit: how each column of REAL is read, and how its tables are linked."""
    if output:
        require_new(output)
        require_outside(output, [real])
    text = drafted(read_real(real, load_schema(schema, encoding), sheet))
    if output:
        write_new(output, text)
        click.echo(f"Wrote {output}. Edit it, and pass it with --schema.")
    else:
        click.echo(text.encode(), nl=False)  # TOML is UTF-8, whatever the terminal is
