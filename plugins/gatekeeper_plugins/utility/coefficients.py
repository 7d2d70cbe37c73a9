"""A fitted model's coefficients, and how far two fits' intervals overlap (Karr et al. 2006)."""

from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Floats
from gatekeeper.stats import Z95

DRAWS = 400


@dataclass(frozen=True, repr=False)
class Fit:
    coefficients: Floats  # without the intercept
    errors: Floats

    def resized(self, people: int, others: int) -> "Fit":
        """What a second sample, of `others` people, is expected to give."""
        return Fit(self.coefficients, self.errors * np.sqrt(people / others))

    def redrawn(self, rng: np.random.Generator) -> "Fit":
        """As draws by terms, were its table sampled again."""
        size = (DRAWS, len(self.errors))
        return Fit(rng.normal(self.coefficients, self.errors, size), self.errors)


def overlap(first: Fit, second: Fit) -> Floats:
    """For each coefficient, 1 when the intervals coincide and 0 when they are apart."""
    ours, theirs = 2 * Z95 * first.errors, 2 * Z95 * second.errors
    common = (ours + theirs) / 2 - np.abs(first.coefficients - second.coefficients)
    return np.asarray(common.clip(0, np.minimum(ours, theirs)) * (1 / ours + 1 / theirs) / 2)


def swept(covariance: Floats, term: int) -> Floats:
    """The partial covariances that are left once one term is held constant."""
    own = covariance[term]
    return np.asarray(covariance - np.outer(own, own) / own[term])
