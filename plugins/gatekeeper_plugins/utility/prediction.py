"""Train on synthetic, test on real: whether the release teaches what the real data does."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from pydantic import Field

from gatekeeper.exhibits import RocCurves, Side
from gatekeeper.plugin import (
    Diagnosis,
    Estimate,
    Finding,
    Floats,
    Group,
    Lack,
    Measure,
    Measurement,
    Table,
    TableMetric,
    TableStudy,
    UnmeasurableError,
)
from gatekeeper_plugins.statistics.half_samples import deal
from gatekeeper_plugins.statistics.sampling import some_people
from gatekeeper_plugins.utility.importance import NDCG, compare_rankings, ndcg
from gatekeeper_plugins.utility.learners import UNTUNED, Trees
from gatekeeper_plugins.utility.rounds import (
    EXPLAINED_ROWS,
    LINEAR,
    SIDES,
    TREES,
    Performance,
    Round,
    jackknife_margin,
    play,
)
from gatekeeper_plugins.utility.task import PredictionTask

BREACH = "A model trained on the release predicts real outcomes worse than it should."
ADVICE = "Synthesize the target from the columns that predict it."
NO_HOLDOUT = (
    "There is no holdout with enough cases, so the synthesizer saw the real people who were "
    "tested on, which flatters the release."
)

REAL = Measure(
    "utility.auc_real",
    "Prediction from real data",
    "How often a model trained on the real data ranks two other real people’s outcomes rightly.",
    Group.UTILITY,
    "higher",
    breach="The target cannot be predicted well, even from the real data.",
    term="train on real, test on real",
)
SYNTHETIC = Measure(
    "utility.auc_synthetic",
    "Prediction from the release",
    "How often a model trained on the release ranks two real people’s outcomes rightly.",
    Group.UTILITY,
    "higher",
    breach=BREACH,
    advice=ADVICE,
    term="train on synthetic, test on real",
)
GAP = Measure(
    "utility.auc_gap",
    "Drop in prediction score",
    "How much lower a model scores on real outcomes when trained on the release instead of the "
    "real data, on a scale from 0.5, which is guessing, to 1, which is always right.",
    Group.UTILITY,
    "lower",
    range=(-1.0, 1.0),
    breach=BREACH,
    advice=ADVICE,
    upheld="A model trained on the release predicts about as well as one trained on real data.",
    term="TRTR − TSTR gap",
)


class TrainOnSynthetic(TableMetric):
    """LightGBM and a regression are trained on each table to predict the target, and scored by AUC
    on real people whom neither saw. Columns tied to the target by a formula are left out.
    LightGBM's predictors are ranked by their SHAP values, and the rankings compared by nDCG.
    """

    name = "utility"
    measures = (REAL, SYNTHETIC, GAP, NDCG)
    costly = True

    repeats: int = Field(5, ge=1, le=100)
    trials: int = Field(0, ge=0, le=1000)  # of LightGBM's settings, for each table in each repeat
    rows: int = Field(10_000, ge=100)  # of each table, at most

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        task, rng = PredictionTask.of(study, self.rows), study.rng(self.name)
        test = task.real
        if task.holdout is not None and task.can_score(task.holdout):
            test = task.holdout
        rounds = list(play(task, test, self.repeats, self.trials, rng))
        yield from _measurements(task, test, rounds)
        yield from (_roc(task, test, rounds, model) for model in (TREES, LINEAR))
        real, synthetic = (np.array([one.importance[side] for one in rounds]) for side in SIDES)
        margin = jackknife_margin(np.array(list(map(ndcg, real, synthetic))))
        means = real.mean(axis=0), synthetic.mean(axis=0)
        yield from compare_rankings(task.predictors, *means, _ndcg_of_halves(task, rng), margin)


def _measurements(
    task: PredictionTask, test: Table, rounds: Sequence[Round]
) -> Iterator[Measurement]:
    real, synthetic = (
        {_name(task, m): Performance.of(task, test, rounds, m, side) for m in (TREES, LINEAR)}
        for side in SIDES
    )
    if not len(real[TREES].aucs):
        raise UnmeasurableError(Lack.EVIDENCE, "No repeat was tested on both outcomes.")
    gaps = {model: real[model] - synthetic[model] for model in real}
    ideal = {model: float(found.aucs.mean()) for model, found in real.items()}
    diagnosis = Diagnosis("", (task.target,), ADVICE)
    caveats = (NO_HOLDOUT if test is task.real else "", task.note)
    for measure, found, references in (
        (REAL, real, ideal),
        (SYNTHETIC, synthetic, ideal),
        (GAP, gaps, dict.fromkeys(gaps, 0.0)),
    ):
        by = {
            m: _estimate(measure, p, p.margin(task, test), references[m]) for m, p in found.items()
        }
        note = " ".join(filter(None, (_spreads(found), *(caveats if measure is GAP else ()))))
        yield Measurement.of_parts(measure, by, note, diagnosis)


def _name(task: PredictionTask, model: str) -> str:
    return model if model == TREES else f"{'linear' if task.is_amount else 'logistic'} {model}"


def _estimate(measure: Measure, found: Performance, margin: float, reference: float) -> Estimate:
    mean = found.aucs.mean()
    value, low, high = np.clip([mean, mean - margin, mean + margin], *measure.range).tolist()
    return Estimate(value, low, high, reference)


def _spreads(found: Mapping[str, Performance]) -> str:
    each = (f"{model} ± {p.aucs.std():.3f}" for model, p in found.items())
    return f"Standard deviation over the repeats: {', '.join(each)}."


def _roc(task: PredictionTask, test: Table, rounds: Sequence[Round], model: str) -> RocCurves:
    """For the first question, from each tested row's mean score."""
    tested = np.concatenate([one.tested for one in rounds])
    rows, place, times = np.unique(tested, return_inverse=True, return_counts=True)

    def mean_scores(side: Side) -> Floats:
        scores = np.concatenate([one.scores[model, side][:, 0] for one in rounds])
        return np.bincount(place, scores) / times

    question = ""
    if task.is_amount:
        question = ", high against low"
    elif len(task.levels) > 1:
        question = ", its commonest label against the rest"
    return RocCurves(
        title=f"Predicting {task.target}{question}, by {_name(task, model)}",
        how_to_read="The nearer a curve is to the top left corner, the better its model predicts "
        "real people, and the two should be close.",
        group=Group.UTILITY,
        about=GAP.name,
        truth=task.answers(test)[rows, 0],
        person=test.person[rows],
        scores={side: mean_scores(side) for side in SIDES},
    )


def _ndcg_of_halves(task: PredictionTask, rng: np.random.Generator) -> float:
    half = deal(task.real.person, 2, rng)[0] == 0
    explained = some_people(task.real, EXPLAINED_ROWS, rng)
    first, second = (Trees(task, task.real.take(rows), UNTUNED) for rows in (half, ~half))
    return ndcg(first.importance(explained), second.importance(explained))
