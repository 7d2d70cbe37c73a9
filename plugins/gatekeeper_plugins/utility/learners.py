"""The two kinds of model that are trained on each table. Each fits one model for each outcome."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from gatekeeper.plugin import Floats, Table
from gatekeeper.stats import commonest, model_matrix, standardised
from gatekeeper_plugins.statistics.half_samples import deal
from gatekeeper_plugins.statistics.roc import auc_with_influence
from gatekeeper_plugins.utility.task import PredictionTask

if TYPE_CHECKING:
    from lightgbm import Booster

MOST_LABELS = 30
FURTHEST = 10.0  # standard deviations, so that no outlier stalls a linear model
UNTUNED = {"num_iterations": 80, "learning_rate": 0.08, "num_leaves": 15, "lambda_l2": 5.0}
REPEATABLE = {"num_threads": 1, "deterministic": True, "force_col_wise": True, "verbosity": -1}


def mean_auc(task: PredictionTask, test: Table, scores: Floats) -> tuple[float, Floats] | None:
    """Over the questions that `test` answers both ways, with each row's part in the error."""
    answers = task.answers(test)
    found = [
        auc_with_influence(truth, score)
        for truth, score in zip(answers.T, np.broadcast_to(scores, answers.shape).T, strict=True)
        if truth.any() and not truth.all()
    ]
    if not found:
        return None
    return float(np.mean([auc for auc, _ in found])), np.mean([part for _, part in found], axis=0)


def linear_scores(task: PredictionTask, train: Table, test: Table) -> Floats:
    """Logistic regression, or ridge regression for an amount."""
    from sklearn.linear_model import LogisticRegression, Ridge

    known, asked = (
        model_matrix(task.real, table, task.predictors).clip(-FURTHEST, FURTHEST)
        for table in (train, test)
    )

    def scores(outcome: Floats) -> Any:
        if task.is_amount:
            return Ridge().fit(known, outcome).predict(asked)
        if np.ptp(outcome) == 0:
            return np.zeros(len(asked))
        model = LogisticRegression(solver="newton-cholesky")
        return model.fit(known, outcome).decision_function(asked)

    return np.column_stack([scores(outcome) for outcome in task.outcomes(train).T])


class Trees:
    """LightGBM. It is given no column names, since it refuses some."""

    def __init__(self, task: PredictionTask, train: Table, settings: dict[str, float]) -> None:
        import lightgbm

        self.task = task
        columns = [task.real.columns[name] for name in task.predictors]
        labels = [place for place, column in enumerate(columns) if column.is_categorical]
        objective = "regression" if task.is_amount else "binary"
        rows = self._rows(train)
        self.boosters: list[Booster] = [
            lightgbm.train(
                {"objective": objective, "max_bin": 63, **REPEATABLE, **settings},
                lightgbm.Dataset(rows, outcome, categorical_feature=labels),
            )
            for outcome in task.outcomes(train).T
        ]

    def scores(self, test: Table) -> Floats:
        return np.column_stack(self._predict(test, raw_score=True))

    def importance(self, test: Table) -> Floats:
        """Each predictor's mean absolute SHAP value."""
        contributions = np.abs(self._predict(test, pred_contrib=True))
        return np.asarray(contributions.mean(axis=(0, 1))[:-1])  # the last is the intercept

    def _predict(self, test: Table, **what: Any) -> list[Any]:
        rows = self._rows(test)
        return [booster.predict(rows, num_threads=1, **what) for booster in self.boosters]

    def _rows(self, table: Table) -> Floats:
        real = self.task.real
        columns = [
            standardised(real, table, name)
            if real.columns[name].is_numeric
            else commonest(real, table, name, MOST_LABELS) + 1.0
            for name in self.task.predictors
        ]
        return np.column_stack(columns)


def tuned(
    task: PredictionTask, train: Table, trials: int, rng: np.random.Generator
) -> dict[str, float]:
    """The best of `trials` random settings, judged on a quarter of the training people."""
    if trials <= 1:
        return UNTUNED
    judged = deal(train.person, 4, rng)[0] == 0
    learn, check = train.take(~judged), train.take(judged)

    def merit(settings: dict[str, float]) -> float:
        found = mean_auc(task, check, Trees(task, learn, settings).scores(check))
        return found[0] if found else 0.0

    return max(_candidates(trials, rng), key=merit)


def _candidates(trials: int, rng: np.random.Generator) -> Iterator[dict[str, float]]:
    def between(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    yield UNTUNED
    for _ in range(trials - 1):
        yield {
            "num_iterations": round(between(30, 200)),
            "learning_rate": between(0.02, 0.2),
            "num_leaves": round(between(2, 40)),
            "min_data_in_leaf": round(between(5, 60)),
            "lambda_l2": between(0.1, 30),
            "feature_fraction": between(0.5, 1),
        }
