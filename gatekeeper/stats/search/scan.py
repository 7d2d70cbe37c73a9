"""Improve one query's neighbours from one leaf.

A table gives the least that each bin adds to the leaf's bound, in 254ths of what may be added
before a row is too poor to keep. Adding up those bytes rules out nearly every row, a tile at a time
(André et al. 2015). Each is rounded down, so no row that would be kept is ruled out.
"""

from typing import Any, NamedTuple

import numpy as np

from gatekeeper.data.table import Ints
from gatekeeper.stats.compiled import inlined
from gatekeeper.stats.search.codes import BINS, Bytes, Codes
from gatekeeper.stats.search.costs import LEAST, box_keys, column_terms, row_key, row_terms
from gatekeeper.stats.search.keys import MANTISSA_BITS, NO_KEY, Packing
from gatekeeper.stats.search.points import Combine, Singles
from gatekeeper.stats.search.shuffles import ENTRIES, plus_entries
from gatekeeper.stats.search.tree import BoxTree
from gatekeeper.stats.simd import (
    NARROW,
    WIDTH,
    aligned,
    as_bits,
    as_bytes,
    as_integers,
    as_singles,
    count_bits,
    from_bits,
    item,
    least,
    load,
    lowest_bit,
    repeat,
    store,
    to_bits,
    where,
)

_FULL = 255
_ONE = 127 << MANTISSA_BITS  # the bits of 1.0
# A number's bits grow as its logarithm to base 2 does, but fall up to 0.0861 short of it.
_SHORTFALL = 0.087 * 2**MANTISSA_BITS
_COARSE = 48  # where the room has shrunk to this many 254ths, the table is filled again
_SPARE_ROWS = 6  # tried at once, beyond the number wanted


class Query(NamedTuple):
    cells: Singles
    left_out: int  # the person whose rows do not count
    best: Ints  # the least keys so far, in order


class Scratch(NamedTuple):
    table: Bytes
    bases: Singles  # the leaf's terms, in the form that filling the table takes
    terms: Singles
    sums: Bytes  # tiles by WIDTH
    marks: Ints  # by tile: its rows to try, as bits
    bounds: Ints  # by tile

    @classmethod
    def of(cls, cells: Singles) -> "Scratch":
        columns = cells.shape[2]
        table, sums = aligned(np.uint8, (columns + 1) * BINS), aligned(np.uint8, WIDTH * WIDTH)
        bases, terms = aligned(np.float32, 2, columns)
        return cls(table, bases, terms, sums, *aligned(np.int64, 2, WIDTH))


@inlined
def _to_beat(query: Query) -> int:
    return int(item(query.best, len(query.best) - 1))


@inlined
def _room(bound: int, to_beat: int, columns: int, packing: Packing) -> float:
    """What a row may add to the leaf's bound, with a margin for every rounding."""
    bound, to_beat = bound >> packing.row_bits, to_beat >> packing.row_bits
    if packing.combine == Combine.SURPRISE.value:
        return float(to_beat - bound + _SHORTFALL + 16 * columns)
    lower, upper = from_bits(np.int32(bound)), from_bits(np.int32(to_beat))
    return float(upper * (1 + columns * 2.0**-21) - lower + 1e-30)


@inlined
def _fill(
    cells: Singles, tree: BoxTree, codes: Codes, leaf: int, scale: Any, kind: int, scratch: Scratch
) -> None:
    is_product, is_squared = kind == Combine.SURPRISE.value, kind == Combine.SQUARES.value
    for column in range(0, cells.shape[1], NARROW):
        base = row_terms(cells, column, tree.leaves, leaf, LEAST)
        store(
            scratch.bases, column, 1 / base if is_product else base * base if is_squared else base
        )
    for run in range(item(codes.runs, leaf), item(codes.runs, leaf + 1)):
        column, at = item(codes.columns, run), 2 * run * NARROW
        lows, highs = load(codes.bins, at, NARROW), load(codes.bins, at + NARROW, NARROW)
        terms, base = column_terms(cells, column, lows, highs), item(scratch.bases, column)
        if is_product:
            added = as_singles(to_bits(terms * base) - _ONE) * scale
        else:
            added = ((terms * terms if is_squared else terms) - base) * scale
        entries = as_bytes(as_integers(where(added < _FULL, added, _FULL)))
        store(scratch.table, item(codes.entries, run), entries)


@inlined
def _add_up(codes: Codes, leaf: int, tiles: int, scratch: Scratch) -> Any:
    """The sum for each row of these tiles, given as bits. Gives the least in each of 64 places."""
    first, planes = item(codes.first_plane, leaf), item(codes.planes_per_tile, leaf)
    lowest = repeat(np.uint8(_FULL), WIDTH)
    while tiles:  # two at a time, to load the table less often. An odd one is done twice
        one, rest = lowest_bit(tiles), tiles & (tiles - 1)
        other, tiles = lowest_bit(rest or tiles), rest & (rest - 1)
        a = b = repeat(np.uint8(0), WIDTH)
        for plane in range(first, first + planes):
            table = load(scratch.table, (plane - first) * ENTRIES, WIDTH)
            a = plus_entries(a, table, load(codes.planes, (one * planes + plane) * WIDTH, WIDTH))
            b = plus_entries(b, table, load(codes.planes, (other * planes + plane) * WIDTH, WIDTH))
        store(scratch.sums, one * WIDTH, a)
        store(scratch.sums, other * WIDTH, b)
        a = where(a < b, a, b)
        lowest = where(a < lowest, a, lowest)
    return lowest


@inlined
def _mark(tiles: int, fewest: int, most: int, scratch: Scratch) -> int:
    """The rows whose sums are in this range. Gives the tiles that hold any."""
    marked = 0
    while tiles:
        tile, tiles = lowest_bit(tiles), tiles & (tiles - 1)
        marks = as_bits(load(scratch.sums, tile * WIDTH, WIDTH) - fewest <= most - fewest)
        store(scratch.marks, tile, marks)
        marked |= (marks != 0) << tile
    return marked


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
) -> None:
    """In one loop, since the end of each is a branch that cannot be foreseen."""
    while marked:
        tile = lowest_bit(marked)
        marks, floor = item(scratch.marks, tile), item(scratch.bounds, tile) >> packing.row_bits
        row = item(tiles, tile) + lowest_bit(marks)
        marks &= marks - 1
        if row >= item(tiles, tile + 1):
            marks = 0
        elif floor << packing.row_bits | item(tree.order, row) > _to_beat(query):
            marks = 0  # the rest are no nearer, and come later
        else:
            _try(query, tree, row, packing, scratch)
        store(scratch.marks, tile, marks)
        marked &= marked - (marks == 0)


@inlined
def scan(
    query: Query,
    tree: BoxTree,
    codes: Codes,
    leaf: int,
    bound: int,
    packing: Packing,
    scratch: Scratch,
) -> None:
    store(scratch.bounds, 0, box_keys(query.cells, tree, leaf, packing))
    tiles, lowest = tree.tiles[tree.child[leaf] :], repeat(np.uint8(0), WIDTH)
    _seed(query, tree, tiles, packing, scratch)
    scale = 0.0
    done = -1  # rows with sums up to this have been tried
    while True:
        hopeful = as_bits(load(scratch.bounds, 0, WIDTH) < _to_beat(query))
        if not hopeful:
            return
        room = _room(bound, _to_beat(query), query.cells.shape[1], packing)
        limit = int(room * scale + 0.5)
        if done >= limit:
            return
        if limit < _COARSE:
            scale = (_FULL - 1) / room
            limit, done = _FULL - 1, -1
            _fill(query.cells, tree, codes, leaf, np.float32(scale), packing.combine, scratch)
            lowest = _add_up(codes, leaf, hopeful, scratch)
        if not as_bits(lowest <= limit):
            return
        # The likeliest rows first, since they lower the limit for the rest.
        enough = count_bits(as_bits(lowest < done + 1)) + len(query.best) + _SPARE_ROWS
        while limit > done + 1 and count_bits(as_bits(lowest <= limit)) > enough:
            limit = (done + limit + 1) // 2
        _try_marked(query, tree, tiles, _mark(hopeful, done + 1, limit, scratch), packing, scratch)
        done = limit
