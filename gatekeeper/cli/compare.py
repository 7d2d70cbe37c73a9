"""`gatekeeper compare`."""

from typing import Any

import click

from gatekeeper.cli import options
from gatekeeper.cli.running import running
from gatekeeper.cli.scoreboard import finish, scoreboard_options
from gatekeeper.data.declared import load_schema
from gatekeeper.data.io.locations import Location
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.load import load_policy
from gatekeeper.workflows.check import read_inputs
from gatekeeper.workflows.compare import compare
from gatekeeper.workflows.outputs import dossier_folder
from gatekeeper.workflows.scoreboard import enter_scoreboard


@click.command()
@click.argument("real", type=options.TABLES)
@click.argument("releases", type=options.TABLES, nargs=-1, required=True)
@options.holdout
@scoreboard_options
def command(real: Location, releases: tuple[Location, ...], **given: Any) -> None:
    """Rank several RELEASES of REAL in one signed dossier.

    The exit code is that of the worst. To clear the one that you choose, run `check` on it.
    """
    policy = load_policy(given["policy"], installed())
    tables = (real, *releases, given["holdout"])
    folder = None if given["no_report"] else dossier_folder(given["out"], "comparison", tables)
    with running(folder, given["scheduler"]):
        schema = load_schema(given["schema"], given["encoding"])
        inputs = read_inputs(
            real, releases, given["holdout"], schema, given["sheet"], given["target"]
        )
        board = compare(inputs, [path.name for path in releases], policy, given["seed"])
        board = enter_scoreboard(board, inputs, folder, given["templates"])
    finish(board, folder, given["as_json"])
