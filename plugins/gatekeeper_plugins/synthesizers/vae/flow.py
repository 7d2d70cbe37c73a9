"""The loss: follow the Hamiltonian H = −log p(x, z) + ½ ρᵀG⁻¹ρ + ½ log det G from q(z|x)."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from gatekeeper_plugins.synthesizers.vae.geometry import RiemannianMetric, inverted
from gatekeeper_plugins.synthesizers.vae.networks import Model

STEPS = 3
STEP = 0.001
FIXED_POINT_ITERATIONS = 3
FIRST_TEMPERING = 0.3


class PhasePoint(NamedTuple):
    """What the flow needs to know of one place for each row, whatever the momentum."""

    z: Array
    energy: Array
    energy_slope: Array
    nearness: Array
    inverse_metric: Array
    metric: Array
    log_det_inverse: Array

    def hamiltonian(self, rho: Array) -> Array:
        kinetic = (rho * _times(self.inverse_metric, rho)).sum(axis=1) / 2
        return self.energy + kinetic - self.log_det_inverse / 2


class Flow(NamedTuple):
    model: Model
    x: Array
    metric: RiemannianMetric

    def at(self, z: Array) -> PhasePoint:
        energy, pull_back = jax.vjp(lambda z: self.model.energy(self.x, z), z)
        nearness = self.metric.nearness(z)
        inverse = self.metric.inverse(nearness)
        slope = pull_back(jnp.ones_like(energy))[0]
        return PhasePoint(z, energy, slope, nearness, inverse, *inverted(inverse))

    def slope(self, point: PhasePoint, rho: Array) -> Array:
        """∂H/∂z."""
        outer = rho[:, :, None] * rho[:, None]
        return point.energy_slope + self.metric.slope(point.z, point.nearness, outer - point.metric)

    def leapfrog(self, point: PhasePoint, rho: Array) -> tuple[PhasePoint, Array]:
        """One generalised step, whose two implicit equations are solved by iteration."""
        half, z = rho, point.z
        for _ in range(FIXED_POINT_ITERATIONS):
            half = rho - STEP / 2 * self.slope(point, half)
        for _ in range(FIXED_POINT_ITERATIONS):
            both = point.inverse_metric + self.metric.inverse(self.metric.nearness(z))
            z = point.z + STEP / 2 * _times(both, half)
        reached = self.at(z)
        return reached, half - STEP / 2 * self.slope(reached, half)


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices * vectors[:, None]).sum(axis=2)


def loss(model: Model, x: Array, noise: Array) -> Array:
    """H(z_K, ρ_K) + log q(z₀, ρ₀|x) for each row. `noise` is standard normal, for z₀ and for ρ₀."""
    mean, log_deviation = model.encode(x)
    z = mean + jnp.exp(log_deviation) * noise[0]
    log_q = -(noise[0] ** 2 / 2 + log_deviation).sum(axis=1)
    if model.weights.metric is None:
        return model.energy(x, z) + log_q
    factors = model.factors(x)
    flow = Flow(model, x, RiemannianMetric.of(mean, factors))

    def step(
        state: tuple[PhasePoint, Array], cooling: Array
    ) -> tuple[tuple[PhasePoint, Array], None]:
        point, rho = flow.leapfrog(*state)
        return (point, rho * cooling), None

    progress = np.linspace(0, 1, STEPS + 1)
    tempering = 1 / ((1 - 1 / FIRST_TEMPERING) * progress**2 + 1 / FIRST_TEMPERING)
    start = flow.at(z), _times(factors, noise[1]) / FIRST_TEMPERING
    (point, rho), _ = lax.scan(step, start, jnp.asarray(tempering[:-1] / tempering[1:]))
    # Without the density of ρ₀ the loss would reward crowding everyone onto one point.
    log_q -= jnp.log(jnp.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
    return point.hamiltonian(rho) + log_q


def misfit(model: Model, x: Array, noise: Array) -> Array:
    """The plain VAE's loss, which a row has whatever rows share its batch."""
    return loss(model._replace(weights=model.weights._replace(metric=None)), x, noise).mean()
