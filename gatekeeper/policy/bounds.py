"""Hold one estimate against one bound."""

import math
from enum import Enum, auto

from gatekeeper.model.measurement import Estimate
from gatekeeper.policy.model import Judge, Limits


class Position(Enum):
    WITHIN = auto()
    BEYOND = auto()
    STRADDLING = auto()
    UNKNOWN = auto()  # the bound needs a reference or a p-value that the metric did not give


def _against_limits(estimate: Estimate, limits: Limits, judge: Judge) -> Position:
    origin = estimate.reference if limits.against == "reference" else 0.0
    if origin is None:
        return Position.UNKNOWN
    floor = -math.inf if limits.below is None else origin + limits.below
    ceiling = math.inf if limits.above is None else origin + limits.above
    ends = [estimate.value]  # a value without an interval is exact
    if judge is not Judge.ESTIMATE:
        ends += [end for end in (estimate.low, estimate.high) if end is not None]
    if max(ends) < floor or min(ends) > ceiling:
        return Position.BEYOND
    if judge is Judge.ASSURANCE and (min(ends) < floor or max(ends) > ceiling):
        return Position.STRADDLING
    return Position.WITHIN


def against_bound(estimate: Estimate, bound: Limits, judge: Judge, level: float) -> Position:
    """`level` is the p-value below which a result is beyond chance."""
    standing = _against_limits(estimate, bound, judge) if bound.has_limit else Position.BEYOND
    if standing is not Position.BEYOND or not bound.significant:
        return standing
    if estimate.p_value is None:
        return Position.UNKNOWN
    if estimate.p_value < level:
        return Position.BEYOND
    # Chance may explain a value beyond the limit, but that is no assurance that it is within.
    return Position.STRADDLING if judge is Judge.ASSURANCE and bound.has_limit else Position.WITHIN
