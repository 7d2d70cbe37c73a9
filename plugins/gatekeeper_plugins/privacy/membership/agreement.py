"""Tests that need no holdout: does the release fit the source better than unseen people could?

A model that has learnt only the population can be no closer to the source than a second sample
is. Being closer means that it has learnt the source's sampling noise, which is who is in it.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, rel_entr

from gatekeeper.plugin import Column, Diagnosis, Estimate, Floats, Ints, Mask, Table
from gatekeeper.stats import Z95
from gatekeeper_plugins.privacy.copies.cells import holders
from gatekeeper_plugins.privacy.copies.matching import Matches
from gatekeeper_plugins.privacy.copies.pool import Pool
from gatekeeper_plugins.privacy.copies.repeats import CROWD
from gatekeeper_plugins.privacy.exceedance import DEFAULT_LEVEL
from gatekeeper_plugins.privacy.membership.channels import Channel
from gatekeeper_plugins.privacy.membership.marginals import marginals
from gatekeeper_plugins.privacy.membership.rows import NARROW, WIDE, clearest_columns
from gatekeeper_plugins.privacy.membership.scoring import FALSE_POSITIVES
from gatekeeper_plugins.privacy.membership.surroundings import spacings

_CLEAR = 3.0  # standard errors, beyond which one column or table counts on its own
_CELL = 4  # rows of the two tables that are next to each other in size
_STEPS = np.array([-3, -2, -1, 1, 2, 3])  # of a column's last digit


@dataclass(frozen=True, repr=False)
class Agreement:
    """`separation` is the square of the distance, in standard deviations, that the agreement would
    put between an attack's scores for members and for others."""

    separation: float
    error: float
    p_value: float
    diagnosis: Diagnosis

    def members_found(self) -> Estimate:
        separations = self.separation + np.array([0, -Z95, Z95]) * self.error
        found, low, high = ndtr(np.sqrt(separations.clip(0)) + ndtri(FALSE_POSITIVES)).tolist()
        return Estimate(found, low, high, FALSE_POSITIVES, self.p_value)


def combined_agreement(found: Sequence[Agreement]) -> Agreement:
    """Different kinds of leak add up, though one that may well be chance adds nothing."""
    best = clearest(found)
    counted = [each for each in found if each.p_value < 0.05 or each is best]
    separation, error = sum(a.separation for a in counted), math.hypot(*(a.error for a in counted))
    p_value = min(1.0, len(found) * min(each.p_value for each in found))
    return Agreement(separation, error, p_value, best.diagnosis)


def clearest(agreements: Iterable[Agreement]) -> Agreement:
    """The largest of those that are beyond chance, or else the one nearest to being so."""
    return min(agreements, key=lambda a: (max(a.p_value, DEFAULT_LEVEL), -a.separation))


def row_agreement(view: Matches) -> Agreement:
    """Does the nearest real row stand out further for the release's rows than for real ones?"""
    pool, ratio = view.pool, view.rows / len(view.pool.table)
    (pairs, narrow, both), (own_pairs, _, own) = (_spacings(rows, pool) for rows in (view, pool))
    match, own_match = pairs[:, 0], own_pairs[:, 0]
    weights = _weights(match, view.verbatim[match] == np.arange(len(match)), view.repeats, ratio)
    is_equal = pool.fingerprint[own_match] == pool.fingerprint
    own_weights = _weights(own_match, is_equal, np.ones(len(own_match)), 1)
    release, release_error = _first_spacing(both, weights, view.release.person)
    real, real_error = _first_spacing(own, own_weights, pool.table.person)
    # Two real rows that are each other's nearest give much the same spacing.
    error = math.sqrt(release_error**2 + 1.5 * real_error**2)
    columns = clearest_columns(view, pairs, narrow)
    separation, p_value = 2 * ratio * math.expm1(release - real), ndtr((real - release) / error)
    return Agreement(separation, 2 * ratio * error, float(p_value), Channel.ROWS.diagnosis(columns))


def _spacings(rows: Matches | Pool, pool: Pool) -> tuple[Ints, Floats, Floats]:
    """Each row's two nearest and their spacing, under the narrow kernel. Then the first spacing
    beside the mean of the next four, averaged over both kernels."""
    pairs, leads, means = [], [], []
    kernels = (kernel(rows.points, pool.points, rows.neighbours) for kernel in (NARROW, WIDE))
    for narrow, wide in zip(*kernels, strict=True):
        scaled = ((own := spacings(narrow)) + spacings(wide)) / 2 + 0.01
        pairs.append(narrow.rows[:, :2].copy())
        leads.append(own[:, 0].copy())
        means.append((scaled[:, 0].copy(), scaled[:, 1:].mean(axis=1)))
    return np.vstack(pairs), np.hstack(leads), np.hstack(means)


def _weights(match: Ints, is_equal: Mask, repeats: Floats, ratio: float) -> Floats:
    """Many unrealistic rows crowd round one real row, and so count for less. Rows that equal a
    real one do not: among real rows, that would favour those with few equals."""
    crowd = np.bincount(match + 1, repeats * ~is_equal)[match + 1]
    weight = repeats / np.where(is_equal, 1, np.maximum(crowd / (1 + 2 * ratio), 1))
    return np.asarray(weight / weight.sum())


def _first_spacing(means: Floats, weight: Floats, person: Ints) -> tuple[float, float]:
    """The log of its mean, less that of the next four's, which blur narrows too; and its error."""
    first, later = means
    influence = weight * (first / (weight @ first) - later / (weight @ later))
    error = max(float(np.linalg.norm(np.bincount(person, influence))), 1 / len(first))
    return math.log(weight @ first / (weight @ later)), error


def marginal_agreement(real: Table, release: Table) -> Agreement:
    """Each column counts once, with whichever of its parents agree best."""
    tested = [(t.names, *underdispersion(t.real, t.release)) for t in marginals(real, release)]
    clear = {
        t[0][0]: t for t in sorted(tested, key=lambda t: t[1]) if t[1] > _CLEAR * t[2]
    }.values()
    columns = {name: sum(t[1] for t in clear if name in t[0]) for name in real.features}
    p_value = min([1.0, *(len(tested) * float(ndtr(-lead / error)) for _, lead, error in tested)])
    separation, error = sum(t[1] for t in clear), math.hypot(*(t[2] for t in clear))
    diagnosis = Channel.MARGINALS.diagnosis(columns)
    return Agreement(separation / len(real), error / len(real), p_value, diagnosis)


def underdispersion(real: Ints, release: Ints) -> tuple[float, float]:
    """How far chi-squared falls short of its mean for two independent samples, and its deviation.

    The counts are strata by cells. Any difference between two populations can only raise it.
    """
    both = real.any(axis=1) & release.any(axis=1)
    release, total = release[both], real[both] + release[both]
    size = total.sum(axis=1, keepdims=True)
    share = release.sum(axis=1, keepdims=True) / size
    spread = (release - share * total) ** 2 / (share * (1 - share) * np.maximum(total, 1))
    expected = (np.count_nonzero(total, axis=1) - 1) @ (size / (size - 1))[:, 0]
    filled, uneven = total > 0, (1 - 2 * share) ** 2 / (share * (1 - share))
    inverse = (filled / np.maximum(total, 1)).sum(axis=1)
    excess = inverse - filled.sum(axis=1) ** 2 / size[:, 0]
    variance = 2 * (filled.sum() - inverse.sum()) + excess @ uneven[:, 0]
    return float(expected - spread.sum()), math.sqrt(max(variance, 1))


def value_agreement(real: Table, release: Table) -> Agreement:
    """Do the release's values follow the source's too closely, or avoid them?"""
    tested: dict[Channel, dict[str, tuple[float, float]]] = {Channel.INTERPOLATED: {}}
    clustering = math.sqrt(len(real) / real.people)  # at worst, a person's values agree as one
    for name in real.features:
        for channel, separation, z in _column(real, release, name):
            tested.setdefault(channel, {})[name] = separation / real.people, z / clustering
    return clearest(_over_columns(channel, columns) for channel, columns in tested.items())


def _over_columns(channel: Channel, columns: Mapping[str, tuple[float, float]]) -> Agreement:
    """Pools the columns, and also takes them one by one, so that neither can hide the other."""
    separation, z = np.reshape([*columns.values()], (-1, 2)).T
    damped = 2 / np.maximum(-z, 2)  # a column that fits badly must not cancel many that leak
    pooled = (z * damped).sum() / math.sqrt(max(len(z), 1))
    total = max((separation * damped).sum(), separation[z > _CLEAR].sum(), 0)
    if channel is Channel.WITHHELD:  # an absence only rules others out: each nat, all but 1 in e
        found = min(FALSE_POSITIVES * math.exp(min(total, 9)), 0.99)
        total = (ndtri(found) - ndtri(FALSE_POSITIVES)) ** 2
    best = z.max(initial=0)
    # One of two directions, and one of two ways of pooling.
    p_value = min(1.0, 4 * ndtr(-pooled), 4 * max(len(z), 1) * ndtr(-best))
    diagnosis = channel.diagnosis(dict(zip(columns, separation, strict=True)))
    return Agreement(float(total), float(total / max(pooled, best, 1)), float(p_value), diagnosis)


def _column(real: Table, release: Table, name: str) -> Iterator[tuple[Channel, float, float]]:
    """For each kind of leak: the people times its separation (nats, for absences), and its z."""
    column = real.columns[name]
    values, people = holders(real, real, name)
    own = values[(people == 1) & np.isfinite(values)]
    if len(own) < CROWD:
        return
    stand_ins = _stand_ins(column, own, values)
    if stand_ins is not None and len(stand_ins) < len(own) > 0.9 * people.sum():
        return  # a run of serial numbers, which any release repeats
    made, makers = holders(real, release, name)
    lead, error = underdispersion(*_cells(column, (values, people), (made, makers)))
    yield Channel.INTERPOLATED, lead, lead / error
    present, nearby = float(np.isin(own, made).mean()), 0.0
    if stand_ins is not None and len(stand_ins):
        nearby = float(np.isin(stand_ins, made).mean())
        variance = nearby * (1 - nearby) * (1 / len(own) + 1 / len(stand_ins)) + len(own) ** -2
        z = (nearby - present) / math.sqrt(variance)
        nats = rel_entr([present, 1 - present], np.clip([nearby, 1 - nearby], 0.01, 1)).sum()
        yield Channel.WITHHELD, math.copysign(nats, z) * len(own), z
    # Chance repeats a lone value twice as often as two real people share one (Good 1953).
    by_chance = -math.expm1(-2 * makers.sum() / people.sum() * (people == 2).sum() / len(own))
    yield Channel.REPLAYED, _separation(present, max(by_chance, nearby)) * len(own), lead / error


def _stand_ins(column: Column, own: Floats, values: Floats) -> Floats | None:
    """Amounts that no one has, a few steps from those that one person has."""
    if not column.is_numeric or column.decimals is None:
        return None
    moved = np.round(own[:, None] + _STEPS / 10**column.decimals, column.decimals).ravel()
    return np.asarray(moved[~np.isin(moved, values)])


def _cells(column: Column, *tables: tuple[Floats, Ints]) -> Iterator[Ints]:
    """Each table's counts in the smallest cells: single labels, or runs of amounts."""
    values, counts = (np.concatenate(part) for part in zip(*tables, strict=True))
    cell = np.unique(values, return_inverse=True)[1]
    if column.is_numeric:
        totals = np.bincount(cell, counts).astype(int)
        cell = ((totals.cumsum() - totals) // _CELL)[cell]
    for part, (_, own) in zip(np.split(cell, [len(tables[0][0])]), tables, strict=True):
        yield np.bincount(part, own, cell.max() + 1).astype(int)[None]


def _separation(share: float, other: float) -> float:
    """The square of Cohen's h, with its sign."""
    h = 2 * (math.asin(math.sqrt(share)) - math.asin(math.sqrt(other)))
    return h * abs(h)
