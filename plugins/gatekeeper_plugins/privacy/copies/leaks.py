"""Every way of looking for copies, under one false-alarm level."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from gatekeeper.plugin import Ints, Mask, Table, TableStudy
from gatekeeper_plugins.privacy import constants
from gatekeeper_plugins.privacy.copies.census import holds_events
from gatekeeper_plugins.privacy.copies.columns import copied_columns
from gatekeeper_plugins.privacy.copies.matching import Matches, matches
from gatekeeper_plugins.privacy.copies.pool import pool_of
from gatekeeper_plugins.privacy.copies.versions import undone, versions
from gatekeeper_plugins.privacy.exceedance import ExceedanceTest


class LeakKind(Enum):
    VERBATIM = auto()
    NEAR = auto()
    COLUMNS = auto()


@dataclass(frozen=True, repr=False)
class Leak:
    """What one test found: a pair of rows for each person, if it is significant.

    Its p-value allows for the other tests.
    """

    kind: LeakKind
    view: Matches
    p_value: float
    real_rows: Ints  # in the pool
    release_rows: Ints  # by the release's index
    expected: float = 0.0
    columns: tuple[str, ...] = ()

    @property
    def people(self) -> Ints:
        return self.view.pool.table.person[self.real_rows]


def scans(view: Matches, side: Mask) -> list[tuple[LeakKind, ExceedanceTest, float]]:
    """Each with its share of the level."""
    tests = [
        (LeakKind.VERBATIM, view.exact(side), constants.VERBATIM_SHARE),
        (LeakKind.NEAR, view.near(side), constants.NEAR_SHARE),
        (LeakKind.NEAR, view.barely_edited(side), constants.BARELY_EDITED_SHARE),
    ]
    if view.pool.one_row_decides:
        tests.append((LeakKind.NEAR, view.nearly_whole(side), constants.NEARLY_WHOLE_SHARE))
        tests.append((LeakKind.NEAR, view.mostly_equal(side), constants.MOSTLY_EQUAL_SHARE))
    return tests


def find_leaks(study: TableStudy, level: float, *, held_out: bool = False) -> Iterator[Leak]:
    pool, releases = pool_of(study), versions(study)
    side = pool.members != held_out
    for release in releases:
        view = matches(pool, release)
        is_equal_by_design = release is not study.release and _is_refitted(study)
        for kind, scan, share in scans(view, side):
            if is_equal_by_design and kind is LeakKind.VERBATIM:
                continue
            excess, people = scan.excess(level * share / len(releases)), np.zeros(len(side), bool)
            people[side] = excess.flagged
            p_value = min(1.0, excess.p_value * len(releases) / share)
            yield Leak(kind, view, p_value, *view.best_pairs(people), excess.expected)
        if not held_out:
            yield from _columns(
                study.real, release, view, constants.COLUMNS_SHARE / len(releases), level
            )


def _is_refitted(study: TableStudy) -> bool:
    """Undoing a disguise may give rows real amounts, or events a real person's own labels."""
    return undone(study).rescaled or holds_events(study.real)


def plainest(leaks: Sequence[Leak]) -> Leak:
    """The first account that covers a good part of the people whom any test flags."""
    most = max(len(leak.people) for leak in leaks)
    whole_rows_first = sorted(leaks, key=lambda leak: leak.kind is LeakKind.COLUMNS)
    return next(leak for leak in whole_rows_first if len(leak.people) >= most / 2)


def _columns(
    real: Table, release: Table, view: Matches, share: float, level: float
) -> Iterator[Leak]:
    copied = copied_columns(real, release)
    if copied is None:
        return
    p_value = min(1.0, copied.p_value / share)
    _, in_pool, pairs = np.intersect1d(view.pool.position, copied.real_rows, return_indices=True)
    shown = np.unique(view.pool.table.person[in_pool], return_index=True)[1]
    shown = shown if p_value < level else shown[:0]
    release_rows = release.frame.index.to_numpy()[copied.release_rows[pairs[shown]]]
    yield Leak(LeakKind.COLUMNS, view, p_value, in_pool[shown], release_rows, columns=copied.names)
