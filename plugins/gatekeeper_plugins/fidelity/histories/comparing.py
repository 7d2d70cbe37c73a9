"""What the fidelity metrics of histories share."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

import numpy as np

from gatekeeper.plugin import (
    Diagnosis,
    Estimate,
    Finding,
    Floats,
    Ints,
    Lack,
    Measure,
    Measurement,
    Study,
    Unavailable,
    UnmeasurableError,
)
from gatekeeper_plugins.longitudinal.histories import required_shapes
from gatekeeper_plugins.longitudinal.ranks import quantile_bins
from gatekeeper_plugins.longitudinal.shapes import Shape
from gatekeeper_plugins.statistics.half_samples import (
    LOTS,
    VERSIONS,
    HalfSamples,
    estimate,
    total_variation,
)

FEWEST_PEOPLE = 30
_MOST_WEIGHT = 0.75

Observed = TypeVar("Observed")
# Whose each observation is, and what it is.
Observations = tuple[Ints, Observed]


def comparable_shapes(study: Study) -> tuple[Shape, ...]:
    found = required_shapes(study)
    if min(study.real.root.people, study.release.root.people) < FEWEST_PEOPLE:
        reason = f"Fidelity needs {FEWEST_PEOPLE} people in the source and in the release."
        raise UnmeasurableError(Lack.EVIDENCE, reason)
    return found


def for_each_table(
    study: Study,
    measure: Measure,
    compare: Callable[[Study, Shape], Estimate | Mapping[str, Estimate | None] | None],
    otherwise: str,
) -> Iterator[Finding]:
    """`compare` gives one estimate, or one for each column; None where there is too little."""
    for shape in comparable_shapes(study):
        found = compare(study, shape)
        if isinstance(found, Estimate):
            yield Measurement(measure, found, table=shape.table)
        elif by := {name: part for name, part in (found or {}).items() if part}:
            worst = sorted(by, key=lambda name: -by[name].value)[:3]
            diagnosis = Diagnosis("", tuple(worst), measure.advice)
            yield Measurement(measure, by[worst[0]], by, diagnosis=diagnosis, table=shape.table)
        else:
            yield Unavailable(measure, Lack.SUBJECT, otherwise, shape.table)


def halved(real: Ints, release: Ints, seed: int) -> HalfSamples | None:
    """None where either side's observations come from too few people."""
    enough = all(np.count_nonzero(np.bincount(side)) >= FEWEST_PEOPLE for side in (real, release))
    return HalfSamples.of(real, release, seed) if enough else None


def cell_distance(
    real: Observations[Ints], release: Observations[Ints], seed: int
) -> Estimate | None:
    """The total variation between the two sides' cells."""
    halving = halved(real[0], release[0], seed)
    if halving is None:
        return None
    cells = int(max(real[1].max(), release[1].max())) + 1

    def versions(lot: Ints, cell: Ints, weight: Floats) -> Floats:
        return VERSIONS @ np.bincount(lot * cells + cell, weight, LOTS * cells).reshape(LOTS, cells)

    lots, weights = (halving.real_lot, halving.release_lot), _weights(real[0], release[0])
    return estimate(
        halving.contrast(total_variation, *map(versions, lots, (real[1], release[1]), weights))
    )


def _weights(real: Ints, release: Ints) -> list[Floats]:
    """No one counts for more observations than the real upper quartile, or a few people with very
    long histories would decide everything."""
    counts = [np.bincount(person) for person in (real, release)]
    most = np.quantile(counts[0][counts[0] > 0], _MOST_WEIGHT)
    return [
        np.minimum(1, most / n[person]) for n, person in zip(counts, (real, release), strict=True)
    ]


def binned_distance(
    real: Observations[Floats], release: Observations[Floats], seed: int
) -> Estimate | None:
    """The total variation over the real deciles."""
    if not len(real[1]):
        return None
    ours, theirs = ((person, quantile_bins(real[1], values)) for person, values in (real, release))
    return cell_distance(ours, theirs, seed)


def difference(
    statistic: Callable[[Floats], Floats],
    real: Observations[Floats],
    release: Observations[Floats],
    seed: int,
) -> Estimate | None:
    """The gap in a statistic of means. Each side has a line of observations for each mean."""
    halving = halved(real[0], release[0], seed)
    if halving is None:
        return None

    def versions(lot: Ints, lines: Floats, weight: Floats) -> Floats:
        sums = np.array([VERSIONS @ np.bincount(lot, line * weight, LOTS) for line in lines])
        return statistic(sums / (VERSIONS @ np.bincount(lot, weight, LOTS)))

    lots, weights = (halving.real_lot, halving.release_lot), _weights(real[0], release[0])
    sides = map(versions, lots, (real[1], release[1]), weights)
    return estimate(halving.contrast(lambda a, b: np.abs(a - b), *sides))
