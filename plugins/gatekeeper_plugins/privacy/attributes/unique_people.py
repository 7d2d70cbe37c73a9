"""Do the people whom their quasi-identifiers single out keep their secrets in the release?"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from pydantic import Field

from gatekeeper.plugin import (
    Diagnosis,
    Estimate,
    Finding,
    Group,
    Ints,
    Lack,
    Mask,
    Measure,
    Measurement,
    Role,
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
from gatekeeper_plugins.privacy.attributes.targets import (
    Targets,
    cells_of,
    has_control,
    if_beyond_chance,
    members_of,
    targets_of,
)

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
        if not has_control(study):
            yield if_beyond_chance(self._against_pairs(study), study)
            return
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
        yield _measurement(estimate, [attacks[attack][:2] for attack in chosen])

    def _against_pairs(self, study: TableStudy) -> Measurement | None:
        """With no holdout, the control is how often two real people with one key agree.

        The best guess from the key is wrong at least half as often as they disagree (Cover and
        Hart 1967), so only half of their disagreements count.
        """
        key, release = with_role(study.real, Role.QUASI_IDENTIFIER), study.release
        if not (key and (secrets := secrets_of(study.real, key))):
            return None
        targets, counts = members_of(study), []
        in_release, in_source = _partners(targets, release, key)
        for secret in secrets:
            told, agreed = (
                targets.counts(is_right(targets, release, rows, secret, self.tolerance), rows >= 0)
                for rows in (in_release, in_source)
            )
            agreed += -(-agreed[..., :1] // 2) * (-1, 1)
            counts.append(np.stack([told[:, 0], agreed[:, 0]], axis=1))
        estimate, chosen = cross_fitted(np.array(counts))
        return _measurement(estimate, [(key, secrets[secret]) for secret in chosen])

    def _attacks(self, targets: Targets, release: Table, key: Names) -> Iterator[tuple[str, Ints]]:
        """On all who are unique, and on those of them whose very key is in the release."""
        is_unique, is_matched = _unique(targets, release, key)
        if not (is_unique.any() and (secrets := secrets_of(targets.table, key))):
            return
        # For a half of the columns, the linkability attack has made this very search.
        neighbours = NEIGHBOURS if key in halves(targets.table) else 1
        rows = look_up(targets, release, key, neighbours)[:, 0] + len(is_unique)
        for secret in secrets:
            hit = is_right(targets, release, rows, secret, self.tolerance)
            yield secret, targets.counts(hit, is_unique)
            yield secret, targets.counts(hit, is_unique & is_matched)


def _measurement(estimate: Estimate, chosen: list[tuple[Names, str]]) -> Measurement:
    columns = dict.fromkeys(name for key, secret in chosen for name in (*key, secret))
    return Measurement(
        RISK, estimate, diagnosis=Diagnosis(RISK.breach, tuple(columns), RISK.advice)
    )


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


def _partners(targets: Targets, release: Table, key: Names) -> tuple[Ints, Ints]:
    """A row with each person's key, or -1: of the release for a unique person, and the other
    person's for one of a pair."""
    numbers = pd.factorize(cells_of(targets, release).key(key))[0]
    own, people = numbers[: len(targets.table)], np.arange(len(targets.table))
    last_row, last_person = np.zeros((2, len(numbers)), np.int64)
    last_row[numbers], last_person[own] = np.arange(len(numbers)), people
    sharing, last_row, last_person = np.bincount(own)[own], last_row[own], last_person[own]
    return (
        np.where((sharing == 1) & (last_row >= len(own)), last_row, -1),
        np.where((sharing == 2) & (last_person != people), last_person, -1),
    )
