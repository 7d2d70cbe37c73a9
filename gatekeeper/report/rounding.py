"""Round numbers: for statistics, bin edges and axes."""

import math

BASE = 5


def rounded(number: float, digits: int) -> float:
    """To significant digits."""
    return float(f"{number:.{digits}g}") + 0.0


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20 and so on, at any power of ten, that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * (1 - 1e-9))


def ticks(low: float, high: float, most: int = 5) -> list[float]:
    """Round values from at or below `low` to at or above `high`."""
    step = round_step(((high - low) or abs(high) or 1) / most)
    first = math.floor(low / step + 1e-9)
    last = max(math.ceil(high / step - 1e-9), first + 1)
    return [rounded(index * step, 12) for index in range(first, last + 1)]


def to_base(count: float) -> int:
    """A count with noise is a multiple of five, so that no reader takes it for exact."""
    return BASE * round(count / BASE)
