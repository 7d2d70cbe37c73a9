"""A time is drawn as a span from a related one, and kept within the real data's orderings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gatekeeper.plugin import Column, ColumnType, Floats, Ints, Mask, protect
from gatekeeper.plugin.links import Ordering
from gatekeeper.plugin.synthesis import FEWEST
from gatekeeper_plugins.synthesizers.linked.formulas import date_formula
from gatekeeper_plugins.synthesizers.linked.partial_table import (
    AUXILIARY,
    Pair,
    PartialTable,
    auxiliary,
    table_of,
)
from gatekeeper_plugins.synthesizers.linked.values import alike, draw_in_sequence

SECONDS = 86_400  # in a day
EXTENT = f"{AUXILIARY}extent: "  # starts the name of a first or last time in another table
_TRIES = 8
_MOST_RELATED = 12
_SAMPLE = 2000


@dataclass(frozen=True, repr=False)
class Timeline:
    """What a sheet knows about one time column. Times are in ticks: seconds for a timestamp."""

    sheet: PartialTable
    column: Column
    real: Floats
    orderings: Sequence[Ordering]

    @property
    def is_date(self) -> bool:
        return self.column.type is ColumnType.DATE

    @property
    def scale(self) -> int:
        return SECONDS if self.is_date and self.column.decimals != 0 else 1

    @property
    def span(self) -> Column:
        return auxiliary("span", 0 if self.is_date else self.column.decimals)

    def ticks(self, values: Floats) -> Floats:
        if self.is_date and self.scale == 1:
            return np.floor(values)
        return self.rounded(values * self.scale)

    def rounded(self, ticks: Floats) -> Floats:
        return ticks if self.span.decimals is None else ticks.round(self.span.decimals)

    def related(self) -> dict[str, Pair]:
        """The other times in the same unit, the closest first."""
        ordered = {name for pair in self.orderings for name in pair.columns}
        names = [
            name
            for name, other in self.sheet.columns.items()
            if other.is_numeric
            and (other.type is ColumnType.DATE) == self.is_date
            and (
                self.is_date
                or name in ordered
                or name.endswith(f".{self.column.name}")
                or name.startswith(EXTENT)
            )
            and (name.startswith(EXTENT) or not name.startswith(AUXILIARY))
        ]
        found = {name: self._in_ticks(self.sheet.amounts(name)) for name in names}
        closest = sorted(found, key=lambda name: self._spread(found[name][0]))
        return {name: found[name] for name in closest[:_MOST_RELATED]}

    def anchors(self, among: Mask) -> Iterator[tuple[Ints, Ints, Pair | None]]:
        """The real and synthetic rows that count from each anchor. The last have none."""
        left = [among.copy(), np.ones(len(self.sheet.made_person), dtype=bool)]
        alone = self._spread(np.zeros(len(self.real)), among)
        candidates = [*self.related().values(), *filter(None, [self._formula])]
        spreads = [self._spread(anchor[0], among) for anchor in candidates]
        for at in np.argsort(spreads, kind="stable"):
            anchor = candidates[at]
            ours, theirs = (
                np.flatnonzero(x & ~np.isnan(a)) for x, a in zip(left, anchor, strict=True)
            )
            if spreads[at] < 0.9 * alone and len(pd.unique(self.sheet.real_person[ours])) >= FEWEST:
                yield ours, theirs, anchor
                left[0][ours], left[1][theirs] = False, False
        is_enough = len(pd.unique(self.sheet.real_person[left[0]])) >= FEWEST
        yield np.flatnonzero(left[0] if is_enough else among), np.flatnonzero(left[1]), None

    def longest(self, spans: Floats, person: Ints, rng: np.random.Generator) -> float:
        """About the longest of the real spans."""
        return _range(self.span, spans, person, rng)[1]

    def limits(self, rng: np.random.Generator) -> tuple[Pair, Pair]:
        """The earliest and the latest that each row's time may be: by the orderings, and by the
        period that the data covers."""
        sizes = len(self.real), len(self.sheet.made_person)
        low, high = ([np.full(size, end) for size in sizes] for end in (-np.inf, np.inf))
        for pair in self.orderings:
            if pair.later == self.column.name and pair.earlier in self.sheet.columns:
                low = [*map(np.fmax, low, self._in_ticks(self.sheet.amounts(pair.earlier)))]
            if pair.earlier == self.column.name and pair.later in self.sheet.columns:
                high = [*map(np.fmin, high, map(self._end_of, self.sheet.amounts(pair.later)))]
        if self._formula:
            return (low[0], low[1]), (high[0], high[1])
        start, end = self.ticks(
            np.array(_range(self.column, self.real, self.sheet.real_person, rng))
        )
        earliest = [np.maximum(a, np.minimum(start, b)) for a, b in zip(low, high, strict=True)]
        latest = [np.minimum(b, np.maximum(end, a)) for a, b in zip(low, high, strict=True)]
        return (earliest[0], earliest[1]), (latest[0], latest[1])

    def _in_ticks(self, values: Pair) -> Pair:
        return self.ticks(values[0]), self.ticks(values[1])

    def _end_of(self, later: Floats) -> Floats:
        """A date without a time of day lasts until midnight."""
        if self.scale == 1:
            return np.floor(later) if self.span.decimals == 0 else later
        return np.asarray(self.ticks(later) + (SECONDS - 60) * (later == np.floor(later)))

    def _spread(self, anchor: Floats, among: Mask | bool = True) -> float:
        spans = self.ticks(self.real) - anchor
        spans = spans[~np.isnan(spans) & among]
        spans = spans[:: 1 + len(spans) // _SAMPLE]
        return float(np.abs(spans - np.median(spans)).mean()) if len(spans) >= FEWEST else np.inf

    @cached_property
    def _formula(self) -> Pair | None:
        columns = self.sheet.columns.values()
        dates = {c.name: self.sheet.real[c.name] for c in columns if c.type is ColumnType.DATE}
        if self.is_date or not (formula := date_formula(dates, self.real)):
            return None
        return self.rounded(formula(self.sheet.real)), self.rounded(formula(self.sheet.made))


def _range(
    column: Column, real: Floats, person: Ints, rng: np.random.Generator
) -> tuple[float, float]:
    """Near the real extremes, as far as enough people go."""
    known = real[~np.isnan(real)]
    ends = np.repeat([known.min(), known.max()], 200) if len(known) else known
    table = table_of({column.name: column}, {column.name: real}, person)
    ends = protect(table, column.name, ends, rng)
    ends = ends[~np.isnan(ends)]
    return (ends.min(), ends.max()) if len(ends) else (-np.inf, np.inf)


def draw_time(line: Timeline, rng: np.random.Generator) -> Floats:
    """A further time in each row, such as a discharge."""
    sheet, column = line.sheet, line.column
    made = np.full(len(sheet.made_person), np.nan)
    (_, low), (_, high) = line.limits(rng)
    for ours, theirs, anchor in line.anchors(np.ones(len(line.real), dtype=bool)):
        part, origin = sheet.take(ours, theirs), np.zeros(len(theirs))
        if anchor is None:
            drawn = draw_in_sequence(part, column, line.real[ours], alike(part, column), rng)
            spans = line.ticks(drawn)
        else:
            origins = anchor[0][ours], anchor[1][theirs]
            sources = add_distances(part, line, (ours, theirs), origins)
            part.add(auxiliary("anchor", None), *origins)
            real = line.rounded(line.ticks(line.real[ours]) - origins[0])
            spans, origin = draw_in_sequence(part, line.span, real, sources, rng), origins[1]
        made[theirs] = origin + within(spans, low[theirs] - origin, high[theirs] - origin, rng)
    return np.asarray(line.rounded(made) / line.scale)


def add_distances(
    part: PartialTable, line: Timeline, rows: tuple[Ints | slice, Ints | slice], origins: Pair
) -> list[str]:
    """Add how far each related time is from the origin, and give those columns' names."""
    names = []
    for name, times in line.related().items():
        column = replace(line.span, name=f"{AUXILIARY}to {name}")
        real, made = (t[r] - o for t, r, o in zip(times, rows, origins, strict=True))
        part.add(column, line.rounded(real), line.rounded(made))
        names.append(column.name)
    return names


def within(spans: Floats, low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
    """A span that is out of bounds takes another row's, and at last the nearer bound."""
    others, spans = spans[~np.isnan(spans)], spans.copy()
    for _ in range(_TRIES):
        wrong = np.flatnonzero((spans < low) | (spans > high))
        if not len(wrong):
            break
        tried = rng.choice(others, len(wrong))
        fits = (low[wrong] <= tried) & (tried <= high[wrong])
        spans[wrong[fits]] = tried[fits]
    return np.asarray(np.maximum(np.minimum(spans, high), low))
