"""Values that only go together in some ways: a code and its description, a term and its class,
or a scheduled visit and the next. A tree's leaves are too large to keep them apart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gatekeeper.plugin import Column, ColumnType, Floats, Ints, Mask
from gatekeeper.plugin.synthesis import FEWEST
from gatekeeper_plugins.synthesizers.linked.partial_table import AUXILIARY, PartialTable

NEARLY_ALL = 0.9
_LEAST_EXPLAINED = 0.95  # Goodman and Kruskal's lambda
_SAMPLE = 4000


@dataclass(frozen=True, repr=False)
class Pairings:
    """The pairs of a partner's value and a column's that enough people have."""

    partners: pd.Index
    values: pd.Index
    allowed: Ints  # each such real row's pair, in order
    coverage: float  # the share of the real rows that have one

    @classmethod
    def of(
        cls, partner: Floats, real: Floats, person: Ints, free: Ints | None = None
    ) -> "Pairings":
        """The `free` values go with whatever they go with, since they are made up afresh later."""
        (group, partners), (value, values) = (
            pd.factorize(each, use_na_sentinel=False) for each in (partner, real)
        )
        pair = group * len(values) + value
        is_allowed = holders(pair, person) >= FEWEST
        is_allowed |= np.isin(real, () if free is None else free)
        allowed = np.sort(pair[is_allowed])
        return cls(pd.Index(partners), pd.Index(values), allowed, len(allowed) / max(len(pair), 1))

    def allows(self, partner: Floats, values: Floats) -> Mask:
        group, value = (
            self.partners.get_indexer(pd.Index(partner)),
            self.values.get_indexer(pd.Index(values)),
        )
        pair = np.where((group < 0) | (value < 0), -1, group * len(self.values) + value)
        return np.asarray(
            self.allowed.searchsorted(pair) < self.allowed.searchsorted(pair, "right")
        )

    def redrawn(
        self, partner: Floats, values: Floats, rows: Mask, rng: np.random.Generator
    ) -> Floats:
        """`values`, with those rows' drawn from what goes with their partner, if anything does."""
        group, width = self.partners.get_indexer(pd.Index(partner)), len(self.values)
        start, stop = (self.allowed.searchsorted(g * width) for g in (group, group + 1))
        rows, values = rows & (start < stop), values.copy()
        values[rows] = self.values[self.allowed[rng.integers(start[rows], stop[rows])] % width]
        return values

    def mended(self, partner: Floats, values: Floats, rng: np.random.Generator) -> Floats:
        return self.redrawn(partner, values, ~self.allows(partner, values), rng)


def holders(code: Ints, person: Ints) -> Ints:
    """For each row, how many people have its code."""
    code, distinct = pd.factorize(code)
    return np.bincount(pd.unique(person * len(distinct) + code) % max(len(distinct), 1))[code]


def successions(column: Column, last: Floats, real: Floats, person: Ints) -> Pairings | None:
    """For labels that follow each other in few of the possible ways."""
    if not column.is_categorical or not len(real):
        return None
    pairs = Pairings.of(last, real, person)
    by_chance = pairs.allows(last, np.roll(real, len(real) // 2 + 1)).mean()
    return pairs if pairs.coverage >= NEARLY_ALL and by_chance < 0.5 else None


def partner_of(sheet: PartialTable, column: Column, real: Floats) -> tuple[str | None, bool]:
    """An earlier column that settles this one, or else the finest that this one settles; and
    which of the two it is."""
    rows = slice(None, None, 1 + len(real) // _SAMPLE)
    own = pd.factorize(real[rows], use_na_sentinel=False)[0]
    found = []
    for name, other in sheet.columns.items() if own.max(initial=0) else ():
        is_own = "." not in name and other.type is ColumnType.INTEGER
        if (other.is_categorical or is_own) and not name.startswith(AUXILIARY):
            its = pd.factorize(sheet.real[name][rows], use_na_sentinel=False)[0]
            if (missed := _unexplained(its, own)) <= 1 - _LEAST_EXPLAINED:
                found.append((True, -missed, -its.max(), name))
            elif column.is_categorical and _unexplained(own, its) <= 1 - _LEAST_EXPLAINED:
                found.append((False, 0.0, its.max(), name))
    return (max(found)[-1], max(found)[0]) if found else (None, False)


def _unexplained(known: Ints, other: Ints) -> float:
    """Each group's first row is left out, since a value that occurs once settles anything."""
    pairs, counts = np.unique(known * (other.max() + 1) + other, return_counts=True)
    most = np.zeros(known.max() + 1)
    np.maximum.at(most, pairs // (other.max() + 1), counts)
    repeats = len(known) - len(most)
    at_random = repeats * (1 - np.bincount(other).max() / len(other))
    return (len(known) - most.sum()) / at_random if repeats >= len(known) / 2 and at_random else 1.0
