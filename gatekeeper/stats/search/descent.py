"""Take a block of similar queries down the tree, into only those tiles that can improve them.

A box's key comes from the same operations as a row's, each of which keeps order even after
rounding. So it is never above the key of a row inside it, and pruning changes no result.
"""

from typing import Any

import numpy as np

from gatekeeper.data.table import Ints
from gatekeeper.stats.compiled import compiled, inlined
from gatekeeper.stats.search.keys import MANTISSA, NO_KEY, SMALLEST, Packing
from gatekeeper.stats.search.points import Combine, Singles
from gatekeeper.stats.search.simd import (
    WIDTH,
    anywhere,
    from_bits,
    least,
    load,
    repeat,
    store,
    to_bits,
    where,
)
from gatekeeper.stats.search.tree import BoxTree

_SLOTS = np.arange(WIDTH)


@inlined
def _terms(cell: Singles, boxes: Singles, of_rows: bool) -> Any:
    low, high, floor, cap = cell[0], cell[1], cell[2], cell[3]
    lows, highs = load(boxes[0]), load(boxes[1])
    if of_rows and low < 0:  # a label: the same answer in half the steps
        return where(lows == low, repeat(floor), cap)
    terms = where(highs > high, highs, high) - where(lows < low, lows, low) + floor
    return where(terms < cap, terms, cap)


@inlined
def _product(cells: Singles, boxes: Singles, of_rows: bool, run: int) -> Any:
    bits = repeat(np.int64(SMALLEST))
    for start in range(0, len(cells), run):
        product = from_bits(bits & MANTISSA | SMALLEST)
        for column in range(start, min(start + run, len(cells))):
            product = product * _terms(cells[column], boxes[column], of_rows)
        bits = (bits & ~MANTISSA) - SMALLEST + to_bits(product)
    return bits


@inlined
def _keys(cells: Singles, tree: BoxTree, tile: int, of_rows: bool, packing: Packing) -> Any:
    boxes, total = tree.boxes[tile], repeat(np.float32(0))
    if packing.combine == Combine.SURPRISE.value:
        bits = _product(cells, boxes, of_rows, packing.run)
    elif packing.combine == Combine.SUM.value:
        for column in range(len(cells)):
            total = total + _terms(cells[column], boxes[column], of_rows)
        bits = to_bits(total)
    else:
        for column in range(len(cells)):
            terms = _terms(cells[column], boxes[column], False)
            total = total + terms * terms
        bits = to_bits(total)
    return bits << packing.row_bits | load(tree.first[tile])


@inlined
def _keep_best(best: Ints, keys: Any, left_out: int, tree: BoxTree, packing: Packing) -> None:
    while anywhere(keys < best[-1]):
        key = least(keys)
        if tree.person[key & ((1 << packing.row_bits) - 1)] != left_out:
            place = len(best) - 1
            while place and best[place - 1] > key:
                best[place] = best[place - 1]
                place -= 1
            best[place] = key
        keys = where(keys > key, keys, NO_KEY)


@inlined
def _sooner(turns: Any, keys: Any, to_beat: int) -> Any:
    """A box's turn comes early if it is about the best for some query. It ends in the slot."""
    excess = where(keys < to_beat, (keys - least(keys)) & -WIDTH | load(_SLOTS), NO_KEY)
    return where(excess < turns, excess, turns)


@inlined
def _hopeful(queries: Ints, bounds: Ints, best: Ints, kept: Ints) -> int:
    count = 0
    for place in range(len(queries)):
        kept[count] = queries[place]
        count += bounds[place] < best[queries[place], -1]
    return count


@compiled
def descend(tree: BoxTree, cells: Singles, left_out: Ints, packing: Packing, best: Ints) -> None:
    """Lower `best` to the least keys of each query. `cells` is queries by columns by four."""
    # For each level of the path from the root: its tile, the queries in it, and their bounds.
    tiles, counts = np.empty(tree.depth, np.int64), np.empty(tree.depth, np.int64)
    active = np.empty((tree.depth, len(cells)), np.int64)
    bounds = np.empty((tree.depth, len(cells), WIDTH), np.int64)
    waiting = np.empty((tree.depth, WIDTH), np.int64)
    level, tiles[0], counts[0] = 0, len(tree.boxes) - 1, len(cells)
    for query in range(len(cells)):
        active[0, query] = query
    while True:
        of_rows, turns = level == tree.depth - 1, repeat(np.int64(NO_KEY))
        for place in range(counts[level]):
            query = active[level, place]
            keys = _keys(cells[query], tree, tiles[level], of_rows, packing)
            if of_rows:
                _keep_best(best[query], keys, left_out[query], tree, packing)
            else:
                store(bounds[level, place], keys)
                turns = _sooner(turns, keys, best[query, -1])
        store(waiting[level], turns)
        while least(load(waiting[level])) == NO_KEY:
            level -= 1
            if level < 0:
                return
        slot = least(load(waiting[level])) % WIDTH
        waiting[level, slot] = NO_KEY
        queries = active[level, : counts[level]]
        counts[level + 1] = _hopeful(queries, bounds[level, :, slot], best, active[level + 1])
        tiles[level + 1] = tree.child[tiles[level], slot]
        level += 1
