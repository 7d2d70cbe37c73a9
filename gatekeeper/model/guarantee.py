"""A guarantee of differential privacy, and what all of them cost the same people together."""

from pydantic import BaseModel, ConfigDict, Field


class Guarantee(BaseModel):
    """(ε, δ)-differential privacy, for adding or removing one `unit` with all its data.

    The fields are those that NIST SP 800-226 asks a publisher to state.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    epsilon: float = Field(gt=0)
    delta: float = Field(ge=0, lt=1)
    mechanism: str  # the synthesizer, and how it accounts for its noise
    unit: str = "person"
    domain: str  # a sentence on where the bounds and labels came from
    public: tuple[str, ...]  # what is taken as known to everyone, and so is not protected


class PrivacySpent(BaseModel):
    """The sums over every run on overlapping people, whether or not its output was released."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    epsilon: float
    delta: float
    runs: int
