"""Are a column's least and greatest values in the release those of one real person?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import pdtrc

from gatekeeper.plugin import (
    Estimate,
    Finding,
    Flagged,
    Floats,
    Group,
    Ints,
    Lack,
    Measure,
    Measurement,
    TableMetric,
    TableStudy,
    Unit,
    UnmeasurableError,
)

EXTREMES = Measure(
    "replay.extremes",
    "People whose value is the release’s minimum or maximum",
    "Real people who alone have a column’s least or greatest value, where the release’s range "
    "ends on that very value.",
    Group.PRIVACY,
    "lower",
    (0, math.inf),
    Unit.PEOPLE,
    breach="The release reproduces minima or maxima that only one real person has. Anyone who "
    "knows who is the oldest or the heaviest can read off that person’s value.",
    advice="Do not clip to the real range, or hand out real amounts. Take the ends of each range "
    "from public bounds, or from many people.",
    term="lone minima and maxima",
)

_SHOWN = 0.01  # the p-value below which the findings file lists the rows
_TAIL = 10  # the values next to an extreme that say how crowded it is there


@dataclass(frozen=True, repr=False)
class _LoneExtreme:
    real_row: int
    release_row: int | None  # if the release's range ends on it
    chance: float  # that an unseen sample's range would


class Extremes(TableMetric):
    """Finds the minima and maxima that one real person alone has, and asks whether the release’s
    ranges end on them more often than those of an unseen sample would."""

    name = "extremes"
    measures = (EXTREMES,)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        real, release = study.real, study.release
        ends = (
            _lone_maximum(sign * real.amounts(name), real.person, sign * release.amounts(name))
            for name in real.numeric
            for sign in (1, -1)
        )
        lone = sorted(filter(None, ends), key=lambda extreme: extreme.chance)
        if not lone:
            raise UnmeasurableError(Lack.SUBJECT, "No minimum or maximum is one person’s alone.")
        is_kept = np.array([extreme.release_row is not None for extreme in lone])
        expected = np.cumsum([extreme.chance for extreme in lone])
        # The least likely one, the least likely two, and so on.
        p_values = np.where(is_kept, pdtrc(is_kept.cumsum().clip(1) - 1, expected), 1.0)
        p_value = min(1.0, float(p_values.min()) * len(lone))
        kept = {e.real_row: e.release_row for e in lone if e.release_row is not None}
        people = len(set(real.person[list(kept)]))
        estimate = Estimate(people, None, None, float(expected[-1]), p_value, people, real.people)
        # Naming the columns would tell a reader of the dossier which values are real.
        yield Measurement(EXTREMES, estimate)
        if p_value < study.levels.get(EXTREMES.name, _SHOWN):
            rows = real.frame.index[list(kept)], release.frame.index[list(kept.values())]
            yield Flagged(EXTREMES, rows[0].tolist(), rows[1].tolist())


def _lone_maximum(real: Floats, person: Ints, release: Floats) -> _LoneExtreme | None:
    values, counts = np.unique(real[~np.isnan(real)], return_counts=True)
    made = np.count_nonzero(~np.isnan(release))
    if len(values) < 2 or not made or len(set(person[real == values[-1]])) > 1:
        return None
    last = int(np.nanargmax(release))
    rate = _rate(values[::-1], counts[::-1]) * made / counts.sum()
    # However many rows land on the value, the range ends there only if none lies beyond it.
    chance = min(-math.expm1(-rate), 0.5)
    return _LoneExtreme(
        int(np.nanargmax(real)), last if release[last] == values[-1] else None, chance
    )


def _rate(values: Floats, counts: Ints) -> float:
    """The rows that another sample of this size would have on the first value.

    It is the greater of two estimates: from how closely the next values fill the column's grid,
    and from how often they repeat, which allows for round numbers (Good 1953).
    """
    halved = values / 2  # the range of two finite numbers can overflow
    finest, reach = -np.diff(halved).max(), halved[0] - halved[1 : _TAIL + 1]
    crowding = (np.arange(1, len(reach) + 1) * (finest / reach)).max()
    return max(float(crowding), float((counts[1 : _TAIL + 1] > 1).mean()))
