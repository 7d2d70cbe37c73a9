"""Describe synthetic rows, as an attacker would who wants a description that fits one person."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gatekeeper.plugin import Ints
from gatekeeper_plugins.privacy.attributes.cells import RankedCells, Ranks
from gatekeeper_plugins.privacy.attributes.predicates import Predicates, sole_fits

_TRIES = 50_000  # shared among the rows, of which each gets at least one
_MOST_TRIES_A_ROW = 10
_COLUMN_SETS = 1000


def isolated(
    cells: RankedCells, people: Sequence[Ints], size: int, rng: np.random.Generator
) -> list[Ints]:
    """For each description that fits one synthetic person, its sole fit in each table.

    `people` says whose the rows are, in the source, the holdout and the release.
    """
    ranks = np.split(cells.ranks.T.copy(), np.cumsum([len(person) for person in people[:-1]]))
    is_first = ~pd.Index(cells.key(cells.names)[cells.real_rows :]).duplicated()
    own, amounts = ranks[-1][is_first], np.array([*map(len, cells.amounts)], np.int32)
    predicates = describe(own, amounts, size, rng)
    author = sole_fits(predicates, own, people[-1][is_first])
    kept = predicates.take(author >= 0)
    fits = (sole_fits(kept, *table) for table in zip(ranks[:-1], people[:-1], strict=True))
    return [*fits, author[author >= 0]]


def describe(ranks: Ranks, amounts: Ranks, size: int, rng: np.random.Generator) -> Predicates:
    """A label must be equal, and an amount at least as far out on its side of the median."""
    rows, columns = _rows_and_columns(len(ranks), len(amounts), size, rng)
    medians = np.array(
        [_median(cells[cells < n]) for cells, n in zip(ranks.T, amounts, strict=True)]
    )
    cells, top = ranks[rows[:, None], columns], amounts[columns] - 1
    is_amount, is_upper = cells <= top, cells > medians[columns]
    low = np.where(is_amount & ~is_upper, 0, cells)
    return Predicates(columns, low, np.where(is_amount & is_upper, top, cells))


def _median(cells: Ranks) -> float:
    return float(np.median(cells)) if len(cells) else 0.0


def _rows_and_columns(
    rows: int, columns: int, size: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """A few different sets of columns for each row."""
    shuffled = rng.permuted(np.tile(np.arange(columns), (_COLUMN_SETS, 1)), axis=1)
    sets = rng.permutation(np.unique(np.sort(shuffled[:, :size]), axis=0))
    tries = min(math.ceil(_TRIES / rows), _MOST_TRIES_A_ROW, len(sets))
    chosen = (rng.integers(len(sets), size=(rows, 1)) + np.arange(tries)) % len(sets)
    return np.repeat(np.arange(rows), tries), sets[chosen.ravel()]
