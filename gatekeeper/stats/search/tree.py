"""The reference rows in tiles of up to 64, under nodes of 64 boxes that bound what is below."""

from typing import NamedTuple

import numpy as np

from gatekeeper.data.table import Ints
from gatekeeper.stats.search.keys import NO_KEY
from gatekeeper.stats.search.points import Points, Singles
from gatekeeper.stats.simd import NARROW, WIDTH, aligned


class Window(NamedTuple):
    """Only pairs with a term below `reach` in this column need be found."""

    column: int
    reach: float


NO_WINDOW = Window(0, float("inf"))


class BoxTree(NamedTuple):
    """A box is the highest `low` and the lowest `high` of the rows inside, column by column.

    The first nodes are the leaves, whose boxes bound tiles. The last is the root.
    """

    rows: Singles  # rows by 2 by columns, in the tiles' order
    order: Ints  # which row each is
    person: Ints
    tiles: Ints  # each one's first row, and then the number of rows
    leaves: Singles  # leaves by 2 by columns: their own boxes
    boxes: Singles  # nodes by columns by 2 by WIDTH
    first: Ints  # nodes by WIDTH: the lowest row inside, or NO_KEY in an empty slot
    child: Ints  # by node: the tile or node in its first slot, which the others follow
    depth: int
    window: Window


def grow(points: Points, order: Ints, cuts: Ints, least_first: int, window: Window) -> BoxTree:
    """A box is said to hold no row below `least_first`. Past the last row, it loses every tie."""
    levels = [_starts(cuts[:-1])]
    while len(cuts := cuts[levels[-1]]) > 1 or len(levels) < 3:
        levels.append(_starts(cuts))
    tiles, nodes = np.append(levels[0], len(order)), sum(map(len, levels[1:]))
    apart = np.repeat(levels[0], np.diff(tiles)) * len(points)
    order = np.sort(order + apart) - apart  # so that a tile's ties are met lowest row first
    rows = _side_by_side(points.low.take(order, 0), points.high.take(order, 0))
    boxes = aligned(np.float32, nodes, len(points.names), 2, WIDTH)
    firsts, child = np.full((nodes, WIDTH), NO_KEY), np.empty(nodes, np.int64)
    low, high, first = _bounds(rows[: len(order), 0], rows[: len(order), 1], order, levels[0])
    leaves, below, made = _side_by_side(*_bounds(low, high, first, levels[1])[:2]), 0, 0
    for starts in levels[1:]:
        node = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(first)))
        node, slot = made + node, np.arange(len(first)) - starts[node]
        boxes[node, :, 0, slot], boxes[node, :, 1, slot] = low, high
        firsts[node, slot], child[made : made + len(starts)] = (
            first.clip(least_first),
            below + starts,
        )
        low, high, first = _bounds(low, high, first, starts)
        below, made = made, made + len(starts)
    person = points.person[order].astype(np.int64)
    return BoxTree(
        rows, order, person, tiles, leaves, boxes, firsts, child, len(levels) - 1, window
    )


def _bounds(
    low: Singles, high: Singles, first: Ints, starts: Ints
) -> tuple[Singles, Singles, Ints]:
    least = np.minimum.reduceat
    return np.maximum.reduceat(low, starts), least(high, starts), least(first, starts)


def _side_by_side(low: Singles, high: Singles) -> Singles:
    """With room after the last row, since a load takes NARROW numbers."""
    both = np.zeros((len(low) + NARROW, 2, low.shape[1]), np.float32)
    both[: len(low), 0], both[: len(low), 1] = low, high
    return both


def _starts(cuts: Ints) -> Ints:
    """Each part ends at the shallowest cut that leaves it at least three quarters full."""
    starts = [0]
    while (full := starts[-1] + WIDTH) < len(cuts):
        starts.append(full - int(cuts[full : full - WIDTH // 4 - 1 : -1].argmin()))
    return np.array(starts)
