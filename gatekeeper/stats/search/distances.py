"""Hamming, Gower and Euclidean distances on mixed columns, each on a population's scale."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gatekeeper.data.shared import shared
from gatekeeper.data.table import Floats, Table
from gatekeeper.stats.encoding import in_deviations, quantile_edges
from gatekeeper.stats.search.labels import AMOUNT, distinct_labels, sorted_amounts
from gatekeeper.stats.search.points import Combine, Points

_Axis = tuple[str, Floats, float]  # a column, its distinct cells, and the cap on a difference


def by_hamming(
    population: Table, table: Table, columns: Sequence[str] | None = None, *, bins: int = 25
) -> Points:
    """The count of columns that differ, with amounts cut at the population's quantiles."""

    def axis(name: str) -> _Axis:
        label = distinct_labels(population, table, name)
        quantiles = _quantiles(population, name, bins)
        edges = quantiles[1:-1] if len(quantiles) > 2 else quantiles[:1]  # 0 and 1 stay apart
        places = np.searchsorted(edges, table.distinct(name)[0])
        return name, -1.0 - np.where(label == AMOUNT, places, bins + 1 + label), 1.0

    return _points(map(axis, _chosen(population, columns)), table, Combine.SUM)


def by_gower(population: Table, table: Table, columns: Sequence[str] | None = None) -> Points:
    """The sum of amounts' differences over their range, and of 1 for each label that differs."""

    def axis(name: str) -> _Axis:
        # Halves, because the range of two finite numbers can overflow.
        label, known = distinct_labels(population, table, name), _amounts(population, name) / 2
        scaled = (table.distinct(name)[0] / 2 - known.min()) / (np.ptp(known) or 1)
        return name, np.where(label == AMOUNT, scaled.clip(-1, 2) + 1, -1.0 - label), 1.0

    return _points(map(axis, _chosen(population, columns)), table, Combine.SUM)


def by_euclid(population: Table, table: Table, columns: Sequence[str] | None = None) -> Points:
    """Amounts in standard deviations, with a blank or a code at the mean.

    A label, blank or code that differs is one unit away.
    """

    def axes() -> Iterator[_Axis]:
        for name in _chosen(population, columns):
            label = distinct_labels(population, table, name)
            if population.columns[name].is_numeric:
                amounts = np.where(label == AMOUNT, table.distinct(name)[0], np.nan)
                yield name, np.nan_to_num(in_deviations(population, name, amounts)), np.inf
            yield name, label.astype(float), 1.0

    return _points(axes(), table, Combine.SQUARES)


def _chosen(population: Table, columns: Sequence[str] | None) -> Sequence[str]:
    return population.features if columns is None else columns


def _amounts(population: Table, name: str) -> Floats:
    """Never empty, so that a column without amounts needs no case of its own."""
    amounts = sorted_amounts(population, name)
    return amounts if len(amounts) else np.zeros(1)


@shared
def _quantiles(population: Table, name: str, bins: int) -> Floats:
    return quantile_edges(_amounts(population, name), bins)


def _points(axes: Iterable[_Axis], table: Table, combine: Combine) -> Points:
    narrow = [(name, cells.astype(np.float32), cap) for name, cells, cap in axes]
    columns = np.empty((len(narrow), len(table)), np.float32)
    for column, (name, distinct, _) in zip(columns, narrow, strict=True):
        column[:] = distinct.take(table.distinct(name)[1])
    cells = np.ascontiguousarray(columns.T)
    names, caps = (
        tuple(axis[0] for axis in narrow),
        np.array([axis[2] for axis in narrow], np.float32),
    )
    return Points(
        names, cells, cells, np.zeros(cells.shape, np.float32), caps, table.person, combine
    )
