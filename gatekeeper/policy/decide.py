"""From measurements to a verdict. Pure, and on exact values."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from gatekeeper.model.measurement import Estimate, Lack, Measure, Measurement, Unavailable
from gatekeeper.model.record import Objection
from gatekeeper.model.verdict import Outcome, Verdict
from gatekeeper.policy.bounds import Position, against_bound
from gatekeeper.policy.model import Bound, Judge, Policy, Rule, Unless

Measured = Mapping[str, Sequence[Measurement | Unavailable]]


@dataclass(frozen=True)
class Waiver:
    """Its signature, release and policy have been verified before it gets here."""

    rule: str
    reason: str
    expires: date
    signer: str


@dataclass(frozen=True)
class Reading:
    """One part of one table's measurement, held against one rule."""

    outcome: Outcome
    measurement: Measurement | Unavailable
    part: str | None = None
    estimate: Estimate | None = None
    bound: Bound | None = None  # the one that it breached or straddled
    reason: str = ""  # why it could not be judged


@dataclass(frozen=True)
class Ruling:
    id: str
    rule: Rule
    outcome: Outcome
    readings: tuple[Reading, ...]  # worst first
    waiver: Waiver | None = None

    @property
    def measure(self) -> Measure:
        return self.readings[0].measurement.measure


@dataclass(frozen=True)
class Decision:
    rulings: tuple[Ruling, ...]
    unexamined: tuple[str, ...] = ()  # parts of the release that nothing has looked at
    objections: tuple[Objection, ...] = ()  # what the ledger holds against it

    @property
    def verdict(self) -> Verdict:
        # No policy can pass a file with an unexamined part, or one that the ledger objects to.
        unexamined = [Outcome.INCONCLUSIVE] if self.unexamined else []
        objected = [Outcome.FAIL] if self.objections else []
        return Verdict.of([*(ruling.outcome for ruling in self.rulings), *unexamined, *objected])

    @property
    def outcomes(self) -> dict[str, Outcome]:
        objected = {objection.id: Outcome.FAIL for objection in self.objections}
        return {ruling.id: ruling.outcome for ruling in self.rulings} | objected

    def last_day(self, chosen: date | None) -> date | None:
        """A clearance does not outlive a waiver that it rests on."""
        waived = (ruling.waiver.expires for ruling in self.rulings if ruling.waiver)
        return min(filter(None, (chosen, *waived)), default=None)


def decide(
    policy: Policy,
    measurements: Iterable[Measurement | Unavailable],
    waivers: Sequence[Waiver],
    now: datetime,
    unexamined: Sequence[str] = (),
) -> Decision:
    measured: dict[str, list[Measurement | Unavailable]] = {}
    for measurement in measurements:
        measured.setdefault(measurement.measure.name, []).append(measurement)
    current = {waiver.rule: waiver for waiver in waivers if now.date() <= waiver.expires}
    rulings = (
        _waived(_ruling(name, rule, policy, measured), current.get(name))
        for name, rule in policy.rules.items()
    )
    return Decision(tuple(rulings), tuple(unexamined))


def _ruling(name: str, rule: Rule, policy: Policy, measured: Measured) -> Ruling:
    tables = measured[rule.measure]
    level = policy.level(rule) / len(tables)
    readings = [r for table in tables for r in _readings(table, rule, policy, level, measured)]
    readings += _columns_not_measured(rule, readings, tables[0].measure)
    readings.sort(key=_gravity)
    return Ruling(name, rule, readings[0].outcome, tuple(readings))


def _gravity(reading: Reading) -> tuple[int, float]:
    badness = reading.measurement.measure.badness(reading.estimate) if reading.estimate else 0
    return reading.outcome.rank, -badness


def _readings(
    measurement: Measurement | Unavailable,
    rule: Rule,
    policy: Policy,
    level: float,
    measured: Measured,
) -> Iterator[Reading]:
    if isinstance(measurement, Unavailable):
        outcome = {
            Lack.SUBJECT: Outcome.NOT_APPLICABLE,
            Lack.HOLDOUT: Outcome(policy.without_holdout),
            Lack.EVIDENCE: Outcome.INCONCLUSIVE,
        }[measurement.lack]
        yield Reading(outcome, measurement, reason=measurement.reason)
        return
    parts: list[tuple[str | None, Estimate]] = [*measurement.by.items()]
    if not parts or (measurement.cross_fitted and not rule.columns):
        parts = [(None, measurement.estimate)]
    if wanted := {column.casefold() for column in rule.columns}:
        parts = [(part, e) for part, e in parts if part and part.casefold() in wanted]
    for part, estimate in parts:
        passed = Reading(Outcome.PASS, measurement, part, estimate)
        breaches = _breaches(passed, estimate, rule, level / len(parts), policy, measured)
        yield min(breaches, key=_gravity, default=passed)


def _breaches(
    passed: Reading,
    estimate: Estimate,
    rule: Rule,
    level: float,
    policy: Policy,
    measured: Measured,
) -> Iterator[Reading]:
    for outcome, bound in rule.bounds.items():
        # A warning refuses nothing, so it takes nothing from the budget.
        chance = policy.false_alarm_rate if outcome is Outcome.WARN else level
        standing = against_bound(estimate, bound, rule.judge, chance)
        if standing is Position.WITHIN or _is_excused(passed, bound.unless, policy, measured):
            continue
        breach = replace(passed, outcome=outcome, bound=bound)
        if standing is Position.UNKNOWN:
            reason = "The bound needs a reference or a p-value, and the metric gave none."
            breach = replace(breach, outcome=Outcome.INCONCLUSIVE, reason=reason)
        elif standing is Position.STRADDLING and outcome is not Outcome.WARN:
            reason = "There are too few people to show that the value is within its bound."
            breach = replace(breach, outcome=Outcome.INCONCLUSIVE, reason=reason)
        yield breach


def _is_excused(
    reading: Reading, unless: Unless | None, policy: Policy, measured: Measured
) -> bool:
    """The other measure is read on the same table and part. Without a value it excuses nothing."""
    if unless is None:
        return False
    tables = measured[unless.measure]
    # At the level of the other measure's own rule, so that what excuses here also breaches there.
    level = policy.levels(len(tables)).get(unless.measure, policy.false_alarm_rate)
    return any(
        against_bound(
            other.by.get(reading.part or "", other.estimate),
            unless,
            Judge.ESTIMATE,
            level / max(1, len(other.by)),
        )
        is Position.BEYOND
        for other in tables
        if isinstance(other, Measurement) and other.table in (None, reading.measurement.table)
    )


def _columns_not_measured(
    rule: Rule, readings: Sequence[Reading], measure: Measure
) -> list[Reading]:
    """A misspelt column must not let its rule pass."""
    seen = {reading.part.casefold() for reading in readings if reading.part}
    gaps = [
        Unavailable(measure, Lack.EVIDENCE, f"'{measure.name}' has no value for '{column}'.")
        for column in rule.columns
        if column.casefold() not in seen
    ]
    return [Reading(Outcome.INCONCLUSIVE, gap, reason=gap.reason) for gap in gaps]


def _waived(ruling: Ruling, waiver: Waiver | None) -> Ruling:
    if waiver and ruling.outcome in ruling.rule.waivable_outcomes:
        return replace(ruling, outcome=Outcome.WAIVED, waiver=waiver)
    return ruling
