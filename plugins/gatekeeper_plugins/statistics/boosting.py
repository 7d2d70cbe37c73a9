"""Gradient-boosted trees with random cuts (Geurts et al. 2006), for telling two tables apart.

Random cuts find broken links between columns where no single column differs, and need no binning.
LightGBM does about as well, but its import (0.6 s) would add a quarter to a check of 1,000 people.
"""

import numpy as np
from numpy.typing import NDArray

from gatekeeper.plugin import Floats, Mask
from gatekeeper.stats.compiled import compiled

Singles = NDArray[np.float32]
Rows = NDArray[np.uint32]  # unsigned, so that indexing need not check for negatives

DEPTH = 6
TRIES = 12  # cuts tried at each node, so the cost does not grow with the number of columns
RATE = 0.3
RIDGE = 3.0  # added to each leaf's curvature; an undecided row has 0.25
LEAST_CURVATURE = 1.0


@compiled
def boost(
    columns: Singles, is_label: Mask, truth: Mask, weight: Floats, trees: int, seed: int
) -> tuple[Floats, Floats]:
    """Every row's log-odds, and how much each column helped with the rows of weight 0.

    Those rows teach nothing but follow the others down each tree, so they are scored out of fold.
    `columns` has one line for each column, and no NaN.
    """
    np.random.seed(seed)  # noqa: NPY002 (numba's own generator, one for each thread)
    size = len(truth)
    score, helped = np.zeros(size), np.zeros(len(columns))
    error, pull, curvature = np.zeros(size), np.zeros(size), np.zeros(size)
    everyone = np.arange(size).astype(np.uint32)
    for _ in range(trees):
        for at in range(size):
            chance = 1 / (1 + np.exp(-score[at]))
            error[at] = truth[at] - chance
            pull[at] = weight[at] * error[at]
            curvature[at] = weight[at] * chance * (1 - chance)
        nodes = [(everyone, 0, 0, 0.0)]  # rows, depth, and the parent's column and step
        while nodes:
            rows, depth, cut_on, parent_step = nodes.pop()
            tries = TRIES if depth < DEPTH else 0
            step, column, cut = _best_cut(columns, is_label, rows, pull, curvature, tries)
            for row in rows:
                score[row] += RATE * (step - parent_step)
                if depth and not weight[row]:
                    helped[cut_on] += error[row] * (step - parent_step)
            if column >= 0:
                left, right = _divided(rows, columns[column], cut, is_label[column])
                nodes.append((left, depth + 1, column, step))
                nodes.append((right, depth + 1, column, step))
    return score, helped


@compiled
def _goes_left(value: float, cut: float, is_label: bool) -> bool:
    return value == cut if is_label else value <= cut


@compiled
def _best_cut(
    columns: Singles, is_label: Mask, rows: Rows, pull: Floats, curvature: Floats, tries: int
) -> tuple[float, int, float]:
    """The node's Newton step, then the best of some cuts at a random row's value (or column -1)."""
    pulled = curved = 0.0
    for row in rows:
        pulled += pull[row]
        curved += curvature[row]
    best, best_column, best_cut = pulled**2 / (curved + RIDGE), -1, np.float32(0)
    for _ in range(tries if curved >= 2 * LEAST_CURVATURE else 0):
        column = np.random.randint(len(columns))  # noqa: NPY002
        values, label = columns[column], is_label[column]
        cut = values[rows[np.random.randint(len(rows))]]  # noqa: NPY002
        left_pull = left_curve = 0.0
        for row in rows:
            left = _goes_left(values[row], cut, label)
            left_pull += left * pull[row]
            left_curve += left * curvature[row]
        gain = left_pull**2 / (left_curve + RIDGE)
        gain += (pulled - left_pull) ** 2 / (curved - left_curve + RIDGE)
        if gain > best and min(left_curve, curved - left_curve) >= LEAST_CURVATURE:
            best, best_column, best_cut = gain, column, cut
    return pulled / (curved + RIDGE), best_column, float(best_cut)


@compiled
def _divided(rows: Rows, values: Singles, cut: float, is_label: bool) -> tuple[Rows, Rows]:
    left, right, lefts = np.empty_like(rows), np.empty_like(rows), 0
    for seen, row in enumerate(rows):
        left[lefts] = right[seen - lefts] = row
        lefts += _goes_left(values[row], cut, is_label)
    return left[:lefts], right[: len(rows) - lefts]
