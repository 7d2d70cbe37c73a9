"""How well boosted trees tell a release's rows from real ones, on people that they did not see."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gatekeeper.plugin import Estimate, Floats, Ints, Mask, Table, stack
from gatekeeper.plugin.synthesis import pooled
from gatekeeper.stats import Z95
from gatekeeper_plugins.statistics.half_samples import deal
from gatekeeper_plugins.statistics.roc import auc_with_influence, standard_error
from gatekeeper_plugins.statistics.sampling import some_people


@dataclass(frozen=True, repr=False)
class Discrimination:
    auc: Estimate
    spread: float  # the standard deviation of the folds' AUCs
    pmse: Estimate  # over that of the same model when people's sides are shuffled
    giveaways: Mapping[str, float]  # each column's share of the credit, largest first
    sampled: bool

    @property
    def culprits(self) -> tuple[str, ...]:
        """The few columns that do most to give the release away."""
        top = list(self.giveaways.items())[:5]
        return tuple(name for name, share in top if share > top[0][1] / 4)


def discriminate(
    real: Table,
    release: Table,
    rng: np.random.Generator,
    *,
    rows: int = 10_000,
    folds: int = 5,
    trees: int = 60,
) -> Discrimination:
    """Each table needs a feature, and at least `folds` people.

    At most `rows` rows of each are used, and no more of the release than of the real table, since
    more rows would give the same flaw a worse score.
    """
    names, size = real.features, len(real) + len(release)
    real, release = pooled(real, real), pooled(real, release)
    real = some_people(real.select(names), rows, rng)
    both = stack([real, some_people(release.select(names), len(real), rng)])
    synthetic = np.arange(len(both)) >= len(real)
    unit = _units(both, synthetic, folds)
    fold = np.concatenate([deal(unit[side], folds, rng)[0] for side in (~synthetic, synthetic)])
    model = _Model(both, trees, rng)
    tests = [fold == number for number in range(folds)]
    scores, helped = zip(*(model.fit(synthetic, test) for test in tests), strict=True)
    auc, spread = _auc(synthetic, unit, tests, scores)
    pmse = _pmse(scores, model.fit(_shuffled(synthetic, unit, rng), tests[0])[0])
    return Discrimination(auc, spread, pmse, _credit(names, helped), len(both) < size)


class _Model:
    def __init__(self, table: Table, trees: int, rng: np.random.Generator) -> None:
        # Ranks keep every difference that single precision would lose. Blanks come first.
        ranks = [pd.factorize(table.values(name), sort=True)[0] for name in table.columns]
        self.columns = np.array(ranks)
        self.is_label = np.array([column.is_categorical for column in table.columns.values()])
        self.trees, self.rng = trees, rng

    def fit(self, truth: Mask, test: Mask) -> tuple[Floats, Floats]:
        """The log-odds of the test rows, and each column's help. The two sides weigh the same."""
        from gatekeeper.stats.boosting import boost  # numba is slow to import

        sizes = np.bincount(truth[~test], minlength=2).clip(1)
        weight = np.where(test, 0.0, (sizes.min() / sizes)[truth.astype(int)])
        score, helped = boost(self.columns, self.is_label, truth, weight, self.trees, self.rng)
        return score[test], helped


def _units(both: Table, synthetic: Mask, folds: int) -> Ints:
    """What must stay in one fold: a person, or a row that one table repeats beyond chance.

    Where rows coincide by chance, they do so across the tables too, and the two effects cancel.
    Keeping only one kind together would make any table with few distinct rows look like a copy.
    """
    if both.people < len(both):
        return both.person
    row = pd.factorize(pd.util.hash_pandas_object(both.frame, index=False))[0]
    unit = len(both) + np.arange(len(both))
    for side in (synthetic, ~synthetic):
        here, there = (np.bincount(row[rows], minlength=len(row)) for rows in (side, ~side))
        repeated = (here > 1) & (there == 0)
        twice_chance = np.count_nonzero(here * there) * here.sum() / there.sum()
        if repeated.sum() > twice_chance and np.count_nonzero(here) >= folds:
            unit = np.where(repeated[row], row, unit)
    return unit


def _auc(
    truth: Mask, unit: Ints, tests: list[Mask], scores: tuple[Floats, ...]
) -> tuple[Estimate, float]:
    aucs, influence = np.empty(len(tests)), np.empty(len(truth))
    for number, (test, score) in enumerate(zip(tests, scores, strict=True)):
        aucs[number], influence[test] = auc_with_influence(truth[test], score)
    # Each person is scored by the others and helps to score them, which doubles the variance.
    margin = Z95 * math.sqrt(2) * standard_error(influence / len(tests), unit)
    auc = float(aucs.mean())
    return Estimate(auc, max(0.0, auc - margin), min(1.0, auc + margin), 0.5), float(aucs.std())


def _shuffled(truth: Mask, unit: Ints, rng: np.random.Generator) -> Mask:
    _, first, who = np.unique(unit, return_index=True, return_inverse=True)
    return rng.permutation(truth[first])[who]


def _pmse(scores: tuple[Floats, ...], by_chance: Floats) -> Estimate:
    def pmse(score: Floats) -> float:
        return float(np.square(np.tanh(score / 2) / 2).mean()) + 1e-6

    return Estimate(pmse(np.concatenate(scores)) / pmse(by_chance), reference=1.0)


def _credit(names: list[str], helped: tuple[Floats, ...]) -> dict[str, float]:
    credit = np.sum(helped, axis=0).clip(0)
    order = np.argsort(-credit, kind="stable")
    return {names[j]: float(credit[j] / credit.sum()) for j in order if credit[j] > 0}
