"""What `compare` and `audit` share: their options, and how they print the scoreboard and exit."""

import sys
from collections.abc import Callable
from pathlib import Path

import click
from rich.console import Console
from rich.table import Table

from gatekeeper.cli import options
from gatekeeper.model.record import REPORT, as_json
from gatekeeper.model.verdict import Outcome
from gatekeeper.report import wording
from gatekeeper.report.formats.terminal import as_text
from gatekeeper.workflows.scoreboard import Scoreboard, ScoreboardRow


def scoreboard_options(command: Callable[..., None]) -> Callable[..., None]:
    reading = (options.policy, options.schema, options.sheet, options.encoding, options.target)
    writing = (options.out, options.no_report, options.as_json, options.templates)
    for option in reversed((*reading, options.seed, *writing, options.scheduler)):
        command = option(command)
    return command


def finish(board: Scoreboard, folder: Path | None, json: bool) -> None:
    if json:
        click.echo(as_json(board), nl=False)
    else:
        _print(board)
    if folder:
        click.echo(f"Dossier: {folder / REPORT}", err=json)
    click.get_current_context().exit(board.verdict.exit_code())


def _print(board: Scoreboard) -> None:
    headings = ["Rank", "Name", "Verdict", *(group.capitalize() for group in board.axes)]
    audited = ["ε ≥", "Seconds"] if board.kind == "audit" else []
    table = Table(*headings, *audited, box=None, pad_edge=False)
    console = Console(width=None if sys.stdout.isatty() else 200)
    for column in table.columns:
        column.overflow, column.no_wrap = "fold", column.header == "Verdict"
    for entry in board.entries:
        table.add_row(*map(as_text, _cells(entry, board)[: len(table.columns)]))
    console.print(table, "")
    for group, name in board.axes.items():
        console.print(as_text(f"{group.capitalize()}: {board.definitions[name].title}."))
    for entry in board.entries:
        stopping = [rule.id for rule in entry.breaches if rule.outcome is not Outcome.WARN]
        if reason := entry.failure or (stopping and f"Stopped by {wording.listed(stopping)}."):
            console.print(as_text(f"- {entry.name}: {reason}"), soft_wrap=True)
        for claim in (rule for rule in entry.rules if rule.id == "claimed-epsilon"):
            console.print(as_text(f"- {entry.name}: {claim.finding}"), soft_wrap=True)


def _cells(entry: ScoreboardRow, board: Scoreboard) -> list[str]:
    cells = [str(entry.rank or "–"), entry.name, entry.verdict.value]
    for group, name in board.axes.items():
        outcome = entry.groups.get(group, Outcome.NOT_APPLICABLE)
        figure = entry.scores.get(name)
        score = wording.value(figure, board.definitions[name].unit) if figure else "–"
        cells.append(score if outcome is Outcome.NOT_APPLICABLE else f"{outcome} {score}")
    return cells + ["–" if n is None else f"{n:.2f}" for n in (entry.epsilon, entry.seconds)]
