"""Hamiltonian Monte Carlo on √det G⁻¹, with a chain from a random centroid for each row."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from gatekeeper.plugin import step
from gatekeeper_plugins.synthesizers.vae.encoding import Singles
from gatekeeper_plugins.synthesizers.vae.geometry import RiemannianMetric, inverted
from gatekeeper_plugins.synthesizers.vae.networks import Model

MOVES = 100
STEPS = 15
STEP = 0.03
_CHAINS = 128  # at once: few enough for their distances to stay in the cache
_CENTROIDS = 1024  # each step of each chain visits all of them

_Place = tuple[Array, Array, Array]  # z, the log density there, and its gradient


def decoded_sample(model: Model, cells: Singles, count: int, rng: np.random.Generator) -> Singles:
    """The decoder's output for `count` new rows, with noise on the normal scores."""
    if model.weights.metric is None:
        z = rng.standard_normal((count, model.latent), np.float32)
    else:
        chosen = rng.choice(cells, min(len(cells), _CENTROIDS), replace=False)
        z = sample(_metric(model, chosen), count, rng)
    decoded = np.asarray(jax.jit(Model.decode)(model, z))
    noise = np.exp(np.asarray(model.log_noise)) * np.asarray(model.layout.is_score)
    noisy: Singles = decoded + noise * rng.standard_normal(decoded.shape, np.float32)
    return noisy


@jax.jit
def _metric(model: Model, x: Array) -> RiemannianMetric:
    return RiemannianMetric.of(model.encode(x)[0], model.factors(x))


def sample(metric: RiemannianMetric, count: int, rng: np.random.Generator) -> Singles:
    centroids, blocks, ends = np.asarray(metric.centroids), -(-count // _CHAINS), []
    with step("Sampling the latent space", blocks) as advance:
        for _ in range(blocks):
            starts = rng.choice(centroids, _CHAINS)
            momenta = rng.standard_normal((MOVES, *starts.shape), np.float32)
            allowances = rng.standard_exponential((MOVES, _CHAINS), np.float32)
            ends.append(np.asarray(_chains(metric, starts, momenta, allowances)))
            advance()
    return np.concatenate(ends)[:count]


@jax.jit
def _chains(metric: RiemannianMetric, starts: Array, momenta: Array, allowances: Array) -> Array:
    def place(z: Array) -> _Place:
        nearness = metric.nearness(z)
        g, log_det = inverted(metric.inverse(nearness))
        return z, log_det / 2, metric.slope(z, nearness, g)

    def leapfrog(_: int, state: tuple[_Place, Array]) -> tuple[_Place, Array]:
        (z, _density, slope), rho = state
        half = rho + STEP / 2 * slope
        reached = place(z + STEP * half)
        return reached, half + STEP / 2 * reached[2]

    def move(here: _Place, luck: tuple[Array, Array]) -> tuple[_Place, None]:
        rho, allowance = luck
        there, last = lax.fori_loop(0, STEPS, leapfrog, (here, rho))
        rise = (last**2 - rho**2).sum(axis=1) / 2 + here[1] - there[1]
        return jax.tree.map(lambda a, b: jnp.where(rise < allowance, a.T, b.T).T, there, here), None

    return lax.scan(move, place(starts), (momenta, allowances))[0][0]
