"""The learned metric: G⁻¹(z) = Σ exp(−‖z − c‖² / τ²) L Lᵀ + λ I, over the centroids c."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

TEMPERATURE = 1.5
REGULARISATION = 0.01


class RiemannianMetric(NamedTuple):
    """Symmetric matrices are kept as their lower triangles, which halves the work."""

    centroids: Array
    triangles: Array

    @classmethod
    def of(cls, centroids: Array, factors: Array) -> "RiemannianMetric":
        return cls(centroids, _packed(factors @ factors.mT))

    def nearness(self, z: Array) -> Array:
        squares = (z**2).sum(1)[:, None] - 2 * z @ self.centroids.T + (self.centroids**2).sum(1)
        return jnp.exp(-squares / TEMPERATURE**2)

    def inverse(self, nearness: Array) -> Array:
        size = self.centroids.shape[1]
        place = np.zeros((size, size), dtype=int)
        place[np.tril_indices(size)] = np.arange(self.triangles.shape[1])
        summed = (nearness @ self.triangles)[:, np.maximum(place, place.T)]
        return summed + REGULARISATION * jnp.eye(size)

    def slope(self, z: Array, nearness: Array, symmetric: Array) -> Array:
        """The gradient in z of ½ tr(A G⁻¹(z)), with the symmetric A held still."""
        doubled = _packed(symmetric * (2 - jnp.eye(z.shape[1])))
        pull = nearness * (doubled @ self.triangles.T)
        return (pull @ self.centroids - pull.sum(axis=1, keepdims=True) * z) / TEMPERATURE**2


def _packed(matrices: Array) -> Array:
    return matrices[:, *np.tril_indices(matrices.shape[1])]


def inverted(matrices: Array) -> tuple[Array, Array]:
    """The inverses and log determinants of positive definite matrices, by the sweep operator.

    It takes all of them at once, where LAPACK would be called for each.
    """

    def sweep(a: Array, k: Array) -> tuple[Array, Array]:
        own, pivot = (jnp.arange(len(a)) == k)[:, None], a[k, k]
        line = jnp.where(own, -1, a[k])
        swept = jnp.where(own[:, None] | own, 0, a) - line[:, None] * (line / pivot)
        return swept, jnp.log(pivot)

    swept, logs = lax.scan(sweep, matrices.transpose(1, 2, 0), jnp.arange(matrices.shape[1]))
    return -swept.transpose(2, 0, 1), logs.sum(axis=0)
