"""Leaks through whole rows: each release row's nearest real rows, under several kernels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from gatekeeper.plugin import Floats, Ints, Table, shared
from gatekeeper.stats.search import NO_ROW, Neighbours, Points, blurred, normal_scores, reranked
from gatekeeper_plugins.privacy.copies.diagnosis import telling_columns
from gatekeeper_plugins.privacy.copies.matching import Matches
from gatekeeper_plugins.privacy.copies.pool import Pool
from gatekeeper_plugins.privacy.margins import highest
from gatekeeper_plugins.privacy.membership.channels import Attack, Channel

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


@dataclass(frozen=True, repr=False)
class _Surroundings:
    """How near other real people are to each row of the pool, under one kernel."""

    nearest: Floats
    usual: Floats  # the mean of the three nearest
    scale: float  # of the spacings between neighbours
    weight: Floats  # what the row would be given, were the pool itself the release


@shared
def _surroundings(pool: Pool, table: Table, kernel: Kernel) -> _Surroundings:
    own = kernel(pool.points, pool.points, pool.neighbours)
    usual = own.scores[:, :3].mean(axis=1)
    scale = max(float(spacings(own)[:, 1:].mean()), 0.01)
    return _Surroundings(own.scores[:, 0].copy(), usual, scale, _weights(own, usual, scale))


def row_attacks(view: Matches, *, as_given: bool) -> Iterator[Attack]:
    """A release whose disguise was undone holds the source's own amounts, so it is only blurred."""
    pool, rows = view.pool, len(view.pool.table)
    for kernel in (NARROW, WIDE, _gaussian, _sharp) if as_given else (NARROW, WIDE):
        real = _surroundings(pool, pool.table, kernel)
        found = kernel(view.points, pool.points, view.neighbours)
        runners_up = found.scores[:, 1:4].mean(axis=1, keepdims=True)
        margins = found.scores - (real.usual[found.rows] + runners_up) / 2
        columns = clearest_columns(view, found, margins[:, 0]) if kernel is NARROW else {}
        yield Attack(_best(margins, found.rows, rows), Channel.ROWS, columns)
        yield Attack(_weights(found, real.usual, real.scale), Channel.ROWS)
        if kernel is NARROW:
            yield Attack(_best(found.scores, found.rows, rows))
        if kernel is NARROW and as_given:
            yield from map(Attack, (real.nearest, real.usual, real.weight, pool.self_similarity))


def _best(scores: Floats, matched: Ints, rows: int) -> Floats:
    listed = matched != NO_ROW
    return highest(scores[listed], matched[listed], rows).clip(scores.min())


def _weights(found: Neighbours, usual: Floats, scale: float) -> Floats:
    """Each query is shared among its nearest rows: -log of the chance that a row made none."""
    shares = softmax((found.scores - usual[found.rows] / 2) / scale, axis=1)
    listed = found.rows != NO_ROW
    return np.asarray(
        np.bincount(found.rows[listed], -np.log1p(-0.999 * shares[listed]), len(usual)), float
    )


def clearest_columns(view: Matches, found: Neighbours, margins: Floats) -> dict[str, float]:
    clearest = np.argsort(-margins)[: min(len(margins) // 10 + 1, 500)]
    return telling_columns(view, clearest, found.rows[clearest, 0], found.rows[clearest, 1])


def spacings(found: Neighbours) -> Floats:
    """The first five differences between a query's successive similarities, each times its rank.

    Around a point that no real row made, these all have about the same mean (Rényi 1953).
    """
    return -np.diff(found.scores[:, :6], axis=1) * np.arange(1, 6)
