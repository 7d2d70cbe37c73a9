"""The reference rows in tiles of 64, under tiles of boxes that each bound a tile below."""

from typing import NamedTuple

import numpy as np

from gatekeeper.data.table import Ints
from gatekeeper.stats.search.keys import NO_KEY
from gatekeeper.stats.search.points import Points, Singles
from gatekeeper.stats.search.simd import WIDTH

_CACHE_LINE = 64


class BoxTree(NamedTuple):
    """The root is the last tile. A row is its own box, so one formula serves every level."""

    # Tiles by columns by 2 by WIDTH: the highest `low` and the lowest `high` of the rows inside.
    boxes: Singles
    first: Ints  # tiles by WIDTH: the lowest row inside, or NO_KEY in an empty slot
    child: Ints  # tiles by WIDTH: the tile that a box bounds
    person: Ints  # by row
    depth: int


def grow(points: Points, order: Ints, cuts: Ints, least_first: int) -> BoxTree:
    """A box is said to hold no row below `least_first`. Past the last row, it loses every tie."""
    levels = [_tile_starts(cuts[:-1])]
    cuts = cuts[levels[0]]
    while len(cuts) > 1:
        levels.append(_tile_starts(cuts))
        cuts = cuts[levels[-1]]
    tiles = sum(map(len, levels))
    boxes = _aligned_zeros(tiles, len(points.names), 2, WIDTH)
    slots = np.full((tiles, WIDTH), NO_KEY), np.zeros((tiles, WIDTH), np.int64)
    tree = BoxTree(boxes, *slots, np.array(points.person, np.int64), len(levels))
    low, high, first, child, made = points.low[order], points.high[order], order, order, 0
    for starts in levels:
        tile = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(first)))
        tile, slot = made + tile, np.arange(len(first)) - starts[tile]
        tree.boxes[tile, :, 0, slot], tree.boxes[tile, :, 1, slot] = low, high
        tree.first[tile, slot], tree.child[tile, slot] = first, child
        low, high = np.maximum.reduceat(low, starts), np.minimum.reduceat(high, starts)
        first = np.minimum.reduceat(first, starts).clip(least_first)
        child = made + np.arange(len(starts))
        made += len(starts)
    return tree


def _tile_starts(cuts: Ints) -> Ints:
    """Each tile ends at the shallowest cut that leaves it at least three quarters full."""
    starts = [0]
    while (full := starts[-1] + WIDTH) < len(cuts):
        starts.append(full - int(cuts[full : full - WIDTH // 4 - 1 : -1].argmin()))
    return np.array(starts)


def _aligned_zeros(*shape: int) -> Singles:
    """A load that straddles two cache lines costs double."""
    size = int(np.prod(shape)) * np.float32().itemsize
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + size].view(np.float32).reshape(shape)
