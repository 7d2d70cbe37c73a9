"""Whether a model of the release relies on the columns that a model of the real data does."""

from collections.abc import Iterator, Sequence

import numpy as np

from gatekeeper.exhibits import Bars, Side
from gatekeeper.plugin import (
    Diagnosis,
    Estimate,
    Finding,
    Floats,
    Group,
    Lack,
    Measure,
    Measurement,
    Unavailable,
    Unit,
)

MOST_DRAWN = 12

NDCG = Measure(
    "importance.ndcg",
    "Ranking of predictors",
    "How closely a model of the release ranks the predictors as a model of the real data does "
    "(nDCG): 1 is the same order.",
    Group.UTILITY,
    "higher",
    breach="A model trained on the release relies on other columns than it should.",
    advice="Synthesize the target from the columns that predict it.",
    term="nDCG of feature importance",
)


def ndcg(gains: Floats, ranking: Floats) -> float:
    """The gains in the order of `ranking`, over their best order. Ties share their places."""
    from sklearn.metrics import ndcg_score

    return float(ndcg_score([gains], [ranking])) if len(gains) > 1 and gains.any() else 1.0


def compare_rankings(
    names: Sequence[str], real: Floats, synthetic: Floats, reference: float, margin: float
) -> Iterator[Finding]:
    """`real` and `synthetic` are each predictor's mean absolute SHAP value."""
    if len(names) < 2 or not real.any():
        yield Unavailable(NDCG, Lack.SUBJECT, "The real model has no predictors to rank.")
        return
    value = ndcg(real, synthetic)
    figures = Estimate(value, max(0.0, value - margin), min(1.0, value + margin), reference)
    note = (
        f"A random order scores {ndcg(real, np.zeros(len(real))):.2f}. The reference compares two "
        "halves of the real data, so it errs low."
    )
    real, synthetic = (found / (found.sum() or 1) for found in (real, synthetic))
    neglected = tuple(names[place] for place in np.argsort(synthetic - real, kind="stable")[:2])
    diagnosis = Diagnosis("", neglected, NDCG.advice)
    yield Measurement(NDCG, figures, note=note, diagnosis=diagnosis)
    yield Bars(
        title="What each model relies on",
        how_to_read="The longer the bar, the more that column moves the predictions (SHAP), and "
        "the two models should agree.",
        group=Group.UTILITY,
        about=NDCG.name,
        axis="Share of the model’s reliance",
        unit=Unit.SHARE,
        bars={
            names[at]: {Side.REAL: Estimate(real[at]), Side.SYNTHETIC: Estimate(synthetic[at])}
            for at in np.argsort(-real, kind="stable")[:MOST_DRAWN]
        },
    )
