"""Rows in the one form that the search takes, whichever way they are compared."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from gatekeeper.data.table import Floats, Ints, Mask

Singles = NDArray[np.float32]


class Combine(IntEnum):
    """How the columns' terms make a score. The number is the power that they are raised to."""

    SURPRISE = 0  # the sum of -log(term / cap): a similarity, in nats
    SUM = 1  # Hamming and Gower distances
    SQUARES = 2  # Euclidean distance


@dataclass(frozen=True, eq=False, repr=False)
class Points:
    """Each cell is an interval, and each array but `cap` and `person` is rows by columns.

    The term for two cells is the length of the shortest interval that holds both, plus the
    query's `floor`, and at most the query's `cap` for that column. Outside Euclidean distance, a
    negative cell is a label: it is equal to any other cell, or at least `cap` away from it.
    """

    names: tuple[str, ...]
    low: Singles
    high: Singles
    floor: Singles
    cap: Singles
    person: Ints
    combine: Combine

    def __len__(self) -> int:
        return len(self.person)

    def arrays(self) -> tuple[Singles, Singles, Singles, Singles]:
        """`low`, `high`, `floor` and `cap`, in the one form that kernels are compiled for."""
        parts = (self.low, self.high, self.floor, self.cap)
        low, high, floor, cap = (np.require(part, np.float32, ["C", "W"]) for part in parts)
        return low, high, floor, cap

    def take(self, rows: Ints | Mask | slice) -> "Points":
        low, high, floor = (_rows(part, rows) for part in (self.low, self.high, self.floor))
        return replace(self, low=low, high=high, floor=floor, person=self.person[rows])

    def select(self, names: Iterable[str]) -> "Points":
        wanted = set(names)
        kept = [place for place, name in enumerate(self.names) if name in wanted]
        low, high, floor = (part.take(kept, axis=1) for part in (self.low, self.high, self.floor))
        names = tuple(self.names[place] for place in kept)
        return replace(self, names=names, low=low, high=high, floor=floor, cap=self.cap[kept])


def _rows(cells: Singles, rows: Ints | Mask | slice) -> Singles:
    """numpy's `take` is several times as quick as its indexing."""
    if isinstance(rows, slice):
        return cells[rows]
    return cells.take(np.flatnonzero(rows) if rows.dtype == bool else rows, axis=0)


def contributions(
    queries: Points, reference: Points, query_rows: Ints, reference_rows: Ints
) -> Floats:
    """What each column adds to the score of each pair (to its square, for Euclidean distance)."""
    high = np.maximum(queries.high[query_rows], reference.high[reference_rows])
    low = np.minimum(queries.low[query_rows], reference.low[reference_rows])
    terms: Floats = np.minimum(high - low + queries.floor[query_rows], queries.cap).astype(float)
    if queries.combine is Combine.SURPRISE:
        return np.log(queries.cap / terms)
    return terms**2 if queries.combine is Combine.SQUARES else terms
