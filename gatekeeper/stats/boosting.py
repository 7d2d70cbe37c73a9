"""Gradient-boosted trees with random cuts (Geurts et al. 2006), for telling two tables apart.

Random cuts find broken links between columns where no single column differs, and need no binning.
A node tries one cut in each of 16 columns, all in one pass over its rows. LightGBM does about as
well, but importing it takes longer than this takes to run.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatekeeper.data.table import Floats, Ints, Mask
from gatekeeper.stats.compiled import compiled, inlined
from gatekeeper.stats.simd import NARROW, item, load, repeat, store, where

Singles = NDArray[np.float32]

_DEPTH = 6
_RATE = 0.3
_RIDGE = 3.0  # added to each leaf's curvature; an undecided row has 0.25
_LEAST_CURVATURE = 1.0
# Summed over a node's rows: the weighted error, the curvature, and the error of rows of weight 0.
_PULL, _CURVATURE, _MISS = range(3)


def boost(
    ranks: Ints, is_label: Mask, truth: Mask, weight: Floats, trees: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Every row's log-odds, and how much each column helped with the rows of weight 0.

    Those rows teach nothing but follow the others down each tree, so they are scored out of fold.
    `ranks` has one line for each column.
    """
    runs = -(-len(ranks) // NARROW)
    columns = np.resize(rng.permutation(len(ranks)), (runs, NARROW))
    cells = np.ascontiguousarray(ranks.astype(np.float32)[columns].swapaxes(1, 2))
    against, helped = np.ones(len(truth)), np.zeros(columns.size)
    slopes, rows = np.empty((3, len(truth)), np.float32), np.empty((2, len(truth)), np.int64)
    reach = np.where(is_label[columns], 0, np.inf).astype(np.float32)
    for draws in rng.random((trees, 2**_DEPTH, NARROW + 1)):
        _grow(cells, reach, truth, weight, draws, against, helped, slopes, rows)
    return -np.log(against), np.bincount(columns.ravel(), helped).astype(float)


@inlined
def _slopes(
    truth: Mask, weight: Floats, against: Floats, slopes: Singles
) -> tuple[float, float, float]:
    """Each row's part in the three sums. Gives their totals."""
    size, pulled, curved, missed = len(truth), 0.0, 0.0, 0.0
    for row in range(size):
        chance, counts = 1 / (1 + item(against, row)), item(weight, row)
        error = item(truth, row) - chance
        pull, curvature, miss = (
            counts * error,
            counts * chance * (1 - chance),
            error * (counts == 0),
        )
        store(slopes, row, pull)
        store(slopes, size + row, curvature)
        store(slopes, 2 * size + row, miss)
        pulled, curved, missed = pulled + pull, curved + curvature, missed + miss
    return pulled, curved, missed


@inlined
def _left_sums(
    cells: Singles, low: Any, high: Any, slopes: Singles, rows: Ints, sums: Singles
) -> None:
    size = len(cells)
    pull = curvature = miss = repeat(np.float32(0), NARROW)
    for place in range(len(rows)):
        row = item(rows, place)
        values = load(cells, row * NARROW, NARROW)
        left = (low <= values) & (values <= high)
        pull = where(left, pull + item(slopes, row), pull)
        curvature = where(left, curvature + item(slopes, size + row), curvature)
        miss = where(left, miss + item(slopes, 2 * size + row), miss)
    store(sums, 0, pull)
    store(sums, NARROW, curvature)
    store(sums, 2 * NARROW, miss)


@inlined
def _best_cut(sums: Singles, pulled: float, curved: float) -> int:
    most, best = pulled**2 / (curved + _RIDGE), -1
    for cut in range(NARROW):
        pull, curvature = sums[_PULL, cut], sums[_CURVATURE, cut]
        gain = pull**2 / (curvature + _RIDGE) + (pulled - pull) ** 2 / (curved - curvature + _RIDGE)
        if gain > most and min(curvature, curved - curvature) >= _LEAST_CURVATURE:
            most, best = gain, cut
    return best


@inlined
def _divide(cells: Singles, cut: int, low: float, high: float, rows: Ints, into: Ints) -> int:
    """The left rows from the start, and the right ones from the end."""
    lefts = 0
    for seen in range(len(rows)):
        row = item(rows, seen)
        store(into, lefts, row)
        store(into, len(rows) - 1 - (seen - lefts), row)
        value = item(cells, row * NARROW + cut)
        lefts += (low <= value) & (value <= high)
    return lefts


@compiled
def _grow(
    cells: Singles,
    reach: Singles,
    truth: Mask,
    weight: Floats,
    draws: Floats,
    against: Floats,
    helped: Floats,
    slopes: Singles,
    rows: Ints,
) -> None:
    """Add one tree to `against`, the odds against each row. A node's children are 2n and 2n + 1.

    `cells` is runs by rows by NARROW. A cut sends left its own value, and `reach` below it.
    """
    size, totals = len(truth), np.empty((2 ** (_DEPTH + 1), 3))
    totals[1, _PULL], totals[1, _CURVATURE], totals[1, _MISS] = _slopes(
        truth, weight, against, slopes
    )
    for row in range(size):
        store(rows, row, row)
    sums, ends = np.empty((3, NARROW), np.float32), np.empty((2, NARROW), np.float32)
    nodes = [(1, 0, size, 0)]  # its number, its rows' start and end, and its depth
    while nodes:
        node, start, end, depth = nodes.pop()
        own, pulled, curved = (
            rows[depth % 2, start:end],
            totals[node, _PULL],
            totals[node, _CURVATURE],
        )
        step, best, run = pulled / (curved + _RIDGE), -1, 0
        if depth < _DEPTH and len(own) and curved >= 2 * _LEAST_CURVATURE:
            run = int(draws[node, NARROW] * len(cells))
            for cut in range(NARROW):
                ends[1, cut] = cells[run, own[int(draws[node, cut] * len(own))], cut]
                ends[0, cut] = ends[1, cut] - reach[run, cut]
            _left_sums(
                cells[run], load(ends, 0, NARROW), load(ends, NARROW, NARROW), slopes, own, sums
            )
            best = _best_cut(sums, pulled, curved)
        if best < 0:
            factor = np.exp(-_RATE * step)
            for row in own:
                store(against, row, item(against, row) * factor)
            continue
        for kind in range(3):
            totals[2 * node, kind] = sums[kind, best]
            totals[2 * node + 1, kind] = totals[node, kind] - sums[kind, best]
        for child in (2 * node, 2 * node + 1):
            moved = totals[child, _PULL] / (totals[child, _CURVATURE] + _RIDGE) - step
            helped[run * NARROW + best] += totals[child, _MISS] * moved
        into = rows[1 - depth % 2, start:end]
        middle = start + _divide(cells[run], best, ends[0, best], ends[1, best], own, into)
        nodes.append((2 * node, start, middle, depth + 1))
        nodes.append((2 * node + 1, middle, end, depth + 1))
