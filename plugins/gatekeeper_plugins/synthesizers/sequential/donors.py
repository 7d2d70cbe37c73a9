"""Column models that give each synthetic row the value of a real row."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import ColumnModel, Floats, Ints, Mask, Table
from gatekeeper_plugins.synthesizers.bins import Bytes, binned, binning
from gatekeeper_plugins.synthesizers.facets import Facet, donors_at, facets_of
from gatekeeper_plugins.synthesizers.sequential.design import DesignMatrix

# From a line of bins for each predictor to a place in the facet for each row. The flag says that
# the rows are a whole release, which should resemble all the real rows.
Picker = Callable[[Bytes, np.random.Generator, bool], Ints]


@dataclass(frozen=True)
class TrainingRows:
    """A facet that varies, and what is known of its rows."""

    facet: Facet
    bins: Bytes  # a line for each predictor
    names: Sequence[str]
    nominal: Mask  # which of those are labels
    terms: DesignMatrix
    person: Ints  # empty where everyone has one row
    columns_a_person: float  # of the whole table


@dataclass(frozen=True)
class Fitted:
    """A model of one column, to draw from as often as needed."""

    values: Floats
    cuts: Mapping[str, Floats]
    facets: tuple[Facet, Facet]
    pickers: Mapping[Facet, Picker]

    def draw(self, given: Mapping[str, Floats], rows: int, rng: np.random.Generator) -> Floats:
        """`given` holds each predictor, in the form that `Table.values` gives."""
        bins = _lines([binned(given[name], cuts) for name, cuts in self.cuts.items()], rows)
        return self.from_bins(bins, rows, rng)

    def from_bins(
        self, bins: Bytes, rows: int, rng: np.random.Generator, whole: bool = False
    ) -> Floats:
        places: dict[Facet, Ints] = {}
        for facet, pick in self.pickers.items():
            having, places[facet] = facet.applies(places, rows), np.zeros(rows, np.int64)
            own = bins if having.all() else bins.compress(having, axis=1)
            places[facet][having] = pick(own, rng, whole)
        return self.values[donors_at(self.facets, places, rows)]


class DonorModel(ColumnModel):
    @abstractmethod
    def learn(self, training: TrainingRows) -> Picker: ...

    def draw(self, real: Table, column: str, made: Table, rng: np.random.Generator) -> Floats:
        given = {name: made.values(name) for name in made.features}
        return self.fit(real, column, list(given)).draw(given, len(made), rng)

    def fit(self, real: Table, column: str, predictors: Sequence[str]) -> Fitted:
        bins = _lines([binning(real, name)[1] for name in predictors], len(real))
        nominal = np.array([real.columns[name].is_categorical for name in predictors], dtype=bool)
        terms, width = DesignMatrix.of(real, predictors), len(real.features) / (real.people or 1)

        def picker(facet: Facet) -> Picker:
            person = real.person[facet.rows] if real.people < len(real) else facet.rows[:0]
            own = bins.take(facet.rows, axis=1)
            return self.learn(TrainingRows(facet, own, predictors, nominal, terms, person, width))

        cuts = {name: binning(real, name)[0] for name in predictors}
        facets = facets_of(real, column)
        pickers = {facet: picker(facet) for facet in facets if facet.varies}
        return Fitted(real.values(column), cuts, facets, pickers)


def _lines(lines: Sequence[Bytes], rows: int) -> Bytes:
    return np.array(lines, dtype=np.uint8).reshape(len(lines), rows)


class Resample(ColumnModel):
    """Draws from the whole column, whatever the other columns hold."""

    name = "sample"

    def draw(self, real: Table, column: str, made: Table, rng: np.random.Generator) -> Floats:
        return rng.choice(real.values(column), len(made))
