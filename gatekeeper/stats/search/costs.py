"""A query's key with one row, or the least that it can have with any row in each of 64 boxes.

Both come from the same operations in the same order, each of which keeps order even after
rounding. So a box's key is never above that of a row inside it, and pruning changes no result.
"""

from typing import Any

import numpy as np

from gatekeeper.data.table import Ints
from gatekeeper.stats.compiled import inlined
from gatekeeper.stats.search.keys import MANTISSA, MANTISSA_BITS, NO_KEY, SMALLEST, Packing
from gatekeeper.stats.search.points import Combine, Points, Singles
from gatekeeper.stats.search.tree import BoxTree
from gatekeeper.stats.simd import (
    NARROW,
    WIDTH,
    from_bits,
    item,
    load,
    repeat,
    store,
    to_bits,
    where,
    widened,
)

# A query's cells: the two ends, which take in the floor; the term with an equal cell; the cap; and
# the least term that a bound may assume. Where a function takes `least`, it is OWN or LEAST.
_START, _END, OWN, _CAP, LEAST = range(5)
_RUN = 8  # terms, each below 2**31, that can be multiplied before the exponent must be carried


def cells_of(queries: Points, floors: Singles) -> Singles:
    """Queries by five by columns. Spare columns, which change no cost, fill the last vector."""
    low, high, floor, columns = queries.low, queries.high, queries.floor, len(queries.names)
    # A label's floor is kept apart from it, where rounding would lose it.
    is_label = (low < 0) & (queries.combine is not Combine.SQUARES)
    added, shape = np.where(is_label, 0, floor), (len(low), 5, columns + -columns % NARROW)
    own = np.where(is_label, floor, high - (low - added))
    cells = np.full(shape, queries.combine is Combine.SURPRISE, np.float32)
    least = np.where(is_label, own, np.maximum(own, floors))
    for place, part in enumerate((low - added, high + added, own, queries.cap, least)):
        cells[:, place, :columns] = part
    return cells


@inlined
def _terms(start: Any, end: Any, own: Any, cap: Any, low: Any, high: Any) -> Any:
    """Two cells are equal or do not overlap, so the longer of two differences spans them both."""
    above, below = high - start, end - low
    span = where(above > below, above, below)
    span = where(span > own, span, own)  # the query may lie inside a box
    return where(span < cap, span, cap)


@inlined
def column_terms(cells: Singles, column: int, lows: Any, highs: Any, least: int) -> Any:
    """Of one column, with several boxes."""
    step = cells.shape[1]
    start, end = item(cells, column + _START * step), item(cells, column + _END * step)
    own, cap = item(cells, column + least * step), item(cells, column + _CAP * step)
    return _terms(start, end, own, cap, lows, highs)


@inlined
def row_terms(cells: Singles, column: int, rows: Singles, row: int, least: int) -> Any:
    """Of several columns, with one of `rows` (rows by 2 by columns)."""
    step, at = cells.shape[1], 2 * row * rows.shape[2] + column
    start, end = load(cells, column, NARROW), load(cells, column + _END * step, NARROW)
    own, cap = load(cells, column + least * step, NARROW), load(cells, column + _CAP * step, NARROW)
    low, high = load(rows, at, NARROW), load(rows, at + rows.shape[2], NARROW)
    return _terms(start, end, own, cap, low, high)


@inlined
def _box_terms(cells: Singles, boxes: Singles, column: int, least: int) -> Any:
    lows, highs = (
        load(boxes, 2 * column * WIDTH, WIDTH),
        load(boxes, (2 * column + 1) * WIDTH, WIDTH),
    )
    return column_terms(cells, column, lows, highs, least)


@inlined
def _key(total: Any, carried: Any, first: Any, packing: Packing) -> Any:
    return ((carried << MANTISSA_BITS) + widened(to_bits(total))) << packing.row_bits | first


@inlined
def keys_of(cells: Singles, boxes: Singles, first: Ints, least: int, packing: Packing) -> Any:
    """`boxes` is columns by 2 by WIDTH."""
    is_product = packing.combine == Combine.SURPRISE.value
    total = from_bits(repeat(np.int32(is_product * SMALLEST), WIDTH))
    carried = repeat(np.int32(0), WIDTH)
    for column in range(len(boxes)):
        terms = _box_terms(cells, boxes, column, least)
        if not is_product:
            total = total + (terms * terms if packing.combine == Combine.SQUARES.value else terms)
            continue
        if not column % _RUN:
            carried = carried + (to_bits(total) >> MANTISSA_BITS) - 1
            total = from_bits(to_bits(total) & MANTISSA | SMALLEST)
        total = total * terms
    return _key(total, widened(carried), load(first, 0, WIDTH), packing)


@inlined
def box_keys(cells: Singles, tree: BoxTree, node: int, packing: Packing) -> Any:
    keys = keys_of(cells, tree.boxes[node], tree.first[node], LEAST, packing)
    if tree.window.reach < np.inf:
        terms = _box_terms(cells, tree.boxes[node], tree.window.column, LEAST)
        keys = where(terms < tree.window.reach, keys, NO_KEY)
    return keys


@inlined
def row_key(cells: Singles, tree: BoxTree, row: int, packing: Packing, spare: Singles) -> int:
    for column in range(0, cells.shape[1], NARROW):
        terms = row_terms(cells, column, tree.rows, row, OWN)
        store(spare, column, terms * terms if packing.combine == Combine.SQUARES.value else terms)
    is_product = packing.combine == Combine.SURPRISE.value
    total, carried = from_bits(np.int32(is_product * SMALLEST)), 0
    for start in range(0, tree.rows.shape[2], _RUN):
        if not is_product:
            for column in range(_RUN):
                total += item(spare, start + column)
            continue
        if start:
            carried += (to_bits(total) >> MANTISSA_BITS) - 1
            total = from_bits(np.int32(to_bits(total) & MANTISSA | SMALLEST))
        for column in range(_RUN):
            total *= item(spare, start + column)
    return int(_key(total, carried, item(tree.order, row), packing))
