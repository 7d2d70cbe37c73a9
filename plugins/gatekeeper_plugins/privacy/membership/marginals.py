"""Leaks through counts: the small tables that a Bayesian network or a marginal method keeps.

The tables are those that the release itself suggests, as in MAMA-MIA (Golob et al. 2024).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Ints, Table
from gatekeeper_plugins.privacy.copies.cells import levels, spread_out
from gatekeeper_plugins.privacy.copies.pool import Pool
from gatekeeper_plugins.privacy.membership.channels import Attack, Channel, log_ratio

_BINS = 10
_MOST_PARENTS = 3
_CANDIDATES = 24  # the columns of greatest entropy, which make the smallest cells


@dataclass(frozen=True, repr=False)
class Marginal:
    """One column against its parents. The counts are the parents' cells by the column's levels."""

    names: list[str]  # the column first
    cell: Ints  # of each real row, in the flattened counts
    real: Ints
    release: Ints


def marginal_attacks(pool: Pool, release: Table) -> list[Attack]:
    """For one, two and three parents: the log ratios of the release's counts to the pool's."""
    real = pool.table
    attacks = [Attack(np.zeros(len(real)), Channel.MARGINALS) for _ in range(_MOST_PARENTS)]
    for table in marginals(real, release):
        made, known = (counts.ravel()[table.cell] for counts in (table.release, table.real))
        ratio = log_ratio(made * len(real) / len(release), known)
        attacks[len(table.names) - 2].add(ratio, table.names, pool.is_member)
    return attacks


def marginals(real: Table, release: Table) -> Iterator[Marginal]:
    """They are chosen on the release alone, and no set of columns comes twice."""
    names = real.features
    known, made = ([levels(real, t, name, _BINS) for name in names] for t in (real, release))
    sizes = [int(max(a.max(), b.max())) + 1 for a, b in zip(known, made, strict=True)]
    families = _families([column[spread_out(len(release))] for column in made], sizes)
    for family in {frozenset(family): family for family in families}.values():
        shape = [sizes[c] for c in reversed(family)]
        cells = [
            np.ravel_multi_index([t[c] for c in reversed(family)], shape) for t in (known, made)
        ]
        counts = (np.bincount(c, minlength=math.prod(shape)).reshape(-1, shape[-1]) for c in cells)
        yield Marginal([names[c] for c in family], cells[0], *counts)


def _families(columns: Sequence[Ints], sizes: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Each column with its best one, two and three parents, by conditional entropy."""
    counts = np.arange(len(columns[0]) + 1)
    mass = counts * np.log(counts.clip(1))

    def entropy(cell: Ints) -> float:
        return float(-mass[np.bincount(cell)].sum())

    candidates = sorted(range(len(columns)), key=lambda c: -entropy(columns[c]))[:_CANDIDATES]
    for child, own in enumerate(columns):
        family: tuple[int, ...] = (child,)
        stratum = np.zeros(len(own), np.int64)
        for _ in range(min(_MOST_PARENTS, len(columns) - 1)):
            strata = {c: stratum * sizes[c] + columns[c] for c in candidates if c not in family}
            left = {c: entropy(s * sizes[child] + own) - entropy(s) for c, s in strata.items()}
            parent = min(left, key=left.__getitem__)
            family, stratum = (*family, parent), np.unique(strata[parent], return_inverse=True)[1]
            yield family
