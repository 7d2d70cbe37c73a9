"""The distance from each row to the closest real one."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from gatekeeper.plugin import Floats, Ints, Lack, Table, TableStudy, UnmeasurableError, shared
from gatekeeper.stats.search import Points, best_scores, by_euclid, by_hamming


@dataclass(frozen=True, repr=False)
class Distances:
    rows: Floats
    person: Ints

    def by_person(self, values: Floats) -> Floats:
        """Each person's mean, so that someone with many rows counts once."""
        who = np.unique(self.person, return_inverse=True)[1]
        return np.asarray(np.bincount(who, values) / np.bincount(who))


def closest(study: TableStudy, bins: int | None) -> tuple[Distances, Distances]:
    """From real rows to other people's, and from synthetic rows. Without bins it is Euclidean."""
    require_features(study)
    if study.real.people < 2:
        raise UnmeasurableError(Lack.SUBJECT, "There is no second real person to compare with.")
    return _within(study.real, bins), _across(study.real, study.release, bins)


def require_features(study: TableStudy, fewest: int = 1) -> None:
    if len(study.real.features) < fewest:
        reason = "The table has too few columns of numbers, dates or categories."
        raise UnmeasurableError(Lack.SUBJECT, reason)
    if not (len(study.real) and len(study.release)):
        raise UnmeasurableError(Lack.SUBJECT, "The table has no rows.")


def _points(real: Table, table: Table, bins: int | None) -> Points:
    return by_euclid(real, table) if bins is None else by_hamming(real, table, bins=bins)


@shared
def _within(real: Table, bins: int | None) -> Distances:
    (points,) = _varying(_points(real, real, bins))
    return Distances(best_scores(points, points, other_people=True), real.person)


@shared
def _across(real: Table, release: Table, bins: int | None) -> Distances:
    found = best_scores(*_varying(_points(real, release, bins), _points(real, real, bins)))
    return Distances(found, release.person)


def _varying(*sides: Points) -> list[Points]:
    """Without the axes that add nothing to a distance, such as "is blank" where no cell is."""
    varies = np.logical_or.reduce([(side.low != sides[0].low[0]).any(axis=0) for side in sides])
    varies[0] = True
    names, cap = tuple(compress(sides[0].names, varies)), sides[0].cap[varies]
    cells = (side.low.compress(varies, axis=1) for side in sides)
    return [
        replace(side, names=names, low=own, high=own, floor=np.zeros(own.shape, own.dtype), cap=cap)
        for side, own in zip(sides, cells, strict=True)
    ]
