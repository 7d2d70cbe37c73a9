"""Each rule's outcome in plain words, from figures that may be shown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gatekeeper.model.measurement import (
    Diagnosis,
    Estimate,
    Lack,
    Measure,
    Measurement,
    Unavailable,
)
from gatekeeper.model.record import Objection
from gatekeeper.model.study import Study
from gatekeeper.model.verdict import Group, Outcome
from gatekeeper.policy.bounds import Position, against_bound
from gatekeeper.policy.decide import Reading, Ruling
from gatekeeper.policy.explain import describe_bound, describe_rule
from gatekeeper.policy.model import Bound, Judge, Rule
from gatekeeper.report import wording
from gatekeeper.report.disclosed import ShownRule, ShownWaiver, Zone
from gatekeeper.report.disclosure.estimates import RELATED
from gatekeeper.report.disclosure.measurements import Controlled, shown_badness
from gatekeeper.report.figure import Figure

Controls = Mapping[tuple[str, str | None], Controlled]  # by measure and table

_EXACT = (
    "The exact figure, on which the rule is judged, is {} the limit. The one shown has noise, and"
    " leaves out what is rare."
)


@dataclass(frozen=True)
class _ShownReading:
    """A reading, with what may be shown of it."""

    reading: Reading
    control: Controlled

    @property
    def figure(self) -> Figure | None:
        part = self.reading.part
        return self.control.whole if part is None else self.control.figures.get(part)

    @property
    def place(self) -> str:
        return self.control.place(self.reading.part)


def shown_rule(
    ruling: Ruling, controls: Controls, measures: Mapping[str, Measure], study: Study
) -> ShownRule:
    worst, measure, waiver = ruling.readings[0], ruling.measure, ruling.waiver
    # Under a table of rules, one footnote says how they are judged.
    bounds = describe_rule(ruling.rule.model_copy(update={"judge": Judge.ESTIMATE}), measures)
    gaps = (_gap(reading, study.holdout is not None) for reading in ruling.readings)
    rule = ShownRule(
        id=ruling.id,
        group=measure.group,
        outcome=ruling.outcome,
        title=measure.title,
        finding=worst.reason,
        measure=measure.name,
        bounds=bounds,
        upheld=measure.upheld if ruling.outcome is Outcome.PASS else "",
        judge=ruling.rule.judge.value,
        why=ruling.rule.why,
        untested=next(filter(None, gaps), ""),
        waiver=ShownWaiver.model_validate(waiver, from_attributes=True) if waiver else None,
    )
    if isinstance(worst.measurement, Unavailable):
        return rule
    parts = _worst_first(ruling, controls)
    if faults := [part for part in parts if part.reading.bound and not part.reading.reason]:
        rule = _with_faults(rule, faults)
    shown, figure = parts[0], parts[0].figure or RELATED
    level = study.levels.get(measure.name, 0) / max(len(shown.control.exact.by), 1)
    remark = _remark(ruling.rule, shown.reading, figure, measures, level)
    measured = f"Measured: {wording.statement(figure, measure.unit, shown.place)}."
    finding = _distinct([rule.breach, rule.diagnosis, worst.reason, measured, remark])
    update = {"figure": figure, "place": shown.place, "remark": remark}
    zones = tuple(_zones(ruling.rule, figure))
    return rule.model_copy(update=update | {"finding": " ".join(finding), "zones": zones})


def objection_rule(objection: Objection) -> ShownRule:
    """What the ledger holds against the release. No policy has this rule, and none can drop it."""
    return ShownRule(
        **dict(objection),
        group=Group.PRIVACY,
        outcome=Outcome.FAIL,
        bounds="Fails under every policy.",
        breach=objection.finding,
    )


def unexamined_rule(parts: Sequence[str]) -> ShownRule:
    """No policy has this rule, and none can drop it."""
    reason = (
        f"Nothing has examined {wording.listed(parts, longest=160)}, so the release cannot pass."
    )
    return ShownRule(
        id="unexamined",
        group=Group.STRUCTURE,
        outcome=Outcome.INCONCLUSIVE,
        title="Unexamined parts",
        finding=reason,
        bounds="Inconclusive when any part of the release could not be compared with the source.",
        why="What nobody has looked at could hold anything, real records included.",
        advice="Take the unexamined parts out of the release, or make them match the source.",
        untested=reason,
    )


def _gap(reading: Reading, has_holdout: bool) -> str:
    """Where there is nothing of the kind to measure, nothing has gone untested."""
    lack = reading.measurement.lack if isinstance(reading.measurement, Unavailable) else None
    if lack is Lack.HOLDOUT and not has_holdout:
        return (
            "There is no holdout: real people whom the synthesizer never saw. To get one, run"
            " “gatekeeper split” before the release is made."
        )
    return "" if lack is Lack.SUBJECT else reading.reason


def _worst_first(ruling: Ruling, controls: Controls) -> list[_ShownReading]:
    """The parts that share the rule's outcome, ranked by what is shown of them."""
    parts = [
        _ShownReading(
            reading, controls[reading.measurement.measure.name, reading.measurement.table]
        )
        for reading in ruling.readings
        if isinstance(reading.measurement, Measurement)
        and reading.outcome is ruling.readings[0].outcome
    ]
    ranked = sorted(parts, key=lambda part: -shown_badness(part.figure or RELATED, ruling.measure))
    if (figure := parts[0].figure) and figure.suppressed:
        return [parts[0], *(part for part in ranked if part is not parts[0])]
    return ranked


def _with_faults(rule: ShownRule, faults: Sequence[_ShownReading]) -> ShownRule:
    worst = faults[0].control
    measure, diagnosis = worst.exact.measure, worst.exact.diagnosis or Diagnosis("")
    columns = [f.reading.part or "" for f in faults if f.reading.part in f.control.source.columns]
    update = {
        "breach": measure.breach or f"“{measure.title}” is outside the policy’s bounds.",
        "diagnosis": "" if diagnosis.summary == measure.breach else diagnosis.summary,
        "breached": _distinct(fault.place for fault in faults),
        "columns": _distinct(columns or filter(worst.source.may_name, diagnosis.columns)),
        "advice": diagnosis.advice or measure.advice,
    }
    return rule.model_copy(update=update)


def _remark(
    rule: Rule, reading: Reading, figure: Figure, measures: Mapping[str, Measure], level: float
) -> str:
    """Why the figure and the outcome seem to disagree, where they do."""
    exact = reading.estimate
    if figure.value is None or exact is None or reading.reason:
        return ""
    shown = Estimate(figure.value, reference=figure.reference)
    for outcome, bound in rule.bounds.items():
        position = _position(shown, bound) if bound.has_limit else Position.UNKNOWN
        if outcome is reading.outcome:
            return _EXACT.format("beyond") if position is Position.WITHIN else ""
        if position is not Position.BEYOND:
            continue
        if _position(exact, bound) is Position.WITHIN:
            return _EXACT.format("within")
        opening = f"This is beyond the limit for {wording.BREACHES[outcome]}, but"
        if _position(exact, bound, rule.judge) is Position.WITHIN:
            return (
                f"{opening} its 95% interval reaches back inside it, so the evidence is too weak."
            )
        if bound.unless and not (bound.significant and (exact.p_value or 0) >= level):
            words = describe_bound(bound, reading.measurement.measure, measures)
            return f"{opening} the policy allows that, since {words.partition(', unless ')[2]}."
        return f"{opening} chance alone could explain it, among this many people and tests."
    return ""


def _position(estimate: Estimate, bound: Bound, judge: Judge = Judge.ESTIMATE) -> Position:
    """Against the limits alone, whatever chance could explain."""
    return against_bound(estimate, bound.model_copy(update={"significant": False}), judge, 0)


def _zones(rule: Rule, figure: Figure) -> Iterator[Zone]:
    """From the shown reference, so that a limit cannot give away the exact one."""
    for outcome, bound in rule.bounds.items():
        origin = figure.reference if bound.against == "reference" else 0.0
        if origin is not None and bound.has_limit:
            below, above = (
                None if limit is None else round(origin + limit, 9)
                for limit in (bound.below, bound.above)
            )
            yield Zone(outcome=outcome, below=below, above=above)


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))
