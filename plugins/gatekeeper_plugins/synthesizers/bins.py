"""A column as bytes, the form in which column models see their predictors."""

import numpy as np
from numpy.typing import NDArray

from gatekeeper.plugin import Floats, Table, shared

Bytes = NDArray[np.uint8]

BINS = 256
BLANK_BIN = 0


def cuts_of(values: Floats, most: int = BINS - 2) -> Floats:
    """Cuts between values, for bins of like size. A point mass gets a bin to itself."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    between = distinct[:-1] / 2 + distinct[1:] / 2
    if len(between) <= most:
        return between
    # Capped, a point mass spans a cut on either side and leaves the others for the rest.
    weights = np.minimum(counts, 2 * counts[counts < counts.sum() / most].sum() / most)
    middles = (np.cumsum(weights) - weights / 2) * (most + 1) // weights.sum()
    cuts: Floats = between[np.diff(middles) > 0]
    return cuts


def binned(values: Floats, cuts: Floats) -> Bytes:
    from gatekeeper_plugins.synthesizers.bin_loops import bisect

    # The loop is compiled for each layout and flag of an array, so it is always given a fresh one.
    return bisect(np.array(values, float), np.array(cuts, float))


@shared
def binning(real: Table, column: str) -> tuple[Floats, Bytes]:
    """The column's cuts, and the bin of each real row."""
    values = real.values(column)
    cuts = cuts_of(values)
    return cuts, binned(values, cuts)
