"""Which terms a column's regression keeps.

Every term tells a little about the people that it was fitted on, so those that chance explains
stay out, unless the table has people enough for all of them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gatekeeper.plugin import Floats, Ints, Mask
from gatekeeper_plugins.synthesizers.bins import BLANK_BIN, Bytes
from gatekeeper_plugins.synthesizers.sequential.design import DesignMatrix
from gatekeeper_plugins.synthesizers.sequential.likelihood import cross_products

_FEWEST_PEOPLE = 10  # on the smaller side of a term, and of what it predicts
_PEOPLE_A_TERM = 35
_MOST_TERMS = 48
_FEWEST_BLANKS = 0.05  # of the rows
_FEW_TERMS = 20
_PEOPLE_A_PAIR = 25  # of a few terms: with this many, even the weak ones are kept


@dataclass(frozen=True)
class Predictors:
    bins: Bytes  # a line for each predictor
    terms: DesignMatrix
    required: Mask  # the terms to keep however weak they are
    person: Ints  # empty where everyone has one row
    caution: float  # the evidence that a term needs beyond what luck gives

    def with_complete_cases(self) -> "tuple[Predictors, Callable[[Bytes], Bytes]]":
        """With each affordable main term again, among the rows that have the most often blank
        predictor; and how to add their lines to any bins. Most analyses use only complete rows."""
        terms, people = self.terms, self._people(np.arange(self.bins.shape[1]))
        wanted = terms.is_main & (self.required | (1.5 * terms.is_main.sum() <= _few(people)))
        if not wanted.any():
            return self, lambda bins: bins
        is_blank = self.bins == BLANK_BIN
        blanks = is_blank.sum(axis=1) * np.isin(np.arange(len(is_blank)), terms.lines[wanted])
        worst = int(blanks.argmax())
        if blanks[worst] < _FEWEST_BLANKS * self.bins.shape[1]:
            return self, lambda bins: bins
        wanted &= (is_blank[:, is_blank[worst]].mean(axis=1) < 0.5)[terms.lines]
        lines, place = np.unique(terms.lines[wanted], return_inverse=True)

        def extended(bins: Bytes) -> Bytes:
            return np.vstack([bins, bins[lines] * (bins[worst] != BLANK_BIN)])

        more = DesignMatrix(
            np.append(terms.lines, len(self.bins) + place),
            np.vstack([terms.tables, terms.tables[wanted]]),
            np.append(terms.is_main, np.zeros(len(place), bool)),
        )
        required = np.append(self.required, np.ones(len(place), bool))
        return replace(self, bins=extended(self.bins), terms=more, required=required), extended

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
        few = _few(people)
        evidence[
            self.required
            | (is_main & (is_main.sum() <= few))
            | (np.count_nonzero(~self.required) <= few)
        ] = np.inf
        evidence[squares < _FEWEST_PEOPLE - 1] = 0
        most = min(people // _PEOPLE_A_TERM + 1, _MOST_TERMS) + np.count_nonzero(self.required)
        strongest = np.argsort(-evidence, kind="stable")[:most]
        chosen = np.sort(strongest[evidence[strongest] > 2 * np.log(len(lines)) + self.caution])
        if len(self.person):
            cells = self.terms.only(chosen).matrix(self.bins[:, rows])
            chosen = chosen[[self._minority(rows, line) >= _FEWEST_PEOPLE for line in cells]]
        return chosen, products[0, chosen] / squares[chosen]

    def _people(self, rows: Ints) -> int:
        if not len(self.person):
            return len(rows)
        return int(np.count_nonzero(np.bincount(self.person[rows])))

    def _minority(self, rows: Ints, values: Floats) -> int:
        """The people on the smaller side of the mean."""
        above = values > values.mean()
        if not len(self.person):
            return min(count := int(np.count_nonzero(above)), len(rows) - count)
        return min(self._people(rows[above]), self._people(rows[~above]))


def _few(people: int) -> float:
    """How many terms may be kept without evidence."""
    return float(min((people / _PEOPLE_A_PAIR) ** 0.5, _FEW_TERMS))
