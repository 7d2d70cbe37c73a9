"""The synthesizer `gaussian-copula`."""

from collections.abc import Sequence

import numpy as np

from gatekeeper.plugin import Ints
from gatekeeper_plugins.synthesizers.facets import Facet
from gatekeeper_plugins.synthesizers.joint import JointSynthesizer


class GaussianCopula(JointSynthesizer):
    """Keeps each column's distribution, and joins the columns by the clear correlations of their
    normal scores. A baseline: it loses every relation that does not run one way."""

    name = "gaussian-copula"

    def sample(
        self, facets: Sequence[Facet], rows: int, count: int, rng: np.random.Generator
    ) -> dict[Facet, Ints]:
        scores = np.zeros((len(facets), rows))
        for line, facet in zip(scores, facets, strict=True):
            own = facet.scores()
            line[facet.rows] = (own - own.mean()) / own.std() / len(own) ** 0.5
        correlations = scores @ scores.T
        # Those that chance explains say nothing but who was in the table.
        is_chance = correlations**2 * rows < 2 * np.log(len(facets))
        variances, axes = np.linalg.eigh(np.where(is_chance, np.eye(len(facets)), correlations))
        # The symmetric root, which does not depend on the signs that the axes happen to get.
        root = (axes * variances.clip(min=0) ** 0.5) @ axes.T
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        drawn = root @ rng.standard_normal((len(facets), count))
        return {facet: facet.at_scores(line) for facet, line in zip(facets, drawn, strict=True)}
