"""Do the people whom their quasi-identifiers single out keep their secrets in the release?"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from pydantic import Field

from gatekeeper.data.schema import Role
from gatekeeper.plugin import (
    Diagnosis,
    Finding,
    Group,
    Ints,
    Lack,
    Mask,
    Measure,
    Measurement,
    Table,
    TableMetric,
    TableStudy,
    Unit,
    UnmeasurableError,
)
from gatekeeper_plugins.privacy.attributes.key_search import LARGEST, KeySearch
from gatekeeper_plugins.privacy.attributes.lookup import (
    NEIGHBOURS,
    TOLERANCE,
    Names,
    halves,
    is_right,
    look_up,
    secrets_of,
    with_role,
)
from gatekeeper_plugins.privacy.attributes.risk import cross_fitted
from gatekeeper_plugins.privacy.attributes.targets import Targets, cells_of, targets_of

RISK = Measure(
    "inference.unique_people",
    "Risk of inferring a secret, for people who are unique",
    "The risk of inferring a secret, among the people whose quasi-identifiers fit no one else "
    "in the source.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="People who are unique on a few columns keep their true values in the release.",
    advice="Coarsen those columns, or draw each value from many people and not from those who "
    "share them.",
    term="attribute inference attack on sample uniques",
)

_BOTH = (True, True)


class UniquePeople(TableMetric):
    """Looks up the people who are unique on the quasi-identifiers, and guesses their secrets from
    the nearest synthetic row. The holdout’s unique people are the control. Where the schema names
    no quasi-identifiers, it searches for columns that would serve."""

    name = "unique_people"
    measures = (RISK,)

    tolerance: float = Field(TOLERANCE, ge=0)  # as a share of the guess; for a date, of a year

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        targets = targets_of(study)
        keys, possible = _keys(targets, study.release)
        attacks = [
            (key, secret, counts)
            for key in keys
            for secret, counts in self._attacks(targets, study.release, key)
        ]
        counts = np.array([counts for _, _, counts in attacks]).reshape(-1, 2, 2, 2)
        if not counts.sum(axis=(1, 3)).all(axis=1).any():
            reason = "The source or the holdout has no one who is unique and has a secret to guess."
            raise UnmeasurableError(Lack.SUBJECT, reason)
        may_choose = np.array([keys[key] for key, _, _ in attacks])
        estimate, chosen = cross_fitted(counts, may_choose, possible * len(counts) / len(keys))
        found = (name for attack in chosen for name in (*attacks[attack][0], attacks[attack][1]))
        diagnosis = Diagnosis(RISK.breach, tuple(dict.fromkeys(found)), RISK.advice)
        yield Measurement(RISK, estimate, diagnosis=diagnosis)

    def _attacks(self, targets: Targets, release: Table, key: Names) -> Iterator[tuple[str, Ints]]:
        """On all who are unique, and on those of them whose very key is in the release."""
        is_unique, is_matched = _unique(targets, release, key)
        if not (is_unique.any() and (secrets := secrets_of(targets.table, key))):
            return
        # For a half of the columns, the linkability attack has made this very search.
        neighbours = NEIGHBOURS if key in halves(targets.table) else 1
        rows = look_up(targets, release, key, neighbours)[:, 0]
        for secret in secrets:
            hit = is_right(targets, release, rows, secret, self.tolerance)
            yield secret, targets.counts(hit, is_unique)
            yield secret, targets.counts(hit, is_unique & is_matched)


def _keys(targets: Targets, release: Table) -> tuple[dict[Names, tuple[bool, bool]], int]:
    """Each key with the halves that may choose it, and how many keys there could have been."""
    table = targets.table
    if declared := with_role(table, Role.QUASI_IDENTIFIER):
        return {declared: _BOTH}, 1
    search = KeySearch(targets, cells_of(targets, release))
    first, second = (_with_and_without_each(search.best(half)) for half in (0, 1))
    keys = {key: (key in first, key in second) for key in (*first, *second)}
    possible = sum(math.comb(len(table.columns), size + 1) for size in range(LARGEST))
    return keys | dict.fromkeys(halves(table), _BOTH), possible + 2


def _with_and_without_each(columns: Names) -> list[Names]:
    """The secret may be one of the columns that the search found, or none of them."""
    keys = [columns, *(tuple(name for name in columns if name != secret) for secret in columns)]
    return [key for key in keys if key]


def _unique(targets: Targets, release: Table, key: Names) -> tuple[Mask, Mask]:
    """Whether no one else in the source has each target's key, and whether the release has it."""
    numbers = pd.factorize(cells_of(targets, release).key(key))[0]
    own, released = np.split(numbers, [len(targets.table)])
    members, rows = (
        np.bincount(n, minlength=len(numbers)) for n in (own[targets.is_member], released)
    )
    return members[own] == targets.is_member, rows[own] > 0
