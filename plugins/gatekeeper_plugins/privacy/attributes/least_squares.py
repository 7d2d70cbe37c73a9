"""Fit a release's three-way marginals by least squares, and read off each person's secrets.

A secret is a yes or a no. Each synthetic row gives one equation: its secret is the sum of a weight
for each pair of its other values. The solution keeps every marginal of two columns and the secret,
and those are the queries of a linear reconstruction attack.
"""

from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Ints, Mask
from gatekeeper.workers import run_blocks
from gatekeeper_plugins.privacy.attributes.cells import MOST_LEVELS, Levels, Ranks, Singles

MOST_PAIRS = 630  # all that 35 columns have, each column with itself included
_STEPS, _MOST_PASSES = 40_000, 5  # a small release is gone through more than once
_FIRST_RATE = 0.8  # it falls to 0, which keeps the fit from following the release's own noise


@dataclass(frozen=True, repr=False)
class _Equations:
    people: Levels  # rows by columns
    release: Levels
    pairs: Ranks


def reconstruct(
    people: Levels, release: Levels, columns: Ints, answers: Mask, rng: np.random.Generator
) -> Singles:
    """Secrets by people: how far the chance of a yes is above or below the release's share.

    `people` and `release` are columns by rows. `answers` has the secret of each of `columns` in
    each row of the release. No secret is read from its own column.
    """
    from gatekeeper.stats.kaczmarz import AT_ONCE  # numba is slow to import

    pairs = np.column_stack(np.triu_indices(len(release))).astype(np.int32)
    pairs = pairs[np.sort(rng.permutation(len(pairs))[:MOST_PAIRS])]
    order = rng.permutation(release.shape[1])
    equations = _Equations(people.T.copy(), release.T[order].copy(), pairs)
    cuts = range(AT_ONCE, len(columns), AT_ONCE)
    blocks = list(zip(np.split(columns, cuts), np.split(answers[:, order], cuts), strict=True))
    return np.concatenate(run_blocks("Reconstructing", _solve, equations, blocks))


def _solve(equations: _Equations, block: tuple[Ints, Mask]) -> Singles:
    from gatekeeper.stats.kaczmarz import AT_ONCE, kaczmarz, no_weights

    (columns, answers), pairs, rows = block, equations.pairs, equations.release
    # A full block fills the processor's vector registers, so spare places are left as zeros.
    secrets, usable, errors = (
        np.zeros((len(part), AT_ONCE), np.float32) for part in (rows, pairs, equations.people)
    )
    secrets[:, : len(columns)] = answers.T - answers.mean(axis=1, dtype=np.float32)
    usable[:, : len(columns)] = (pairs[:, :, None] != columns).all(axis=1)
    weights = no_weights(len(pairs), MOST_LEVELS)
    passes = min(max(_STEPS // len(rows), 1), _MOST_PASSES)
    falling = np.linspace(_FIRST_RATE / len(pairs), 0, passes * len(rows), dtype=np.float32)
    for rates in falling.reshape(passes, -1):
        kaczmarz(rows, pairs, usable, rates, weights, secrets.copy())
    kaczmarz(equations.people, pairs, usable, np.zeros(len(errors), np.float32), weights, errors)
    return -errors.T[: len(columns)]
