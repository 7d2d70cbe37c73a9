"""The compiled loops over a column's bins. Importing numba is slow, so import this only on use."""

import numpy as np

from gatekeeper.plugin import Floats, Ints
from gatekeeper.stats.compiled import compiled
from gatekeeper_plugins.synthesizers.bins import BINS, BLANK_BIN, Bytes


@compiled
def bisect(values: Floats, cuts: Floats) -> Bytes:
    """One more than the cuts below each value. Without branches it is several times as fast."""
    padded, bins = np.full(BINS, np.inf), np.empty(len(values), np.uint8)
    for place in range(len(cuts)):  # assigning a slice would add a second to the first run
        padded[place] = cuts[place]
    for row in range(len(values)):
        value, below = values[row], np.uint64(0)
        for step in (128, 64, 32, 16, 8, 4, 2, 1):
            below += np.uint64(step) * np.uint64(padded[below + np.uint64(step - 1)] < value)
        bins[row] = below + np.uint64(1) if value == value else np.uint64(BLANK_BIN)
    return bins


@compiled
def bin_means(bins: Bytes, amounts: Floats) -> tuple[Ints, Floats]:
    """How many amounts each bin holds, and their mean. A sum could overflow."""
    held, means = np.zeros(BINS, np.int64), np.zeros(BINS)
    for row in range(len(bins)):
        held[bins[row]] += amounts[row] == amounts[row]
    for row in range(len(bins)):
        if amounts[row] == amounts[row]:
            means[bins[row]] += amounts[row] / held[bins[row]]
    return held, means
