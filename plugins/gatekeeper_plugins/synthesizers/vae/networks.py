"""The encoder, the decoder and the metric network. Each has one hidden layer."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gatekeeper_plugins.synthesizers.vae.encoding import Encoding, Singles

_HIDDEN = 500
_METRIC_HIDDEN = 400
_LARGEST_LOGIT = 30
_FIRST_LOG_NOISE = -1
_FEWEST_TO_LEARN = 20


class Network(NamedTuple):
    inner: Array
    inner_bias: Array
    outer: Array
    outer_bias: Array

    @classmethod
    def fresh(cls, inputs: int, hidden: int, outputs: int, rng: np.random.Generator) -> "Network":
        def uniform(fan_in: int, *shape: int) -> Array:
            return jnp.asarray(rng.uniform(-1, 1, shape).astype(np.float32) / fan_in**0.5)

        inner = uniform(inputs, inputs, hidden), uniform(inputs, hidden)
        return cls(*inner, uniform(hidden, hidden, outputs), uniform(hidden, outputs))

    def __call__(self, x: Array) -> Array:
        return jax.nn.relu(x @ self.inner + self.inner_bias) @ self.outer + self.outer_bias


class Weights(NamedTuple):
    """What is learned."""

    encoder: Network
    decoder: Network
    noise: Array
    metric: Network | None

    @classmethod
    def fresh(cls, width: int, latent: int, geometry: bool, rng: np.random.Generator) -> "Weights":
        triangle = latent * (latent + 1) // 2
        return cls(
            Network.fresh(width, _HIDDEN, 2 * latent, rng),
            Network.fresh(latent, _HIDDEN, width, rng),
            jax.device_put(np.zeros(width, np.float32)),
            Network.fresh(width, _METRIC_HIDDEN, triangle, rng) if geometry else None,
        )


class Layout(NamedTuple):
    """What is fixed about the cells."""

    softmaxes: Array
    is_score: Array
    learned: Array  # the networks neither see nor predict a cell that few people have
    means: Array
    base: Array  # added to the decoder's output, so that it starts at each class's share

    @classmethod
    def of(cls, encoding: Encoding, cells: Singles) -> "Layout":
        softmaxes, learned = encoding.softmaxes(), encoding.support() >= _FEWEST_TO_LEARN
        means, is_score = np.nanmean(cells, axis=0), ~softmaxes.any(axis=1)
        first_class = 1 - softmaxes @ (means @ softmaxes)
        base = np.log(np.where(is_score, 1, means / first_class.clip(min=1e-7)))
        return cls(*map(jax.device_put, (softmaxes, is_score, learned, means, base)))


class Model(NamedTuple):
    weights: Weights
    layout: Layout

    @property
    def latent(self) -> int:
        return len(self.weights.decoder.inner)

    @property
    def log_noise(self) -> Array:
        """Of each normal score about its decoded mean. It starts small, so that z has to carry the
        scores before the noise has a chance to explain them away."""
        return self.weights.noise + _FIRST_LOG_NOISE

    def _inputs(self, x: Array) -> Array:
        return jnp.where(jnp.isnan(x), 0, x - self.layout.means) * self.layout.learned

    def encode(self, x: Array) -> tuple[Array, Array]:
        """The mean and the log of the standard deviation of q(z|x)."""
        both = self.weights.encoder(self._inputs(x))
        return both[:, : self.latent], both[:, self.latent :] / 2

    def decode(self, z: Array) -> Array:
        decoded = self.weights.decoder(z) * self.layout.learned + self.layout.base
        return jnp.minimum(decoded, _LARGEST_LOGIT)

    def factors(self, x: Array) -> Array:
        """For each row, a lower-triangular L with a positive diagonal."""
        assert self.weights.metric is not None
        entries = self.weights.metric(self._inputs(x))
        rows, columns = np.tril_indices(self.latent)
        entries = jnp.where(rows == columns, jnp.exp(entries), entries)
        return jnp.zeros((len(x), self.latent, self.latent)).at[:, rows, columns].set(entries)

    def energy(self, x: Array, z: Array) -> Array:
        """−log p(x, z) for each row, up to a constant."""
        softmaxes, log_noise = self.layout.softmaxes, self.log_noise
        known, decoded, x = ~jnp.isnan(x), self.decode(z), jnp.nan_to_num(x)
        normal = ((x - decoded) * jnp.exp(-log_noise)) ** 2 / 2 + log_noise
        cells = jnp.where(self.layout.is_score, normal, -x * decoded) * known
        totals = jnp.log1p((jnp.exp(decoded) * known) @ softmaxes)
        return cells.sum(axis=1) + totals.sum(axis=1) + (z**2).sum(axis=1) / 2
