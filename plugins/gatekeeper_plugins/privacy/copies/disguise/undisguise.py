"""The release with its columns, scales and labels read the way the real table has them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gatekeeper.plugin import Floats, Ints, Mask, Table, shared
from gatekeeper.stats import people_in
from gatekeeper.stats.search import sorted_amounts
from gatekeeper_plugins.privacy.copies.cells import (
    commonest,
    keys,
    levels,
    most_levels,
    number_keys,
    places,
    row_places,
    ruler,
    spread_out,
)
from gatekeeper_plugins.privacy.copies.disguise.assignment import (
    LabelRecoding,
    ScaleRecoding,
    settle,
)
from gatekeeper_plugins.privacy.copies.disguise.scales import (
    distance,
    looks_mirrored,
    on_real_scale,
)
from gatekeeper_plugins.privacy.copies.disguise.swaps import unswapped

_MOST_CODES = 12  # numbers with no more values than this may be labels
# The plain search sees through a smaller change than these: in one column, and over all of them.
_ALTERED, _WORTH_A_SEARCH = 0.05, 0.015
# A label that fewer people hold is their own, as a family doctor is, however many rows they have.
_FEWEST_HOLDERS = 3
_UNKNOWN = "\0"


@dataclass(frozen=True, repr=False)
class Undisguised:
    release: Table
    altered: tuple[str, ...]  # the columns that changed enough to search again
    rescaled: bool  # some amounts were replaced by real ones
    unpaired: Mapping[str, Mask]  # rows whose label stands for no real one
    unsure: Mapping[str, Mask]  # those, and rows whose label's meaning is a guess


@dataclass(frozen=True, repr=False)
class _Coded:
    """A column of labels. Values are as `keys` gives them, the commonest first."""

    cells: Floats
    place: Ints  # of each cell among the values, or -1
    values: Floats
    real_values: Floats
    real_levels: Ints
    reading: LabelRecoding
    misfit: float
    real_person: Ints
    person: Ints

    @cached_property
    def is_renamed(self) -> Mask:
        """The values that are read as another label.

        No one's own label is. To give it the label of the likest real person would make the very
        match that the search looks for, and real people are given no such help.
        """
        meaning = self.reading.meaning
        moved = (meaning >= 0) & (meaning != self.reading.named)
        if not moved.any():
            return np.asarray(moved)
        ours = _holders(self.real_levels, self.real_person, len(self.real_values))
        theirs = _holders(self.place, self.person, len(self.values))
        return np.asarray(moved & (np.minimum(ours[meaning], theirs) >= _FEWEST_HOLDERS))

    def is_unsure(self) -> Mask:
        is_read = self.is_renamed | (self.reading.meaning == self.reading.named)
        return np.asarray(~(self.reading.sure & is_read))

    def read(self) -> tuple[Floats, float]:
        """The cells as they are now understood, and the share that changed."""
        meant = np.where(self.is_renamed, self.real_values[self.reading.meaning], self.values)
        cells = np.where(self.place < 0, self.cells, meant[self.place])
        return cells, float((cells != self.cells).mean())

    def rows(self, values: Mask) -> Mask:
        """Those that hold one of the chosen values, or one too rare to be paired."""
        return np.append(values, True)[self.place]


@dataclass(frozen=True, repr=False)
class _Measured:
    upwards: Floats
    downwards: Floats
    real_levels: Ints
    reading: ScaleRecoding
    misfit: float

    def read(self) -> tuple[Floats, float]:
        return (self.downwards, 1.0) if self.reading.is_reversed else (self.upwards, self.misfit)


@shared
def undisguised(real: Table, release: Table) -> Undisguised:
    release, moved = unswapped(real, release)
    columns = {name: _column(real, release, name) for name in real.features}
    suspects = sorted(columns.values(), key=lambda column: -column.misfit)
    known = [column.real_levels[spread_out(len(real))] for column in suspects]
    settle([column.reading for column in suspects], known)
    cells = {name: column.read() for name, column in columns.items()}
    stored = {name: _stored(real, name, read) for name, (read, _) in cells.items()}
    change = {name: share for name, (_, share) in cells.items()} | dict.fromkeys(moved, 1.0)
    altered = {name: share for name, share in change.items() if share > _ALTERED}
    if sum(altered.values()) < _WORTH_A_SEARCH * len(columns):
        altered = {}
    coded = {name: column for name, column in columns.items() if isinstance(column, _Coded)}
    unpaired = {name: c.rows(c.reading.meaning < 0) for name, c in coded.items()}
    unsure = {name: c.rows(c.is_unsure()) for name, c in coded.items()}
    table = replace(release.select(real.features), frame=pd.DataFrame(stored, release.frame.index))
    rescaled = any(isinstance(c, _Measured) and cells[name][1] for name, c in columns.items())
    return Undisguised(table, tuple(altered), rescaled, unpaired, unsure)


def _column(real: Table, release: Table, name: str) -> _Coded | _Measured:
    if real.columns[name].is_numeric:
        real_values, values = (len(table.distinct(name)[0]) for table in (real, release))
        may_be_labels = real_values <= _MOST_CODES and values <= real_values + 1
        if not may_be_labels and not any(np.isnan(t.amounts(name)).all() for t in (real, release)):
            return _measured(real, release, name)
    return _coded(real, release, name)


def _coded(real: Table, release: Table, name: str) -> _Coded:
    most = 2 * most_levels(real) + _MOST_CODES
    real_values, shares = commonest(real, real, name, most)
    values, own_shares = commonest(real, release, name, most)
    named, place = places(real_values, values), row_places(values, real, release, name)
    reading = LabelRecoding(place[spread_out(len(place))], named, shares, named, named >= 0)
    misfit = float(np.abs(own_shares - np.append(shares, 0)[named]).sum() / 2)
    cells, real_levels = keys(real, release, name), row_places(real_values, real, real, name)
    return _Coded(
        cells, place, values, real_values, real_levels, reading, misfit, real.person, release.person
    )


def _holders(level: Ints, person: Ints, size: int) -> Ints:
    """How many people have each of `size` levels."""
    return people_in(level[level >= 0], person[level >= 0], size)


def _measured(real: Table, release: Table, name: str) -> _Measured:
    known, own = sorted_amounts(real, name), sorted_amounts(release, name)
    values, amounts = release.values(name), release.amounts(name)
    misfit = distance(known, own, (real.people, release.people))

    def rescaled(sign: int) -> Floats:
        return np.where(np.isnan(amounts), values, on_real_scale(known, sign * amounts))

    upwards, downwards = rescaled(1) if misfit else values, rescaled(-1)
    rows, cut = spread_out(len(release)), ruler(real, name)
    up, down = (cut.levels(number_keys(way[rows])) for way in (upwards, downwards))
    is_amount = ~np.isnan(amounts[rows])
    left = [distance(known, np.sort(way[rows][is_amount])) for way in (upwards, downwards)]
    if left[1] > left[0] + _ALTERED:  # read backwards, a heap such as zeros is at the wrong end
        reading = ScaleRecoding(up, up, is_reversed=False)
    else:
        reading = ScaleRecoding(up, down, misfit > 0 and looks_mirrored(known, own))
    return _Measured(upwards, downwards, levels(real, real, name), reading, misfit)


def _stored(real: Table, name: str, cells: Floats) -> "Floats | pd.Categorical":
    if real.columns[name].is_numeric:
        return np.where(np.isinf(cells), np.nan, cells)
    labels = real.frame[name].cat.categories
    codes = np.where(np.isinf(cells), -1, np.minimum(cells - 1, len(labels))).astype(np.int64)
    return pd.Categorical.from_codes(codes, labels.append(pd.Index([_UNKNOWN], dtype="str")))
