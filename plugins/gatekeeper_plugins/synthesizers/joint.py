"""The frame of a synthesizer that draws all the columns of a row at once."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from gatekeeper.data.completion import with_derived
from gatekeeper.plugin import Dataset, Ints, Synthesizer, Table
from gatekeeper.synthesis.protection import protect
from gatekeeper_plugins.synthesizers.facets import Facet, donors_at, facets_of
from gatekeeper_plugins.synthesizers.rules import imposed, lawful, rules_of

# From a number of rows to that many places in each facet.
Sampler = Callable[[int], Mapping[Facet, Ints]]


class JointSynthesizer(Synthesizer):
    @abstractmethod
    def fit(self, facets: Sequence[Facet], rows: int, rng: np.random.Generator) -> Sampler:
        """Every facet varies, and there is at least one. The real table has `rows` rows."""

    def synthesize(self, real: Dataset, people: int, rng: np.random.Generator) -> Dataset:
        table, rules = real.root, rules_of(real.root)
        facets = {n: facets_of(table, n) for n in table.features if n not in table.schema.derived}
        varying = [facet for pair in facets.values() for facet in pair if facet.varies]
        sample = self.fit(varying, len(table), rng) if varying else lambda count: {}

        def draw(rows: Ints) -> Table:
            places, values = sample(len(rows)), {}
            for name, pair in facets.items():
                drawn = table.values(name)[donors_at(pair, places, len(rows))]
                values[name] = protect(table, name, drawn, rng)
            made = with_derived(table, table.with_values(values))
            values = {name: imposed(rules, name, drawn, made) for name, drawn in values.items()}
            return with_derived(table, table.with_values(values))

        return Dataset({table.name: lawful(rules, draw, people)}, real.schema)
