"""Histories in the form that the search takes.

A long history is cut into episodes, so that no comparison costs more than a fixed amount. An
episode's rows of one kind in one table are a track, and tracks are what is aligned.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatekeeper.plugin import Floats, Ints
from gatekeeper_plugins.longitudinal.histories import History, opens, places
from gatekeeper_plugins.longitudinal.ranks import ranked, ranked_by_kind
from gatekeeper_plugins.privacy.histories.surprise import REPLACED, credit, density, usual_width

Numbers = NDArray[np.int32]  # of episodes, where there are very many

LONGEST = 128  # rows of one table in an episode
_APART = 1e9


class Sequences(NamedTuple):
    """One table's rows by episode, kind and time. Column 0 of the cells is the gap before a row."""

    first_track: Ints  # of each episode, and one more
    first_row: Ints  # of each track, and one more
    episode: Ints
    kind: Ints
    time: Floats
    time_share: Floats  # simultaneous rows share one time's evidence
    gap_density: Floats
    exact_gap: Floats  # the log likelihood ratio of the very same gap, were times copied exactly
    place: Floats
    chance: Floats
    credit: Floats
    stretch: Floats  # for each column: two places agree with `chance + stretch * their distance`


@dataclass(frozen=True, repr=False)
class Episodes:
    person: Ints
    tables: Sequence[Sequences]

    @classmethod
    def of(cls, real: Sequence[History], histories: Sequence[History]) -> "Episodes":
        """`real` says how common each value is."""
        parts = [places(opens(history.person)) // LONGEST for history in histories]
        most = max(part.max(initial=0) for part in parts) + 1
        keys = [
            history.person * most + part for history, part in zip(histories, parts, strict=True)
        ]
        known = np.unique(np.concatenate(keys))
        tables = [
            _tracks(source, history, np.searchsorted(known, key), len(known))
            for source, history, key in zip(real, histories, keys, strict=True)
        ]
        return cls(known // most, tables)

    @property
    def rows(self) -> Ints:
        return np.asarray(
            np.sum([np.diff(t.first_row[t.first_track]) for t in self.tables], axis=0)
        )


def _tracks(real: History, history: History, episode: Ints, episodes: int) -> Sequences:
    order = np.lexsort([history.kind, episode])
    episode, kind = episode[order], history.kind[order]
    opening = opens(episode, kind)
    starts, depth = np.flatnonzero(opening), places(opening)
    names = history.shape.columns
    gap_place, gap_chance, gap_density = _ranked_gaps(real, history)
    cells = [(gap_place, gap_chance)] + [
        ranked_by_kind(real.values(name), real.kind, _known(history, name), history.kind)
        for name in names
    ]
    stretch = [2.0, *(2.0 if real.rows.columns[name].is_numeric else _APART for name in names)]
    place, chance = (np.column_stack(side)[order] for side in zip(*cells, strict=True))
    width = np.column_stack(
        [usual_width(place[:, c], chance[:, c], depth, s) for c, s in enumerate(stretch)]
    )
    moment = np.cumsum(opens(history.person, history.time))
    return Sequences(
        first_track=np.searchsorted(episode[starts], np.arange(episodes + 1)),
        first_row=np.append(starts, len(order)),
        episode=episode,
        kind=kind,
        time=history.time[order],
        time_share=1 / np.bincount(moment)[moment][order],
        gap_density=gap_density[order],
        exact_gap=np.log(REPLACED + (1 - REPLACED) * width[:, 0] / chance[:, 0]),
        place=place,
        chance=chance,
        credit=credit(width, chance),
        stretch=np.array(stretch),
    )


def _known(history: History, name: str) -> Floats:
    """A label that the source lacks agrees with no label."""
    values, column = history.values(name), history.rows.columns[name]
    return values if column.is_numeric else np.where(values < len(column.labels), values, np.nan)


def _ranked_gaps(real: History, history: History) -> Floats:
    """Each gap's place, chance and density. A first row has its time, among other first rows'."""
    figures = np.empty((3, len(history.rows)))
    real_gaps, gaps = (
        h.time - np.where(h.previous < 0, 0, h.time[h.previous]) for h in (real, history)
    )
    for first in (True, False):
        known, rows = real_gaps[(real.previous < 0) == first], (history.previous < 0) == first
        place, chance = ranked(known, gaps[rows])
        figures[:, rows] = place, chance, density(known, place)
    return figures
