"""Which columns to attack as quasi-identifiers, where the schema names none.

A best-first search for the set of columns whose unique combinations the release repeats most for
the source's people, beyond the holdout's. Each half of the people guides a search of its own.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from heapq import heappop, heappush

import numpy as np

from gatekeeper.plugin import Floats, Ints
from gatekeeper.plugin.text import words
from gatekeeper_plugins.privacy.attributes.cells import RankedCells
from gatekeeper_plugins.privacy.attributes.lookup import Names
from gatekeeper_plugins.privacy.attributes.targets import Targets

LARGEST = 7  # columns in a set
_CLEAR = 4.0  # a z-score that chance seldom gives among the few hundred sets of a search
_WORK = 4_000_000  # cells that a search reads before it gives up on finding such a set
_FEWEST_STEPS, _MOST_STEPS = 3, 40
_AT_ONCE = -math.inf  # the turn of the best set so far, which is followed however long it takes
_DEMOGRAPHIC = re.compile(
    r"age|sex|gender|race|ethnic|birth|born|dob|marital|marriage|edu|occupation|job|nationality"
    r"|zip|post|city|town|place|county|region|state|country"
)


@dataclass(frozen=True, repr=False)
class KeySearch:
    targets: Targets
    cells: RankedCells
    _known: dict[Names, Floats] = field(default_factory=dict)

    def best(self, half: int) -> Names:
        """The set that stands out most for one half, or none if none stands out from chance."""
        # Of single columns, the most varied go first, since they make the most people unique.
        singles = zip(self.cells.names, self.cells.ranks.max(axis=1).tolist(), strict=True)
        waiting: list[tuple[float, int, Names]]
        waiting = sorted((_turn((name,), _CLEAR - 1), -count, (name,)) for name, count in singles)
        scores: dict[Names, float] = {(): _CLEAR}
        best: Names = ()
        steps = int(np.clip(_WORK // self.cells.ranks.size, _FEWEST_STEPS, _MOST_STEPS))
        while waiting and (steps > 0 or waiting[0][0] == _AT_ONCE):
            key, steps = heappop(waiting)[-1], steps - 1
            grown = {k: score for k, score in self._grown(key, half) if k not in scores}
            scores |= grown
            best = max((best, *grown), key=scores.__getitem__)
            for larger in (larger for larger in grown if len(larger) < LARGEST):
                turn = _AT_ONCE if larger == best else _turn(larger, grown[larger])
                heappush(waiting, (turn, 0, larger))
        return best

    def _grown(self, key: Names, half: int) -> Iterator[tuple[Names, float]]:
        """Each set with one more column, and its score."""
        scores = zip(self.cells.names, self._scores(key)[:, half].tolist(), strict=True)
        return ((tuple(sorted((*key, name))), score) for name, score in scores if name not in key)

    def _scores(self, key: Names) -> Floats:
        """For each column that could be added, and each half."""
        from gatekeeper_plugins.privacy.attributes.kernels import count_unique

        if key not in self._known:
            hashes, ranks = self.cells.key(key), self.cells.ranks
            order, tally = np.argsort(hashes), np.zeros(ranks.max() + 1, np.int32)
            starts = np.flatnonzero(np.r_[True, np.diff(hashes[order]) != 0, True])
            stratum = np.append(self.targets.stratum, -1).take(order, mode="clip")
            counts = count_unique(ranks, order, starts, stratum, tally)
            self._known[key] = _z_scores(counts.reshape(-1, 2, 2, 2))
        return self._known[key]


def _turn(key: Names, score: float) -> float:
    """The lowest goes first. The usual quasi-identifiers gain, and need no score to be tried."""
    usual = sum(map(_is_demographic, key))
    return -usual - (max(score, _CLEAR - 1) if usual == len(key) else score - len(key) + usual)


@cache
def _is_demographic(name: str) -> bool:
    return any(map(_DEMOGRAPHIC.match, words(name)))


def _z_scores(counts: Ints) -> Floats:
    """Of the difference between the source's and the holdout's shares of hits."""
    people = counts.sum(axis=-1) + 1.0
    shares, both = counts[..., 1] / people, (counts[..., 1].sum(axis=-1) + 1) / people.sum(axis=-1)
    error = np.sqrt(both * (1 - both) * (1 / people).sum(axis=-1))
    return np.asarray((shares[..., 0] - shares[..., 1]) / error)
