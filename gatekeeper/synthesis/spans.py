"""A time that follows another closely is drawn as the span between them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gatekeeper.data.completion import at_precision
from gatekeeper.data.inference.cells.raw import MILLISECONDS_A_DAY
from gatekeeper.data.orderings import row_orderings
from gatekeeper.data.schema import ColumnType
from gatekeeper.data.shared import shared
from gatekeeper.data.table import Column, Floats, Mask, Table
from gatekeeper.synthesis.census import FEWEST, FEWEST_AMONG_MANY, ValueCounts
from gatekeeper.synthesis.dates import day_of_month, on_day_of_month
from gatekeeper.synthesis.protection import protect

_SECONDS_A_DAY = 86_400
_LONG = 2  # days: beyond this, the time of day owes more to the clock than to the span
_LANDMARK = 0.02  # of the people, and ten times as many as have a usual value


@dataclass(frozen=True, repr=False)
class Span:
    """From an `anchor` to a `target`. Either may be the earlier."""

    anchor: Column
    target: Column
    column: Column  # of the spans themselves
    landmarks: Floats  # values of the target that follow no anchor, such as the end of a study
    monthly: int | None  # the target's day of the month, if it has only one
    limits: tuple[float, float]  # of the target, so that no span runs into the future

    @property
    def _is_short(self) -> bool:
        return self.target.type is ColumnType.DATE and self.column.type is not ColumnType.DATE

    def covers(self, anchors: Floats, targets: Floats) -> Mask:
        """The rows that have a span."""
        apart = np.isin(anchors, self.anchor.codes) | np.isin(targets, self.target.codes)
        return np.asarray(~np.isnan(anchors + targets) & ~apart & ~np.isin(targets, self.landmarks))

    def between(self, anchors: Floats, targets: Floats) -> Floats:
        if self._is_short:
            spans = (targets - anchors) * _SECONDS_A_DAY
        else:
            spans = targets - (
                np.floor(anchors) if self.target.type is ColumnType.DATE else anchors
            )
        return np.where(self.covers(anchors, targets), at_precision(self.column, spans), np.nan)

    def targets(self, anchors: Floats, spans: Floats) -> Floats:
        if self.target.type is not ColumnType.DATE:
            return at_precision(self.target, anchors + spans)
        dates = anchors + spans / _SECONDS_A_DAY if self._is_short else np.floor(anchors) + spans
        dates = np.rint(dates * MILLISECONDS_A_DAY) / MILLISECONDS_A_DAY
        return dates if self.monthly is None else on_day_of_month(dates, self.monthly)

    def fits(self, targets: Floats) -> Mask:
        return np.asarray((self.limits[0] <= targets) & (targets <= self.limits[1]))

    def of(self, table: Table) -> Floats:
        return self.between(table.values(self.anchor.name), table.values(self.target.name))


def spans_in(real: Table, order: Sequence[str], given: Collection[str] = ()) -> dict[str, Span]:
    """For each column of `order`, the span from the closest one before it or among `given`."""
    spans, close = {}, [ordering for ordering in row_orderings(real) if ordering.is_close]
    for ordering in sorted(close, key=lambda ordering: -ordering.spread):
        for anchor, target in (ordering.columns, ordering.columns[::-1]):
            if target in order and (anchor in given or anchor in order[: order.index(target)]):
                spans[target] = span_between(real, anchor, target)
    return spans


@shared
def span_between(real: Table, anchor: str, target: str) -> Span:
    """A long span between dates is a date itself, counted from the anchor's midnight."""
    start, end, name = real.columns[anchor], real.columns[target], f"\0span to {target}"
    dates, monthly = real.amounts(target), None
    if end.type is not ColumnType.DATE:
        is_fixed = start.decimals is not None and end.decimals is not None
        decimals = max(start.decimals or 0, end.decimals or 0) if is_fixed else None
        column = Column(name, ColumnType.NUMBER, decimals=decimals)
    elif (dates % 1 > 0).any() and np.nanmedian(np.abs(dates - real.amounts(anchor))) < _LONG:
        column = Column(name, ColumnType.NUMBER, decimals=3)
    else:
        column, monthly = Column(name, ColumnType.DATE), day_of_month(dates[~np.isnan(dates)])
    census = ValueCounts.of(dates, real.person if real.people < len(real) else None)
    fewest = max(_LANDMARK * real.people, FEWEST_AMONG_MANY * np.median(census.people))
    return Span(start, end, column, census.held_by(int(fewest)), monthly, _limits(dates))


def _limits(amounts: Floats) -> tuple[float, float]:
    """Without the outermost person at either end."""
    ordered = np.sort(amounts[~np.isnan(amounts)])
    if len(ordered) < FEWEST:
        return -np.inf, np.inf
    return np.floor(ordered[1:4].mean()), np.ceil(ordered[-4:-1].mean())


@shared
def real_spans(real: Table, anchor: str, target: str) -> Table:
    """A table of the one column, for the real rows that have a span."""
    span = span_between(real, anchor, target)
    spans = span.of(real)
    known, name = ~np.isnan(spans), span.column.name
    return Table(
        real.name, {name: span.column}, pd.DataFrame({name: spans[known]}), real.person[known]
    )


def protect_spans(real: Table, span: Span, spans: Floats, rng: np.random.Generator) -> Floats:
    lengths = real_spans(real, span.anchor.name, span.target.name)
    return protect(lengths, span.column.name, spans, rng) if len(lengths) else spans * np.nan
