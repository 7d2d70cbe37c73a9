"""Rule out nearly all of a leaf's rows without scoring them.

A table gives the least that each bin adds to the leaf's bound, in 254ths of what may be added
before a row is too poor to keep. Adding up those bytes rules them out a tile at a time
(André et al. 2015). Each is rounded down, so no row that would be kept is ruled out.
"""

from typing import Any, NamedTuple

import numpy as np

from gatekeeper.data.table import Ints
from gatekeeper.stats.compiled import inlined
from gatekeeper.stats.search.codes import BINS, Bytes, Codes
from gatekeeper.stats.search.costs import (
    LEAST,
    column_terms,
    row_terms,
)
from gatekeeper.stats.search.keys import MANTISSA_BITS, Packing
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
    load,
    lowest_bit,
    repeat,
    store,
    to_bits,
    where,
)

FULL = 255
_ONE = 127 << MANTISSA_BITS  # the bits of 1.0
# A number's bits grow as its logarithm to base 2 does, but fall up to 0.0861 short of it.
_SHORTFALL = 0.087 * 2**MANTISSA_BITS


class Scratch(NamedTuple):
    table: Bytes
    bases: Singles  # the leaf's terms, in the form that filling the table takes
    terms: Singles
    sums: Bytes  # tiles by WIDTH
    marks: Ints  # by tile: its rows to try, as bits
    bounds: Ints  # by tile
    tile: Singles  # columns by 2 by WIDTH
    rows: Ints  # of that tile

    @classmethod
    def of(cls, columns: int) -> "Scratch":
        table, sums = aligned(np.uint8, (columns + 1) * BINS), aligned(np.uint8, WIDTH * WIDTH)
        bases, terms = aligned(np.float32, 2, columns + -columns % NARROW)
        marks, bounds, rows = aligned(np.int64, 3, WIDTH)
        return cls(
            table, bases, terms, sums, marks, bounds, aligned(np.float32, columns, 2, WIDTH), rows
        )


@inlined
def room_left(bound: int, to_beat: int, columns: int, packing: Packing) -> float:
    """What a row may add to the leaf's bound, with a margin for every rounding."""
    bound, to_beat = bound >> packing.row_bits, to_beat >> packing.row_bits
    if packing.combine == Combine.SURPRISE.value:
        return float(to_beat - bound + _SHORTFALL + 16 * columns)
    lower, upper = from_bits(np.int32(bound)), from_bits(np.int32(to_beat))
    return float(upper * (1 + columns * 2.0**-21) - lower + 1e-30)


@inlined
def fill_table(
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
        terms, base = column_terms(cells, column, lows, highs, LEAST), item(scratch.bases, column)
        if is_product:
            added = as_singles(to_bits(terms * base) - _ONE) * scale
        else:
            added = ((terms * terms if is_squared else terms) - base) * scale
        entries = as_bytes(as_integers(where(added < FULL, added, FULL)))
        store(scratch.table, item(codes.entries, run), entries)


@inlined
def add_up(codes: Codes, leaf: int, tiles: int, scratch: Scratch) -> Any:
    """The sum for each row of these tiles, given as bits. Gives the least in each of 64 places."""
    first, planes = item(codes.first_plane, leaf), item(codes.planes_per_tile, leaf)
    lowest = repeat(np.uint8(FULL), WIDTH)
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
def likeliest(lowest: Any, wanted: int, limit: int) -> int:
    """The least sum that so many places reach, or else the limit."""
    if count_bits(as_bits(lowest <= limit)) <= wanted:
        return limit
    cut = 0
    for step in (128, 64, 32, 16, 8, 4, 2, 1):
        cut += step * (count_bits(as_bits(lowest < cut + step)) < wanted)
    return cut


@inlined
def mark(tiles: int, fewest: int, most: int, scratch: Scratch) -> int:
    """The rows whose sums are in this range. Gives the tiles that hold any."""
    marked = 0
    while tiles:
        tile, tiles = lowest_bit(tiles), tiles & (tiles - 1)
        marks = as_bits(load(scratch.sums, tile * WIDTH, WIDTH) - fewest <= most - fewest)
        store(scratch.marks, tile, marks)
        marked |= (marks != 0) << tile
    return marked
