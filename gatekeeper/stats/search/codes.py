"""Each reference cell as one byte: its bin among the values that its leaf has in that column."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatekeeper.data.table import Ints
from gatekeeper.stats.compiled import compiled, inlined
from gatekeeper.stats.search.points import Singles
from gatekeeper.stats.search.shuffles import ENTRIES, NO_ENTRY
from gatekeeper.stats.search.tree import BoxTree
from gatekeeper.stats.simd import (
    NARROW,
    WIDTH,
    aligned,
    as_bits,
    count_bits,
    item,
    load,
    repeat,
    store,
    where,
)

Bytes = NDArray[np.uint8]

BINS = WIDTH  # of a column in a leaf, at most


class Codes(NamedTuple):
    """A plane is a tile's codes for as many of one column's bins as one look-up takes.

    A column that does not vary in a leaf has no bins there.
    """

    bins: Singles  # runs of NARROW bins by 2 by NARROW: their boxes
    columns: Ints  # by run
    entries: Ints  # by run: where its bins are in a query's table
    planes: Bytes  # planes by WIDTH, tile after tile
    runs: Ints  # each leaf's first run, and then the number of runs
    first_plane: Ints  # likewise
    planes_per_tile: Ints  # by leaf


def coded(tree: BoxTree) -> Codes:
    leaves, bins = len(tree.leaves) - NARROW, tree.rows.shape[2] * BINS
    runs = leaves * bins // NARROW
    codes = Codes(
        aligned(np.float32, runs, 2, NARROW),
        np.empty(runs, np.int64),
        np.empty(runs, np.int64),
        aligned(np.uint8, len(tree.tiles) * bins // ENTRIES, WIDTH),
        *np.zeros((3, leaves + 1), np.int64),
    )
    for leaf, end in enumerate([*tree.child[1:leaves], len(tree.tiles) - 1]):
        tiles = tree.tiles[tree.child[leaf] : end + 1]
        cells = tree.rows[tiles[0] : tiles[-1]].transpose(1, 2, 0).copy()
        _code_leaf(cells, np.sort(cells[0]), tiles - tiles[0], codes, leaf)
    return codes._replace(planes=codes.planes[: codes.first_plane[-1]])


@inlined
def _edges(ranked: Singles, edges: Singles) -> int:
    """The value that starts each bin: every value if they are few, or else about equal counts."""
    distinct, made, place = 1, 0, 0
    for other in range(1, len(ranked)):
        distinct += item(ranked, other) != item(ranked, other - 1)
    store(edges, 0, repeat(np.float32(np.inf), BINS))
    while place < len(ranked):
        edges[made] = ranked[place]
        place += 1 if distinct <= BINS else max((len(ranked) - place) // (BINS - made), 1)
        made += 1
        while place < len(ranked) and item(ranked, place) == item(ranked, place - 1):
            place += 1
    return made


@inlined
def _bin(lows: Singles, highs: Singles, edges: Singles, bins: Singles, found: Bytes) -> None:
    starts = load(edges, 0, BINS)
    for row in range(len(lows)):
        code = count_bits(as_bits(starts <= item(lows, row))) - 1
        at = code + (code & -NARROW)
        store(found, row, code)
        store(bins, at, max(item(bins, at), item(lows, row)))
        store(bins, at + NARROW, min(item(bins, at + NARROW), item(highs, row)))


@compiled
def _code_leaf(cells: Singles, ranked: Singles, tiles: Ints, codes: Codes, leaf: int) -> None:
    """`cells` is 2 by columns by rows, and `tiles` cuts the rows."""
    columns, rows = ranked.shape
    edges, found = np.empty(BINS, np.float32), np.empty((columns + WIDTH, rows), np.uint8)
    made, run, planes = np.empty(columns, np.int64), codes.runs[leaf], 0
    for column in range(columns):
        made[column] = 0
        if ranked[column, 0] == ranked[column, -1]:
            continue
        made[column], bins = _edges(ranked[column], edges), codes.bins[run:]
        for entry in range(0, made[column], NARROW):
            codes.columns[run], codes.entries[run] = column, planes * ENTRIES + entry
            store(codes.bins, 2 * run * NARROW, repeat(np.float32(-np.inf), NARROW))
            store(codes.bins, (2 * run + 1) * NARROW, repeat(np.float32(np.inf), NARROW))
            run += 1
        planes += (made[column] - 1) // ENTRIES + 1
        _bin(cells[0, column], cells[1, column], edges, bins, found[column])
    plane = codes.first_plane[leaf]
    for start in tiles[:-1]:
        for column in range(columns):
            for entry in range(0, made[column], ENTRIES):
                own = load(found, column * rows + start, WIDTH) - entry
                store(codes.planes, plane * WIDTH, where(own < ENTRIES, own, NO_ENTRY))
                plane += 1
    codes.runs[leaf + 1], codes.first_plane[leaf + 1] = run, plane
    codes.planes_per_tile[leaf] = planes
