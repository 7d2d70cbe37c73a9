"""How far each column's distribution is from the real one. Several metrics read these."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gatekeeper.plugin import (
    BLANK,
    Estimate,
    Floats,
    Lack,
    Mask,
    Table,
    TableStudy,
    UnmeasurableError,
    shared,
)
from gatekeeper.stats.halving import WHOLE, Contrast, Halving, shares, total_variation

FEWEST_PEOPLE = 30  # in each table; with fewer, nearly any release would pass
FEWEST_FILLED = 10  # people with a value in a column, for its distribution to be compared
KS_STEPS = 512  # the statistic is exact; its interval and reference use this many steps


def require_evidence(study: TableStudy) -> None:
    if not study.real.features:
        raise UnmeasurableError(Lack.SUBJECT, "There is no column of numbers, dates or labels.")
    if min(study.real.people, study.release.people) < FEWEST_PEOPLE:
        reason = f"Fidelity needs {FEWEST_PEOPLE} people in the source and in the release."
        raise UnmeasurableError(Lack.EVIDENCE, reason)


@shared
def halving(real: Table, release: Table, seed: int) -> Halving:
    return Halving.of(real.person, release.person, seed)


@shared
def amount_gaps(real: Table, release: Table, seed: int) -> Mapping[str, Contrast]:
    """Kolmogorov–Smirnov statistics, without blanks and codes."""
    halves = halving(real, release, seed)
    return {
        name: _ks_contrast(real.amounts(name), release.amounts(name), halves)
        for name in _comparable(real, release, real.numeric)
    }


@shared
def label_gaps(real: Table, release: Table, seed: int) -> Mapping[str, Contrast]:
    """Total variation distances, without blanks."""
    halves = halving(real, release, seed)
    return {
        n: halves.contrast(total_variation, *halves.counts(real.labels(n), release.labels(n)))
        for n in _comparable(real, release, real.categorical)
    }


def filled(table: Table, name: str) -> Mask:
    return np.asarray(~np.isnan(table.amounts(name)))


def effective_size(table: Table, name: str) -> float:
    """Kish's size, were each person's rows all alike. With one row each, the number of values."""
    rows = np.unique(table.person[filled(table, name)], return_counts=True)[1]
    return float(rows.sum() ** 2 / np.square(rows).sum())


def at_fault(by: Mapping[str, Estimate]) -> tuple[str, ...]:
    """The few parts that are clearly further off than real data would be, worst first."""
    excess = {name: (e.low or 0.0) - (e.reference or 0.0) for name, e in by.items()}
    worst, *others = sorted(excess, key=excess.__getitem__, reverse=True)[:5]
    return (worst, *(name for name in others if excess[name] > max(0, excess[worst] / 2)))


def _comparable(real: Table, release: Table, names: list[str]) -> list[str]:
    def people(table: Table, name: str) -> int:
        return len(pd.unique(table.person[filled(table, name)]))

    return [n for n in names if min(people(real, n), people(release, n)) >= FEWEST_FILLED]


def _ks_contrast(real: Floats, release: Floats, halves: Halving) -> Contrast:
    level, distinct = pd.factorize(np.concatenate([real, release]), sort=True)  # a blank is -1
    sides = np.split(level, [len(real)])
    counts = [np.bincount(side + 1, minlength=len(distinct) + 1)[1:] for side in sides]
    ties = counts[0] + counts[1]
    step = np.append((ties.cumsum() - ties) * KS_STEPS // ties.sum(), BLANK)
    contrast = halves.contrast(_ks, *halves.counts(*(step[side] for side in sides)))
    contrast[WHOLE] = _ks(*(side.astype(float) for side in counts))
    return contrast


def _ks(real_counts: Floats, release_counts: Floats) -> Floats:
    apart = (shares(real_counts) - shares(release_counts)).cumsum(axis=-1)
    return np.asarray(np.abs(apart).max(axis=-1))
