"""Each rule's outcome in plain words, from figures that may be shown."""

from collections.abc import Iterable, Mapping, Sequence

from gatekeeper.model.measurement import Diagnosis, Lack, Measure, Unavailable
from gatekeeper.model.verdict import Group, Outcome
from gatekeeper.policy.decide import Reading, Ruling
from gatekeeper.policy.explain import describe_rule
from gatekeeper.policy.model import Judge, Rule
from gatekeeper.report import wording
from gatekeeper.report.disclosed import ShownRule, ShownWaiver, Zone
from gatekeeper.report.disclosure.measurements import Controlled
from gatekeeper.report.figure import Figure

Controls = Mapping[tuple[str, str | None], Controlled]  # by measure and table


def shown_rule(
    ruling: Ruling, controls: Controls, measures: Mapping[str, Measure], has_holdout: bool
) -> ShownRule:
    worst, measure, waiver = ruling.readings[0], ruling.measure, ruling.waiver
    # Under a table of rules, one footnote says how they are judged.
    bounds = describe_rule(ruling.rule.model_copy(update={"judge": Judge.ESTIMATE}), measures)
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
        untested=next(filter(None, (_gap(r, has_holdout) for r in ruling.readings)), ""),
        waiver=ShownWaiver.model_validate(waiver, from_attributes=True) if waiver else None,
    )
    if isinstance(worst.measurement, Unavailable):
        return rule
    faults = [r for r in ruling.readings if r.bound and not r.reason and r.outcome is worst.outcome]
    rule = _with_faults(rule, faults, controls) if faults else rule
    return _with_figure(rule, ruling, _control(worst, controls))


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
        return "There is no holdout: real people whom the synthesizer never saw."
    return "" if lack is Lack.SUBJECT else reading.reason


def _control(reading: Reading, controls: Controls) -> Controlled:
    return controls[reading.measurement.measure.name, reading.measurement.table]


def _with_faults(rule: ShownRule, faults: Sequence[Reading], controls: Controls) -> ShownRule:
    worst = _control(faults[0], controls)
    measure, diagnosis = worst.exact.measure, worst.exact.diagnosis or Diagnosis("")
    columns = [r.part for r in faults if r.part and r.part in _control(r, controls).source.columns]
    update = {
        "breach": measure.breach or f"“{measure.title}” is outside the policy’s bounds.",
        "diagnosis": "" if diagnosis.summary == measure.breach else diagnosis.summary,
        "breached": _distinct(_control(fault, controls).place(fault.part) for fault in faults),
        "columns": _distinct(columns or filter(worst.source.may_name, diagnosis.columns)),
        "advice": diagnosis.advice or measure.advice,
    }
    return rule.model_copy(update=update)


def _with_figure(rule: ShownRule, ruling: Ruling, control: Controlled) -> ShownRule:
    worst = ruling.readings[0]
    figure = control.whole if worst.part is None else control.figures[worst.part]
    place = control.place(worst.part)
    measured = f"Measured: {wording.statement(figure, ruling.measure.unit, place)}."
    finding = " ".join(_distinct([rule.breach, rule.diagnosis, worst.reason, measured]))
    zones = _zones(ruling.rule, figure)
    return rule.model_copy(
        update={"figure": figure, "place": place, "finding": finding, "zones": zones}
    )


def _zones(rule: Rule, figure: Figure) -> tuple[Zone, ...]:
    """From the shown reference, so that a limit cannot give away a suppressed one."""
    zones = []
    for outcome, bound in rule.bounds.items():
        origin = figure.reference if bound.against == "reference" else 0.0
        if origin is not None and bound.has_limit:
            below, above = (
                None if limit is None else round(origin + limit, 9)
                for limit in (bound.below, bound.above)
            )
            zones.append(Zone(outcome=outcome, below=below, above=above))
    return tuple(zones)


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))
