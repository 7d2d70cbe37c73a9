"""Least squares on indicator variables, one equation at a time (Kaczmarz 1937)."""

import numpy as np
from numpy.typing import NDArray

from gatekeeper.stats.compiled import compiled
from gatekeeper.stats.simd import NARROW, aligned, item, load, store

Singles = NDArray[np.float32]
AT_ONCE = NARROW  # problems, which share their equations


def no_weights(pairs: int, levels: int) -> Singles:
    """With a spare level, or each pair's weights would fall in the same sets of the cache."""
    return aligned(np.float32, pairs, levels + 1, levels + 1, NARROW)


@compiled
def kaczmarz(
    rows: NDArray[np.uint8],
    pairs: NDArray[np.int32],
    usable: Singles,
    rates: Singles,
    weights: Singles,
    errors: Singles,
) -> None:
    """Take each row's fitted value off its `errors`, and move the weights by its rate towards
    leaving none. A row's variables are its pairs of levels in these pairs of columns.

    `usable` is by pair, `weights` by pair and two levels, and `errors` by row. Each then has
    AT_ONCE problems.
    """
    if not usable.shape[1] == weights.shape[3] == errors.shape[1] == NARROW:
        raise ValueError("The problems do not fill a vector.")
    places, levels = np.empty(len(pairs), np.int64), weights.shape[1]
    for row in range(len(rows)):
        error, start = load(errors, row * NARROW, NARROW), row * rows.shape[1]
        for pair in range(len(pairs)):
            first = item(rows, start + item(pairs, 2 * pair))
            second = item(rows, start + item(pairs, 2 * pair + 1))
            place = ((pair * levels + first) * levels + second) * NARROW
            store(places, pair, place)
            error = error - load(weights, place, NARROW)
        store(errors, row * NARROW, error)
        for pair in range(len(pairs) if rates[row] else 0):
            moved = error * load(usable, pair * NARROW, NARROW) * item(rates, row)
            store(weights, item(places, pair), load(weights, item(places, pair), NARROW) + moved)
