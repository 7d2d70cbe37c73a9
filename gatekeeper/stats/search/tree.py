from typing import NamedTuple

import numpy as np

from gatekeeper.stats.search.kernels import NONE, WIDTH


class Tree(NamedTuple):
    boxes: np.ndarray
    first: np.ndarray
    child: np.ndarray
    depth: int


def grow(points):
    child = np.arange(len(points))
    low, high, first = points.low, points.high, child
    levels, made = [], 0
    while True:
        starts = np.arange(0, len(child), WIDTH)
        tile = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(child)))
        slot = np.arange(len(child)) - starts[tile]
        boxes = np.zeros((len(starts), low.shape[1], 2, WIDTH), np.float32)
        firsts = np.full((len(starts), WIDTH), NONE)
        children = np.zeros((len(starts), WIDTH), np.int64)
        boxes[tile, :, 0, slot], boxes[tile, :, 1, slot] = low, high
        firsts[tile, slot], children[tile, slot] = first, child
        levels.append((boxes, firsts, children))
        if len(starts) == 1:
            return Tree(*map(np.concatenate, zip(*levels, strict=True)), len(levels))
        low, high = np.maximum.reduceat(low, starts), np.minimum.reduceat(high, starts)
        first, child = np.minimum.reduceat(first, starts), made + np.arange(len(starts))
        made += len(starts)
