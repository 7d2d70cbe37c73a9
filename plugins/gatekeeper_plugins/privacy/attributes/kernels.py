"""Count unique people. Importing numba is slow, so import this only on use."""

import numpy as np

from gatekeeper.plugin import Ints
from gatekeeper.stats.compiled import compiled
from gatekeeper_plugins.privacy.attributes.cells import Ranks


@compiled
def count_unique(ranks: Ranks, order: Ints, starts: Ints, stratum: Ints, tally: Ranks) -> Ints:
    """For each column, counts the targets who are unique on it and a key, by their stratum and
    by whether the release has their values.

    `order` sorts the rows by key, and `starts` says where each key's rows start. `stratum` is in
    that order, and is negative for the release. `tally` is zeros, for each rank.
    """
    counts = np.zeros((len(ranks), 8), np.int64)
    for column in range(len(ranks)):
        for key in range(len(starts) - 1):
            rows = range(starts[key], starts[key + 1])
            for at in rows:  # twice the targets, and 1 more if the release has it
                rank, is_released = ranks[column, order[at]], stratum[at] < 0
                tally[rank] = (tally[rank] + 2 - 2 * is_released) | is_released
            for at in rows:
                rank = ranks[column, order[at]]
                if tally[rank] >> 1 == 1 and stratum[at] >= 0:
                    counts[column, 2 * stratum[at] + (tally[rank] & 1)] += 1
            for at in rows:
                tally[ranks[column, order[at]]] = 0
    return counts
