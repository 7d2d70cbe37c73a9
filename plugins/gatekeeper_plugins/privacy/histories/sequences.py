"""Histories in the form that the search takes.

A long history is cut into segments, so that no comparison costs more than a fixed amount. A
segment's rows of one kind in one table are a sequence, and sequences are what is aligned.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatekeeper.plugin import Floats, Ints
from gatekeeper_plugins.longitudinal.histories import History, opens, places
from gatekeeper_plugins.longitudinal.ranks import Ranked, ranked, ranked_by_kind
from gatekeeper_plugins.privacy.histories.likelihood import (
    REPLACED,
    Singles,
    credit,
    density,
    usual_width,
)

Numbers = NDArray[np.int32]

LONGEST = 128  # rows of one table in a segment
_APART = 1e9


class TableSequences(NamedTuple):
    """One table's rows by segment, kind and time. Column 0 of the cells is the gap before a row."""

    first_sequence: Ints  # of each segment, and one more
    first_row: Ints  # of each sequence, and one more
    kind: Ints  # of each sequence
    time: Floats
    time_share: Singles  # simultaneous rows share one time's evidence
    gap_density: Singles
    exact_gap: Singles  # the log likelihood ratio of the very same gap, were times copied exactly
    rank: Singles
    chance: Singles
    credit: Singles
    stretch: Singles  # for each column: two ranks agree with `chance + stretch * their distance`

    @property
    def segment_starts(self) -> Ints:
        return self.first_row[self.first_sequence]


@dataclass(frozen=True, repr=False)
class Segments:
    person: Ints
    tables: Sequence[TableSequences]

    @classmethod
    def of(cls, real: Sequence[History], histories: Sequence[History]) -> "Segments":
        """`real` says how common each value is."""
        people = max(int(history.person.max(initial=0)) for history in histories) + 1
        rows = np.max([np.bincount(h.person, minlength=people) for h in histories], axis=0)
        segments = -(-rows // LONGEST)
        first, count = np.cumsum(segments) - segments, int(segments.sum())
        tables = [
            _sequences(source, h, first[h.person] + places(opens(h.person)) // LONGEST, count)
            for source, h in zip(real, histories, strict=True)
        ]
        return cls(np.repeat(np.arange(people), segments), tables)


def _sequences(real: History, history: History, segment: Ints, segments: int) -> TableSequences:
    order = np.lexsort([history.kind, segment])
    opening = opens(segment[order], history.kind[order])
    starts, depth = np.flatnonzero(opening), places(opening).astype(np.uint8)
    names = history.shape.columns
    stretch = [2.0, *(2.0 if real.rows.columns[name].is_numeric else _APART for name in names)]
    rank, chance, credits = (np.empty((len(order), len(stretch)), np.float32) for _ in range(3))

    def fill(column: int, cells: Ranked) -> Singles:
        rank[:, column], chance[:, column] = cells.place[order], cells.chance[order]
        width = usual_width(rank[:, column], chance[:, column], depth, stretch[column])
        credits[:, column] = credit(width, chance[:, column])
        return width

    for column, name in enumerate(names, 1):
        known = _known(history, name)
        fill(column, ranked_by_kind(real.values(name), real.kind, known, history.kind))
    gaps, gap_density = _ranked_gaps(real, history)
    exact_gap = np.log(REPLACED + (1 - REPLACED) * fill(0, gaps) / chance[:, 0])
    moment = np.cumsum(opens(history.person, history.time))
    return TableSequences(
        first_sequence=np.searchsorted(segment[order[starts]], np.arange(segments + 1)),
        first_row=np.append(starts, len(order)),
        kind=history.kind[order[starts]],
        time=history.time[order],
        time_share=(1 / np.bincount(moment).clip(1)).astype(np.float32)[moment[order]],
        gap_density=gap_density[order],
        exact_gap=exact_gap,
        rank=rank,
        chance=chance,
        credit=credits,
        stretch=np.array(stretch, np.float32),
    )


def _known(history: History, name: str) -> Floats:
    """A label that the source lacks agrees with no label."""
    values, column = history.values(name), history.rows.columns[name]
    return values if column.is_numeric else np.where(values < len(column.labels), values, np.nan)


def _ranked_gaps(real: History, history: History) -> tuple[Ranked, Singles]:
    """With each gap's density. A first row has its time instead, among other first rows'."""
    figures = np.empty((3, len(history.rows)), np.float32)
    real_gaps, gaps = (
        h.time - np.where(h.previous < 0, 0, h.time[h.previous]) for h in (real, history)
    )
    for first in (True, False):
        known, rows = real_gaps[(real.previous < 0) == first], (history.previous < 0) == first
        figures[0, rows], figures[1, rows] = ranked(known, gaps[rows])
        figures[2, rows] = density(known, figures[0, rows]).clip(max=np.finfo(np.float32).max)
    return Ranked(*figures[:2]), figures[2]
