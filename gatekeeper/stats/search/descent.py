"""Take a block of similar queries down the tree, into only those tiles that can improve them.

A box's key comes from the same operations as a row's, each of which keeps order even after
rounding. So it is never above the key of a row inside it, and pruning changes no result.
"""

from typing import Any

import numpy as np

from gatekeeper.data.table import Ints
from gatekeeper.stats.compiled import compiled, inlined
from gatekeeper.stats.search.keys import MANTISSA, MANTISSA_BITS, NO_KEY, SMALLEST, Packing
from gatekeeper.stats.search.points import Combine, Singles
from gatekeeper.stats.search.simd import (
    WIDTH,
    anywhere,
    borrowed,
    from_bits,
    least,
    load,
    repeat,
    store,
    to_bits,
    where,
    widened,
)
from gatekeeper.stats.search.tree import BoxTree

_SLOTS = np.arange(WIDTH)


@inlined
def _terms(cells: Singles, boxes: Singles, column: int, of_rows: bool) -> Any:
    """Two cells are equal or do not overlap, so the longer of two differences spans them both."""
    low, high, floor, cap = cells[column, 0], cells[column, 1], cells[column, 2], cells[column, 3]
    lows = load(boxes[column, 0])
    above, below = load(boxes[column, 1]) - (low - floor), repeat(high + floor) - lows
    terms = where(above > below, above, below)
    if not of_rows:  # the query may lie inside a box
        terms = where(terms > high - (low - floor), terms, high - (low - floor))
    return where(terms < cap, terms, cap)


@inlined
def _label_terms(cells: Singles, boxes: Singles, column: int, of_rows: bool) -> Any:
    low, floor, cap = cells[column, 0], cells[column, 2], cells[column, 3]
    if of_rows:
        return where(load(boxes[column, 0]) == low, repeat(floor), cap)
    reaches = where(load(boxes[column, 0]) < low, repeat(cap), floor)
    return where(load(boxes[column, 1]) > low, repeat(cap), reaches)


@inlined
def _any_terms(cells: Singles, boxes: Singles, column: int, of_rows: bool) -> Any:
    if cells[column, 0] < 0:
        return _label_terms(cells, boxes, column, of_rows)
    return _terms(cells, boxes, column, of_rows)


@inlined
def _costs(cells: Singles, boxes: Singles, of_rows: bool, packing: Packing) -> tuple[Any, Any]:
    """The bits of each single-precision cost, and the part of its exponent that was carried."""
    carried, total = repeat(np.int32(0)), repeat(np.float32(0))
    if packing.combine == Combine.SURPRISE.value:
        bits = repeat(np.int32(SMALLEST))
        for start in range(0, len(cells), packing.run):
            carried = carried + (bits >> MANTISSA_BITS) - 1
            total = from_bits(bits & MANTISSA | SMALLEST)
            for column in range(start, min(start + packing.run, len(cells))):
                total = total * _any_terms(cells, boxes, column, of_rows)
            bits = to_bits(total)
    elif packing.combine == Combine.SUM.value:
        for column in range(len(cells)):
            total = total + _any_terms(cells, boxes, column, of_rows)
    else:
        for column in range(len(cells)):
            terms = _terms(cells, boxes, column, of_rows)
            total = total + terms * terms
    return to_bits(total), carried


@inlined
def _keys(bits: Any, carried: Any, first: Ints, packing: Packing) -> Any:
    return ((widened(carried) << MANTISSA_BITS) + widened(bits)) << packing.row_bits | load(first)


@inlined
def _may_beat(bits: Any, carried: Any, key: int, packing: Packing) -> bool:
    """By the exponents alone, which rules out most tiles in a few steps."""
    exponent = min(key >> (packing.row_bits + MANTISSA_BITS), 2**30)
    return bool(anywhere(carried + (bits >> MANTISSA_BITS) < exponent + 1))


@inlined
def _keep_best(best: Ints, keys: Any, left_out: int, person: Ints, packing: Packing) -> None:
    while anywhere(keys < best[-1]):
        key = least(keys)
        if person[key & ((1 << packing.row_bits) - 1)] != left_out:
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
    cells, best, person = borrowed(cells), borrowed(best), borrowed(tree.person)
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
        boxes, first = borrowed(tree.boxes)[tiles[level]], borrowed(tree.first)[tiles[level]]
        for place in range(counts[level]):
            query = active[level, place]
            if of_rows:
                bits, carried = _costs(cells[query], boxes, True, packing)
                if _may_beat(bits, carried, best[query, -1], packing):
                    keys = _keys(bits, carried, first, packing)
                    _keep_best(best[query], keys, left_out[query], person, packing)
            else:
                bits, carried = _costs(cells[query], boxes, False, packing)
                keys = _keys(bits, carried, first, packing)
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
