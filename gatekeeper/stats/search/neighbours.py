"""The exact nearest rows of every query."""

from dataclasses import dataclass

import numpy as np

from gatekeeper.data.shared import shared
from gatekeeper.data.table import Floats, Ints, Table
from gatekeeper.stats.search.points import Combine, Points
from gatekeeper.stats.search.surprise import by_surprise
from gatekeeper.workers import run_blocks

NO_ROW = -1
BLOCK = 4096


@dataclass(frozen=True, repr=False)
class Neighbours:
    """Queries by k, nearest first. Where rows run out: NO_ROW, at similarity 0 or distance inf."""

    rows: Ints  # positions in the reference
    scores: Floats


def nearest(
    queries: Points, reference: Points, k: int = 1, *, other_people: bool = False
) -> Neighbours:
    from gatekeeper.stats.search.kernels import NONE
    from gatekeeper.stats.search.tree import grow

    shift = len(reference).bit_length()
    keys = np.full((len(queries), k), NONE)
    if len(queries) and len(reference):
        blocks = [np.arange(s, min(s + BLOCK, len(queries))) for s in range(0, len(queries), BLOCK)]
        common = (grow(reference), reference.person, queries, k, other_people, shift)
        keys = np.concatenate(run_blocks("Searching", _block, common, blocks))
    found, cost = keys != NONE, keys >> shift
    if queries.combine is Combine.SURPRISE:
        logs = ((cost >> 23) - 127) * np.log(2) + np.log1p((cost & (2**23 - 1)) / 2**23)
        scores = np.where(found, np.maximum(np.log(queries.cap.astype(float)).sum() - logs, 0), 0)
    else:
        scores = np.where(found, cost.astype(np.int32).view(np.float32).astype(float), np.inf)
        scores = np.sqrt(scores) if queries.combine is Combine.SQUARES else scores
    return Neighbours(np.where(found, keys & ((1 << shift) - 1), NO_ROW), scores)


def _block(common, rows):
    from gatekeeper.stats.search.kernels import NONE, descend

    tree, owner, queries, k, other_people, shift = common
    q = queries.take(rows)
    best = np.full((len(q), k), NONE)
    person = q.person if other_people else np.full(len(q), -NONE)
    run = 126 // int(min(q.cap.max(initial=1), 2**30)).bit_length()
    descend(*tree, owner, q.low, q.high, q.floor, q.cap, person, int(q.combine), run, shift, best)
    return best


@shared
def surprise_points(real: Table, table: Table) -> Points:
    return by_surprise(real, table)


@shared
def most_similar(real: Table, table: Table) -> Neighbours:
    """Each row's four most similar real rows; for the real table itself, those of other people."""
    points = surprise_points(real, table)
    return nearest(points, surprise_points(real, real), 4, other_people=table is real)
