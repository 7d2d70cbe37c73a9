"""Take a block of similar queries down the tree, into only those leaves that can improve them."""

from typing import Any

import numpy as np

from gatekeeper.data.table import Ints
from gatekeeper.stats.compiled import compiled, inlined
from gatekeeper.stats.search.codes import Codes
from gatekeeper.stats.search.costs import box_keys
from gatekeeper.stats.search.keys import NO_KEY, Packing
from gatekeeper.stats.search.points import Singles
from gatekeeper.stats.search.scan import Query, Scratch, scan
from gatekeeper.stats.search.tree import BoxTree
from gatekeeper.stats.simd import WIDTH, borrowed, least, load, repeat, store, where

_SLOTS = np.arange(WIDTH)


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


@compiled
def descend(
    tree: BoxTree,
    codes: Codes,
    cells: Singles,
    left_out: Ints,
    packing: Packing,
    scratch: Scratch,
    best: Ints,
) -> None:
    """Lower `best` to the least keys of each query.

    Each query first goes to its likeliest leaf alone, and so meets all others with keys to beat.
    """
    tree, codes, cells, scratch, best = borrowed((tree, codes, cells, scratch, best))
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
                query = active[level, place]
                if level < depth - 1:
                    keys = box_keys(cells[query], tree, node, packing)
                    keys = where(keys == least(keys), keys, NO_KEY) if at_home else keys
                    store(bounds, (level * size + place) * WIDTH, keys)
                    turns = _sooner(turns, keys, best[query, -1])
                elif _is_due(borrowed(home), query, node, at_home):
                    asked = Query(cells[query], left_out[query], best[query])
                    scan(asked, tree, codes, node, entered[level, place], packing, scratch)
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
