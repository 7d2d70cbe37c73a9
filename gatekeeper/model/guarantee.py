"""A guarantee of differential privacy, and what all of them cost the same people together."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Self

from pydantic import BaseModel, ConfigDict, Field


class Guarantee(BaseModel):
    """(ε, δ)-differential privacy, for adding or removing one `unit` with all its data.

    The fields are those that NIST SP 800-226 asks a publisher to state.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    epsilon: float = Field(gt=0)
    delta: float = Field(ge=0, lt=1)
    mechanism: str  # the synthesizer, and how it accounts for its noise
    unit: str = "person"
    domain: str  # a sentence on where the bounds and labels came from
    public: tuple[str, ...]  # what is taken as known to everyone, and so is not protected


class PrivacySpent(BaseModel):
    """The sums over every run on overlapping people, whether or not its output was released."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    epsilon: float
    delta: float
    runs: int

    @classmethod
    def over(cls, runs: Sequence[Guarantee]) -> Self:
        """By basic composition, which holds whatever the mechanisms are."""
        epsilon, delta = _total(r.epsilon for r in runs), _total(r.delta for r in runs)
        return cls(epsilon=epsilon, delta=delta, runs=len(runs))


def exactly(number: float) -> str:
    """With every digit, since a rounded ε or δ would state another guarantee."""
    return repr(float(number)).removesuffix(".0").replace("e-0", "e-")


def budget_text(budget: Guarantee | PrivacySpent) -> str:
    """For a terminal, which may have no Greek letters."""
    return f"epsilon {exactly(budget.epsilon)} and delta {exactly(budget.delta)}"


def _total(numbers: Iterable[float]) -> float:
    """In decimal, so that three runs at 0.1 come to 0.3."""
    return float(sum(Decimal(repr(number)) for number in numbers))
