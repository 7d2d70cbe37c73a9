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
from gatekeeper.stats.search.simd import WIDTH, borrowed, least, load, repeat, store, where
from gatekeeper.stats.search.tree import BoxTree

_SLOTS = np.arange(WIDTH)


@inlined
def _sooner(turns: Any, keys: Any, to_beat: int) -> Any:
    """A box's turn comes early if it is about the best for some query. It ends in the slot."""
    excess = where(keys < to_beat, (keys - least(keys)) & -WIDTH | load(_SLOTS, 0, WIDTH), NO_KEY)
    return where(excess < turns, excess, turns)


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
    # For each level of the path from the root: its node, the queries in it, and their bounds.
    nodes, counts = np.empty(tree.depth, np.int64), np.empty(tree.depth, np.int64)
    active, arrived = (
        np.empty((tree.depth, len(cells)), np.int64),
        np.empty((tree.depth, len(cells)), np.int64),
    )
    bounds = np.empty((tree.depth, len(cells), WIDTH), np.int64)
    waiting, home = np.empty((tree.depth, WIDTH), np.int64), np.empty(len(cells), np.int64)
    nodes[0], counts[0] = len(tree.boxes) - 1, len(cells)
    for query in range(len(cells)):
        active[0, query], arrived[0, query], home[query] = query, 0, -1
    for at_home in (True, False):
        level = 0
        while level >= 0:
            node, turns = nodes[level], repeat(np.int64(NO_KEY), WIDTH)
            for place in range(counts[level]):
                query = active[level, place]
                if level == tree.depth - 1:
                    if home[query] < 0 or not (at_home or home[query] == node):
                        home[query] = node if at_home else home[query]
                        asked = Query(cells[query], left_out[query], best[query])
                        scan(asked, tree, codes, node, arrived[level, place], packing, scratch)
                    continue
                keys = box_keys(cells[query], tree, node, packing)
                if at_home:
                    keys = where(keys == least(keys), keys, NO_KEY)
                store(bounds, (level * len(cells) + place) * WIDTH, keys)
                turns = _sooner(turns, keys, best[query, -1])
            store(waiting, level * WIDTH, turns)
            while level >= 0 and least(load(waiting, level * WIDTH, WIDTH)) == NO_KEY:
                level -= 1
            if level < 0:
                break
            slot, kept = least(load(waiting, level * WIDTH, WIDTH)) % WIDTH, 0
            waiting[level, slot] = NO_KEY
            for place in range(counts[level]):
                query, bound = active[level, place], bounds[level, place, slot]
                active[level + 1, kept], arrived[level + 1, kept] = query, bound
                kept += bound < best[query, -1]
            nodes[level + 1], counts[level + 1] = tree.child[nodes[level]] + slot, kept
            level += 1
