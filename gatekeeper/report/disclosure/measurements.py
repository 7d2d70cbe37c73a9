"""Measurements, with their parts, as they may be shown."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gatekeeper.model.measurement import Estimate, Measurement, Unavailable
from gatekeeper.model.verdict import Group
from gatekeeper.report.disclosed import ShownMeasurement, TableMeasurement
from gatekeeper.report.disclosure.estimates import RELATED, figure_of, figures_of
from gatekeeper.report.disclosure.source import Source
from gatekeeper.report.figure import Figure


@dataclass(frozen=True)
class Controlled:
    """One table's measurement, and what may be shown of each part under its exact name."""

    exact: Measurement
    whole: Figure
    figures: dict[str, Figure]
    names: dict[str, str]
    source: Source

    def place(self, part: str | None) -> str:
        """Such as "age in patients"."""
        table = self.exact.table if self.source.is_linked else None
        return " in ".join(filter(None, (part and self.names[part], table)))

    def shown(self) -> TableMeasurement:
        by = {self.names[part]: figure for part, figure in self.figures.items()}
        return TableMeasurement(**dict(self.whole), by=by, note=self.exact.note)


def control(measurement: Measurement, source: Source) -> Controlled:
    measure, parts = measurement.measure, measurement.by
    names, figures = _names(parts, source), _figures(measurement, source)
    cover = source.covering(parts)
    for part, figure in figures.items():
        if figure.suppressed and measure.group is Group.FIDELITY:
            # What a second sample would score follows from the same small count.
            figures[part] = figure.model_copy(update={"reference": None})
        elif part in cover or names[part] != part or _describes_few(measurement, part, source):
            figures[part] = RELATED
    worst = next((part for part in parts if parts[part] == measurement.estimate), None)
    if worst is None:
        whole = figure_of(measurement.estimate, measure.unit, source.population)
    else:
        whole = figures[worst]

    def rank(part: str) -> float:
        # In its true place, a suppressed part could be read from its neighbours.
        return math.inf if figures[part].suppressed else -measure.badness(parts[part])

    ranked = {part: figures[part] for part in sorted(parts, key=rank)}
    return Controlled(measurement, whole, ranked, names, source)


def _describes_few(measurement: Measurement, part: str, source: Source) -> bool:
    estimate = measurement.by[part]
    is_distance = estimate.people is None and estimate.value != 0
    return (is_distance or measurement.measure.group is Group.FIDELITY) and source.is_lopsided(part)


def _figures(measurement: Measurement, source: Source) -> dict[str, Figure]:
    unit, parts = measurement.measure.unit, measurement.by
    if set(parts) <= source.columns:  # which never add up to a whole
        return {part: figure_of(e, unit, source.population) for part, e in parts.items()}
    return figures_of(parts, unit, source.population)


def across_tables(tables: Sequence[Controlled | Unavailable], linked: bool) -> ShownMeasurement:
    """One measure: the worst table's, and for linked tables each one's."""
    made = [table for table in tables if isinstance(table, Controlled)]
    worst = max(made, key=lambda c: c.exact.measure.badness(c.exact.estimate), default=tables[0])
    if not linked:
        return ShownMeasurement(**dict(_shown(worst)))
    each = {name: _shown(table) for table in tables if (name := _table(table))}
    return ShownMeasurement(**dict(_shown(worst)), table=_table(worst), tables=each)


def _table(measurement: Controlled | Unavailable) -> str | None:
    return measurement.exact.table if isinstance(measurement, Controlled) else measurement.table


def _shown(measurement: Controlled | Unavailable) -> TableMeasurement:
    if isinstance(measurement, Controlled):
        return measurement.shown()
    return TableMeasurement(value=None, unavailable=measurement.reason)


def _names(parts: Mapping[str, Estimate], source: Source) -> dict[str, str]:
    rare = [part for part, estimate in parts.items() if not source.may_name(part, estimate.out_of)]
    unnamed = {part: f"small group {number}" for number, part in enumerate(rare, 1)}
    return {part: unnamed.get(part, part) for part in parts}
