"""What is to be predicted, and from what."""

from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Floats, Lack, Mask, Table, TableStudy, UnmeasurableError
from gatekeeper.plugin.schema import parse
from gatekeeper.stats import commonest, standardised
from gatekeeper_plugins.statistics.sampling import some_people

FEWEST_PEOPLE = 30  # with a known target
FEWEST_CASES = 10  # real people on each side of a question
MOST_CLASSES = 10
CUTS = (0.5, 0.25, 0.75, 0.1, 0.9)  # the quantiles at which a numeric target is questioned


@dataclass(frozen=True, repr=False)
class PredictionTask:
    """Every kind of target is scored as yes-or-no questions, so that each has an AUC.

    Two classes make one question, more make one each, and an amount makes one for each of a few
    real quantiles. The tables hold only the rows whose target is known.
    """

    real: Table
    release: Table
    holdout: Table | None
    target: str
    predictors: list[str]
    is_amount: bool
    levels: Floats  # the classes' ranks, or the amounts, that are asked about
    note: str

    @classmethod
    def of(cls, study: TableStudy, rows: int) -> "PredictionTask":
        """At most about `rows` rows of each table, and no more of the release than of the real."""
        target, predictors = _columns(study.real)
        rng = study.rng("prediction sample")
        known = [_known(table, target) for table in (study.real, study.release)]
        if min(table.people for table in known) < FEWEST_PEOPLE:
            reason = f"Prediction needs {FEWEST_PEOPLE} people with a target in each table."
            raise UnmeasurableError(Lack.EVIDENCE, reason)
        real = some_people(known[0], rows, rng)
        release = some_people(known[1], len(real), rng)
        holdout = None
        if study.holdout is not None:
            holdout = some_people(_known(study.holdout, target), rows, rng)
        is_amount, levels = _levels(real, target)
        note = ""
        if len(real) + len(release) < sum(map(len, known)):
            note = (
                f"A random sample of people was used: up to about {rows:,} rows of each table, "
                "and no more of the release than of the source."
            )
        return cls(real, release, holdout, target, predictors, is_amount, levels, note)

    def answers(self, table: Table) -> Mask:
        """Rows by questions."""
        return _answers(self.real, table, self.target, self.is_amount, self.levels)

    def outcomes(self, table: Table) -> Floats:
        """What models learn, as rows by models: each question's answer, or the amount itself."""
        if self.is_amount:
            return standardised(self.real, table, self.target)[:, None]
        return self.answers(table).astype(float)

    def can_score(self, table: Table) -> bool:
        return bool(_has_cases(self.answers(table), table).all())


def _columns(real: Table) -> tuple[str, list[str]]:
    prediction = real.schema.prediction
    if prediction is None:
        raise UnmeasurableError(Lack.SUBJECT, "No prediction target is named.")
    if prediction.target not in real.features:
        reason = "The prediction target is not a released column of numbers, dates or labels."
        raise UnmeasurableError(Lack.SUBJECT, reason)
    barred = {*prediction.exclude, *_kin(real, prediction.target)}
    predictors = [name for name in real.features if name not in barred]
    if not predictors:
        raise UnmeasurableError(Lack.SUBJECT, "No column is left to predict the target from.")
    return prediction.target, predictors


def _kin(real: Table, target: str) -> set[str]:
    """The target, whatever it is derived from, and whatever is derived from those."""
    inputs = {name: set(parse(text).columns) for name, text in real.schema.derived.items()}
    kin = {target}
    for _ in inputs:
        kin = kin.union(*(inputs.get(name, ()) for name in kin))
    for _ in inputs:
        kin |= {name for name, columns in inputs.items() if columns & kin}
    return kin


def _known(table: Table, target: str) -> Table:
    return table.take(~np.isnan(table.amounts(target)))


def _levels(real: Table, target: str) -> tuple[bool, Floats]:
    values = real.values(target)
    distinct = np.unique(values)
    is_amount = real.columns[target].is_numeric and len(distinct) > 2
    if is_amount:
        cuts = np.quantile(values, CUTS, method="lower").clip(max=distinct[-2])
        levels = np.array(list(dict.fromkeys(cuts)))
    else:
        levels = np.arange(len(distinct) == 2, min(len(distinct), MOST_CLASSES), dtype=float)
    levels = levels[_has_cases(_answers(real, real, target, is_amount, levels), real)]
    if not len(levels):
        reason = f"Prediction needs {FEWEST_CASES} real people with each of two outcomes."
        raise UnmeasurableError(Lack.EVIDENCE, reason)
    return is_amount, levels


def _answers(real: Table, table: Table, target: str, is_amount: bool, levels: Floats) -> Mask:
    if is_amount:
        return np.greater.outer(table.values(target), levels)
    return np.equal.outer(commonest(real, table, target, MOST_CLASSES), levels)


def _has_cases(answers: Mask, table: Table) -> Mask:
    people = [[len(np.unique(table.person[rows])) for rows in (yes, ~yes)] for yes in answers.T]
    return np.asarray(np.min(people, axis=1) >= FEWEST_CASES)
