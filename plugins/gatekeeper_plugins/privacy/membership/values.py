"""Leaks through single values: rare ones that are handed out, avoided, or interpolated between."""

from collections.abc import Iterator

import numpy as np

from gatekeeper.plugin import Floats, Ints, Mask, Table
from gatekeeper_plugins.privacy.copies.cells import counted, holders, row_places
from gatekeeper_plugins.privacy.copies.pool import Pool
from gatekeeper_plugins.privacy.copies.repeats import CROWD
from gatekeeper_plugins.privacy.membership.channels import Attack, Channel, log_ratio

_SCORES = {
    "ratio": Channel.REPLAYED,
    "present": Channel.REPLAYED,
    "absent": Channel.WITHHELD,
    "expected": None,
    "window": Channel.INTERPOLATED,
    "between": Channel.INTERPOLATED,
    "step": Channel.INTERPOLATED,
    "room": None,
}
_LOCAL = 30  # rare values on each side, over which a local rate is taken


def value_attacks(pool: Pool, release: Table) -> list[Attack]:
    """Each score is summed over the columns."""
    real = pool.table
    attacks = {name: Attack(np.zeros(len(real)), channel) for name, channel in _SCORES.items()}
    for name in real.features:
        (values, people), made = holders(real, real, name), np.repeat(*counted(real, release, name))
        place, is_numeric = row_places(values, real, real, name), real.columns[name].is_numeric
        for score, by_value in _scores(values, people, made, is_numeric):
            attacks[score].add(by_value[place], [name], pool.is_member)
    return list(attacks.values())


def _scores(
    values: Floats, people: Ints, made: Floats, is_numeric: bool
) -> Iterator[tuple[str, Floats]]:
    equal = _count(made, values, values)
    yield "ratio", log_ratio(equal * people.sum() / len(made), people)
    rare = np.flatnonzero((people <= 2) & np.isfinite(values))
    if len(rare) < CROWD:
        return
    scores = dict(_presence(equal[rare] > 0))
    if is_numeric:
        scores |= _density(values[np.isfinite(values)], rare, made)
    for name, score in scores.items():
        yield name, np.asarray(np.bincount(rare, score / people[rare], len(values)), float)


def _presence(present: Mask) -> Iterator[tuple[str, Floats]]:
    """How surprising each rare value's presence or absence is, beside the rare values around it."""
    rate = (_local_mean(present.astype(float)) + 0.01) / 1.02
    yield "present", -np.log(rate) * present
    yield "absent", -np.log1p(-rate) * ~present
    yield "expected", -np.log(rate) * rate


def _density(values: Floats, rare: Ints, made: Floats) -> Iterator[tuple[str, Floats]]:
    """An interpolating generator's density is high at a member's value, and steps there."""
    values, made = values / 32, made / 32  # so that no difference overflows

    def along(places: int) -> Floats:
        return values.take(rare + places, mode="clip")

    own, below, above, spacing = along(0), along(-1), along(1), (along(10) - along(-10)) / 20
    near, far = (_count(made, own - k * spacing, own + k * spacing) for k in (0.25, 8))
    left = (made.searchsorted(own) - made.searchsorted(below, "right")).clip(0)
    right = (made.searchsorted(above) - made.searchsorted(own, "right")).clip(0)
    both, share = left + right, (own - below) / (above - below)
    yield "step", np.log1p((left - both * share) ** 2 / (both * share * (1 - share) + 0.5))
    ratios = log_ratio(near, far / 32), log_ratio(both, 1), np.log((above - below) / spacing)
    for name, ratio in zip(("window", "between", "room"), ratios, strict=True):
        yield name, ratio - _local_mean(ratio)


def _count(ordered: Floats, low: Floats, high: Floats) -> Ints:
    return ordered.searchsorted(high, "right") - ordered.searchsorted(low)


def _local_mean(scores: Floats) -> Floats:
    totals, place = np.append(0, scores.cumsum()), np.arange(len(scores))
    low, high = (place - _LOCAL).clip(0), (place + _LOCAL + 1).clip(max=len(scores))
    return np.asarray((totals[high] - totals[low]) / (high - low))
