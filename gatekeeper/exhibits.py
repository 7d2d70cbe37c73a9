"""Descriptions of charts and tables. A metric describes; the report bins, suppresses and draws.

Exhibits carry row-level values with the person behind each, so that disclosure control can count
people itself, in one place, and no plugin has to get it right.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

from gatekeeper.model.measurement import Estimate, Unit
from gatekeeper.model.verdict import Group

if TYPE_CHECKING:  # rendering needs `Side`, and should not wait for pandas
    from gatekeeper.data.table import Floats, Ints, Mask, Table


class Side(StrEnum):
    REAL = "real"
    SYNTHETIC = "synthetic"
    HOLDOUT = "holdout"


@dataclass(frozen=True, repr=False)
class Sample:
    """One value for each row (a pair, for a map), and whose row it is. NaN is a blank."""

    values: Floats
    person: Ints


@dataclass(frozen=True, kw_only=True, repr=False)
class Exhibit:
    title: str
    how_to_read: str  # one sentence
    group: Group
    about: str = ""  # the measure that it illustrates, beside which it is shown
    table: str | None = None  # the engine fills it in for a table metric
    metric: str = ""  # the engine fills it in

    @staticmethod
    def kinds() -> list[type[Exhibit]]:
        """Those that the report can disclose and draw: the ones in this module."""
        return [kind for kind in Exhibit.__subclasses__() if kind.__module__ == __name__]


@dataclass(frozen=True, kw_only=True, repr=False)
class ColumnProfiles(Exhibit):
    """Table 1 and each column's two distributions, with the worst columns first in `columns`."""

    real: Table
    release: Table
    columns: Sequence[str]
    # Further figures for Table 1: heading, then column.
    figures: Mapping[str, Mapping[str, float]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, repr=False)
class Histogram(Exhibit):
    axis: str
    samples: Mapping[Side, Sample]


@dataclass(frozen=True, kw_only=True, repr=False)
class DensityMap(Exhibit):
    samples: Mapping[Side, Sample]


@dataclass(frozen=True, kw_only=True, repr=False)
class RocCurves(Exhibit):
    """Scores that models trained on each side gave to the same real rows."""

    truth: Mask
    person: Ints
    scores: Mapping[Side, Floats]


@dataclass(frozen=True, kw_only=True, repr=False)
class Heatmaps(Exhibit):
    """Square matrices of associations in [-1, 1], and the fewest people behind each cell."""

    names: Sequence[str]
    matrices: Mapping[Side, Floats]
    people: Ints


@dataclass(frozen=True, kw_only=True, repr=False)
class Bars(Exhibit):
    """Named values for each side, in the order given. A real label as a name needs `out_of`."""

    axis: str
    unit: Unit = Unit.NUMBER
    bars: Mapping[str, Mapping[Side, Estimate]]


@dataclass(frozen=True, kw_only=True, repr=False)
class Timelines(Exhibit):
    """Event times of a few synthetic people. Shown only for a release that passed."""

    axis: str
    people: Sequence[Floats]


@dataclass(frozen=True, kw_only=True, repr=False)
class ForestPlot(Exhibit):
    """Each term of a fitted model on each side, with its interval and, as `out_of`, its people."""

    axis: str
    is_ratio: bool  # drawn on a log scale, with no effect at 1
    terms: Mapping[str, Mapping[Side, Estimate]]


@dataclass(frozen=True, repr=False)
class FollowUp:
    """How long each row was followed, and whether that ended in the event."""

    time: Floats
    event: Mask
    person: Ints


@dataclass(frozen=True, kw_only=True, repr=False)
class SurvivalCurves(Exhibit):
    axis: str
    groups: Mapping[str, Mapping[Side, FollowUp]]
