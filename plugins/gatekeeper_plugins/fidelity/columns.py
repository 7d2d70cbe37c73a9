"""How far each column's distribution is from the real one. Several metrics read these."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from gatekeeper.plugin import (
    BLANK,
    Estimate,
    Floats,
    Ints,
    Lack,
    Mask,
    Table,
    TableStudy,
    UnmeasurableError,
    shared,
)
from gatekeeper.stats.halving import WHOLE, Contrast, Halving, estimate, shares, total_variation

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


@dataclass(frozen=True, repr=False)
class Gap:
    """One column's distance."""

    contrast: Contrast
    unusual: int | None  # people without the value that most have, whom the distance would count
    out_of: int

    def estimate(self, most: float = 1.0) -> Estimate:
        figures = estimate(self.contrast, most)
        if self.unusual is None:
            return figures
        return replace(figures, people=self.unusual, out_of=self.out_of)


@shared
def amount_gaps(real: Table, release: Table, seed: int) -> Mapping[str, Gap]:
    """Kolmogorov–Smirnov statistics, without blanks and codes."""
    halves = halving(real, release, seed)
    gaps = {}
    for name in comparable(real, release, real.numeric):
        amounts = np.concatenate([real.amounts(name), release.amounts(name)])
        filled = ~np.isnan(amounts)
        level = np.full(len(amounts), BLANK)
        _, level[filled], ties = np.unique(amounts[filled], return_inverse=True, return_counts=True)
        step = np.append((ties.cumsum() - ties) * KS_STEPS // ties.sum(), BLANK)[level]
        contrast = halves.contrast(_ks, *halves.counts(*np.split(step, [len(real)])))
        exact = [np.bincount(s + 1, minlength=len(ties) + 1) for s in np.split(level, [len(real)])]
        contrast[WHOLE] = _ks(*(counts[1:].astype(float) for counts in exact))
        gaps[name] = gap_of(contrast, level[: len(real)], real)
    return gaps


@shared
def label_gaps(real: Table, release: Table, seed: int) -> Mapping[str, Gap]:
    """Total variation distances, without blanks."""
    halves = halving(real, release, seed)
    gaps = {}
    for name in comparable(real, release, real.categorical):
        counts = halves.counts(real.labels(name), release.labels(name))
        gaps[name] = gap_of(halves.contrast(total_variation, *counts), real.labels(name), real)
    return gaps


def gap_of(contrast: Contrast, cell: Ints, real: Table) -> Gap:
    person, cell = real.person[cell != BLANK], cell[cell != BLANK]
    unusual = cell != np.bincount(cell).argmax()
    people = len(np.unique(person[unusual])) if unusual.mean() <= 0.5 else None
    return Gap(contrast, people, len(np.unique(person)))


def comparable(real: Table, release: Table, names: list[str]) -> list[str]:
    return [n for n in names if min(_people(real, n), _people(release, n)) >= FEWEST_FILLED]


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


def _people(table: Table, name: str) -> int:
    has_value = filled(table, name)
    if table.people == len(table):
        return int(has_value.sum())
    return len(np.unique(table.person[has_value]))


def _ks(real_counts: Floats, release_counts: Floats) -> Floats:
    apart = (shares(real_counts) - shares(release_counts)).cumsum(axis=-1)
    return np.asarray(np.abs(apart).max(axis=-1))
