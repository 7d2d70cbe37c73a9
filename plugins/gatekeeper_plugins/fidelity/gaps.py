"""How far each column's distribution is from the real one. Several metrics read these."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gatekeeper.plugin import BLANK, Floats, Ints, Mask, Table, seeded, shared
from gatekeeper.plugin.synthesis import pooled
from gatekeeper_plugins.fidelity.columns import comparable, halving
from gatekeeper_plugins.statistics.half_samples import (
    OTHER_HALVES,
    WHOLE,
    Contrast,
    Distance,
    HalfSamples,
    shares,
    total_variation,
)
from gatekeeper_plugins.statistics.long_histories import capped

KS_STEPS = 512  # the statistic is exact; its interval and reference use this many steps
SPARSE = 20  # rows for each label, below which a distance does not shrink by the usual law
DEALS = 12


@shared
def amount_gaps(real: Table, release: Table, seed: int) -> Mapping[str, Contrast]:
    """Kolmogorov–Smirnov statistics, without blanks and codes."""
    halves = halving(real, release, seed)
    return {
        name: _ks_contrast(real, release, name, halves)
        for name in comparable(real, release, real.numeric)
    }


@shared
def label_gaps(
    real: Table, release: Table, seed: int, distance: Distance = total_variation
) -> Mapping[str, Contrast]:
    """Total variation distances, or `divergence`, without blanks."""
    names = comparable(real, release, real.categorical)
    real, release = [capped(real, pooled(real, side), seed) for side in (real, release)]
    return {name: _label_contrast(real, release, seed, name, distance) for name in names}


def divergence(real_counts: Floats, release_counts: Floats) -> Floats:
    """Kullback and Leibler's, in nats, with half a row added to every count."""
    real, release = shares(real_counts + 0.5), shares(release_counts + 0.5)
    return np.asarray((real * np.log(real / release)).sum(axis=-1))


def _numbered(real: Table, release: Table, name: str) -> tuple[Ints, int]:
    """Both tables' cells by the order of their values, or BLANK, and how many values there are."""
    sides = [table.distinct(name) for table in (real, release)]
    values = np.concatenate([values for values, _ in sides])
    values[np.isin(values, real.columns[name].codes)] = np.nan
    numbers, used = pd.factorize(values, sort=True)
    parts = np.split(numbers, [len(sides[0][0])])
    return np.hstack([part.take(s[1]) for part, s in zip(parts, sides, strict=True)]), len(used)


def _label_contrast(
    real: Table, release: Table, seed: int, name: str, distance: Distance
) -> Contrast:
    labels, used = _numbered(real, release, name)
    halves = halving(real, release, seed)
    counts = halves.counts(labels[: len(real)], labels[len(real) :])
    contrast = halves.contrast(distance, *counts, squared=distance is divergence)
    if min(side[WHOLE].sum() for side in counts) < SPARSE * used:
        deals = _redealt(real, release, seed)
        ours = np.array([np.bincount(labels[d] + 1, minlength=used + 1)[1:] for d in deals], float)
        contrast[OTHER_HALVES] = distance(ours, counts[0][WHOLE] + counts[1][WHOLE] - ours).mean()
    return contrast


@shared
def _redealt(real: Table, release: Table, seed: int) -> Mask:
    """Deals by rows: the real side, were both tables' people mixed and dealt to the same sizes."""
    ours, theirs = (pd.factorize(table.person)[0] for table in (real, release))
    who, rng = np.concatenate([ours, real.people + theirs]), seeded(seed, "deals")
    people = real.people + release.people
    return np.array([rng.permutation(people)[who] < real.people for _ in range(DEALS)])


def _ks_contrast(real: Table, release: Table, name: str, halves: HalfSamples) -> Contrast:
    level, used = _numbered(real, release, name)
    sides = np.split(level, [len(real)])
    counts = [np.bincount(side + 1, minlength=used + 1)[1:] for side in sides]
    ties = counts[0] + counts[1]
    step = np.append((ties.cumsum() - ties) * KS_STEPS // ties.sum(), BLANK)
    contrast = halves.contrast(_ks, *halves.counts(*(step[side] for side in sides)))
    contrast[WHOLE] = _ks(*(side.astype(float) for side in counts))
    return contrast


def _ks(real_counts: Floats, release_counts: Floats) -> Floats:
    apart = (shares(real_counts) - shares(release_counts)).cumsum(axis=-1)
    return np.asarray(np.abs(apart).max(axis=-1))
