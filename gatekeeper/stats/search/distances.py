"""Hamming, Gower and Euclidean distances on mixed columns, each on a population's scale."""

from collections.abc import Sequence

import numpy as np

from gatekeeper.data.table import Floats, Table
from gatekeeper.stats.encoding import standardised
from gatekeeper.stats.search.labels import AMOUNT, label_numbers
from gatekeeper.stats.search.points import Combine, Points


def by_hamming(
    population: Table, table: Table, columns: Sequence[str] | None = None, *, bins: int = 25
) -> Points:
    """The count of columns that differ, with amounts cut at the population's quantiles."""
    parts = []
    for name in population.features if columns is None else columns:
        label, known = label_numbers(population, table, name), _amounts(population, name)
        quantiles = np.unique(np.quantile(known, np.linspace(0, 1, bins + 1)))
        edges = quantiles[1:-1] if len(quantiles) > 2 else quantiles[:1]  # 0 and 1 stay apart
        places = np.searchsorted(edges, table.values(name))
        parts.append((name, -1.0 - np.where(label == AMOUNT, places, bins + 1 + label), 1.0))
    return _points(parts, table, Combine.SUM)


def by_gower(population: Table, table: Table, columns: Sequence[str] | None = None) -> Points:
    """The sum of amounts' differences over their range, and of 1 for each label that differs."""
    parts = []
    for name in population.features if columns is None else columns:
        # Halves, because the range of two finite numbers can overflow.
        label, known = label_numbers(population, table, name), _amounts(population, name) / 2
        scaled = (table.values(name) / 2 - known.min()) / (np.ptp(known) or 1) + 1
        parts.append((name, np.where(label == AMOUNT, scaled.clip(0, 3), -1.0 - label), 1.0))
    return _points(parts, table, Combine.SUM)


def by_euclid(population: Table, table: Table, columns: Sequence[str] | None = None) -> Points:
    """Amounts in standard deviations. A label, blank or code that differs is one unit away."""
    parts = []
    for name in population.features if columns is None else columns:
        if population.columns[name].is_numeric:
            parts.append((name, np.nan_to_num(standardised(population, table, name)), np.inf))
        parts.append((name, label_numbers(population, table, name).astype(float), 1.0))
    return _points(parts, table, Combine.SQUARES)


def _amounts(population: Table, name: str) -> Floats:
    """Never empty, so that a column without amounts needs no case of its own."""
    amounts = population.values(name)[label_numbers(population, population, name) == AMOUNT]
    return amounts if len(amounts) else np.zeros(1)


def _points(parts: list[tuple[str, Floats, float]], table: Table, combine: Combine) -> Points:
    cells = np.empty((len(table), len(parts)), np.float32)
    for place, (_, column, _) in enumerate(parts):
        cells[:, place] = column
    cap = np.array([part[2] for part in parts], np.float32)
    names = tuple(part[0] for part in parts)
    return Points(
        names, cells, cells, np.zeros(cells.shape, np.float32), cap, table.person, combine
    )
