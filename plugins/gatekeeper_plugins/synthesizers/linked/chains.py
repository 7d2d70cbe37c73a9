"""The hidden Markov model's compiled loops. Importing numba is slow, so import this only on use."""

import math

import numpy as np

from gatekeeper.plugin import Floats, Ints
from gatekeeper.stats.compiled import compiled


@compiled
def forward(start: Floats, moves: Floats, scales: Floats, gaps: Ints, bounds: Ints) -> Floats:
    """Each person's log likelihood. A gap's matrix is its entry in `moves` times exp(`scales`)."""
    likelihood = np.zeros(len(bounds) - 1)
    for person in range(len(likelihood)):
        active, quiet = start[0], start[1]
        for gap in gaps[bounds[person] : bounds[person + 1]]:
            active, quiet = (
                active * moves[gap, 0, 0] + quiet * moves[gap, 1, 0],
                active * moves[gap, 0, 1] + quiet * moves[gap, 1, 1],
            )
            likelihood[person] += scales[gap]
            total = active + quiet
            if total < 1e-100:
                likelihood[person] += math.log(total)
                active, quiet = active / total, quiet / total
        likelihood[person] += math.log(active + quiet)
    return likelihood


@compiled
def walk(cumulative: Floats, group: Ints, first: Ints, bounds: Ints, luck: Floats) -> Ints:
    """Gaps from 1. `cumulative[group, state]` runs over each gap and then the state it ends in."""
    gaps = np.empty(len(luck), np.int64)
    for person in range(len(group)):
        state = first[person]
        for at in range(bounds[person], bounds[person + 1]):
            line = cumulative[group[person], state]
            outcome = np.searchsorted(line, luck[at] * line[-1])
            gaps[at], state = outcome // 2 + 1, outcome % 2
    return gaps
