"""Codes for short runs of events, such that sorting puts similar runs side by side.

A shingle is a few successive rows of a track: the gaps between them, their values, or both. Its
code interleaves the bits of their ranks (Morton order), so the longer the prefix that two codes
share, the closer the runs. Neighbours in that order need no threshold, whatever the noise or the
number of people (Bawa, Condie and Ganesan 2005, "LSH Forest").
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gatekeeper.plugin import Floats, Ints
from gatekeeper_plugins.privacy.histories.sequences import Sequences

Codes = NDArray[np.int64]

_BITS, _CODE_BITS = 12, 54  # for one rank, and for all; the kind takes eight more
_MOST_VALUES = 12
_LONGEST_THINNED = 4
# Rows in a shingle, whether it holds gaps, and whether it holds values.
_RECIPES = (
    *((rows, True, False) for rows in (3, 4, 8)),
    *((rows, True, True) for rows in (2, 3)),
    *((rows, False, True) for rows in (1, 3, 6)),
)


@dataclass(frozen=True)
class Recipe:
    rows: int
    gaps: bool
    columns: tuple[int, ...]
    turn: float  # added to the ranks, so that each recipe cuts them at other places

    @property
    def unbroken(self) -> Ints:
        return np.arange(self.rows)

    @property
    def thinned(self) -> list[Ints]:
        """The rows of a real run that remain when a copy drops one."""
        drops = range(1, self.rows) if self.rows <= _LONGEST_THINNED else ()
        return [np.delete(np.arange(self.rows + 1), drop) for drop in drops]


def recipes(real: Sequences, rng: np.random.Generator) -> Iterator[Recipe]:
    timed, width = not np.isnan(real.time).all(), real.place.shape[1] - 1
    for rows, gaps, values in _RECIPES:
        if (timed or not gaps) and (width or not values):
            columns = rng.permutation(width)[: values * _MOST_VALUES // rows] + 1
            yield Recipe(rows, gaps, tuple(columns.tolist()), rng.random())


class Shingler:
    def __init__(self, real: Sequences, tracks: Sequences) -> None:
        gaps = np.concatenate([_gaps(real, 1), _gaps(real, 2)])
        shares = np.linspace(0, 1, 257)
        quantiles = np.quantile(np.append(gaps[~np.isnan(gaps)], 0), shares)
        self.tracks, self.left = tracks, _rows_left(tracks)
        self.gap_places = {
            step: np.nan_to_num(np.interp(_gaps(tracks, step), quantiles, shares))
            for step in (1, 2)
        }

    def codes(self, recipe: Recipe, offsets: Ints) -> Codes:
        """For each row, the code of the rows at `offsets` from it, as far as its track goes."""
        lines: list[tuple[Floats, int, int]] = []  # places, read at an offset, if a row exists
        if recipe.gaps:
            lines += [(self.gap_places[b - a], a, b) for a, b in pairwise(offsets)]
        lines += [(self.tracks.place[:, c], o, o) for o in offsets for c in recipe.columns]
        spread, codes = _spread(len(lines)), (self.tracks.kind % 256) << _CODE_BITS
        for number, (place, offset, needed) in enumerate(lines):
            level = ((place.clip(0) + recipe.turn) * 2**_BITS).astype(np.int64) % 2**_BITS
            codes |= (np.roll(spread[level], -offset) >> number) * (self.left >= needed)
        return codes


def _rows_left(tracks: Sequences) -> Ints:
    ends = np.repeat(tracks.first_row[1:], np.diff(tracks.first_row))
    return ends - 1 - np.arange(len(ends))


def _gaps(tracks: Sequences, step: int) -> Floats:
    later = np.roll(tracks.time, -step)
    return np.where(_rows_left(tracks) >= step, later - tracks.time, np.nan)


@cache
def _spread(stride: int) -> Codes:
    """Every level with its bits `stride` apart, from the top of a code down to where it ends."""
    levels, spread = np.arange(2**_BITS), np.zeros(2**_BITS, np.int64)
    for bit in range(min(_BITS, _CODE_BITS // stride)):
        spread |= (levels >> (_BITS - 1 - bit) & 1) << (_CODE_BITS - 1 - bit * stride)
    return spread
