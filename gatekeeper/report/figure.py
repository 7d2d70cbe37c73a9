"""Numbers as they are shown: after disclosure control, and rounded."""

import math
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from gatekeeper.model.record import Stored

FEWEST = 10  # the smallest count of people, after none, that may be shown
BASE = 5

T = TypeVar("T")
Omitted = Annotated[T, Field(exclude_if=lambda value: value is None or value in ("", (), {}))]


class Figure(Stored):
    """A rounded value. A suppressed one loses its interval and p-value, which would recover it."""

    value: int | float | None
    suppressed: Omitted[Literal["1-9"] | None] = None
    because: Omitted[Literal["rest", "related"] | None] = Field(
        default=None,
        description="Absent where the value itself counts 1 to 9 people. `rest`: it counts all but"
        " 1 to 9. `related`: it would give away such a count elsewhere.",
    )
    low: Omitted[float | None] = Field(default=None, description="With `high`, a 95% interval.")
    high: Omitted[float | None] = None
    reference: Omitted[float | None] = Field(
        default=None,
        description="What real data that the synthesizer never saw scores at the same size.",
    )
    reference_suppressed: Omitted[Literal["1-9"] | None] = None
    p_value: Omitted[float | None] = Field(
        default=None, description="How often an honest release looks at least this bad."
    )

    @property
    def ends(self) -> list[float]:
        """The value and its interval, as far as they are shown."""
        return [end for end in (self.low, self.value, self.high) if end is not None]


class Suppressed(Stored):
    """Stands in for a count of 1 to 9 people."""

    value: None = None
    suppressed: Literal["1-9"] = "1-9"


Count = int | Suppressed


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
