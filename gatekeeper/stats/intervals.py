"""95% intervals that several plugins need."""

import math

Z95 = 1.959963984540054


def wilson(hits: float, trials: float) -> tuple[float, float]:
    """Wilson's score interval for a share."""
    if trials <= 0:
        return 0.0, 1.0
    centre = (hits + Z95**2 / 2) / (trials + Z95**2)
    half = Z95 * math.sqrt(hits * (trials - hits) / trials + Z95**2 / 4) / (trials + Z95**2)
    return max(0.0, centre - half), min(1.0, centre + half)
