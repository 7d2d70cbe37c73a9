"""Every way of looking for copies, under one false-alarm level."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from gatekeeper.plugin import Ints, Mask, Table, TableStudy
from gatekeeper.stats.excess import Scan
from gatekeeper_plugins.privacy.copying.columns import copied_columns
from gatekeeper_plugins.privacy.copying.matching import Matches, matches
from gatekeeper_plugins.privacy.copying.pool import pool_of
from gatekeeper_plugins.privacy.copying.undisguise import undisguised

DEFAULT_LEVEL = 0.005  # for a policy that shows these measures and has no rule on them
_AS_GIVEN = 0.75  # of the level. The rest goes to the release with its disguise undone.


class Kind(Enum):
    VERBATIM = auto()
    NEAR = auto()
    COLUMNS = auto()


_SHARES = {Kind.VERBATIM: 0.4, Kind.NEAR: 0.55, Kind.COLUMNS: 0.05}


@dataclass(frozen=True, repr=False)
class Leak:
    """What one test found: a pair of rows for each person, if it is significant.

    Its p-value allows for the other tests.
    """

    kind: Kind
    view: Matches
    p_value: float
    real_rows: Ints  # in the pool
    release_rows: Ints  # by the release's index
    expected: float = 0.0
    columns: tuple[str, ...] = ()

    @property
    def people(self) -> Ints:
        return self.view.pool.table.person[self.real_rows]


def versions(study: TableStudy) -> list[Table]:
    """The release as given and, if that differs, with its disguise undone."""
    undone = undisguised(study.real, study.release)
    return [study.release, undone.release] if undone.altered else [study.release]


def scans(view: Matches, side: Mask, share: float = _AS_GIVEN) -> list[tuple[Kind, Scan, float]]:
    """Each with its share of the level."""
    both = {Kind.VERBATIM: view.exact(side), Kind.NEAR: view.near(side)}
    return [(kind, scan, share * _SHARES[kind]) for kind, scan in both.items()]


def find_leaks(study: TableStudy, level: float, *, held_out: bool = False) -> Iterator[Leak]:
    pool = pool_of(study)
    side = pool.members != held_out
    for release, share in zip(versions(study), (_AS_GIVEN, 1 - _AS_GIVEN), strict=False):
        view = matches(pool, release)
        for kind, scan, part in scans(view, side, share):
            excess, people = scan.excess(level * part), np.zeros(len(side), bool)
            people[side] = excess.flagged
            p_value = min(1.0, excess.p_value / part)
            yield Leak(kind, view, p_value, *view.best_pairs(people), excess.expected)
        if not held_out:
            yield from _columns(study.real, release, view, share * _SHARES[Kind.COLUMNS], level)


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
    yield Leak(Kind.COLUMNS, view, p_value, in_pool[shown], release_rows, columns=copied.names)
