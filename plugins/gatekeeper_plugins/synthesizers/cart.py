"""Sequential synthesis: each column is drawn given those before it (Reiter 2005)."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from gatekeeper.plugin import ColumnModel, Dataset, Synthesizer, Table
from gatekeeper_plugins.synthesizers.donors import Sample
from gatekeeper_plugins.synthesizers.rarity import conceal
from gatekeeper_plugins.synthesizers.tree import Tree


class Cart(Synthesizer):
    """Draws each column from a tree on the columns before it."""

    name = "cart"

    leaf: int = Field(default=20, ge=1)
    evidence: float = 0
    trend: bool = True

    def synthesize(self, real: Dataset, people: int, rng: np.random.Generator) -> Dataset:
        import pandas as pd

        empty = Table(real.root.name, {}, pd.DataFrame(index=range(people)), np.arange(people))
        return replace(real, tables={real.root.name: self.extend(real.root, empty, rng)}, files=())

    def extend(self, real: Table, made: Table, rng: np.random.Generator) -> Table:
        values = {name: made.values(name) for name in made.features}
        for name in real.features:
            if name not in values:
                drawn = self.model(name).draw(real, name, made, rng)
                values[name] = conceal(real, name, drawn, rng)
                made = real.with_values(values, made.person)
        return made

    def model(self, column: str) -> ColumnModel:
        return Tree(leaf=self.leaf, evidence=self.evidence, trend=self.trend)


class Marginals(Cart):
    """Draws each column alone."""

    name = "marginals"

    def model(self, column: str) -> ColumnModel:
        return Sample()
