"""Codes for short runs of events, such that sorting puts similar runs side by side.

An n-gram is a few successive rows of a sequence: the gaps between them, their values, or both. Its
code interleaves the bits of their ranks (Morton order), so the longer the prefix that two codes
share, the closer the runs. Neighbours in that order need no threshold, whatever the noise or the
number of people (Bawa, Condie and Ganesan 2005, "LSH Forest").
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatekeeper.plugin import Floats, Ints
from gatekeeper_plugins.privacy.histories.sequences import Numbers, TableSequences

Levels = NDArray[np.uint16]

_BITS = 12
LEVELS = 2**_BITS  # into which ranks are cut
_MOST_VALUES = 12
_LONGEST_SKIPPING = 4
# Rows in an n-gram, whether it holds gaps, and whether it holds values.
_FORMS = (
    *((rows, True, False) for rows in (3, 4, 8)),
    *((rows, True, True) for rows in (2, 3)),
    *((rows, False, True) for rows in (1, 3, 6)),
)


class Quantised(NamedTuple):
    """One table's rows. The columns of `levels` are the gaps to the next two rows, then values."""

    levels: Levels
    left: NDArray[np.uint8]  # the rows that follow in the sequence
    kind: NDArray[np.uint8]  # kinds that share a number only cost each other some votes
    segment: Numbers


@dataclass(frozen=True)
class NGram:
    rows: int
    gaps: bool
    columns: tuple[int, ...]
    turn: int  # added to the levels, so that each form cuts the ranks at other places

    def parts(self, skip: int = 0) -> Ints:
        """For `voting.encode`. With `skip`, as a copy would have it that dropped that row."""
        offsets = [row + (0 < skip <= row) for row in range(self.rows)]
        gaps = [(b - a - 1, a, b) for a, b in pairwise(offsets) if self.gaps]
        return np.array([*gaps, *((column, o, o) for o in offsets for column in self.columns)])

    @property
    def skips(self) -> range:
        return range(self.rows if self.rows <= _LONGEST_SKIPPING else 1)

    def spread(self, low: int, high: int) -> Ints:
        """Each level's bits, spaced to interleave with the other parts', between two bits."""
        stride, levels = len(self.parts()), np.arange(LEVELS)
        bits = np.arange(min(_BITS, (high - low) // stride))[:, None]
        return np.asarray(((levels >> (_BITS - 1 - bits) & 1) << (high - 1 - bits * stride)).sum(0))


def ngrams(real: TableSequences, rng: np.random.Generator) -> Iterator[NGram]:
    timed, width = not np.isnan(real.time).all(), real.rank.shape[1] - 1
    for rows, gaps, values in _FORMS:
        if (timed or not gaps) and (width or not values):
            columns = rng.permutation(width)[: values * _MOST_VALUES // rows] + 2
            yield NGram(rows, gaps, tuple(columns.tolist()), int(rng.integers(LEVELS)))


def gap_quantiles(real: TableSequences) -> Floats:
    gaps = np.concatenate([gap[~np.isnan(gap)] for gap in _gaps(real)] + [[0.0]])
    return np.asarray(np.quantile(gaps, np.linspace(0, 1, 257), overwrite_input=True))


def quantised(sequences: TableSequences, quantiles: Floats) -> Quantised:
    levels = np.empty((len(sequences.time), sequences.rank.shape[1] + 1), np.uint16)
    shares = np.linspace(0, LEVELS, len(quantiles))
    for column, gaps in enumerate(_gaps(sequences)):
        levels[:, column] = np.nan_to_num(np.interp(gaps, quantiles, shares))
    levels[:, 2:] = sequences.rank[:, 1:].clip(0) * LEVELS
    kind = np.repeat(sequences.kind.astype(np.uint8), np.diff(sequences.first_row))
    sizes = np.diff(sequences.segment_starts)
    segment = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    return Quantised(levels, _rows_left(sequences), kind, segment)


def _rows_left(sequences: TableSequences) -> NDArray[np.uint8]:
    ends = np.repeat(sequences.first_row[1:], np.diff(sequences.first_row))
    return np.asarray(ends - np.arange(1, len(ends) + 1), np.uint8)


def _gaps(sequences: TableSequences) -> Iterator[Floats]:
    left, time = _rows_left(sequences), sequences.time
    return (np.where(left >= step, np.roll(time, -step) - time, np.nan) for step in (1, 2))
