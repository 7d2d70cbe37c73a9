"""Cohen's κ for a blinded reader."""

from collections.abc import Sequence

from gatekeeper.stats.intervals import wilson


def kappa(truths: Sequence[bool], guesses: Sequence[bool]) -> tuple[float, float, float]:
    """κ and its 95% interval: Wilson's for the agreement, carried through κ's formula."""
    count = len(truths)
    agreed = sum(truth == guess for truth, guess in zip(truths, guesses, strict=True))
    real, called_real = sum(truths) / count, sum(guesses) / count
    chance = real * called_real + (1 - real) * (1 - called_real)
    value, low, high = (
        max(-1.0, (share - chance) / (1 - chance))
        for share in (agreed / count, *wilson(agreed, count))
    )
    return value, low, high
