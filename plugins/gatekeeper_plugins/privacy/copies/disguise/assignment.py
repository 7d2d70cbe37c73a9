"""Which real label, or which end of a real scale, each of a release's values stands for.

A value is known by how common it is and by the company it keeps: the levels of the other columns
that go with it. One column is settled at a time, given the others, until none changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gatekeeper.plugin import Floats, Ints, Mask
from gatekeeper_plugins.privacy.copies.cells import marks, pair_counts, starts

_SURE = 5.0  # nats by which one reading must beat another
_ROUNDS = 4


@dataclass
class LabelRecoding:
    """A column whose values may have been renamed. `meaning` is a real level, or -1, for each."""

    given: Ints  # each sampled row's value, numbered; -1 for a rare one
    named: Ints  # the real level that each value has by its name, or -1
    shares: Floats  # of the real levels that a value may stand for
    meaning: Ints
    sure: Mask

    def size(self) -> int:
        return len(self.shares)

    def levels(self) -> Ints:
        return np.append(self.meaning, -1)[self.given]

    def settle(self, suits: Floats) -> None:
        values, size = len(self.named), len(self.shares)
        holds = marks([self.given], [values]).T
        counts, merit = holds.sum(axis=1, keepdims=True), holds @ suits[:, :size]
        merit -= (np.sqrt(counts) - np.sqrt(self.shares * len(self.given))) ** 2
        merit += 2 * _SURE * (self.named[:, None] == np.arange(size))
        self.meaning, margin = _pairing(merit, self.meaning)
        self.sure = (margin > _SURE) & (self.meaning >= 0)


@dataclass
class ScaleRecoding:
    """A column of amounts, which may run either way."""

    upwards: Ints
    downwards: Ints
    is_reversed: bool

    def size(self) -> int:
        return int(max(self.upwards.max(), self.downwards.max())) + 1

    def levels(self) -> Ints:
        return self.downwards if self.is_reversed else self.upwards

    def settle(self, suits: Floats) -> None:
        rows = np.arange(len(suits))
        gain = suits[rows, self.downwards] - suits[rows, self.upwards]
        if abs(gain.sum()) > _SURE + 3 * np.linalg.norm(gain):
            self.is_reversed = bool(gain.sum() > 0)


def settle(columns: Sequence[LabelRecoding | ScaleRecoding], real: Sequence[Ints]) -> None:
    """Takes the most suspect columns first, and the real table's levels in the same order."""
    sizes = [max(c.size(), int(known.max()) + 1) for c, known in zip(columns, real, strict=True)]
    affinity, first = _affinity(real, sizes), starts(sizes)
    blocks = [slice(start, start + size) for start, size in zip(first, sizes, strict=True)]
    suits = marks([column.levels() for column in columns], sizes) @ affinity
    for _ in range(_ROUNDS):
        changed = False
        for column, block in zip(columns, blocks, strict=True):
            before = column.levels()
            column.settle(suits[:, block].astype(float))
            if (before != column.levels()).any():
                after, was = (
                    marks([c], [block.stop - block.start]) for c in (column.levels(), before)
                )
                suits += (after - was) @ affinity[block]
                changed = True
        if not changed:
            return


def _affinity(real: Sequence[Ints], sizes: Sequence[int]) -> NDArray[np.float32]:
    """The log of how much more often two levels meet than if their columns were independent.

    It is damped, since the other columns repeat each other's evidence.
    """
    counts = pair_counts(real, sizes)
    apart = np.outer(counts.diagonal(), counts.diagonal()) / len(real[0])
    column = np.repeat(np.arange(len(sizes)), sizes)
    lift = np.log((counts + 2) / (apart + 2)) * (column[:, None] != column)
    return np.asarray(lift / np.sqrt(len(sizes)), np.float32)


def _pairing(merit: Floats, meaning: Ints) -> tuple[Ints, Floats]:
    """A level for each value, or -1, and the least that trading it for another would lose."""
    values, size = merit.shape
    square = np.zeros((max(values, size),) * 2)
    square[:values, :size] = merit - merit.min() + 1
    level = np.append(meaning, np.full(len(square) - values, -1))
    level[level < 0] = np.setdiff1d(np.arange(len(square)), meaning)
    if _trade_losses(square, level).min() < -_SURE:  # seldom, which spares a slow import
        from scipy.sparse import csgraph, csr_array

        level = csgraph.min_weight_full_bipartite_matching(csr_array(square + 1), maximize=True)[1]
    return np.where(level < size, level, -1)[:values], _trade_losses(square, level)[:values]


def _trade_losses(square: Floats, level: Ints) -> Floats:
    loss = square[:, level].diagonal()[:, None] - square[:, level]
    return np.asarray((loss + loss.T + np.diag(np.full(len(square), np.inf))).min(axis=1))
