"""Score and sort chosen pairs of rows, without a search."""

import math

import numpy as np

from gatekeeper.data.table import Floats, Ints
from gatekeeper.stats.compiled import compiled
from gatekeeper.stats.search.keys import NO_ROW
from gatekeeper.stats.search.points import Singles

_HUGE = 1e280


@compiled
def sort_pairs(
    queries: tuple[Singles, Singles, Singles, Singles],
    reference: tuple[Singles, Singles],
    power: int,
    rows: Ints,
) -> Floats:
    """Sort each query's rows by their terms to this power, summed, or their logs for 0."""
    (low, high, floor, cap), (lows, highs) = queries, reference
    costs, unsorted = np.empty(rows.shape), np.empty(rows.shape[1])
    given = rows.copy()
    for query in range(len(rows)):
        for place in range(rows.shape[1]):
            row, total, product = np.uint64(max(given[query, place], 0)), 0.0, 1.0
            for c in range(len(cap)):
                span = max(high[query, c], highs[row, c]) - min(low[query, c], lows[row, c])
                term = min(span + floor[query, c], cap[c])
                if power:
                    total += term * term if power == 2 else term
                elif (product := product * term) > _HUGE:
                    total, product = total + math.log(product), 1.0
            total += 0 if power else math.log(product)
            unsorted[place] = total if given[query, place] != NO_ROW else np.inf
        for place, cost in enumerate(unsorted):
            rank = 0  # counted, since a sort's branches cannot be foreseen
            for other in range(len(unsorted)):
                rank += (unsorted[other] < cost) | ((unsorted[other] == cost) & (other < place))
            rows[query, rank], costs[query, rank] = given[query, place], cost
    return costs
