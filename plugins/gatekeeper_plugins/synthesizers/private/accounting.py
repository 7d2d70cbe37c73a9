"""The only door to the real data: OpenDP's mechanisms, each charged to one budget.

Costs add up in approximate zero-concentrated differential privacy (zCDP), which holds even where
each is chosen after seeing earlier answers (Whitehouse et al. 2023). Noise comes from OpenDP's own
secure generator, which takes no seed, and is drawn on the integers.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import opendp.prelude as dp
from scipy.special import ndtri

from gatekeeper.errors import PluginError
from gatekeeper.plugin import Floats, Ints

SLACK = 1 + 1e-9  # on each scale, so that rounding never takes a cost past what was asked


def noise_scale(rho: float) -> float:
    """The standard deviation that a count gets for this cost."""
    return SLACK / math.sqrt(2 * rho)


class Accountant:
    """Half of δ turns ρ into ε, and the other half pays for naming values that no one listed."""

    def __init__(self, epsilon: float, delta: float) -> None:
        dp.enable_features("contrib")
        self.rho = self.rho_left = _largest_rho(epsilon, delta / 2)
        self.delta = self.delta_left = delta / 2

    def counts(self, counts: Ints, rho: float) -> Floats:
        """Each person must be in at most one of the cells, which must not depend on the data."""
        gaussian = _gaussian(noise_scale(rho))
        self._charge(gaussian.map(1))
        return np.array(gaussian(counts.tolist()), dtype=np.float64)

    def common(self, counts: Mapping[int, int], rho: float, delta: float) -> dict[int, float]:
        """Noisy counts of only those keys that so many people have that none is given away."""
        scale = noise_scale(rho)
        space = dp.map_domain(dp.atom_domain(T="i64"), dp.atom_domain(T="i64"))
        metric = dp.l02inf_distance(dp.absolute_distance(T="i64"))
        threshold = math.ceil(2 - scale * ndtri(delta))
        gaussian = dp.m.make_gaussian_threshold(space, metric, scale, threshold)
        self._charge(*gaussian.map((1, 1, 1)))
        return {key: float(count) for key, count in gaussian(dict(counts)).items()}

    def best(self, scores: Ints, sensitivity: int, rho: float) -> int:
        """The exponential mechanism. One person moves no score by more than `sensitivity`."""
        space = dp.vector_domain(dp.atom_domain(T="i64")), dp.linf_distance(T="i64")
        scale = sensitivity * noise_scale(rho)
        select = dp.m.make_noisy_max(*space, dp.zero_concentrated_divergence(), scale)
        self._charge(select.map(sensitivity))
        return int(select(scores.tolist()))

    def _charge(self, rho: float, delta: float = 0.0) -> None:
        if rho > self.rho_left or delta > self.delta_left:
            raise PluginError("'aim' would overspend its budget, so it has stopped.")
        self.rho_left -= rho
        self.delta_left -= delta


def _gaussian(scale: float) -> Any:
    space = dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="i64")
    return dp.m.make_gaussian(*space, scale)


def _largest_rho(epsilon: float, delta: float) -> float:
    def fits(scale: float) -> bool:
        profile = dp.c.make_zCDP_to_approxDP(_gaussian(scale)).map(1)
        return bool(profile.epsilon(delta) <= epsilon)

    return float(_gaussian(SLACK * dp.binary_search(fits, bounds=(1e-2, 1e7))).map(1))
