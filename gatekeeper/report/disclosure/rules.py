"""Each rule's outcome in plain words, from figures that may be shown."""

from collections.abc import Iterable, Mapping, Sequence

from gatekeeper.measurement import Diagnosis, Lack, Measure, Measurement, Unavailable
from gatekeeper.policy.decide import Reading, Ruling
from gatekeeper.policy.explain import describe_rule
from gatekeeper.policy.model import Judge, Rule
from gatekeeper.report import wording
from gatekeeper.report.disclosed import ShownRule, ShownWaiver, Zone
from gatekeeper.report.disclosure.measurements import Controlled
from gatekeeper.report.figure import Figure
from gatekeeper.study import Study
from gatekeeper.verdict import Group, Outcome

Controls = Mapping[tuple[str, str | None], Controlled]  # by measure and table


def shown_rule(
    ruling: Ruling, controls: Controls, measures: Mapping[str, Measure], study: Study
) -> ShownRule:
    linked = len(study.source.tables) > 1
    worst, measure, waiver = ruling.readings[0], ruling.measure, ruling.waiver
    rule = ShownRule(
        id=ruling.id,
        group=measure.group,
        outcome=ruling.outcome,
        title=measure.title,
        finding=worst.reason,
        measure=measure.name,
        bounds=describe_rule(ruling.rule.model_copy(update={"judge": Judge.ESTIMATE}), measures),
        judge=ruling.rule.judge.value,
        why=ruling.rule.why,
        untested=next(filter(None, (_gap(r, study) for r in ruling.readings)), ""),
        waiver=ShownWaiver.model_validate(waiver, from_attributes=True) if waiver else None,
    )
    if isinstance(worst.measurement, Unavailable):
        return rule
    control = _control(worst, controls)
    figure = control.whole if worst.part is None else control.figures[worst.part]
    place = _place(worst, controls, linked)
    faults = [r for r in ruling.readings if r.bound and not r.reason and r.outcome is worst.outcome]
    rule = _with_faults(rule, faults, controls, linked) if faults else rule
    measured = f"Measured: {wording.statement(figure, measure.unit, place)}."
    finding = _sentences([rule.breach, rule.diagnosis, worst.reason, measured])
    zones = _zones(ruling.rule, figure)
    return rule.model_copy(
        update={"figure": figure, "place": place, "finding": finding, "zones": zones}
    )


def unexamined_rule(parts: Sequence[str]) -> ShownRule:
    """No policy has this rule, and none can drop it."""
    reason = f"Nothing has examined {wording.listed(parts)}, so the release cannot pass."
    return ShownRule(
        id="unexamined",
        group=Group.STRUCTURE,
        outcome=Outcome.INCONCLUSIVE,
        title="Parts of the release that the source lacks",
        finding=reason,
        bounds="Inconclusive when any part of the release could not be compared with the source.",
        why="What nobody has looked at could hold anything, real records included.",
        advice=f"Take {wording.listed(parts)} out of the release.",
        untested=reason,
    )


def _gap(reading: Reading, study: Study) -> str:
    """Where there is nothing of the kind to measure, nothing has gone untested."""
    lack = reading.measurement.lack if isinstance(reading.measurement, Unavailable) else None
    if lack is Lack.HOLDOUT and study.holdout is None:
        return "There is no holdout: real people whom the synthesizer never saw."
    return "" if lack is Lack.SUBJECT else reading.reason


def _control(reading: Reading, controls: Controls) -> Controlled:
    return controls[reading.measurement.measure.name, reading.measurement.table]


def _place(reading: Reading, controls: Controls, linked: bool) -> str:
    part = None if reading.part is None else _control(reading, controls).names[reading.part]
    return " in ".join(filter(None, (part, reading.measurement.table if linked else None)))


def _with_faults(
    rule: ShownRule, faults: Sequence[Reading], controls: Controls, linked: bool
) -> ShownRule:
    measure = faults[0].measurement.measure
    made = [r.measurement for r in faults if isinstance(r.measurement, Measurement)]
    diagnoses = [measurement.diagnosis for measurement in made if measurement.diagnosis]
    columns = [r.part for r in faults if r.part and r.part in _control(r, controls).source.columns]
    source = _control(faults[0], controls).source
    named = [c for d in diagnoses for c in d.columns if source.may_name(c)]
    first = diagnoses[0] if diagnoses else Diagnosis("")
    update = {
        "breach": measure.breach or f"“{measure.title}” is outside the policy’s bounds.",
        "diagnosis": "" if first.summary == measure.breach else first.summary,
        "breached": _distinct(_place(reading, controls, linked) for reading in faults),
        "columns": _distinct(columns or named),
        "advice": first.advice or measure.advice,
    }
    return rule.model_copy(update=update)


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


def _sentences(texts: Iterable[str]) -> str:
    return " ".join(_distinct(texts))
