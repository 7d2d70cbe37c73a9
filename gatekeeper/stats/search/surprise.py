"""Similarity as surprise: the sum over columns of -log(the share of people who are as close)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from gatekeeper.data.shared import shared
from gatekeeper.data.table import Ints, Table
from gatekeeper.stats.search.labels import AMOUNT, distinct_labels, label_numbers, sorted_amounts
from gatekeeper.stats.search.points import Combine, Points


def by_surprise(
    population: Table,
    table: Table,
    columns: Sequence[str] | None = None,
    *,
    counted: bool | None = None,
) -> Points:
    """`table` in counts of `population`. Say `counted=True` where it is a part of the population.

    A query that is not counted adds its own cell, so that all queries are treated alike.
    """
    names = tuple(population.features if columns is None else columns)
    own = int(not (table is population if counted is None else counted))
    total = max(len(population) + own, 1)
    # Labels lie further apart than any two amounts, at numbers that single precision holds exactly.
    spacing = -float(2 ** (len(population) + 1).bit_length())
    cells = np.empty((3, len(names), len(table)), np.float32)
    for place, name in enumerate(names):
        label, places = distinct_labels(population, table, name), table.distinct(name)[1]
        below, equal = _counts(population, table, name, label)
        is_amount, far = label == AMOUNT, (_by_frequency(population, name, label) + 1) * spacing
        ends = np.where(is_amount, below, far), np.where(is_amount, below + equal, far)
        parts = np.array([*ends, np.maximum(equal + own, 1) - is_amount * equal], np.float32)
        cells[:, place] = parts.take(places, axis=1)
    low, high, floor = map(np.ascontiguousarray, cells.swapaxes(1, 2))
    cap = np.full(len(names), total, np.float32)
    return Points(names, low, high, floor, cap, table.person, Combine.SURPRISE)


@shared
def surprise_points(population: Table, table: Table) -> Points:
    return by_surprise(population, table)


def blurred(points: Points, share: float) -> Points:
    """Surprise, with this share of the population added to the distance between any two amounts."""
    return replace(points, floor=points.floor + (points.low >= 0) * (points.cap * share))


def normal_scores(points: Points) -> Points:
    """From surprise to Euclidean distance between the amounts' normal scores.

    Labels that differ are as far apart as their one-hot vectors, and no column adds more than 3.
    """
    is_amount, total = points.low >= 0, int(points.cap.max(initial=1))
    by_rank = ndtri(np.arange(1, 2 * total + 2) / (2 * total + 2)).astype(np.float32)
    scores = by_rank[(points.low + points.high).clip(0).astype(np.int32)]
    cells = np.where(is_amount, scores, points.low - 10)
    cap = np.where(is_amount.any(axis=0), 3, 2**0.5).astype(np.float32)
    floor = np.zeros_like(cells)
    return replace(points, low=cells, high=cells, floor=floor, cap=cap, combine=Combine.SQUARES)


@shared
def _sharing(population: Table, name: str) -> Ints:
    """How many have each label, and then 0 for any that no one has."""
    known = label_numbers(population, population, name)
    return np.append(np.bincount(known[known != AMOUNT]), 0)


def _by_frequency(population: Table, name: str, label: Ints) -> Ints:
    """Rare labels are put at one end, where fewer of the search's boxes reach them."""
    places = np.argsort(np.argsort(-_sharing(population, name), kind="stable"))
    return np.where(label < len(places), places.take(label, mode="clip"), label)


def _counts(population: Table, table: Table, name: str, label: Ints) -> tuple[Ints, Ints]:
    """For each distinct cell, how many of the population's amounts are below it, and are equal."""
    sharing = _sharing(population, name)
    below, equal = np.zeros(len(label), np.int64), sharing[np.minimum(label, len(sharing) - 1)]
    if (is_amount := label == AMOUNT).any():
        ranked, values = sorted_amounts(population, name), table.distinct(name)[0][is_amount]
        first, after = ranked.searchsorted(values), ranked.searchsorted(values, "right")
        below[is_amount], equal[is_amount] = first, after - first
    return below, equal
