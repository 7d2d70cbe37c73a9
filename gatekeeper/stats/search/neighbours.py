"""The exact nearest rows of every query."""

from dataclasses import dataclass

import numpy as np

from gatekeeper.data.table import Floats, Ints
from gatekeeper.stats.search.keys import NO_KEY, Packing
from gatekeeper.stats.search.points import Combine, Points

_UNPACKED = 4096  # queries at a time


@dataclass(frozen=True, repr=False)
class Neighbours:
    """Queries by k, nearest first. Where rows run out: NO_ROW, at similarity 0 or distance inf."""

    rows: Ints  # positions in the reference
    scores: Floats


def nearest(
    queries: Points, reference: Points, k: int = 1, *, other_people: bool = False
) -> Neighbours:
    """The k nearest reference rows of each query, with ties to the lowest row.

    With `other_people`, rows of the query's own person are left out.
    """
    return _search(queries, reference, k, other_people, any_tie=False)


def best_scores(queries: Points, reference: Points, *, other_people: bool = False) -> Floats:
    """Each query's score with its nearest row. Not asking which row is quicker where many tie."""
    _require_alike(queries, reference)
    if len(queries) and len(reference):
        from gatekeeper.stats.search.bitmaps import fewest_differences  # numba is slow to import

        if (found := fewest_differences(queries, reference, other_people)) is not None:
            return found
    return _search(queries, reference, 1, other_people, any_tie=True).scores[:, 0]


def reranked(queries: Points, reference: Points, found: Neighbours) -> Neighbours:
    """The rows that one search found, scored and ordered by another encoding of the same tables."""
    from gatekeeper.stats.search.pairs import sort_pairs  # numba is slow to import
    from gatekeeper.stats.simd import NARROW

    _require_alike(queries, reference)
    cells, theirs = queries.arrays(), reference.arrays()[:2]
    terms = np.empty((found.rows.shape[1], len(queries.names) + NARROW), np.float32)
    given = np.ascontiguousarray(found.rows)
    rows, costs = sort_pairs(cells, theirs, queries.combine.value, given, terms)
    if queries.combine is Combine.SURPRISE:
        return Neighbours(rows, np.maximum(np.log(queries.cap.astype(float)).sum() - costs, 0))
    return Neighbours(rows, np.sqrt(costs) if queries.combine is Combine.SQUARES else costs)


def _require_alike(queries: Points, reference: Points) -> None:
    if (queries.names, queries.combine) != (reference.names, reference.combine):
        raise ValueError("The queries and the reference are not encoded alike.")


def _search(
    queries: Points, reference: Points, k: int, other_people: bool, any_tie: bool
) -> Neighbours:
    _require_alike(queries, reference)
    if k < 1:
        raise ValueError("Ask for at least one neighbour.")
    if not np.isfinite(reference.low).all():
        raise ValueError("The reference has a cell that is not a finite number.")
    if len(queries) and len(reference):
        from gatekeeper.stats.search.blocks import least_keys  # numba is slow to import

        keys = least_keys(queries, reference, k, other_people=other_people, any_tie=any_tie)
    else:
        keys = np.full((len(queries), k), NO_KEY)
    packing = Packing.of(queries, reference)
    # The rows take the keys' place, a block at a time, since these are a check's largest arrays.
    scores = np.empty(keys.shape)
    for start in range(0, len(keys), _UNPACKED):
        block = keys[start : start + _UNPACKED]
        scores[start : start + _UNPACKED] = packing.scores(block, queries)
        block[:] = packing.rows(block)
    return Neighbours(keys, scores)
