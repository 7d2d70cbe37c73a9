"""Divide the pairs of a large search by surprise among several passes, each with its own tree.

A box that spans a query's amount may hold that very amount, so it can seldom be ruled out. A pass
for each column therefore takes the pairs that are close in it, and the main pass may assume that
none is, as in the threshold algorithm (Fagin et al. 2003). No pair is left out.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gatekeeper.data.table import Ints
from gatekeeper.stats.search.ordering import in_slabs, ordered
from gatekeeper.stats.search.points import Combine, Points, Singles
from gatekeeper.stats.search.tree import NO_WINDOW, Window
from gatekeeper.stats.simd import WIDTH

BLOCK = 1024  # queries that go down the tree together, so that a leaf is fetched once for all
FEWEST_ROWS = WIDTH**3  # with fewer, more trees cost more than they save
_CLOSE = 1 / 256  # of the population
_SLAB = 50 * WIDTH  # rows, which about fill a leaf
_GROUP = WIDTH // 2


@dataclass(frozen=True, repr=False)
class Pass:
    queries: Ints  # those that take part, with similar ones together
    order: Ints  # the same of the reference
    cuts: Ints
    floors: Singles  # by column: a pair of amounts with a lesser term is left to another pass
    window: Window = NO_WINDOW


def passes(queries: Points, reference: Points) -> Iterator[Pass]:
    order, cuts = ordered(reference, _GROUP)
    asking = order if queries is reference else ordered(queries, BLOCK // 4)[0]
    floors = np.where(_is_worth_dividing(reference), queries.cap * _CLOSE, 0).astype(np.float32)
    yield Pass(asking, order, cuts, floors)
    for column in np.flatnonzero(floors).tolist():
        window = Window(column, float(floors[column]))
        # A negative floor brings wider cells within reach.
        widest = window.reach - min(queries.floor[:, column].min(), 0)
        asking, held = (_narrow(points, column, widest) for points in (queries, reference))
        if len(asking) and len(held):
            earlier = np.where(np.arange(len(floors)) < column, floors, 0)
            yield Pass(asking, *in_slabs(reference, held, _SLAB, _GROUP), earlier, window)


def _is_worth_dividing(reference: Points) -> bool:
    """Where the tree's cuts come to two for each column, its boxes are tight anyway."""
    few_cuts = (len(reference) // WIDTH).bit_length() < 2 * len(reference.names)
    return reference.combine is Combine.SURPRISE and len(reference) >= FEWEST_ROWS and few_cuts


def _narrow(points: Points, column: int, widest: float) -> Ints:
    """The rows whose amount is rare enough to be close to another, in its order."""
    low = points.low[:, column].copy()
    rows = np.flatnonzero((low >= 0) & (points.high[:, column] - low <= widest))
    return rows[np.argsort(low[rows])]
