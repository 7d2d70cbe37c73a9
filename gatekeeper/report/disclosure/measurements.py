"""Measurements, with their parts, as they may be shown."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gatekeeper.model.measurement import Estimate, Measure, Measurement, Unavailable
from gatekeeper.model.verdict import Group
from gatekeeper.report.disclosed import ShownMeasurement, TableMeasurement
from gatekeeper.report.disclosure.estimates import RELATED, figure_of, figures_of, rounded_figure
from gatekeeper.report.disclosure.source import Source
from gatekeeper.report.figure import Figure


@dataclass(frozen=True)
class Controlled:
    """One table's measurement, and what may be shown of each part under its exact name."""

    exact: Measurement
    whole: Figure
    figures: dict[str, Figure]  # worst first; a part that the protected tables lack is absent
    names: dict[str, str]
    note: str
    source: Source

    def place(self, part: str | None) -> str:
        """Such as "age in patients"."""
        table = self.exact.table if self.source.is_linked else None
        return " in ".join(filter(None, (part and self.names.get(part, part), table)))

    def shown(self) -> TableMeasurement:
        by = {self.names.get(part, part): figure for part, figure in self.figures.items()}
        return TableMeasurement(**dict(self.whole), by=by, note=self.note)


def control(exact: Measurement, measured: Measurement | None, source: Source) -> Controlled:
    """`measured` is what the figures follow from: `exact`, or the same on protected tables."""
    measure, names = exact.measure, _names(exact.by, source)
    if measure.impersonal:
        each = {part: rounded_figure(e, measure.unit) for part, e in exact.by.items()}
        whole = rounded_figure(exact.estimate, measure.unit)
        return Controlled(exact, whole, _ranked(each, measure), names, exact.note, source)
    if measured is None:
        return Controlled(exact, RELATED, {}, names, "The protected tables give no value.", source)
    names = _names(measured.by, source) | names
    figures = _ranked(_figures(measured, names, source), measure)
    worst = next((part for part, e in measured.by.items() if e == measured.estimate), None)
    if worst is None or measured.cross_fitted:
        whole = figure_of(measured.estimate, measure.unit, source, measure.range)
    else:
        whole = figures[worst] if figures[worst].suppressed else next(iter(figures.values()))
    return Controlled(exact, whole, figures, names, measured.note, source)


def shown_badness(figure: Figure, measure: Measure) -> float:
    """Ranks follow from what is shown. A suppressed part is last, or its neighbours would bracket
    it."""
    return -math.inf if figure.value is None else measure.badness(Estimate(figure.value))


def _ranked(figures: Mapping[str, Figure], measure: Measure) -> dict[str, Figure]:
    return dict(sorted(figures.items(), key=lambda item: -shown_badness(item[1], measure)))


def _figures(measured: Measurement, names: Mapping[str, str], source: Source) -> dict[str, Figure]:
    measure, cover = measured.measure, source.covering(measured.by)
    figures = figures_of(measured.by, measure.unit, source, measure.range)
    for part, figure in figures.items():
        if figure.suppressed and measure.group is Group.FIDELITY:
            # What a second sample would score follows from the same small count.
            figures[part] = figure.model_copy(update={"reference": None})
        elif part in cover or names[part] != part or _describes_few(measured, part, source):
            figures[part] = RELATED
    return figures


def _describes_few(measurement: Measurement, part: str, source: Source) -> bool:
    estimate = measurement.by[part]
    is_distance = estimate.people is None and estimate.value != 0
    return (is_distance or measurement.measure.group is Group.FIDELITY) and source.is_lopsided(part)


def across_tables(tables: Sequence[Controlled | Unavailable], linked: bool) -> ShownMeasurement:
    """One measure: the worst table's, and for linked tables each one's."""
    made = [table for table in tables if isinstance(table, Controlled)]
    worst: Controlled | Unavailable = tables[0]
    if made:
        worst = max(made, key=lambda c: c.exact.measure.badness(c.exact.estimate))
        if not worst.whole.suppressed:
            worst = max(made, key=lambda c: shown_badness(c.whole, c.exact.measure))
    if not linked:
        return ShownMeasurement(**dict(_shown(worst)))
    each = {name: _shown(table) for table in (*tables, *made) if (name := _table(table))}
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
