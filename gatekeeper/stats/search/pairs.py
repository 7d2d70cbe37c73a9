"""Score and sort chosen pairs of rows, without a search."""

import math

import numpy as np

from gatekeeper.data.table import Floats, Ints
from gatekeeper.stats.compiled import compiled
from gatekeeper.stats.search.keys import NO_ROW
from gatekeeper.stats.search.points import Combine, Singles

_RUN = 16  # terms whose product double precision always holds


@compiled
def sort_pairs(
    queries: tuple[Singles, Singles, Singles, Singles],
    reference: tuple[Singles, Singles],
    combine: int,
    rows: Ints,
    costs: Floats,
) -> None:
    """Fill in the sum of each pair's terms, logs or squares, and sort each query's pairs by it."""
    (low, high, floor, cap), (lows, highs) = queries, reference
    terms = np.empty(len(cap), np.float32)
    for query in range(len(rows)):
        for place in range(rows.shape[1]):
            row, cost = rows[query, place], 0.0
            for c in range(len(cap)):
                span = max(high[query, c], highs[row, c]) - min(low[query, c], lows[row, c])
                terms[c] = min(span + floor[query, c], cap[c])
            if combine == Combine.SURPRISE.value:
                for start in range(0, len(cap), _RUN):
                    product = 1.0
                    for c in range(start, min(start + _RUN, len(cap))):
                        product *= terms[c]
                    cost += math.log(product)
            else:
                for term in terms:
                    cost += term * term if combine == Combine.SQUARES.value else term
            cost = np.inf if row == NO_ROW else cost
            while place and costs[query, place - 1] > cost:
                rows[query, place] = rows[query, place - 1]
                costs[query, place] = costs[query, place - 1]
                place -= 1
            rows[query, place], costs[query, place] = row, cost
