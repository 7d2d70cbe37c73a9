"""Fit one design with statsmodels. Importing that is slow, so import this only on use.

Errors are clustered by person. Where a term predicts perfectly that estimate collapses, so the
model's own is its floor.
"""

import numpy as np
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM

from gatekeeper.plugin import Floats, Ints, Mask
from gatekeeper_plugins.utility.analyses.design import Design, UnfittableError
from gatekeeper_plugins.utility.coefficients import Fit, swept

FAMILIES = {"linear": families.Gaussian, "logistic": families.Binomial, "poisson": families.Poisson}


def regress(kind: str, design: Design) -> Fit:
    """NaN for a term that is constant, or that follows from those before it."""
    centred = design.matrix - design.matrix.mean(axis=0)
    scale = centred.std(axis=0)
    kept = _independent(centred / np.where(scale > 0, scale, 1))
    found = np.full((2, len(kept)), np.nan)
    if kept.any():
        standardised = centred[:, kept] / scale[kept]
        try:
            fit = _cox(standardised, design) if kind == "cox" else _glm(kind, standardised, design)
        except (ValueError, np.linalg.LinAlgError):
            raise UnfittableError("the fit does not converge") from None
        found[:, kept] = np.array([fit.coefficients, fit.errors]) / scale[kept]
    return Fit(*found)


def log_risk(design: Design, rows: Mask, horizon: float) -> tuple[float, float]:
    """The log of the Kaplan–Meier risk of the event by `horizon`, and Greenwood's error."""
    time, event = design.time[rows], design.outcome[rows]
    if not event[time <= horizon].any() or time.max() < horizon:
        return np.nan, np.nan
    curve = SurvfuncRight(time, event)
    at = np.searchsorted(curve.surv_times, horizon, side="right") - 1
    risk = 1 - curve.surv_prob[at]
    # Greenwood takes rows as independent. At worst each person counts once.
    return np.log(risk), curve.surv_prob_se[at] / risk * np.sqrt(len(time) / design.people_in(rows))


def _independent(matrix: Floats) -> Mask:
    """Gram–Schmidt on the correlations, in the formula's order."""
    left, kept = matrix.T @ matrix / len(matrix), np.zeros(matrix.shape[1], dtype=bool)
    for term in range(len(kept)):
        if left[term, term] > 1e-9:
            kept[term] = True
            left = swept(left, term)
    return kept


def _glm(kind: str, matrix: Floats, design: Design) -> Fit:
    matrix = np.column_stack([np.ones(len(matrix)), matrix])
    fitted = GLM(design.outcome, matrix, FAMILIES[kind]()).fit()
    scores = fitted.model.score_obs(fitted.params, scale=fitted.scale)
    return Fit(fitted.params[1:], _errors(fitted.cov_params(), scores, design.person)[1:])


def _cox(matrix: Floats, design: Design) -> Fit:
    model = PHReg(design.time, matrix, design.outcome, ties="efron")
    fitted = model.fit(ridge_factor=1e-8)
    covariance = fitted.cov_params()
    if design.people == len(matrix):
        return Fit(fitted.params, np.sqrt(covariance.diagonal()))
    scores = _score_residuals(matrix, design, fitted.params)
    return Fit(fitted.params, _errors(covariance, scores, design.person))


def _errors(covariance: Floats, scores: Floats, person: Ints) -> Floats:
    who = np.unique(person, return_inverse=True)[1]
    by_person = np.array([np.bincount(who, term) for term in scores.T])
    sandwich = np.square(covariance @ by_person).sum(axis=1)
    return np.asarray(np.sqrt(np.maximum(sandwich, covariance.diagonal())))


def _score_residuals(matrix: Floats, design: Design, coefficients: Floats) -> Floats:
    """Lin and Wei (1989), by running sums. statsmodels' own takes time quadratic in the rows."""
    at = np.unique(design.time, return_inverse=True)[1]
    linear = matrix @ coefficients
    weight = np.exp(linear - linear.max())

    def at_risk(values: Floats) -> Floats:
        return np.bincount(at, values)[::-1].cumsum()[::-1]

    total = at_risk(weight)
    mean = np.column_stack([at_risk(weight * term) for term in matrix.T]) / total[:, None]
    hazard = (np.bincount(at, design.outcome) / total)[:, None]
    expected = matrix * hazard.cumsum(axis=0)[at] - (mean * hazard).cumsum(axis=0)[at]
    return np.asarray(design.outcome[:, None] * (matrix - mean[at]) - weight[:, None] * expected)
