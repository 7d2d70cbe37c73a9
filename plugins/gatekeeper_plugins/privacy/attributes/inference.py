"""Does the release help to guess something about a person because they were in the source?"""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from gatekeeper.data.schema import ColumnType, Role
from gatekeeper.plugin import (
    Finding,
    Group,
    Ints,
    Mask,
    Measure,
    Measurement,
    Table,
    TableMetric,
    TableStudy,
    Unit,
)
from gatekeeper.stats.search import AMOUNT, label_numbers
from gatekeeper_plugins.privacy.attributes.lookup import (
    NEIGHBOURS,
    Names,
    halves,
    look_up,
    targets_of,
    with_role,
    without,
)
from gatekeeper_plugins.privacy.attributes.ratios import LOOSEN
from gatekeeper_plugins.privacy.attributes.risk import risk_of_hits

RISK = Measure(
    "inference.risk",
    "Risk of inferring a secret",
    "The share of an attacker’s wrong guesses at a column that turn right because the person "
    "was in the source.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="The release tells more about the people it was made from than about others like them.",
    advice=LOOSEN,
    term="attribute inference attack",
)

_DAYS_IN_YEAR = 365.25
_FEWEST_WRONG = 50


class Inference(TableMetric):
    """Guesses each person’s secret from the synthetic row nearest to their other columns. The
    holdout is the control (Giomi et al. 2023). Where the schema marks nothing as sensitive, each
    half of the columns is guessed from the other."""

    name = "inference"
    measures = (RISK,)

    tolerance: float = Field(0.05, ge=0)  # as a share of the guess; for a date, of a year

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        targets, hits = targets_of(study), {}
        for known, secrets in _attacks(study.real):
            rows = look_up(targets, study.release, known, NEIGHBOURS)[:, 0]
            for secret in secrets:
                hits[secret] = self._is_right(targets, study.release, rows, secret)
        members = study.real.people
        if not with_role(study.real, Role.SENSITIVE):
            hits = _hard_to_guess(hits, controls=len(targets) - members) or hits
        risks = {name: risk_of_hits(*np.split(right, [members])) for name, right in hits.items()}
        yield Measurement.of_parts(RISK, risks)

    def _is_right(self, targets: Table, release: Table, rows: Ints, secret: str) -> Mask:
        label = label_numbers(targets, targets, secret)
        truth, guess = targets.values(secret), release.values(secret)[rows]
        is_date = targets.columns[secret].type is ColumnType.DATE
        near = np.abs(guess - truth) <= self.tolerance * (_DAYS_IN_YEAR if is_date else abs(guess))
        same_kind = label_numbers(targets, release, secret)[rows] == label
        return np.asarray(same_kind & (near | (label != AMOUNT)))


def _hard_to_guess(hits: dict[str, Mask], controls: int) -> dict[str, Mask]:
    """The risk is a share of the holdout's wrong guesses: with few, the worst column is noise."""
    return {name: hit for name, hit in hits.items() if (~hit).mean() * controls >= _FEWEST_WRONG}


def _attacks(real: Table) -> list[tuple[Names, Names]]:
    """What the attacker knows, and what they guess from it."""
    sensitive = with_role(real, Role.SENSITIVE)
    if sensitive and (rest := without(real, sensitive)):
        return [(rest, sensitive)]
    first, second = halves(real)
    return [(first, second), (second, first)]
