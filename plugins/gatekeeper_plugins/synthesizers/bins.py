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
    # Labels and small counts repeat, and looking them up is ten times as fast as searching.
    top = np.fmax.reduce(values, initial=0)
    if top < len(values) / 8:
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int64)
        blank = np.isnan(values)
        if (((whole == values) & (whole >= 0)) | blank).all():
            whole[blank] = -1
            return _searched(np.append(np.arange(top + 1), np.nan), cuts)[whole]
    return _searched(values, cuts)


def _searched(values: Floats, cuts: Floats) -> Bytes:
    return np.where(np.isnan(values), BLANK_BIN, cuts.searchsorted(values) + 1).astype(np.uint8)


@shared
def binning(real: Table, column: str) -> tuple[Floats, Bytes]:
    """The column's cuts, and the bin of each real row."""
    values = real.values(column)
    cuts = cuts_of(values)
    return cuts, binned(values, cuts)
