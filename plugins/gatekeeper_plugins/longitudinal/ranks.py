"""Values as places among the real ones, which outliers and units cannot distort."""

from typing import NamedTuple

import numpy as np

from gatekeeper.plugin import Floats, Ints

BLANK_PLACE = -1.0
# No value counts as rarer than this share of the real values, or than this many of them.
RAREST, FEWEST = 0.002, 10


class Ranked(NamedTuple):
    place: Floats  # the share of the real values below, counting half of the equal ones
    chance: Floats  # that a real value is equal


def ranked(real: Floats, values: Floats) -> Ranked:
    """Each value stands for the nearest real one, which undoes slight noise on coarse numbers."""
    distinct, counts = np.unique(real[~np.isnan(real)], return_counts=True)
    total = max(len(real), 1)
    place = np.append((np.cumsum(counts) - counts / 2) / total, BLANK_PLACE)
    chance = np.append(counts, len(real) - counts.sum()) / total
    nearest = np.searchsorted(distinct[:-1] / 2 + distinct[1:] / 2, values)
    nearest[np.isnan(values)] = -1
    return Ranked(place[nearest], np.minimum(chance[nearest].clip(max(RAREST, FEWEST / total)), 1))


def ranked_by_kind(real: Floats, real_kind: Ints, values: Floats, kind: Ints) -> Ranked:
    kinds = np.arange(1, max(real_kind.max(initial=0), kind.max(initial=0)) + 1)

    def rows_of_each(kind: Ints) -> list[Ints]:
        order = np.argsort(kind, kind="stable")
        return np.split(order, np.searchsorted(kind[order], kinds))

    place, chance = np.empty(len(values)), np.empty(len(values))
    for real_rows, rows in zip(rows_of_each(real_kind), rows_of_each(kind), strict=True):
        place[rows], chance[rows] = ranked(real[real_rows], values[rows])
    return Ranked(place, chance)


def quantile_bins(real: Floats, values: Floats, bins: int = 10) -> Ints:
    """Bins that hold about equally many real values. The least real value has one to itself."""
    edges = np.unique(np.quantile(real, np.arange(bins) / bins, method="lower"))
    return np.asarray(np.searchsorted(edges, values) + (values >= edges[0]))
