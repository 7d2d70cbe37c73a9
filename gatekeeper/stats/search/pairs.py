"""Score and sort chosen pairs of rows, without a search."""

import math

import numpy as np

from gatekeeper.data.table import Floats, Ints
from gatekeeper.stats.compiled import compiled, inlined
from gatekeeper.stats.search.keys import NO_ROW
from gatekeeper.stats.search.points import Singles
from gatekeeper.stats.simd import (
    NARROW,
    as_bits,
    borrowed,
    count_bits,
    item,
    load,
    load_some,
    store,
    where,
)

Cells = tuple[Singles, Singles, Singles, Singles]
_HUGE = 1e150  # and so is the product of NARROW more terms


@inlined
def _terms(
    queries: Cells, reference: tuple[Singles, Singles], query: int, rows: Ints, terms: Singles
) -> None:
    """Of the query with each of the rows, which are all fetched before any is needed."""
    columns = len(queries[3])
    for start in range(0, columns, NARROW):
        at, count = query * columns + start, columns - start
        low, high = load_some(queries[0], at, count), load_some(queries[1], at, count)
        floor, cap = load_some(queries[2], at, count), load_some(queries[3], start, count)
        for place in range(len(rows)):
            at = max(item(rows, place), 0) * columns + start
            lows, highs = load_some(reference[0], at, count), load_some(reference[1], at, count)
            span = where(highs > high, highs, high) - where(lows < low, lows, low) + floor
            store(terms, place * terms.shape[1] + start, where(span < cap, span, cap))


@inlined
def _cost(terms: Singles, columns: int, power: int) -> float:
    total, product = 0.0, 1.0
    if power:
        for column in range(columns):
            total += item(terms, column) * (item(terms, column) if power == 2 else np.float32(1))
        return total
    for start in range(0, columns, NARROW):
        if product > _HUGE:
            total, product = total + math.log(product), 1.0
        for column in range(start, min(start + NARROW, columns)):
            product *= item(terms, column)
    return total + math.log(product)


@compiled
def sort_pairs(
    queries: Cells, reference: tuple[Singles, Singles], power: int, given: Ints, terms: Singles
) -> tuple[Ints, Floats]:
    """Sort each query's rows by their terms to this power, summed, or their logs for 0.

    `terms` is room for a query's rows by their columns, and a vector more.
    """
    queries, reference, given, terms = borrowed((queries, reference, given, terms))
    rows, costs, size = np.empty_like(given), np.empty(given.shape), given.shape[1]
    unsorted = np.full(size + NARROW, np.nan)
    for query in range(len(given)):
        _terms(queries, reference, query, given[query], terms)
        for place in range(size):
            cost = _cost(terms[place], len(queries[3]), power)
            store(unsorted, place, cost if given[query, place] != NO_ROW else np.inf)
        for place in range(size):
            cost, rank = item(unsorted, place), 0  # counted, as a sort's branches are not foreseen
            for start in range(0, size, NARROW):
                others, earlier = load(unsorted, start, NARROW), min(max(place - start, 0), NARROW)
                ahead = as_bits(others < cost) | as_bits(others == cost) & ((1 << earlier) - 1)
                rank += count_bits(ahead)
            rows[query, rank], costs[query, rank] = given[query, place], cost
    return rows, costs
