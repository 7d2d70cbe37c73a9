"""Put similar rows side by side. A better order makes a search quicker, and changes no result."""

import math

import numpy as np

from gatekeeper.data.table import Ints
from gatekeeper.stats.compiled import compiled, inlined
from gatekeeper.stats.search.points import Combine, Points, Singles

UNCUT = 2**31
_SAMPLE = 24
# Even good neighbours are seldom closer on a column than this share of the rows. Without it, every
# cut would go to the column with the most distinct values.
_CLOSE = 0.003


def ordered(points: Points, group: int) -> tuple[Ints, Ints]:
    """Cut the rows in two, again and again, into groups of at most `group`.

    Gives their order, and for each place in it the depth of the cut just before, or UNCUT.
    Equal rows keep their order, so that a search can skip all but the first of them.
    """
    return in_slabs(points, np.arange(len(points)), max(len(points), 1), group)


def in_slabs(points: Points, rows: Ints, slab: int, group: int) -> tuple[Ints, Ints]:
    """The same for some of the rows, which are first cut into slabs in the order given."""
    order, cuts = rows.copy(), np.full(len(rows) + 1, UNCUT)
    cuts[::slab] = cuts[-1] = 0
    _cut_all(points.arrays(), points.combine.value, group, order, cuts)
    return order, cuts


Cells = tuple[Singles, Singles, Singles, Singles]


@inlined
def _sort(rows: Ints, values: Singles) -> None:
    for end in range(1, len(rows)):
        row, place = rows[end], end
        while place and values[rows[place - 1]] > values[row]:
            rows[place] = rows[place - 1]
            place -= 1
        rows[place] = row


@inlined
def _middle(rows: Ints, values: Singles) -> int:
    """The place nearest the middle where the sorted values change; 0 if they never do."""
    middle = 0
    for place in range(1, len(rows)):
        nearer = abs(2 * place - len(rows)) < abs(2 * middle - len(rows))
        if nearer and values[rows[place]] != values[rows[place - 1]]:
            middle = place
    return middle


@inlined
def _gain(cells: Cells, combine: int, column: int, rows: Ints, middle: int) -> float:
    """How much a cut raises the bounds from each sorted row to the rows on the other side."""
    low, high, floor, cap = cells[0][:, column], cells[1][:, column], cells[2], cells[3][column]
    gain = 0.0
    for is_left in (True, False):
        start, end = (0, middle) if is_left else (middle, len(rows))
        edge = rows[middle if is_left else middle - 1]
        total, product = 0.0, 1.0
        for place in range(start, end):
            row = rows[place]
            span = max(high[row], high[edge]) - min(low[row], low[edge])
            term = min(span + floor[row, column], cap)
            if combine == Combine.SURPRISE.value:
                own = high[row] - low[row] + floor[row, column]
                product *= (term + _CLOSE * cap) / (own + _CLOSE * cap)
            else:
                total += term if combine == Combine.SUM.value else term * term
        gain += (len(rows) - (end - start)) * (total + math.log(product))
    return gain


@inlined
def _best_cut(cells: Cells, combine: int, rows: Ints, sample: Ints) -> tuple[int, float]:
    """A column and the value that starts its upper side, from a sample; -1 if that is all alike."""
    for place in range(len(sample)):
        sample[place] = rows[place * len(rows) // len(sample)]
    most, best, pivot = 0.0, -1, 0.0
    for column in range(cells[0].shape[1]):
        values = cells[0][:, column]
        _sort(sample, values)
        middle = _middle(sample, values)
        gain = _gain(cells, combine, column, sample, middle) if middle else 0.0
        if gain > most:
            most, best, pivot = gain, column, values[sample[middle]]
    return best, pivot


@inlined
def _partition(rows: Ints, values: Singles, pivot: float, spare: Ints) -> int:
    lower = 0
    for place in range(len(rows)):
        rows[lower] = spare[place - lower] = row = rows[place]
        lower += values[row] < pivot
    for place in range(lower, len(rows)):
        rows[place] = spare[place - lower]
    return lower


@compiled
def _cut_all(cells: Cells, combine: int, group: int, order: Ints, cuts: Ints) -> None:
    spare, sample = np.empty(len(order), np.int64), np.empty(4 * _SAMPLE, np.int64)
    start = 0
    while start < len(order):
        end = start + 1
        while cuts[end] == UNCUT:
            end += 1
        while end - start > group:
            rows = order[start:end]
            size = min(len(rows), _SAMPLE if len(rows) < 2000 else len(sample))
            column, pivot = _best_cut(cells, combine, rows, sample[:size])
            lower = len(rows) // 2
            if column >= 0:
                lower = _partition(rows, cells[0][:, column], pivot, spare)
            cuts[start + lower] = max(cuts[start], cuts[end]) + 1
            end = start + lower
        start = end
