"""How surprising it would be for someone else's history to agree with each cell of this one.

A person's visits resemble each other, so two people at the same level agree visit after visit. A
cell therefore earns credit only for coming closer than the person's own earlier visits predict.
"""

import numpy as np
from numpy.typing import NDArray

from gatekeeper.plugin import Floats

Singles = NDArray[np.float32]

# The share of a copy's cells that may have been replaced outright.
REPLACED = 0.1
# What a copy may have kept: times and values, roughly; exact times alone; or values alone.
VIEWS = BOTH, TIMES, VALUES = 0, 1, 2
# A normal distribution's effective width, over the mean distance between two draws from it.
_WIDTH = 3.6


def usual_width(
    rank: Singles, chance: Singles, depth: NDArray[np.uint8], stretch: float
) -> Singles:
    """The share of the real values among which the last three rows say that a cell will fall.

    `depth` counts the earlier rows, and `stretch` is as in `TableSequences`.
    """
    one, two, three = (
        np.where(depth >= back, np.abs(rank - np.roll(rank, back)), np.inf) for back in (1, 2, 3)
    )
    median = np.maximum(np.minimum(one, two), np.minimum(np.maximum(one, two), three))
    usual = np.where(depth == 1, one, median) * stretch / 2
    return np.minimum(chance + _WIDTH * usual, 1)


def credit(width: Singles, chance: Singles) -> Singles:
    """The likelihood ratio of an agreement whose chance is p is `REPLACED + credit / p`.

    That sets a copy, with noise of unknown scale, against a fresh draw from the usual width.
    """
    return np.asarray((1 - REPLACED) * width / (1 + np.log(width / chance)))


def density(real: Floats, rank: Singles) -> Floats:
    """The share of the real values in each unit around a rank."""
    known = real[~np.isnan(real)]
    if not len(known):
        return np.zeros(len(rank))
    shares, reach = np.linspace(0, 1, 101), 0.02
    quantiles = np.quantile(known, shares)
    low, high = (np.interp(rank + step, shares, quantiles) for step in (-reach, reach))
    finest = np.diff(np.unique(known)).min(initial=np.ptp(known) or 1)
    return np.asarray(2 * reach / np.maximum(high - low, finest))
