"""Can a column be solved for, person by person, from the marginals that the release keeps?"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from gatekeeper.plugin import (
    Diagnosis,
    Estimate,
    Finding,
    Floats,
    Group,
    Ints,
    Lack,
    Mask,
    Measure,
    Measurement,
    TableMetric,
    TableStudy,
    UnmeasurableError,
)
from gatekeeper.stats.intervals import Z95
from gatekeeper_plugins.privacy.attributes.cells import Levels, Singles
from gatekeeper_plugins.privacy.attributes.least_squares import reconstruct
from gatekeeper_plugins.privacy.attributes.lookup import secrets_of
from gatekeeper_plugins.privacy.attributes.targets import Targets, cells_of, targets_of

ADVANTAGE = Measure(
    "reconstruction.advantage",
    "Secrets solved for from the release’s tables",
    "How much better a column that is solved for from the release’s cross-tables correlates with "
    "the truth for people of the source than for others: 0 is no better, and 1 is all of it.",
    Group.PRIVACY,
    "lower",
    breach="The release keeps so many cross-tables so exactly that single people’s values can be "
    "solved for.",
    advice="Model fewer interactions, regularise the model, or add noise to the counts it keeps.",
    term="linear reconstruction attack",
)

_FEWEST_ANSWERS = 10  # of the rarer kind, on the smaller side, for the test's normal approximation
_FARTHEST = 3  # standard deviations that one person's guess may count for


class Reconstruction(TableMetric):
    """Solves for each sensitive column from all the release’s tables of that column by two
    others, given every person’s other columns (after Annamalai, Gadotti and Rocher 2024). The
    holdout is the control. Where the schema marks nothing as sensitive, every column is tried."""

    name = "reconstruction"
    measures = (ADVANTAGE,)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        targets, names = targets_of(study), study.real.features
        people, release = np.hsplit(cells_of(targets, study.release).levels, [len(targets.table)])
        cuts = np.array([_most_even_cut(levels) for levels in people], np.uint8)[:, None]
        truths = people > cuts
        is_secret = np.isin(names, secrets_of(study.real, ()))
        columns = np.flatnonzero(is_secret & _is_varied(truths, targets))
        if not len(columns):
            reason = "Too few people differ from the rest in any column that could be solved for."
            raise UnmeasurableError(Lack.SUBJECT, reason)
        answers = release[columns] > cuts[columns]
        guesses = reconstruct(people, release, columns, answers, study.rng("equations"))
        both = zip(guesses, truths[columns], strict=True)
        gaps, variances = np.stack([_gaps(*pair, targets) for pair in both], axis=1)
        estimate, chosen = _cross_fitted(gaps, variances)
        worst = tuple(dict.fromkeys(names[column] for column in columns[chosen]))
        diagnosis = Diagnosis(ADVANTAGE.breach, worst, ADVANTAGE.advice)
        yield Measurement(ADVANTAGE, estimate, diagnosis=diagnosis)


def _most_even_cut(levels: Levels) -> int:
    return int(np.abs(np.bincount(levels).cumsum() - len(levels) / 2).argmin())


def _is_varied(truths: Mask, targets: Targets) -> Mask:
    share, smaller = truths.mean(axis=1), min(targets.is_member.sum(), (~targets.is_member).sum())
    return np.asarray(np.minimum(share, 1 - share) * smaller >= _FEWEST_ANSWERS)


def _gaps(guess: Singles, truth: Mask, targets: Targets) -> Floats:
    """For each half, the source's correlation less the holdout's; and then the variances."""
    products = _standardised(guess).clip(-_FARTHEST, _FARTHEST) * _standardised(truth)
    people = np.bincount(targets.stratum).reshape(2, 2).clip(1)
    means = np.bincount(targets.stratum, products).reshape(2, 2) / people
    return np.array([means[:, 0] - means[:, 1], products.var() * (1 / people).sum(axis=1)])


def _standardised(values: Singles | Mask) -> Floats:
    centred = values - values.mean(dtype=np.float64)
    return np.asarray(centred / (centred.std() or 1))


def _cross_fitted(gaps: Floats, variances: Floats) -> tuple[Estimate, Ints]:
    """Each half is scored on the column that did best on the other. Both are columns by halves."""
    chosen = (gaps - Z95 * np.sqrt(variances)).argmax(axis=0)
    value = float(gaps[chosen, (1, 0)].mean())
    margin = Z95 * math.sqrt(variances[chosen, (1, 0)].sum()) / 2
    z = gaps[chosen].sum(axis=1) / np.sqrt(variances[chosen].sum(axis=1)).clip(1e-12)
    p_value = min(1.0, float(ndtr(-z.max())) * len(gaps))
    value, low, high = np.clip((value, value - margin, value + margin), 0, 1).tolist()
    return Estimate(value, low, high, 0.0, p_value), chosen
