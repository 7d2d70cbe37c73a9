"""What the release adds to an attack's success, with the holdout as control (Giomi et al. 2023)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from gatekeeper.plugin import (
    Estimate,
    Floats,
    Ints,
    Lack,
    Mask,
    Table,
    TableStudy,
    UnmeasurableError,
)
from gatekeeper.stats.intervals import wilson

FEWEST_CONTROLS = 30
NO_ONE, SEVERAL = -1, -2  # in place of the one person whom something fits


@dataclass(frozen=True)
class Rate:
    share: float
    trials: float


def control_of(study: TableStudy) -> Table:
    if study.holdout is None or study.holdout.people < FEWEST_CONTROLS:
        reason = f"This attack needs a holdout of at least {FEWEST_CONTROLS} people as its control."
        raise UnmeasurableError(Lack.HOLDOUT, reason)
    return study.holdout


def risk_of_hits(members: Mask, controls: Mask) -> Estimate:
    """From whether the attack worked on each person of the source and of the holdout."""
    attack, control = (Rate(float(hits.mean()), len(hits)) for hits in (members, controls))
    return risk(attack, control, members, controls)


def risk(attack: Rate, control: Rate, members: Mask, controls: Mask) -> Estimate:
    """(attack - control) / (1 - control), with the Wilson intervals of both carried through.

    The p-value asks whether the people who were hit are members more often than chance allows.
    """
    value, low, high = 0.0, 0.0, 1.0
    if room := 1 - control.share:
        value = (attack.share - control.share) / room
        below, above = _margins(attack)
        control_below, control_above = ((1 - value) * margin for margin in _margins(control))
        low = value - math.hypot(below, control_above) / room
        high = value + math.hypot(above, control_below) / room
    value, low, high = np.clip((value, low, high), 0, 1).tolist()
    p_value = _fisher(members, controls)
    return Estimate(value, low, high, 0.0, p_value, int(members.sum()), len(members))


def _margins(rate: Rate) -> tuple[float, float]:
    low, high = wilson(rate.share * rate.trials, rate.trials)
    return rate.share - low, high - rate.share


def _fisher(members: Mask, controls: Mask) -> float:
    """Fisher's exact test, one-sided."""
    hits = int(members.sum() + controls.sum())
    as_many = np.arange(members.sum(), min(hits, len(members)) + 1)
    ways = _log_ways(len(members), as_many) + _log_ways(len(controls), hits - as_many)
    return min(float(np.exp(ways - _log_ways(len(members) + len(controls), hits)).sum()), 1.0)


def _log_ways(people: int, chosen: Ints | int) -> Floats:
    return np.asarray(gammaln(people + 1) - gammaln(chosen + 1) - gammaln(people - chosen + 1))
