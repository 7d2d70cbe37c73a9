"""Descriptions such as "aged 80 or over, a nurse, and a widower", and the people whom they fit."""

from typing import NamedTuple

import numpy as np

from gatekeeper.plugin import Ints, Mask
from gatekeeper.stats.compiled import compiled
from gatekeeper_plugins.privacy.attributes.cells import Ranks
from gatekeeper_plugins.privacy.attributes.risk import NO_ONE, SEVERAL


class Predicates(NamedTuple):
    """Predicates by conditions. A condition holds where a column's rank is in a closed range."""

    columns: Ints
    low: Ranks
    high: Ranks

    def take(self, kept: Ints | Mask) -> "Predicates":
        return Predicates(self.columns[kept], self.low[kept], self.high[kept])


def sole_fits(predicates: Predicates, ranks: Ranks, person: Ints) -> Ints:
    """The one person whom each fits, or NO_ONE, or SEVERAL. `ranks` is rows by columns.

    Only the rows that meet a predicate's rarest condition are tried, and only until two people fit.
    """
    places = int(max(ranks.max(), predicates.high.max(initial=0))) + 1
    below = np.zeros((ranks.shape[1], places + 1), np.int32)
    for column, cells in enumerate(ranks.T):
        below[column, 1:] = np.bincount(cells, minlength=places).cumsum()
    starts = below[predicates.columns, predicates.low]
    ends = below[predicates.columns, predicates.high + 1]
    rarest = np.arange(len(starts)), (ends - starts).argmin(axis=1)
    fits = np.empty(len(starts), np.int64)
    leading, spans = predicates.columns[rarest], np.column_stack([starts[rarest], ends[rarest]])
    for column in np.unique(leading):
        led, cells = np.flatnonzero(leading == column), ranks[:, column]
        order = cells.astype(np.min_scalar_type(cells.max())).argsort(kind="stable")  # by radix
        fits[led] = _scan(predicates.take(led), spans[led], ranks, order, person)
    return fits


@compiled
def _scan(predicates: Predicates, spans: Ranks, ranks: Ranks, order: Ints, person: Ints) -> Ints:
    fits, (columns, low, high) = np.empty(len(spans), np.int64), predicates
    for predicate in range(len(spans)):
        fit = NO_ONE
        for row in order[spans[predicate, 0] : spans[predicate, 1]]:
            meets = True
            for condition in range(columns.shape[1]):
                rank = ranks[row, columns[predicate, condition]]
                meets &= (low[predicate, condition] <= rank) & (rank <= high[predicate, condition])
            if meets and person[row] != fit:
                fit = person[row] if fit == NO_ONE else SEVERAL
                if fit == SEVERAL:
                    break
        fits[predicate] = fit
    return fits
