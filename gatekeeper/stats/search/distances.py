"""Hamming, Gower and Euclidean distances on mixed columns, each on a population's scale."""

from collections.abc import Sequence

import numpy as np

from gatekeeper.data.table import Floats, Table
from gatekeeper.stats.search.points import Combine, Points, side_by_side
from gatekeeper.stats.search.surprise import AMOUNT, label_numbers

_FAR = 1e6  # in ranges or standard deviations; it keeps squares finite in single precision


def from_bins(bins: dict[str, Floats], table: Table) -> Points:
    """Hamming distance on any whole numbers: the count of columns that differ."""
    return _points([(name, cells, 1.0) for name, cells in bins.items()], table, Combine.SUM)


def by_hamming(
    population: Table, table: Table, columns: Sequence[str] | None = None, *, bins: int = 25
) -> Points:
    """The count of columns that differ, with amounts cut at the population's quantiles."""
    binned = {}
    for name in population.features if columns is None else columns:
        label, known = label_numbers(population, table, name), _amounts(population, name)
        edges = np.unique(np.quantile(known, np.linspace(0, 1, bins + 1)))[1:-1]
        places = np.searchsorted(edges, table.values(name))
        binned[name] = np.where(label == AMOUNT, places, -1.0 - label)
    return from_bins(binned, table)


def by_gower(population: Table, table: Table, columns: Sequence[str] | None = None) -> Points:
    """The sum of amounts' differences over their range, and of 1 for each label that differs."""
    parts = []
    for name in population.features if columns is None else columns:
        label, known = label_numbers(population, table, name), _amounts(population, name)
        scaled = np.clip((table.values(name) - known.min()) / (np.ptp(known) or 1), -1, _FAR)
        parts.append((name, np.where(label == AMOUNT, scaled, -2.0 - label), 1.0))
    return _points(parts, table, Combine.SUM)


def by_euclid(population: Table, table: Table, columns: Sequence[str] | None = None) -> Points:
    """Amounts in standard deviations. A label, blank or code that differs is one unit away."""
    parts = []
    for name in population.features if columns is None else columns:
        label, known = label_numbers(population, table, name), _amounts(population, name)
        if population.columns[name].is_numeric:
            scaled = np.clip((table.values(name) - known.mean()) / (known.std() or 1), -_FAR, _FAR)
            parts.append((name, np.where(label == AMOUNT, scaled, 0), np.inf))
        parts.append((name, label.astype(float), 1.0))
    return _points(parts, table, Combine.SQUARES)


def _amounts(population: Table, name: str) -> Floats:
    """Never empty, so that a column without amounts needs no case of its own."""
    amounts = population.values(name)[label_numbers(population, population, name) == AMOUNT]
    return amounts if len(amounts) else np.zeros(1)


def _points(parts: list[tuple[str, Floats, float]], table: Table, combine: Combine) -> Points:
    cells = side_by_side((part[1] for part in parts), len(table), len(parts))
    cap = np.array([part[2] for part in parts], np.float32)
    names = tuple(part[0] for part in parts)
    return Points(
        names, cells, cells, np.zeros(cells.shape, np.float32), cap, table.person, combine
    )
