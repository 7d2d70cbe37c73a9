"""The synthesizer `geometry-vae`. Only the modules beside this one import JAX."""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np

from gatekeeper.errors import MissingDependencyError
from gatekeeper.plugin import Ints
from gatekeeper_plugins.synthesizers.facets import Facet
from gatekeeper_plugins.synthesizers.joint import JointSynthesizer
from gatekeeper_plugins.synthesizers.vae.encoding import Encoding
from gatekeeper_plugins.synthesizers.vae.settings import Training

_FEWEST_DRAWS = 256  # to rank among


class GeometryVae(Training, JointSynthesizer):
    """The Riemannian Hamiltonian variational autoencoder of Chadebec et al. (2022), which learns
    a metric on its latent space and samples where that metric's volume is large."""

    name = "geometry-vae"

    def sample(
        self, facets: Sequence[Facet], rows: int, count: int, rng: np.random.Generator
    ) -> dict[Facet, Ints]:
        if not (find_spec("jax") and find_spec("optax")):
            raise MissingDependencyError(
                "'geometry-vae' needs JAX and optax. In Gatekeeper's folder, run: "
                "pip install '.[vae]'"
            )
        from gatekeeper_plugins.synthesizers.vae.sampling import decoded_sample
        from gatekeeper_plugins.synthesizers.vae.training import train

        encoding = Encoding.of(facets)
        cells = encoding.cells(rows)
        model = train(self, encoding, cells, rng)
        decoded = decoded_sample(model, cells, max(count, _FEWEST_DRAWS), rng)
        return {facet: at[:count] for facet, at in encoding.places(decoded, rng).items()}
