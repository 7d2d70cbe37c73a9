"""Table 1 and each column's distributions."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gatekeeper.data.schema import ColumnType
from gatekeeper.data.table import BLANK, Column, Ints, Table
from gatekeeper.exhibits import ColumnProfiles, Sample, Side
from gatekeeper.model.measurement import Estimate, Unit
from gatekeeper.report.charts import Bins, Level, Profile, Summary
from gatekeeper.report.disclosure.bins import binned, core, date_edges, number_edges
from gatekeeper.report.disclosure.people import Bin, known, part_of, tally
from gatekeeper.report.disclosure.source import Source
from gatekeeper.report.disclosure.tables import OTHERS, limits_of, median_of
from gatekeeper.report.figure import BASE, FEWEST, Count, Suppressed, rounded, to_base
from gatekeeper.report.wording import decimal, plain
from gatekeeper.stats.counting import people_in
from gatekeeper.stats.intervals import Z95

_MOST_LABELS = 8
_BLANK = "(blank)"
_LONGEST = 15  # characters, beyond which a table has room only for powers of ten
_HEAP = 0.3  # the share of rows with one value, above which that value is shown apart


def profile(exhibit: ColumnProfiles, name: str, source: Source) -> Profile:
    """Identifiers and free text show only their blanks."""
    sides = {Side.REAL: exhibit.real, Side.SYNTHETIC: exhibit.release}
    shown = _Profiler(exhibit.real.columns[name], sides, source).profile()
    figures = {
        heading: rounded(source.as_shown(by_column[name]), 2)
        for heading, by_column in exhibit.figures.items()
        if math.isfinite(by_column.get(name, math.nan)) and not source.is_lopsided(name)
    }
    return shown.model_copy(update={"figures": figures})


@dataclass(frozen=True)
class _Profiler:
    column: Column
    sides: Mapping[Side, Table]
    source: Source

    def profile(self) -> Profile:
        column = self.column
        if self._is_yes_or_no():
            return self._labels(("0", "1"))
        if column.is_numeric:
            return self._numbers()
        return self._labels((column.spellings or column.labels) if column.is_categorical else ())

    @property
    def _least(self) -> int:
        return self.source.noise.threshold(self.column.name)

    def _is_yes_or_no(self) -> bool:
        if self.column.type is not ColumnType.INTEGER or self.column.codes:
            return False
        values = (table.values(self.column.name) for table in self.sides.values())
        return all(((x == 0) | (x == 1) | np.isnan(x)).all() for x in values)

    def _labels(self, texts: Sequence[str]) -> Profile:
        name = self.column.name
        codes = {
            side: np.nan_to_num(table.values(name), nan=BLANK).astype(np.int64)
            for side, table in self.sides.items()
        }
        common = self._commonest(codes[Side.REAL], texts)
        places = np.full(max(c.max() for c in codes.values()) + 2, len(common) + 1)
        places[common], places[BLANK] = np.arange(len(common)), len(common)
        names = [*(texts[label] for label in common), _BLANK, OTHERS]
        levels = self._levels(names, {side: places[each] for side, each in codes.items()})
        return Profile(name=name, levels=tuple(levels))

    def _commonest(self, codes: Ints, texts: Sequence[str]) -> list[int]:
        """Chosen and ordered by their noisy counts."""
        size = max(len(texts), codes.max() + 1) + 1
        people = people_in(codes + 1, self.sides[Side.REAL].person, size)[1 : len(texts) + 1]
        noise = self.source.noise.of_source
        noisy = {
            at: people[at] + noise.people(self.column.name, texts[at].casefold())
            for at in np.flatnonzero(people >= self._least).tolist()
            if texts[at] != OTHERS
        }
        return sorted(noisy, key=noisy.__getitem__, reverse=True)[:_MOST_LABELS]

    def _levels(self, names: Sequence[str], places: Mapping[Side, Ints]) -> Iterator[Level]:
        """Rows in a place beyond the names are left out."""
        bins = tally(((places[s], table.person) for s, table in self.sides.items()), len(names) + 1)
        for name, each in zip(names, bins, strict=False):
            if any(each.rows):
                rows = {side: self._count(name, each, at) for at, side in enumerate(self.sides)}
                yield Level(label=name, rows=rows)

    def _count(self, label: str, each: Bin, at: int) -> Count:
        if len(each.people[at]) < FEWEST:
            return Suppressed() if each.rows[at] else 0
        side, table = [*self.sides.items()][at]
        total = self.source.rows(table, side)
        if each.rows[at] == len(table):
            return total
        noise = self.source.noise_on(side).people(self.column.name, label.casefold())
        rows = total * (each.rows[at] / len(table) + noise / table.people)
        return min(max(to_base(rows), FEWEST), total - BASE)

    def _numbers(self) -> Profile:
        column, name = self.column, self.column.name
        amounts = {
            side: known(Sample(table.amounts(name) / column.form.scale, table.person))
            for side, table in self.sides.items()
        }
        summaries = {
            side: summary
            for side, sample in amounts.items()
            if (summary := self._summary(sample, amounts[Side.REAL], side))
        }
        levels, bins = tuple(self._blanks_and_codes()), self._bins(amounts)
        unit = column.form.unit
        return Profile(name=name, unit=unit, summaries=summaries, bins=bins, levels=levels)

    def _blanks_and_codes(self) -> Iterator[Level]:
        """A code may stand for a word, which is named only where a label would be."""
        name, real = self.column.name, self.sides[Side.REAL]
        codes = [
            code
            for code in self.column.codes
            if code in self.column.numeric_codes
            or len(np.unique(real.person[real.values(name) == code])) >= self._least
        ]
        places = {}
        for side, table in self.sides.items():
            values = table.values(name)
            special = [np.isnan(values), *(values == code for code in codes)]
            special.append(np.isnan(table.amounts(name)))
            places[side] = np.select(special, range(len(special)), len(special))
        return self._levels([_BLANK, *map(self.column.code_label, codes), OTHERS], places)

    def _bins(self, amounts: Mapping[Side, Sample]) -> Bins | None:
        real = amounts[Side.REAL]
        if not (limits := core(real)) or not all(len(each.values) for each in amounts.values()):
            return None
        if self.column.type is ColumnType.DATE:
            return binned(amounts, date_edges(*limits, real), self.source, self.column.name)
        edges, heap = number_edges(*limits, real), _heap(real)
        if heap is not None and not edges.below:
            # In a bin with its neighbours, a release that misses this value would look right.
            rest = core(part_of(real, real.values != heap))
            edges = number_edges(*(rest or limits), real, heap)
        return binned(amounts, edges, self.source, self.column.name)

    def _summary(self, sample: Sample, real: Sample, side: Side) -> Summary | None:
        if (own := limits_of(sample)) is None:
            return None
        values = sample.values
        if not self.source.protected:
            values = values.clip(*(limits_of(real) or own))
        unit = np.abs(values).max() or 1.0  # so that no square overflows
        mean, sd = unit * float((values / unit).mean()), unit * float((values / unit).std(ddof=1))
        if np.ptp(values) == 0:
            mean, sd = float(values[0]), 0.0
        else:
            error = sd / math.sqrt(min(len(values), self.sides[side].people))
            mean, sd = (self._noisy(number, error, side) for number in (mean, sd))
        if self.column.type is ColumnType.DATE:
            month = np.datetime64(math.floor(mean), "D").astype("datetime64[M]")
            return Summary(mean=str(month), sd=f"{plain(rounded(sd, 2))} days")
        return _number_summary(mean, sd, digits=3 if len(real.values) >= 100 else 2)

    def _noisy(self, number: float, error: float, side: Side) -> float:
        # In standard deviations, where one person's worth is the same for any unit.
        sd = error * math.sqrt(self.sides[side].people)
        step = self.source.perturbation.one_person(Estimate(0, 0, Z95 * error / sd), Unit.NUMBER)
        return number + sd * step * self.source.noise_on(side).people(self.column.name, number)


def _heap(real: Sample) -> float | None:
    """A value that a large share of the rows have, such as an income of 0."""
    guesses = (median_of(real.values), 0.0)
    return next((guess for guess in guesses if (real.values == guess).mean() > _HEAP), None)


def _number_summary(mean: float, sd: float, digits: int) -> Summary:
    if not sd:
        return Summary(mean=plain(rounded(mean, 2)), sd="0")
    places = digits - 1 - math.floor(math.log10(sd))
    texts = decimal(mean, places), decimal(sd, places)
    if len("".join(texts)) > _LONGEST:
        texts = f"{mean:.3g}".replace("-", "−"), f"{sd:.2g}".replace("-", "−")
    return Summary(mean=texts[0], sd=texts[1])
