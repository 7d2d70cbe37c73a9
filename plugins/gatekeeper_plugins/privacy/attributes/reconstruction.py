"""Can a column be solved for, person by person, from the marginals that the release keeps?"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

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
    seeded,
)
from gatekeeper.stats import Z95
from gatekeeper_plugins.privacy.attributes.cells import Levels, Singles
from gatekeeper_plugins.privacy.attributes.least_squares import reconstruct
from gatekeeper_plugins.privacy.attributes.lookup import secrets_of
from gatekeeper_plugins.privacy.attributes.targets import (
    Targets,
    cells_of,
    has_control,
    if_beyond_chance,
    members_of,
    targets_of,
)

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
_SMOOTHER = 1.5  # how much better an honest release may predict than half of the source does
_FARTHEST = 3  # standard deviations that one person's guess may count for


class Reconstruction(TableMetric):
    """Solves for each sensitive column from all the release’s tables of that column by two
    others, given every person’s other columns (after Annamalai, Gadotti and Rocher 2024). The
    holdout is the control. Where the schema marks nothing as sensitive, every column is tried."""

    name = "reconstruction"
    measures = (ADVANTAGE,)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        if not has_control(study):
            yield if_beyond_chance(_attack(study, members_of(study), _against_the_source), study)
        elif found := _attack(study, targets_of(study), _against_the_holdout):
            yield found
        else:
            reason = "Too few people differ from the rest in any column that could be solved for."
            raise UnmeasurableError(Lack.SUBJECT, reason)


@dataclass(frozen=True, repr=False)
class _Problem:
    """Each secret is whether a column's level is above its cut. Levels are columns by rows."""

    targets: Targets
    people: Levels
    release: Levels
    columns: Ints
    cuts: Levels
    seed: int

    def guesses(self, people: Levels, release: Levels) -> Singles:
        answers = release[self.columns] > self.cuts
        return reconstruct(people, release, self.columns, answers, seeded(self.seed, "equations"))

    def products(self, guesses: Singles) -> Iterator[Floats]:
        """For each secret, each person's part in the correlation of guess and truth."""
        for guess, truth in zip(guesses, self.people[self.columns] > self.cuts, strict=True):
            yield _standardised(guess).clip(-_FARTHEST, _FARTHEST) * _standardised(truth)


def _attack(
    study: TableStudy, targets: Targets, gaps: Callable[[_Problem], Iterator[Floats]]
) -> Measurement | None:
    cells = cells_of(targets, study.release)
    people, release = np.hsplit(cells.levels, [cells.real_rows])
    cuts = np.array([_most_even_cut(levels) for levels in people], np.uint8)[:, None]
    share, sides = (people > cuts).mean(axis=1), np.unique(targets.is_member, return_counts=True)[1]
    is_varied = np.minimum(share, 1 - share) * sides.min() >= _FEWEST_ANSWERS
    columns = np.flatnonzero(is_varied & np.isin(cells.names, secrets_of(study.real, ())))
    if not len(columns):
        return None
    problem = _Problem(targets, people, release, columns, cuts[columns], study.seed)
    estimate, chosen = _cross_fitted(*np.stack(list(gaps(problem)), axis=1))
    worst = tuple(dict.fromkeys(cells.names[column] for column in columns[chosen]))
    diagnosis = Diagnosis(ADVANTAGE.breach, worst, ADVANTAGE.advice)
    return Measurement(ADVANTAGE, estimate, diagnosis=diagnosis)


def _most_even_cut(levels: Levels) -> int:
    return int(np.abs(np.bincount(levels).cumsum() - len(levels) / 2).argmin())


def _against_the_holdout(problem: _Problem) -> Iterator[Floats]:
    """For each secret: each half's correlation in the source less the holdout, and its variance."""
    stratum = problem.targets.stratum
    people = np.bincount(stratum).reshape(2, 2).clip(1)
    for products in problem.products(problem.guesses(problem.people, problem.release)):
        means = np.bincount(stratum, products).reshape(2, 2) / people
        yield np.array([means[:, 0] - means[:, 1], products.var() * (1 / people).sum(axis=1)])


def _against_the_source(problem: _Problem) -> Iterator[Floats]:
    """The same, less the correlation of guesses that are fitted to the other half of the people.

    Those come from fewer and noisier rows than an honest release may have, and so count for more.
    """
    half, people = problem.targets.half, problem.people
    rows = seeded(problem.seed, "rows").permutation(problem.release.shape[1])
    release = problem.release[:, rows[: len(half)]]
    controls = np.empty((len(problem.columns), len(half)), np.float32)
    for own in (half == 0, half == 1):
        controls[:, own] = problem.guesses(people[:, own], people[:, ~own])
    guesses, sizes = problem.guesses(people, release), np.bincount(half)
    for attack, control in zip(problem.products(guesses), problem.products(controls), strict=True):
        control -= min(control.mean(), 0)  # guesses that are worse than none were only unlucky
        gaps = attack - _SMOOTHER * control
        yield np.array([np.bincount(half, gaps) / sizes, gaps.var() / sizes])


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
