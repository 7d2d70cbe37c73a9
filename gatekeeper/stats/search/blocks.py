"""One search, as pure blocks of queries that any core or machine can answer."""

from dataclasses import dataclass

import numpy as np

from gatekeeper.data.table import Ints
from gatekeeper.stats.search.codes import Codes, coded
from gatekeeper.stats.search.costs import cells_of
from gatekeeper.stats.search.descent import QueryBlock, descend
from gatekeeper.stats.search.keys import NO_KEY, Packing
from gatekeeper.stats.search.passes import BLOCK, passes
from gatekeeper.stats.search.points import Points, Singles
from gatekeeper.stats.search.sifting import Scratch
from gatekeeper.stats.search.tree import BoxTree, grow
from gatekeeper.workers import run_blocks


@dataclass(frozen=True, repr=False)
class _Search:
    tree: BoxTree
    codes: Codes
    queries: Points
    floors: Singles
    left_out: Ints  # for each query, the person whose rows do not count
    packing: Packing


def least_keys(
    queries: Points, reference: Points, k: int, *, other_people: bool, any_tie: bool
) -> Ints:
    left_out = queries.person if other_people else np.full(len(queries), NO_KEY)
    keys, packing = np.empty((len(queries), k), np.int64), Packing.of(queries, reference)
    for later, each in enumerate(passes(queries, reference)):  # the first takes every query
        tree = grow(reference, each.order, each.cuts, packing.last_row * any_tie, each.window)
        search = _Search(tree, coded(tree), queries, each.floors, left_out, packing)
        starts = range(BLOCK, len(each.queries), BLOCK)
        blocks = [
            (rows, keys[rows] if later else np.broadcast_to(NO_KEY, (len(rows), k)))
            for rows in np.split(each.queries, starts)
        ]
        found = run_blocks("Searching", _answer, search, blocks)
        for (rows, _), best in zip(blocks, found, strict=True):
            keys[rows] = best
        del tree, search, blocks, found  # before the next pass makes its own
    return keys


def _answer(search: _Search, block: tuple[Ints, Ints]) -> Ints:
    """Takes some queries with their least keys so far."""
    rows, best = block[0], block[1].copy()
    cells = cells_of(search.queries.take(rows), search.floors)
    left_out = search.left_out[rows].astype(np.int64)
    scratch = Scratch.of(len(search.queries.names))
    descend(QueryBlock(cells, left_out, best), search.tree, search.codes, search.packing, scratch)
    return best
