"""Which terms a column's regression keeps.

Every term tells a little about the people that it was fitted on, so those that chance explains
stay out, unless the table has people enough for all of them.
"""

from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Floats, Ints, Mask
from gatekeeper_plugins.synthesizers.bins import Bytes
from gatekeeper_plugins.synthesizers.sequential.design import DesignMatrix
from gatekeeper_plugins.synthesizers.sequential.likelihood import cross_products

_FEWEST_PEOPLE = 10  # on the smaller side of a term, and of what it predicts
_PEOPLE_A_TERM = 40
_MOST_TERMS = 32
_FEW_TERMS = 12
_PEOPLE_A_PAIR = 25  # of a few terms: with this many, even the weak ones are kept


@dataclass(frozen=True)
class Predictors:
    bins: Bytes  # a line for each predictor
    terms: DesignMatrix
    required: Mask  # the terms to keep however weak they are
    person: Ints  # empty where everyone has one row
    caution: float  # the evidence that a term needs beyond what luck gives

    def relevant(self, rows: Ints, score: Floats, residual: Floats) -> tuple[Ints, Floats]:
        """The terms that go with the score, overall or within the leaves, and its slope on each."""
        if self._minority(rows, score) < _FEWEST_PEOPLE:
            return rows[:0], score[:0]
        series, people = (score - score.mean(), residual), self._people(rows)
        lines, tables, is_main = self.terms.lines, self.terms.tables, self.terms.is_main
        products, squares = cross_products(self.bins, rows, lines, tables, *series)
        variances = [np.einsum("i,i", each, each) / len(rows) for each in series]
        # Adding 1 keeps two or three people who share two rare labels from making an effect.
        overall, within = products**2 / (np.outer(variances, squares.clip(min=0)) + 1)
        evidence = np.maximum(overall * is_main, within) * people / len(rows)
        are_few = is_main.sum() <= min((people / _PEOPLE_A_PAIR) ** 0.5, _FEW_TERMS)
        evidence[self.required | (is_main & are_few)] = np.inf
        evidence[squares < _FEWEST_PEOPLE - 1] = 0
        most = min(people // _PEOPLE_A_TERM + 1, _MOST_TERMS) + np.count_nonzero(self.required)
        strongest = np.argsort(-evidence, kind="stable")[:most]
        chosen = np.sort(strongest[evidence[strongest] > 2 * np.log(len(lines)) + self.caution])
        if len(self.person):
            cells = self.terms.only(chosen).matrix(self.bins[:, rows])
            chosen = chosen[[self._minority(rows, line) >= _FEWEST_PEOPLE for line in cells]]
        return chosen, products[0, chosen] / squares[chosen]

    def _people(self, rows: Ints) -> int:
        return np.count_nonzero(np.bincount(self.person[rows])) if len(self.person) else len(rows)

    def _minority(self, rows: Ints, values: Floats) -> int:
        """The people on the smaller side of the mean."""
        above = values > values.mean()
        if not len(self.person):
            return min(count := np.count_nonzero(above), len(rows) - count)
        return min(self._people(rows[above]), self._people(rows[~above]))
