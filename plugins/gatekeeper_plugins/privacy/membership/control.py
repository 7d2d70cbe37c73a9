"""What a membership attack can show, given how many people the holdout has."""

from gatekeeper.plugin import Estimate, Floats, Lack, Mask, UnmeasurableError
from gatekeeper_plugins.privacy.membership.scoring import FEWEST_OUTSIDERS, crowding, members_found

_FEWEST_TO_TRY = 50
_TOO_FEW = (
    f"A membership attack needs at least {FEWEST_OUTSIDERS} people in the holdout, and as many in "
    "the source."
)


def are_enough(member: Mask, fewest: int = FEWEST_OUTSIDERS) -> bool:
    """Whether there are people enough on each side to measure an attack."""
    return bool(min(member.sum(), (~member).sum()) >= fewest)


def require_control(member: Mask) -> None:
    if not are_enough(member, _FEWEST_TO_TRY):
        raise UnmeasurableError(Lack.HOLDOUT, _TOO_FEW)


def measured(member: Mask, score: Floats, level: float) -> Estimate:
    """A small holdout can show that there is a leak, but not that there is none."""
    if not are_enough(member) and crowding(member, score) >= level:
        raise UnmeasurableError(Lack.HOLDOUT, _TOO_FEW)
    return members_found(member, score)
