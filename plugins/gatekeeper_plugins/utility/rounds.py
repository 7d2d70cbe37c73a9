"""Train on each table and score on real people, several times over."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gatekeeper.exhibits import Side
from gatekeeper.plugin import Floats, Ints, Table
from gatekeeper.stats import Z95
from gatekeeper_plugins.statistics.half_samples import deal
from gatekeeper_plugins.statistics.roc import standard_error
from gatekeeper_plugins.statistics.sampling import some_people
from gatekeeper_plugins.utility.learners import Trees, linear_scores, mean_auc, tuned
from gatekeeper_plugins.utility.task import PredictionTask

FOLDS = 5
EXPLAINED_ROWS = 150  # in each round; SHAP values cost far more than scores
SIDES = (Side.REAL, Side.SYNTHETIC)
TREES, LINEAR = "LightGBM", "regression"


@dataclass(frozen=True, repr=False)
class Round:
    """Models of four fifths of each table, and what they said of the rows in `tested`."""

    tested: Ints  # positions in the table that is scored on
    scores: Mapping[tuple[str, Side], Floats]
    importance: Mapping[Side, Floats]


def play(
    task: PredictionTask, test: Table, repeats: int, trials: int, rng: np.random.Generator
) -> Iterator[Round]:
    """When `test` is the real table, each round scores the fifth of it that it left out."""
    for repeat in range(repeats):
        if repeat % FOLDS == 0:
            folds = [deal(table.person, FOLDS, rng)[0] for table in (task.real, task.release)]
        kept = [fold != repeat % FOLDS for fold in folds]
        tested = np.flatnonzero(~kept[0]) if test is task.real else np.arange(len(test))
        asked = test.take(tested)
        explained = some_people(asked, EXPLAINED_ROWS, rng)
        scores, importance = {}, {}
        for side, table, rows in zip(SIDES, (task.real, task.release), kept, strict=True):
            train = table.take(rows)
            trees = Trees(task, train, tuned(task, train, trials, rng))
            scores[TREES, side] = trees.scores(asked)
            scores[LINEAR, side] = linear_scores(task, train, asked)
            importance[side] = trees.importance(explained)
        yield Round(tested, scores, importance)


@dataclass(frozen=True, repr=False)
class Performance:
    """One model's AUC in each round, and each test row's part in the error of their mean."""

    aucs: Floats
    influence: Floats

    @classmethod
    def of(
        cls, task: PredictionTask, test: Table, rounds: Sequence[Round], model: str, side: Side
    ) -> "Performance":
        aucs, influence = [], np.zeros(len(test))
        for one in rounds:
            if found := mean_auc(task, test.take(one.tested), one.scores[model, side]):
                aucs.append(found[0])
                influence[one.tested] += found[1]
        return cls(np.array(aucs), influence / max(len(aucs), 1))

    def __sub__(self, other: "Performance") -> "Performance":
        return Performance(self.aucs - other.aucs, self.influence - other.influence)

    def margin(self, task: PredictionTask, test: Table) -> float:
        """Half the 95% interval, for the luck of who was tested and of who was trained on."""
        testing = Z95 * standard_error(self.influence, test.person)
        # Without a holdout the same people do both, and the two cannot be told apart.
        training = testing if test is task.real else jackknife_margin(self.aucs)
        return float(np.hypot(testing, training))


def jackknife_margin(by_round: Floats) -> float:
    return float(Z95 * np.sqrt(FOLDS - 1) * by_round.std())
