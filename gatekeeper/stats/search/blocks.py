"""One search, as pure blocks of queries that any core or machine can answer."""

from dataclasses import dataclass

import numpy as np

from gatekeeper.data.table import Ints
from gatekeeper.stats.search.codes import Codes, coded
from gatekeeper.stats.search.costs import cells_of
from gatekeeper.stats.search.descent import descend
from gatekeeper.stats.search.keys import NO_KEY, Packing
from gatekeeper.stats.search.ordering import ordered
from gatekeeper.stats.search.points import Points
from gatekeeper.stats.search.scan import Scratch
from gatekeeper.stats.search.tree import BoxTree, grow
from gatekeeper.stats.simd import WIDTH
from gatekeeper.workers import run_blocks

BLOCK = 1024  # queries that go down the tree together, so that a tile is fetched once for all


@dataclass(frozen=True, repr=False)
class _Search:
    tree: BoxTree
    codes: Codes
    queries: Points
    left_out: Ints  # for each query, the person whose rows do not count
    packing: Packing
    k: int


def least_keys(
    queries: Points, reference: Points, k: int, *, other_people: bool, any_tie: bool
) -> Ints:
    order, cuts = ordered(reference, WIDTH // 2)
    packing = Packing.of(queries, reference)
    tree = grow(reference, order, cuts, packing.last_row if any_tie else 0)
    if queries is not reference:
        order, _ = ordered(queries, BLOCK // 4)
    left_out = queries.person if other_people else np.full(len(queries), NO_KEY)
    search = _Search(tree, coded(tree), queries, left_out, packing, k)
    blocks = np.split(order, range(BLOCK, len(order), BLOCK))
    keys = np.empty((len(queries), k), np.int64)
    keys[order] = np.concatenate(run_blocks("Searching", _answer, search, blocks))
    return keys


def _answer(search: _Search, rows: Ints) -> Ints:
    cells, left_out = cells_of(search.queries.take(rows)), search.left_out[rows].astype(np.int64)
    best = np.full((len(rows), search.k), NO_KEY)
    descend(search.tree, search.codes, cells, left_out, search.packing, Scratch.of(cells), best)
    return best
