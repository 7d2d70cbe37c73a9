"""Leaks through whole rows: each release row's nearest real rows, under several kernels."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gatekeeper.plugin import Floats, Ints, Table, shared
from gatekeeper.stats.search import Neighbours, Points, blurred, normal_scores, reranked
from gatekeeper_plugins.privacy.copies.diagnosis import telling_columns
from gatekeeper_plugins.privacy.copies.matching import Matches
from gatekeeper_plugins.privacy.copies.pool import Pool
from gatekeeper_plugins.privacy.membership.channels import Attack, Channel
from gatekeeper_plugins.privacy.membership.surroundings import Best, Surroundings

# Scores the pairs anew. All at once would take several times the memory of the search itself.
Kernel = Callable[[Points, Points, Neighbours], Iterator[Neighbours]]

_BLOCK = 2**15


def _blocks(queries: Points, found: Neighbours) -> Iterator[tuple[Points, Neighbours]]:
    for start in range(0, len(queries), _BLOCK):
        rows = slice(start, start + _BLOCK)
        yield queries.take(rows), Neighbours(found.rows[rows], found.scores[rows])


def _sharp(queries: Points, reference: Points, found: Neighbours) -> Iterator[Neighbours]:
    return (near for _, near in _blocks(queries, found))


def _blurred(
    share: float, queries: Points, reference: Points, found: Neighbours
) -> Iterator[Neighbours]:
    for block, near in _blocks(queries, found):
        yield reranked(blurred(block, share), reference, near)


def _gaussian(queries: Points, reference: Points, found: Neighbours) -> Iterator[Neighbours]:
    centres, furthest = normal_scores(reference), 3**2 * len(queries.names)
    for block, near in _blocks(centres if queries is reference else normal_scores(queries), found):
        near = reranked(block, centres, near)
        yield Neighbours(near.rows, (furthest - near.scores**2).clip(0) / 2)


NARROW, WIDE = partial(_blurred, 0.02), partial(_blurred, 0.15)


@shared
def _surroundings(pool: Pool, table: Table, kernel: Kernel) -> Surroundings:
    return Surroundings.of(kernel(pool.points, pool.points, pool.neighbours))


def row_attacks(view: Matches, *, as_given: bool) -> Iterator[Attack]:
    """A release whose disguise was undone holds real amounts, so it is only blurred."""
    pool = view.pool
    for kernel in (NARROW, WIDE, _gaussian, _sharp) if as_given else (NARROW, WIDE):
        real = _surroundings(pool, pool.table, kernel)
        margin, score, weights = (
            Best(len(pool.table)),
            Best(len(pool.table)),
            np.zeros(len(pool.table)),
        )
        leads, pairs = [], []
        for found in kernel(view.points, pool.points, view.neighbours):
            margin.add(margins := real.margins(found), found)
            real.add_weights(weights, found)
            if kernel is NARROW:
                score.add(found.scores, found)
                leads.append(margins[:, 0].copy())
                pairs.append(found.rows[:, :2].copy())
        columns = clearest_columns(view, np.vstack(pairs), np.hstack(leads)) if leads else {}
        yield Attack(margin.scores, Channel.ROWS, columns)
        yield Attack(weights, Channel.ROWS)
        if kernel is NARROW:
            yield Attack(score.scores)
        if kernel is NARROW and as_given:
            crowding = real.weights(_sharp(pool.points, pool.points, pool.neighbours))
            yield from map(Attack, (real.nearest, real.usual, crowding, pool.self_similarity))


def clearest_columns(view: Matches, rows: Ints, margins: Floats) -> dict[str, float]:
    """`rows` has each query's best match, and then its second."""
    clearest = np.argsort(-margins)[: min(len(margins) // 10 + 1, 500)]
    return telling_columns(view, clearest, rows[clearest, 0], rows[clearest, 1])
