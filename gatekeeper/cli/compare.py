"""`gatekeeper compare`."""

from pathlib import Path
from typing import Any

import click

from gatekeeper.cli import options
from gatekeeper.cli.running import running
from gatekeeper.cli.scoreboard import finish, signed
from gatekeeper.data.load import read_like, read_study
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.load import load_policy
from gatekeeper.system.progress import step
from gatekeeper.trust.ledger.sources import evidence_for
from gatekeeper.workflows.compare import compare
from gatekeeper.workflows.outputs import dossier_folder
from gatekeeper.workflows.scoreboard import distinct_names


@click.command()
@click.argument("real", type=options.EXISTING)
@click.argument("releases", type=options.EXISTING, nargs=-1, required=True)
@options.holdout
@options.policy
@options.schema
@options.sheet
@options.target
@options.seed
@options.out
@options.no_report
@options.as_json
@options.templates
@options.scheduler
def command(real: Path, releases: tuple[Path, ...], **given: Any) -> None:
    """Rank several RELEASES of REAL in one signed dossier.

    The exit code is that of the worst. To clear the one that you choose, run `check` on it.
    """
    policy = load_policy(given["policy"], installed())
    tables = (real, *releases, given["holdout"])
    folder = None if given["no_report"] else dossier_folder(given["out"], "comparison", tables)
    with running(folder, given["scheduler"]):
        with step("Reading"):
            reading = {name: given[name] for name in ("schema", "sheet", "target")}
            source, first, holdout = read_study(real, releases[0], given["holdout"], **reading)
            read = [first, *(read_like(path, source, given["sheet"]) for path in releases[1:])]
        named = dict(zip(distinct_names(path.name for path in releases), read, strict=True))
        evidence = evidence_for(source, holdout, read)
        board = compare(source, named, holdout, policy, given["seed"], evidence)
        board = signed(board, folder, given["templates"], source, holdout, read)
    finish(board, folder, given["as_json"])
