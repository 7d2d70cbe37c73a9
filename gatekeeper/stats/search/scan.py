"""Improve one query's neighbours from one leaf: sift its rows, and score those that are left."""

from typing import NamedTuple

import numpy as np

from gatekeeper.data.table import Ints
from gatekeeper.stats.compiled import inlined
from gatekeeper.stats.search.codes import Codes
from gatekeeper.stats.search.costs import (
    OWN,
    box_keys,
    keys_of,
    row_key,
)
from gatekeeper.stats.search.keys import NO_KEY, Packing
from gatekeeper.stats.search.points import Singles
from gatekeeper.stats.search.sifting import (
    FULL,
    Scratch,
    add_up,
    fill_table,
    likeliest,
    mark,
    room_left,
)
from gatekeeper.stats.search.tree import BoxTree
from gatekeeper.stats.simd import (
    WIDTH,
    as_bits,
    count_bits,
    item,
    least,
    load,
    lowest_bit,
    repeat,
    store,
    where,
)

_COARSE = 48  # where the room has shrunk to this many 254ths, the table is filled again
_MANY_ROWS = 6  # of a tile take longer one by one than all at once
_SPARE_ROWS = 6  # tried at once, beyond the number wanted


class Query(NamedTuple):
    cells: Singles
    left_out: int  # the person whose rows do not count
    best: Ints  # the least keys so far, in order


@inlined
def _to_beat(query: Query) -> int:
    return int(item(query.best, len(query.best) - 1))


@inlined
def _keep(best: Ints, key: int) -> None:
    """Put it in its place, unless it is there already."""
    for place in range(len(best)):
        if item(best, place) == key:
            return
    for place in range(len(best)):
        kept = item(best, place)
        store(best, place, min(kept, key))
        key = max(kept, key)


@inlined
def _try(query: Query, tree: BoxTree, row: int, packing: Packing, scratch: Scratch) -> None:
    key = row_key(query.cells, tree, row, packing, scratch.terms)
    if key < _to_beat(query) and item(tree.person, row) != query.left_out:
        _keep(query.best, key)


@inlined
def _seed(query: Query, tree: BoxTree, tiles: Ints, packing: Packing, scratch: Scratch) -> None:
    """A table needs a key to beat, so the likeliest tiles give one."""
    while _to_beat(query) == NO_KEY and least(load(scratch.bounds, 0, WIDTH)) != NO_KEY:
        bounds = load(scratch.bounds, 0, WIDTH)
        tile = lowest_bit(as_bits(bounds == least(bounds)))
        for row in range(tiles[tile], tiles[tile + 1]):
            _try(query, tree, row, packing, scratch)
            if _to_beat(query) != NO_KEY:
                return
        scratch.bounds[tile] = NO_KEY


@inlined
def _try_marked(
    query: Query, tree: BoxTree, tiles: Ints, marked: int, packing: Packing, scratch: Scratch
) -> int:
    """In one loop, since the end of each is a branch that cannot be foreseen. Gives the tiles that
    have too many marks, and are left untried."""
    crowded, tried = 0, 0
    while marked:
        tile = lowest_bit(marked)
        marks, floor = item(scratch.marks, tile), item(scratch.bounds, tile) >> packing.row_bits
        row = item(tiles, tile) + lowest_bit(marks)
        marks &= marks - 1
        if row >= item(tiles, tile + 1):
            marks = 0
        elif floor << packing.row_bits | item(tree.order, row) > _to_beat(query):
            marks = 0  # the rest are no nearer, and come later
        elif count_bits(marks) >= _MANY_ROWS and tried >= WIDTH:  # the first may lower the limit
            store(scratch.bounds, tile, NO_KEY)
            crowded, marks = crowded | 1 << tile, 0
        else:
            _try(query, tree, row, packing, scratch)
            tried += 1
        store(scratch.marks, tile, marks)
        marked &= marked - (marks == 0)
    return crowded


@inlined
def scan(
    query: Query,
    tree: BoxTree,
    codes: Codes,
    leaf: int,
    bound: int,
    packing: Packing,
    scratch: Scratch,
) -> int:
    """Gives the tiles in which too few rows were ruled out, as bits. They are left untried."""
    store(scratch.bounds, 0, box_keys(query.cells, tree, leaf, packing))
    tiles, lowest = tree.tiles[tree.child[leaf] :], repeat(np.uint8(0), WIDTH)
    _seed(query, tree, tiles, packing, scratch)
    scale, crowded = 0.0, 0
    done = -1  # rows with sums up to this have been tried
    while True:
        hopeful = as_bits(load(scratch.bounds, 0, WIDTH) < _to_beat(query))
        if not hopeful:
            return crowded
        room = room_left(bound, _to_beat(query), query.cells.shape[1], packing)
        limit = int(room * scale + 0.5)
        if done >= limit:
            return crowded
        if limit < _COARSE:
            scale = (FULL - 1) / room
            fill_table(query.cells, tree, codes, leaf, np.float32(scale), packing.combine, scratch)
            lowest = add_up(codes, leaf, hopeful, scratch)
            # The likeliest rows first, since they lower the limit for the rest.
            limit, done = likeliest(lowest, len(query.best) + _SPARE_ROWS, FULL - 1), -1
        if not as_bits(lowest <= limit):
            return crowded
        marked = mark(hopeful, done + 1, limit, scratch)
        crowded |= _try_marked(query, tree, tiles, marked, packing, scratch)
        done = limit


@inlined
def turn_on_side(tree: BoxTree, tile: int, scratch: Scratch) -> None:
    """Lay out a tile's rows as boxes are."""
    start, end, cells = tree.tiles[tile], tree.tiles[tile + 1], 2 * len(scratch.tile)
    for slot in range(WIDTH):
        row = min(start + slot, end - 1)
        scratch.rows[slot] = tree.order[row] if start + slot < end else NO_KEY
        for column in range(len(scratch.tile)):
            at = row * cells + column
            store(scratch.tile, 2 * column * WIDTH + slot, item(tree.rows, at))
            store(scratch.tile, (2 * column + 1) * WIDTH + slot, item(tree.rows, at + cells // 2))


@inlined
def try_whole(query: Query, tree: BoxTree, tile: int, packing: Packing, scratch: Scratch) -> None:
    """All the rows of the tile that is on its side."""
    keys = keys_of(query.cells, scratch.tile, scratch.rows, OWN, packing)
    while as_bits(keys < _to_beat(query)):
        key = least(keys)
        if tree.person[tree.tiles[tile] + lowest_bit(as_bits(keys == key))] != query.left_out:
            _keep(query.best, key)
        keys = where(keys > key, keys, NO_KEY)
