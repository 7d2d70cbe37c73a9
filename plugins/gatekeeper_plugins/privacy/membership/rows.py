"""Leaks through whole rows: each release row's nearest real rows, under several kernels."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gatekeeper.plugin import Floats, Table, shared
from gatekeeper.stats.search import Neighbours, Points, blurred, normal_scores, reranked
from gatekeeper_plugins.privacy.copies.diagnosis import telling_columns
from gatekeeper_plugins.privacy.copies.matching import Matches
from gatekeeper_plugins.privacy.copies.pool import Pool
from gatekeeper_plugins.privacy.membership.channels import Attack, Channel
from gatekeeper_plugins.privacy.membership.surroundings import Surroundings

Kernel = Callable[[Points, Points, Neighbours], Neighbours]


def _sharp(queries: Points, reference: Points, found: Neighbours) -> Neighbours:
    return found


def _blurred(share: float, queries: Points, reference: Points, found: Neighbours) -> Neighbours:
    return reranked(blurred(queries, share), reference, found)


def _gaussian(queries: Points, reference: Points, found: Neighbours) -> Neighbours:
    centres = normal_scores(reference)
    near = reranked(centres if queries is reference else normal_scores(queries), centres, found)
    furthest = 3**2 * len(queries.names)
    return Neighbours(near.rows, (furthest - near.scores**2).clip(0) / 2)


NARROW, WIDE = partial(_blurred, 0.02), partial(_blurred, 0.15)


@shared
def _surroundings(pool: Pool, table: Table, kernel: Kernel) -> Surroundings:
    return Surroundings.of(kernel(pool.points, pool.points, pool.neighbours))


def row_attacks(view: Matches, *, as_given: bool) -> Iterator[Attack]:
    """A release whose disguise was undone holds real amounts, so it is only blurred."""
    pool = view.pool
    for kernel in (NARROW, WIDE, _gaussian, _sharp) if as_given else (NARROW, WIDE):
        real = _surroundings(pool, pool.table, kernel)
        found = kernel(view.points, pool.points, view.neighbours)
        margins = real.margins(found)
        columns = clearest_columns(view, found, margins[:, 0]) if kernel is NARROW else {}
        yield Attack(real.best(margins, found), Channel.ROWS, columns)
        yield Attack(real.weights(found), Channel.ROWS)
        if kernel is NARROW:
            yield Attack(real.best(found.scores, found))
        if kernel is NARROW and as_given:
            crowding = real.weights(pool.neighbours)
            yield from map(Attack, (real.nearest, real.usual, crowding, pool.self_similarity))


def clearest_columns(view: Matches, found: Neighbours, margins: Floats) -> dict[str, float]:
    clearest = np.argsort(-margins)[: min(len(margins) // 10 + 1, 500)]
    return telling_columns(view, clearest, found.rows[clearest, 0], found.rows[clearest, 1])
