"""Protected tables, from which the dossier's fidelity and utility figures are measured.

No arithmetic on those figures can recover a small count or an extreme value, with any number of
releases, since the tables do not hold them.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.links import target_key
from gatekeeper.data.shared import shared
from gatekeeper.data.table import BLANK, Column, Floats, Mask, Table
from gatekeeper.exhibits import Sample
from gatekeeper.model.study import Study
from gatekeeper.report.disclosure.noise import Noise, digest, person_hashes
from gatekeeper.report.disclosure.people import (
    are_few,
    are_whole,
    has_people,
    inner_range,
    known,
    people_with_label,
)
from gatekeeper.report.figure import FEWEST, round_step

OTHERS = "(others)"

Limits = tuple[float, float]


@dataclass(frozen=True, repr=False)
class Protected:
    study: Study
    noise: Noise


def protect(study: Study) -> Protected:
    source, secret = _sampled(study.source, study.source)
    release = _recoded(study.source, study.release, is_release=True)
    others, holdout = digest(person_hashes(release)), None
    if study.whole_holdout:
        holdout, held = _sampled(study.source, study.whole_holdout)
        others += held
    protected = replace(
        study,
        source=source,
        real=source.narrowed_to(release),
        release=release,
        whole_holdout=holdout,
        holdout=holdout and holdout.narrowed_to(release),
    )
    return Protected(protected, Noise(secret, others))


@shared
def _sampled(source: Dataset, real: Dataset) -> tuple[Dataset, bytes]:
    """Recoded, without a secret few people, and its digest. Anyone's arrival picks another few.

    The digest is taken after recoding, so that not even the noise depends on a rare value.
    """
    recoded = _recoded(source, real)
    hashes = person_hashes(recoded)
    secret = digest(hashes)
    people = recoded.persons[np.argsort(hashes, kind="stable")]
    rng = np.random.default_rng(int.from_bytes(secret))
    chosen = rng.choice(len(people), left_out(len(people)), replace=False)
    return recoded.take_people(np.delete(people, chosen)), secret


def left_out(people: int) -> int:
    """One in twenty, and at most 100, adds under a quarter of a standard error to any figure."""
    return min(people // 20, 100)


def _recoded(source: Dataset, dataset: Dataset, is_release: bool = False) -> Dataset:
    """A release is recoded too, since its values may be real."""
    tables = {
        name: _Recoder(source.tables[name], table, is_release).recoded(_linking(source, name))
        for name, table in dataset.tables.items()
    }
    return replace(dataset, tables=tables)


def _linking(source: Dataset, name: str) -> set[str]:
    """The table's columns that join it to other tables of people, which must stay as they are."""
    columns: set[str] = set()
    for table in source.tables.values():
        for link in (link for link in table.schema.foreign_keys if link.table in source.tables):
            if table.name == name:
                columns.update(link.columns)
            if link.table == name:
                columns.update(target_key(link, source.tables[name].schema))
    return columns


@dataclass(frozen=True, repr=False)
class _Recoder:
    source: Table
    table: Table
    is_release: bool

    def recoded(self, linking: set[str]) -> Table:
        table = self.table
        columns, cells = dict(table.columns), {n: table.frame[n].array for n in table.columns}
        for name in (name for name in table.features if name not in linking and len(table)):
            if table.columns[name].is_numeric:
                cells[name] = self._numbers(name)
            else:
                columns[name], cells[name] = self._labels(name)
        frame = pd.DataFrame(cells, index=table.frame.index, copy=False)
        return replace(table, columns=columns, frame=frame)

    def _is_small(self, in_source: Mask, rows: Mask) -> bool:
        """Whether a cell is merged into another. Where the source's is, so is another table's of
        about that size, or a gap would open between them."""
        if has_people(self.source.person[in_source], FEWEST):
            return not self.is_release and are_few(self.table.person[rows])
        return not has_people(self.table.person[rows], 2 * FEWEST)

    def _labels(self, name: str) -> tuple[Column, pd.Categorical]:
        """Labels that under ten real people have are pooled. A small pool, or a few blanks, go to
        the commonest label."""
        column, people = self.source.columns[name], people_with_label(self.source, name)
        common: list[int] = np.flatnonzero(people >= FEWEST).tolist()
        pool = len(common)
        theirs, own = (table.frame[name].array for table in (self.source, self.table))
        places = np.full(len(own.categories) + len(people) + 1, pool, dtype=np.int32)
        places[common], places[BLANK] = np.arange(pool), BLANK
        real, codes = places[theirs.codes], places[own.codes]
        # By the label's text, since a tie must not be settled by the order of the rows.
        commonest = max(common, key=lambda at: (people[at], column.labels[at]), default=None)
        for cell, other in ((pool, BLANK), (BLANK, pool)):
            if self._is_small(real == cell, rows := codes == cell):
                codes[rows] = other if commonest is None else places[commonest]
        texts = (column.labels, column.spellings or column.labels)
        labels, spellings = ([*(each[at] for at in common), OTHERS] for each in texts)
        has_pool = has_people(self.source.person[real == pool], FEWEST)
        categories = pd.Index(labels[: pool + (has_pool or (codes == pool).any())], dtype="str")
        kept = slice(pool + has_pool)
        column = replace(self.table.columns[name], labels=labels[kept], spellings=spellings[kept])
        return column, pd.Categorical.from_codes(codes, categories)

    def _numbers(self, name: str) -> Floats:
        """Extremes are top-coded. A few blanks, or a few with some code, become the median."""
        real, given = self.source.values(name), self.table.values(name)
        filled, limits = ~np.isnan(self.table.amounts(name)), self._limits(name)
        values = given.clip(*limits) if limits else np.full(len(given), math.nan)
        np.copyto(values, given, where=~filled)
        cells = [(real == code, values == code) for code in self.table.columns[name].codes]
        cells.append((np.isnan(real), np.isnan(values)))
        small = [
            rows for in_source, rows in cells if rows.any() and self._is_small(in_source, rows)
        ]
        if small:
            median = median_of(values[filled]) if filled.any() else math.nan
            values[np.any(small, axis=0)] = median
        # A column that needs no change is not held twice.
        return given if np.array_equal(values.view(np.int64), given.view(np.int64)) else values

    def _limits(self, name: str) -> Limits | None:
        """The source's. But where much lies beyond them, that is a fault of the whole column, and
        no one person's value."""
        limits = _own_limits(self.source, name)
        if self.table is self.source:
            return limits
        if limits is None:
            return _own_limits(self.table, name)
        (low, high), amounts = limits, self.table.amounts(name)
        beyond = (amounts < low) | (amounts > high)
        if not has_people(self.table.person[beyond], 2 * FEWEST):
            return limits
        if beyond.sum() > 0.25 * np.isfinite(amounts).sum():
            return _own_limits(self.table, name)
        return (low - 1, high + 1) if low == high else limits  # so that it is seen to vary


@shared
def _own_limits(table: Table, name: str) -> Limits | None:
    return limits_of(known(Sample(table.amounts(name), table.person)))


def limits_of(sample: Sample) -> Limits | None:
    """Round limits, half the inner range beyond it. Nothing for under ten people."""
    inner = inner_range(sample, lambda people: min(FEWEST, people // 5))
    if inner is None:
        return None
    low, high = inner
    middle = median_of(sample.values)
    if low >= high or are_few(sample.person[sample.values != middle]):
        return middle, middle
    spread = high - low
    if not math.isfinite(spread):
        return inner
    step = max(round_step(spread / 8), 1 if are_whole(sample.values) else 0)
    return math.floor((low - spread / 2) / step) * step, math.ceil(
        (high + spread / 2) / step
    ) * step


def median_of(values: Floats) -> float:
    """One of the values, so that whole numbers stay whole."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
