"""Whether a regression on the release supports the same conclusions (Karr et al. 2006)."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from gatekeeper.exhibits import Bars, Side
from gatekeeper.plugin import (
    Diagnosis,
    Estimate,
    Finding,
    Floats,
    Group,
    Ints,
    Lack,
    Measure,
    Measurement,
    TableMetric,
    TableStudy,
    Unit,
    UnmeasurableError,
)
from gatekeeper.stats import Z95, terms
from gatekeeper_plugins.utility.coefficients import Fit, overlap, swept
from gatekeeper_plugins.utility.task import FEWEST_CASES, PredictionTask

RIDGE = 0.01  # too weak to move an estimate, but it keeps a separated one finite
MOST_BLANK = 0.5
MOST_SHARED = 0.5  # of a term's variance, with the terms before it: a variance inflation of 2
MOST_DRAWN = 12

OVERLAP = Measure(
    "inference.ci_overlap",
    "Overlap of regression intervals",
    "How much the 95% intervals of a regression’s coefficients overlap, on average, when it is "
    "fitted to each table.",
    Group.UTILITY,
    "higher",
    unit=Unit.SHARE,
    breach="A regression on the release leads to other conclusions than on the real data.",
    advice="Synthesize the target from all the columns that predict it.",
    term="confidence interval overlap",
)


class Regression(TableMetric):
    """The target is regressed on its strongest distinct predictors in each table, by logistic
    regression or least squares, with standard errors clustered by person. Each coefficient's two
    95% intervals are compared by the share of each that the other covers.
    """

    name = "regression"
    measures = (OVERLAP,)

    terms: int = Field(20, ge=1, le=200)  # at most, and no more than one for every ten cases
    rows: int = Field(50_000, ge=100)  # of each table, at most

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        task = PredictionTask.of(study, self.rows)
        outcome = np.concatenate([task.outcomes(t)[:, 0] for t in (task.real, task.release)])
        columns, design = _strongest(task, outcome, self.terms)
        size = len(task.real)
        real = fit(design[:size], outcome[:size], task.real.person, task.is_amount)
        release = fit(design[size:], outcome[size:], task.release.person, task.is_amount)
        rng = study.rng(self.name)
        second, again = real.resized(task.real.people, task.release.people), real.redrawn(rng)
        found, chance = overlap(real, release), overlap(again, second.redrawn(rng)).mean(axis=0)
        value, margin = found.mean(), Z95 * overlap(again, release.redrawn(rng)).mean(axis=1).std()
        figures = np.clip([value, value - margin, value + margin, chance.mean()], 0, 1).tolist()
        bars = _bars(columns, found, chance)
        diagnosis = Diagnosis("", tuple(bars.bars)[:3], OVERLAP.advice)
        yield Measurement(OVERLAP, Estimate(*figures), note=task.note, diagnosis=diagnosis)
        yield bars


def fit(design: Floats, outcome: Floats, person: Ints, is_amount: bool) -> Fit:
    """Newton's method, and the sandwich estimate of the errors."""
    design = np.column_stack([np.ones(len(design)), design])
    coefficients, ridge = np.zeros(design.shape[1]), RIDGE * np.eye(design.shape[1])
    for _ in range(100):
        linear = design @ coefficients
        expected = linear if is_amount else (1 + np.tanh(linear / 2)) / 2
        weight = 1.0 if is_amount else expected * (1 - expected)
        bread = np.linalg.inv((design.T * weight) @ design + ridge)
        step = bread @ (design.T @ (outcome - expected) - RIDGE * coefficients)
        coefficients += step / max(1, np.abs(step).max())  # a long step can overshoot
        if np.abs(step).max() < 1e-8:
            break
    who = np.unique(person, return_inverse=True)[1]
    pulls = np.array([np.bincount(who, term * (outcome - expected)) for term in design.T])
    # Where a term predicts perfectly the sandwich collapses, so the textbook error is its floor.
    textbook = bread.diagonal() * (np.var(outcome - expected) if is_amount else 1.0)
    errors = np.sqrt(np.maximum(np.square(bread @ pulls).sum(axis=1), textbook))
    return Fit(coefficients[1:], errors[1:].clip(1e-6))


def _strongest(task: PredictionTask, outcome: Floats, most: int) -> tuple[list[str], Floats]:
    """Terms and their columns, by forward selection on both tables, so as to favour neither."""
    candidates = [*_candidates(task)]
    if not candidates:
        raise UnmeasurableError(Lack.SUBJECT, "No predictor varies enough for a regression.")
    size, design = len(task.real), np.column_stack([term for _, term in candidates])
    cases = size if task.is_amount else int(min(outcome[:size].sum(), (1 - outcome[:size]).sum()))
    left = np.corrcoef(np.column_stack([design, outcome]).T)
    chosen: list[int] = []
    for _ in range(min(most, task.real.people // FEWEST_CASES, cases // FEWEST_CASES)):
        own = left.diagonal()[:-1]
        gain = np.where(own > 1 - MOST_SHARED, left[-1, :-1] ** 2 / own.clip(1e-9), -1)
        if gain.max() < 0:
            break
        chosen.append(best := int(gain.argmax()))
        left = swept(left, best)
    return [candidates[at][0] for at in chosen], design[:, chosen]


def _candidates(task: PredictionTask) -> Iterator[tuple[str, Floats]]:
    """Amounts and labels, as a person would model them: whether a cell is blank is no term."""
    real = task.real
    for name in task.predictors:
        if np.isnan(real.amounts(name)).mean() > MOST_BLANK:
            continue
        both = np.vstack([terms(real, table, name, blanks=False) for table in (real, task.release)])
        for term in both.T:
            if (term[: len(real)] != np.median(term[: len(real)])).sum() >= FEWEST_CASES:
                yield name, term


def _bars(columns: list[str], found: Floats, chance: Floats) -> Bars:
    terms_of = {name: np.array(columns) == name for name in columns}
    worst = sorted(terms_of, key=lambda name: found[terms_of[name]].mean())[:MOST_DRAWN]
    return Bars(
        title="Overlap of each predictor’s interval",
        how_to_read="A synthetic bar much shorter than the real one marks a column whose effect on "
        "the target differs in the release.",
        group=Group.UTILITY,
        about=OVERLAP.name,
        axis="Overlap of the 95% intervals",
        unit=Unit.SHARE,
        bars={
            name: {
                Side.REAL: Estimate(float(chance[terms_of[name]].mean())),
                Side.SYNTHETIC: Estimate(float(found[terms_of[name]].mean())),
            }
            for name in worst
        },
    )
