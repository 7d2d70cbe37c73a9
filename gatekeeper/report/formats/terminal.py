"""A short table of rules, and the verdict."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from gatekeeper.model.verdict import Outcome
from gatekeeper.report import wording
from gatekeeper.report.disclosed import Disclosed, ShownRule
from gatekeeper.report.overview import Overview

_STYLES = {
    Outcome.FAIL: "bold red",
    Outcome.INCONCLUSIVE: "bold magenta",
    Outcome.WAIVED: "cyan",
    Outcome.WARN: "yellow",
    Outcome.PASS: "green",
}


def print_summary(disclosed: Disclosed) -> None:
    overview, console = Overview(disclosed), Console(highlight=False)
    table = Table("Outcome", "Rule", "Measured", "Reference", box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for rule in overview.having(*set(Outcome) - {Outcome.NOT_APPLICABLE}):
        table.add_row(as_text(rule.outcome, _STYLES[rule.outcome]), *_cells(rule, disclosed))
    console.print(table)
    notes = [
        *(f"{rule.id}: {rule.finding}" for rule in overview.breaches),
        *(f"{r.id}: waived: {r.waiver.reason}" for r in overview.rules if r.waiver),
        *(f"History. {event}" for event in overview.history.adverse),
        *(f"Analysis '{each.name}'. {wording.answer(each)}" for each in overview.analyses),
        *(f"Guarantee. {text}" for text in [overview.history.guarantee] if text),
        *(f"Not tested. {gap}" for gap in overview.untested),
        *(f"Policy. {change}" for change in disclosed.policy.loosened),
    ]
    for index, note in enumerate(notes):
        console.print(Text("" if index else "\n") + as_text(f"- {note}"), soft_wrap=True)
    verdict = as_text(disclosed.verdict.upper(), _STYLES[Outcome(disclosed.verdict)])
    reason = as_text(f" under '{disclosed.policy.name}'. {overview.headline}")
    console.print(Text("\n") + verdict + reason, soft_wrap=True)


def _cells(rule: ShownRule, disclosed: Disclosed) -> list[Text]:
    if rule.figure is None or rule.measure is None:
        return [as_text(rule.id)]
    unit = disclosed.definitions[rule.measure].unit
    numbers = (wording.value(rule.figure, unit), wording.reference(rule.figure, unit))
    return [as_text(cell) for cell in (rule.id, *numbers)]


def as_text(text: str, style: str = "") -> Text:
    """rich reads markup in a plain string, and not in a `Text`."""
    return Text(wording.printable(text), style)
