"""`gatekeeper audit`."""

import math
from pathlib import Path
from typing import Any

import click

from gatekeeper.cli import options
from gatekeeper.cli.running import running
from gatekeeper.cli.scoreboard import finish, scoreboard_options
from gatekeeper.data.declared import load_schema
from gatekeeper.data.io.locations import Location
from gatekeeper.data.load import read_real
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.load import load_policy
from gatekeeper.system.files import require_outside
from gatekeeper.workflows.audit import method_program, prepare_for_vendor, run_audit
from gatekeeper.workflows.audit.canaries import set_up_trial
from gatekeeper.workflows.audit.programs import Program
from gatekeeper.workflows.audit.scoring import Audit
from gatekeeper.workflows.check import Inputs
from gatekeeper.workflows.outputs import dossier_folder
from gatekeeper.workflows.scoreboard import enter_scoreboard


def _a_number(ctx: click.Context, option: click.Parameter, value: float | None) -> float | None:
    """NaN lies within every range, and no bound would ever exceed it."""
    if value is not None and math.isnan(value):
        raise click.BadParameter("give a number.")
    return value


@click.command()
@click.argument("real", type=options.TABLES)
@click.option("--method", multiple=True, metavar="NAME", help="A synthesizer plugin.")
@click.option(
    "--command",
    multiple=True,
    metavar="TEMPLATE",
    help="Any program, run without a shell. {input}, {output}, {rows} and {seed} are filled in.",
)
@click.option("--allow-network", is_flag=True, help="Leave --command's programs their network.")
@click.option("--prepare", type=options.NEW, help="Only write the training file, for a vendor.")
@click.option("--score", type=options.EXISTING, multiple=True, help="What the vendor made from it.")
@click.option(
    "--claimed-epsilon",
    type=click.FloatRange(0, 1e6),
    callback=_a_number,
    help="Fail if the canaries refute it.",
)
@click.option("--runs", type=click.IntRange(1, 100), default=3, show_default=True)
@click.option(
    "--time-limit",
    "--timeout",
    type=click.FloatRange(0, 1e7, min_open=True),
    callback=_a_number,
    default=3600,
    show_default=True,
    help="Seconds for each run.",
)
@scoreboard_options
def command(real: Location, prepare: Path | None, score: tuple[Path, ...], **given: Any) -> None:
    """Train synthesizers on REAL with canaries in it, gate their output, and sign a scoreboard.

    The exit code is that of the worst row.
    """
    if bool(prepare) == bool(given["method"] or given["command"] or score):
        raise click.UsageError("Give --method, --command or --score; or else --prepare alone.")
    policy = load_policy(given["policy"], installed())
    commands = [Program.of_template(each, given["allow_network"]) for each in given["command"]]
    if prepare:
        require_outside(prepare, [real])
    wanted = not (given["no_report"] or prepare)
    folder = dossier_folder(given["out"], "audit", (real, *score)) if wanted else None

    with running(folder, given["scheduler"]):
        source = read_real(
            real, load_schema(given["schema"], given["encoding"]), given["sheet"], given["target"]
        )
        trial = set_up_trial(source, given["seed"])
        if prepare:
            prepare_for_vendor(trial, prepare)
            click.echo(
                f"Wrote {prepare}, which holds real records. Score what comes back with --score."
            )
            return
        claim = given["claimed_epsilon"]
        methods = [method_program(method, source, claim) for method in given["method"]]
        board = run_audit(
            Audit(trial, policy, given["seed"], claim),
            [*methods, *commands],
            score,
            **{name: given[name] for name in ("runs", "schema", "time_limit")},
        )
        board = enter_scoreboard(board, Inputs(source, None, ()), folder, given["templates"])
    finish(board, folder, given["as_json"])
