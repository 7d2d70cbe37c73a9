"""Several releases or synthesizers side by side: the `result.json` of `compare` and `audit`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from gatekeeper.model.record import FileDigest, Record, RuleRecord, Stored
from gatekeeper.model.verdict import Group, Outcome, Verdict
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.model import Policy
from gatekeeper.report.disclosed import Definition, Disclosed
from gatekeeper.report.disclosure import library_versions
from gatekeeper.report.disclosure.result import definition_of
from gatekeeper.report.figure import Figure, Omitted
from gatekeeper.report.overview import gravest
from gatekeeper.system.clock import now
from gatekeeper.workflows.check import Inputs
from gatekeeper.workflows.dossier import enter


class ScoreboardRow(Stored):
    name: str
    verdict: Verdict
    rank: int | None = None  # shared by ties; None unless it passed on privacy
    groups: dict[Group, Outcome] = {}
    scores: dict[str, Figure] = {}  # by measure
    rules: tuple[RuleRecord, ...] = ()
    files: Omitted[tuple[FileDigest, ...]] = ()
    failure: Omitted[str] = ""  # why there was no release to judge
    seconds: Omitted[float | None] = None
    epsilon: Omitted[float | None] = None  # a lower bound, at 95% confidence
    replays: Omitted[tuple[str, ...]] = ()  # kinds of one person's value that it hands out

    @property
    def is_private(self) -> bool:
        """A part that nothing examined could hold anyone."""
        is_examined = all(rule.id != "unexamined" for rule in self.rules)
        return is_examined and self.groups.get(Group.PRIVACY) in (Outcome.PASS, Outcome.WARN)

    @property
    def breaches(self) -> list[RuleRecord]:
        breached = (r for r in self.rules if r.outcome.rank < Outcome.PASS.rank)
        return sorted(breached, key=lambda rule: rule.outcome.rank)


class Scoreboard(Record):
    """Its verdict is its worst entry's. It clears no file."""

    entries: tuple[ScoreboardRow, ...]
    axes: dict[Group, str]  # the measure shown for each group
    definitions: dict[str, Definition]
    runs: Omitted[int | None] = None
    canaries: Omitted[int | None] = None
    claimed_epsilon: Omitted[float | None] = None
    largest_epsilon: Omitted[float | None] = None  # that these canaries could have shown

    def rules_on(self, files: Sequence[FileDigest]) -> Sequence[RuleRecord]:
        return next((row.rules for row in self.entries if row.files == tuple(files)), ())


def with_axes(policy: Policy) -> Policy:
    """The policy, also measuring whatever its scoreboard shows."""
    shown = {name for names in policy.scoreboard.values() for name in names}
    metrics = [m.name for m in installed().metrics if shown & {each.name for each in m.measures}]
    return policy.model_copy(update={"also_measure": tuple(metrics)})


def scores_of(shown: Disclosed, policy: Policy) -> dict[str, Figure]:
    measured = {n: m for n, m in shown.measurements.items() if not m.unavailable}
    wanted = [name for names in policy.scoreboard.values() for name in names if name in measured]
    return {
        name: Figure(**measured[name].model_dump(include={*Figure.model_fields})) for name in wanted
    }


def entry_of(name: str, rules: Sequence[RuleRecord], **more: object) -> ScoreboardRow:
    groups = {group: gravest(r for r in rules if r.group is group) for group in Group}
    verdict = Verdict.of(rule.outcome for rule in rules)
    stored = [RuleRecord(**rule.model_dump(include={*RuleRecord.model_fields})) for rule in rules]
    fields = {"name": name, "verdict": verdict, "groups": groups, "rules": stored}
    return ScoreboardRow.model_validate(fields | more)


def distinct_names(names: Iterable[str]) -> list[str]:
    taken: list[str] = []
    for name in names:
        numbered = (f"{name} ({number})" for number in range(2, len(taken) + 3))
        taken.append(next(each for each in (name, *numbered) if each not in taken))
    return taken


def scoreboard(
    kind: Literal["compare", "audit"], entries: Sequence[ScoreboardRow], policy: Policy, seed: int
) -> Scoreboard:
    judged = [entry for entry in entries if entry.scores]
    axes = {
        group: axis
        for group, names in policy.scoreboard.items()
        if (axis := _most_measured(names, judged))
    }
    definitions = {name: definition_of(installed().measures[name]) for name in axes.values()}
    fidelity = axes.get(Group.FIDELITY, "")
    return Scoreboard(
        kind=kind,
        verdict=Verdict.of(Outcome(entry.verdict) for entry in entries),
        created=now(),
        seed=seed,
        policy=policy.record(),
        versions=library_versions(),
        entries=ranked(entries, fidelity, definitions[fidelity].better if fidelity else "lower"),
        axes=axes,
        definitions=definitions,
    )


def enter_scoreboard(
    board: Scoreboard, inputs: Inputs, folder: Path | None, templates: Path | None
) -> Scoreboard:
    return enter(
        board,
        folder,
        real=inputs.source,
        holdout=inputs.holdout,
        compared=inputs.releases,
        template="scoreboard.html",
        templates=templates,
    )


def _most_measured(names: Sequence[str], entries: Sequence[ScoreboardRow]) -> str | None:
    counts = {name: sum(name in entry.scores for entry in entries) for name in names}
    return max(filter(counts.__getitem__, names), key=counts.__getitem__, default=None)


def ranked(
    entries: Sequence[ScoreboardRow], measure: str, better: str | float
) -> tuple[ScoreboardRow, ...]:
    """Those that passed on privacy, by fidelity. One beats another only where their intervals do
    not meet."""
    spans = {e.name: _badness(e.scores.get(measure), better) for e in entries}
    private = [spans[entry.name] for entry in entries if entry.is_private]

    def placed(entry: ScoreboardRow) -> ScoreboardRow:
        rank = 1 + sum(worst < spans[entry.name][0] for _, worst in private)
        return entry.model_copy(update={"rank": rank}) if entry.is_private else entry

    def order(entry: ScoreboardRow) -> tuple[float, ...]:
        unranked = len(entries) + 1
        return entry.rank or unranked, -Outcome(entry.verdict).rank, sum(spans[entry.name])

    return tuple(sorted(map(placed, entries), key=order))


def _badness(figure: Figure | None, better: str | float) -> tuple[float, float]:
    """The least and the most that its interval allows. Without a value, it comes last."""
    if figure is None or figure.value is None:
        return float("inf"), float("inf")
    ends = [end for end in (figure.low, figure.value, figure.high) if end is not None]
    low, high = min(ends), max(ends)
    if isinstance(better, str):
        return (low, high) if better == "lower" else (-high, -low)
    return max(low - better, better - high, 0), max(high - better, better - low)
