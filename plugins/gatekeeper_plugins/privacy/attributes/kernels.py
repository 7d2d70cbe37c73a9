"""The attacks' compiled loops. Importing numba is slow, so import this only on use."""

import numpy as np

from gatekeeper.plugin import Ints
from gatekeeper.stats.compiled import compiled
from gatekeeper_plugins.privacy.attributes.cells import MOST_LEVELS, Levels, Ranks, Singles


@compiled
def kaczmarz(
    rows: Levels, pairs: Ranks, usable: Singles, rates: Singles, weights: Singles, errors: Singles
) -> None:
    """Take each row's fitted value off its `errors`, and move the weights by its rate towards
    leaving none (Kaczmarz 1937). `usable` is by pair and `weights` by cell, and then by secret."""
    cells, secrets = np.empty(len(pairs), np.uint32), weights.shape[1]
    for row in range(len(rows)):
        for pair in range(len(pairs)):
            first, second = rows[row, pairs[pair, 0]], rows[row, pairs[pair, 1]]
            cells[pair] = cell = np.uint32((pair * MOST_LEVELS + first) * MOST_LEVELS + second)
            for secret in range(secrets):
                errors[row, secret] -= weights[cell, secret]
        for pair in range(len(pairs) if rates[row] else 0):
            cell, rate = cells[pair], rates[row]
            for secret in range(secrets):
                weights[cell, secret] += errors[row, secret] * usable[pair, secret] * rate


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
