"""What the release adds to an attack's success, with the holdout as control (Giomi et al. 2023)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from gatekeeper.plugin import Estimate, Floats, Ints, Mask
from gatekeeper.stats import wilson

LOOSEN = "Make the synthesizer fit less closely, and let it hand out no real row."
NO_ONE, SEVERAL = -1, -2  # in place of the one person whom a description fits


@dataclass(frozen=True)
class Rate:
    share: float
    trials: float


def risk_of_counts(counts: Ints) -> Estimate:
    """`counts` is the source and the holdout, by misses and hits."""
    return risk(*_rates(counts), counts)


def risk(attack: Rate, control: Rate, counts: Ints) -> Estimate:
    """The p-value asks whether more of the people who were hit are members than chance allows."""
    return _estimate(*_with_margins(attack, control), fisher(counts), counts)


def cross_fitted(
    counts: Ints, may_choose: Mask | bool = True, tries: float = 0
) -> tuple[Estimate, Sequence[int]]:
    """The risk of the worst of many attacks, and the attack that each half of the people chose.

    `counts` is attacks by halves by sides by misses and hits. Each half is scored by the attack
    that did best on the other, so picking the worst does not inflate the value. The p-value is
    from both halves, with Bonferroni's correction for all the attacks, or for `tries` if more.
    """
    chosen = np.where(may_choose, _least_risk(counts), -np.inf).argmax(axis=0).tolist()
    scored = counts[chosen, (1, 0)]
    values, below, above = zip(*(_with_margins(*_rates(half)) for half in scored), strict=True)
    p_value = min(fisher(counts[attack].sum(axis=0)) for attack in chosen) * max(tries, len(counts))
    mean = sum(values) / 2, math.hypot(*below) / 2, math.hypot(*above) / 2
    return _estimate(*mean, min(p_value, 1.0), scored.sum(axis=0)), chosen


def _least_risk(counts: Ints) -> Floats:
    """A lower limit, so that a small group with lucky guesses does not outrank a large leak.

    The two shares move towards each other by as much as luck would part them in the luckiest of
    so many attacks. That is on the arcsine scale, where a share of all or none has an error too.
    """
    people = counts.sum(axis=-1)
    errors = math.sqrt(1 + math.log(len(counts))) / np.sqrt(4 * people + 1)
    angles = np.arcsin(np.sqrt((counts[..., 1] + 0.5) / (people + 1))) + errors * (-1, 1)
    shares = np.sin(angles.clip(0, math.pi / 2)) ** 2
    return np.asarray((shares[..., 0] - shares[..., 1]) / (1 - shares[..., 1]).clip(1e-9))


def _rates(counts: Ints) -> tuple[Rate, Rate]:
    attack, control = (Rate(hit / max(hit + miss, 1), hit + miss) for miss, hit in counts.tolist())
    return attack, control


def _with_margins(attack: Rate, control: Rate) -> tuple[float, float, float]:
    """(attack - control) / (1 - control), and how far the Wilson intervals of both move it."""
    if not (attack.trials and control.trials and (room := 1 - control.share)):
        return 0.0, 1.0, 1.0
    value, (below, above) = (attack.share - control.share) / room, _margins(attack)
    control_below, control_above = ((1 - value) * margin for margin in _margins(control))
    return value, math.hypot(below, control_above) / room, math.hypot(above, control_below) / room


def _estimate(value: float, below: float, above: float, p_value: float, counts: Ints) -> Estimate:
    value, low, high = np.clip((value, value - below, value + above), 0, 1).tolist()
    return Estimate(value, low, high, 0.0, p_value, int(counts[0, 1]), int(counts[0].sum()))


def _margins(rate: Rate) -> tuple[float, float]:
    low, high = wilson(rate.share * rate.trials, rate.trials)
    return rate.share - low, high - rate.share


def fisher(counts: Ints) -> float:
    """Fisher's exact test, one-sided. Importing scipy.stats for it would slow every check."""
    (members, controls), hits = counts.sum(axis=1).tolist(), int(counts[:, 1].sum())
    as_many = np.arange(counts[0, 1], min(hits, members) + 1)
    ways = _log_ways(members, as_many) + _log_ways(controls, hits - as_many)
    return min(float(np.exp(ways - _log_ways(members + controls, hits)).sum()), 1.0)


def _log_ways(people: int, chosen: Ints | int) -> Floats:
    return np.asarray(gammaln(people + 1) - gammaln(chosen + 1) - gammaln(people - chosen + 1))
