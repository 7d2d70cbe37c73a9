"""95% intervals that several plugins need."""

import math

from gatekeeper.model.measurement import Estimate

Z95 = 1.959963984540054


def wilson(hits: float, trials: float) -> tuple[float, float]:
    """Wilson's score interval for a share."""
    if trials <= 0:
        return 0.0, 1.0
    centre = (hits + Z95**2 / 2) / (trials + Z95**2)
    half = Z95 * math.sqrt(hits * (trials - hits) / trials + Z95**2 / 4) / (trials + Z95**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def counted_people(count: int, out_of: int, reference: float, p_value: float) -> Estimate:
    """A number of people, with Wilson's interval, marked so that a small one is suppressed."""
    low, high = (end * out_of for end in wilson(count, out_of))
    return Estimate(count, min(low, count), max(high, count), reference, p_value, count, out_of)
