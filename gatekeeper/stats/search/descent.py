"""Take a block of similar queries down the tree, into only those leaves that can improve them."""

from typing import Any, NamedTuple

import numpy as np

from gatekeeper.data.table import Ints
from gatekeeper.stats.compiled import compiled, inlined
from gatekeeper.stats.search.codes import Codes
from gatekeeper.stats.search.costs import box_keys
from gatekeeper.stats.search.keys import NO_KEY, Packing
from gatekeeper.stats.search.points import Singles
from gatekeeper.stats.search.scan import Query, scan, try_whole, turn_on_side
from gatekeeper.stats.search.sifting import Scratch
from gatekeeper.stats.search.tree import BoxTree
from gatekeeper.stats.simd import (
    WIDTH,
    borrowed,
    item,
    least,
    load,
    lowest_bit,
    repeat,
    store,
    where,
)

_SLOTS = np.arange(WIDTH)


class QueryBlock(NamedTuple):
    """As `Query`, for many."""

    cells: Singles
    left_out: Ints
    best: Ints


@inlined
def _query(block: QueryBlock, query: int) -> Query:
    at = np.uint64(query)
    return Query(block.cells[at], block.left_out[at], block.best[at])


@inlined
def _sooner(turns: Any, keys: Any, to_beat: int) -> Any:
    """A box's turn comes early if it is about the best for some query. It ends in the slot."""
    excess = where(keys < to_beat, (keys - least(keys)) & -WIDTH | load(_SLOTS, 0, WIDTH), NO_KEY)
    return where(excess < turns, excess, turns)


@inlined
def _is_due(home: Ints, query: int, leaf: int, at_home: bool) -> bool:
    """A query has one leaf in the first round, and every other in the second."""
    if at_home and home[query] < 0:
        home[query] = leaf
        return True
    return not at_home and bool(home[query] != leaf)


@inlined
def _try_crowded(
    block: QueryBlock,
    queries: Ints,
    crowded: Ints,
    tree: BoxTree,
    leaf: int,
    packing: Packing,
    scratch: Scratch,
) -> None:
    """Tile by tile, so that each is turned on its side only once."""
    tiles = 0
    for place in range(len(queries)):
        tiles |= item(crowded, place)
    while tiles:
        slot, tiles = lowest_bit(tiles), tiles & (tiles - 1)
        turn_on_side(tree, tree.child[leaf] + slot, scratch)
        for place in range(len(queries)):
            if item(crowded, place) >> slot & 1:
                asked = _query(block, item(queries, place))
                try_whole(asked, tree, tree.child[leaf] + slot, packing, scratch)


@compiled
def descend(
    block: QueryBlock, tree: BoxTree, codes: Codes, packing: Packing, scratch: Scratch
) -> None:
    """Lower `block.best` to the least keys of each query.

    Each query first goes to its likeliest leaf alone, and so meets all others with keys to beat.
    """
    block, tree, codes, scratch = borrowed((block, tree, codes, scratch))
    cells, best, crowded = block.cells, block.best, np.empty(len(block.best), np.int64)
    depth, size = tree.depth, len(cells)
    # For each level of the path from the root: its node, and the queries in it with their bounds
    # for the node and for its boxes.
    nodes, counts = np.empty(depth, np.int64), np.empty(depth, np.int64)
    active, entered = np.empty((depth, size), np.int64), np.empty((depth, size), np.int64)
    bounds, waiting = np.empty((depth, size, WIDTH), np.int64), np.empty((depth, WIDTH), np.int64)
    home, nodes[0], counts[0] = np.empty(size, np.int64), len(tree.boxes) - 1, size
    for query in range(size):
        active[0, query], home[query] = query, -1
    for at_home in (True, False):
        level = 0
        while level >= 0:
            node, turns = nodes[level], repeat(np.int64(NO_KEY), WIDTH)
            for place in range(counts[level]):
                query, crowded[place] = active[level, place], 0
                if level < depth - 1:
                    keys = box_keys(cells[query], tree, node, packing)
                    keys = where(keys == least(keys), keys, NO_KEY) if at_home else keys
                    store(bounds, (level * size + place) * WIDTH, keys)
                    turns = _sooner(turns, keys, best[query, -1])
                elif _is_due(borrowed(home), query, node, at_home):
                    asked, bound = _query(block, query), entered[level, place]
                    crowded[place] = scan(asked, tree, codes, node, bound, packing, scratch)
            _try_crowded(
                block, active[level, : counts[level]], crowded, tree, node, packing, scratch
            )
            store(waiting, level * WIDTH, turns)
            while level >= 0 and least(load(waiting, level * WIDTH, WIDTH)) == NO_KEY:
                level -= 1
            if level >= 0:
                slot, kept = least(load(waiting, level * WIDTH, WIDTH)) % WIDTH, 0
                waiting[level, slot] = NO_KEY
                for place in range(counts[level]):
                    query, bound = active[level, place], bounds[level, place, slot]
                    active[level + 1, kept], entered[level + 1, kept] = query, bound
                    kept += bound < best[query, -1]
                nodes[level + 1], counts[level + 1] = tree.child[nodes[level]] + slot, kept
                level += 1
