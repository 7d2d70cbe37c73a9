"""What the similarity of rows must allow for where a row is one of a person's events."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gatekeeper.plugin import Floats, Table, shared
from gatekeeper.stats.search import Points, label_numbers


def as_strangers(points: Points) -> Points:
    """Real rows as queries, with each cell's count less the equal cells of its own person.

    A release's row is not counted with its person's other events either. If real rows were, their
    matches would look commoner than an honest release's, the more so the fewer the people.
    """
    floor = points.floor.copy()
    for column, values in enumerate(points.low.T):
        cell = pd.factorize(points.person.astype(np.int64) << 32 | values.view(np.uint32))[0]
        floor[:, column] -= np.bincount(cell)[cell] - 1
    return replace(points, floor=floor)


def counted_once(points: Points, population: Table, table: Table) -> Points:
    """A row's labels that mark the very same real rows share one label's surprise.

    Otherwise one rare code, given in three columns, would make two strangers look like copies.
    """
    names = [name for name in points.names if name in population.categorical]
    marks = np.empty((len(names), len(table)))
    for mark, name in zip(marks, names, strict=True):
        _marks(population, name).take(label_numbers(population, table, name), mode="clip", out=mark)
    floor = points.floor.copy()
    for mark, column in zip(marks, map(points.names.index, names), strict=True):
        alike, cap = (marks == mark).sum(axis=0), points.cap[column]
        rows = np.flatnonzero(alike > 1)
        floor[rows, column] = cap * (floor[rows, column] / cap) ** (1 / alike[rows])
    return replace(points, floor=floor)


@shared
def _marks(population: Table, name: str) -> Floats:
    """For each label, a hash of the rows that have it; then NaN, for any that no one has."""
    lots = np.random.default_rng(0).random(len(population))
    sums = np.bincount(label_numbers(population, population, name), lots)
    return np.append(np.where(sums > 0, sums, np.nan), np.nan)
