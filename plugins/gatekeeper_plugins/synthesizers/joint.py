"""The frame of a synthesizer that draws all the columns of a row at once."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from gatekeeper.plugin import Dataset, Ints, Synthesizer
from gatekeeper_plugins.synthesizers.facets import Facet, donors_at, facets_of


class JointSynthesizer(Synthesizer):
    """It returns real values, and leaves their protection and the constraints to the engine."""

    @abstractmethod
    def sample(
        self, facets: Sequence[Facet], rows: int, count: int, rng: np.random.Generator
    ) -> Mapping[Facet, Ints]:
        """`count` places in each facet. Every facet varies, and there is at least one. The real
        table has `rows` rows."""

    def synthesize(self, real: Dataset, people: int, rng: np.random.Generator) -> Dataset:
        table = real.root
        facets = {n: facets_of(table, n) for n in table.features if n not in table.schema.derived}
        varying = [facet for pair in facets.values() for facet in pair if facet.varies]
        places = self.sample(varying, len(table), people, rng) if varying else {}
        values = {n: table.values(n)[donors_at(pair, places, people)] for n, pair in facets.items()}
        return Dataset({table.name: table.with_values(values)}, real.schema)
