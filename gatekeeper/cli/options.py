"""Options that several commands share."""

from pathlib import Path
from typing import Any

import click

from gatekeeper.data.io.locations import DatabaseUrl, is_url, located


class LocalPath(click.Path):
    """Refuses a URL, whose password would else be printed, or become a folder's name."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, str) and is_url(value):
            self.fail("Give a path here, not a URL.", param, ctx)
        return super().convert(value, param, ctx)


class PathOrUrl(click.Path):
    """Gives a `Location`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        place = located(value)
        return place if isinstance(place, DatabaseUrl) else super().convert(place, param, ctx)


EXISTING = LocalPath(exists=True, path_type=Path)
EXISTING_FILE = LocalPath(exists=True, dir_okay=False, path_type=Path)
NEW = LocalPath(path_type=Path)
TABLES = PathOrUrl(exists=True, path_type=Path)  # real data, a release or a holdout
READING = ("schema", "sheet", "encoding", "target")

holdout = click.option("--holdout", type=TABLES, help="Real people whom the synthesizer never saw.")
policy = click.option(
    "--policy", default="standard", show_default=True, help="A shipped policy's name, or a file."
)
schema = click.option("--schema", type=EXISTING_FILE, help="Declares what should not be inferred.")
sheet = click.option("--sheet", help="The sheet to read, in a workbook that has several.")
encoding = click.option(
    "--encoding", metavar="NAME", help="For a text file whose encoding cannot be told."
)
target = click.option("--target", help="A column to predict, to measure utility.")
seed = click.option("--seed", type=int, default=0, show_default=True, help="For repeatable runs.")
out = click.option("--out", type=NEW, help="The dossier's folder, which must not exist yet.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
no_report = click.option(
    "--no-report", is_flag=True, help="Write no dossier. The ledger still records the run."
)
templates = click.option(
    "--templates",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with your own letterhead and wording.",
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on this Dask cluster. Real data goes to its workers.",
)
