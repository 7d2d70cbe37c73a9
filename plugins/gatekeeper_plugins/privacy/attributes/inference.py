"""Does the release help to guess something about a person because they were in the source?"""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from gatekeeper.plugin import (
    Diagnosis,
    Finding,
    Group,
    Mask,
    Measure,
    Measurement,
    Role,
    Table,
    TableMetric,
    TableStudy,
    Unit,
)
from gatekeeper_plugins.privacy.attributes.cells import Levels
from gatekeeper_plugins.privacy.attributes.lookup import (
    NEIGHBOURS,
    TOLERANCE,
    Names,
    halves,
    is_right,
    look_up,
    with_role,
    without,
)
from gatekeeper_plugins.privacy.attributes.risk import LOOSEN, cross_fitted, risk_of_counts
from gatekeeper_plugins.privacy.attributes.targets import Targets, cells_of, targets_of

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
WORST_GROUP = Measure(
    "inference.worst_group",
    "Risk of inferring a secret, for the worst-placed group",
    "The risk of inferring a secret, among the people who share the one label or range of "
    "amounts for which it is highest.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="The release gives away the secrets of one group of people, whatever the average shows.",
    advice="Make the synthesizer pool small groups with others, and not fit them one by one.",
    term="attribute inference attack by subgroup",
)

_FEWEST_WRONG = 50


class Inference(TableMetric):
    """Guesses each person’s secret from the synthetic row nearest to their other columns. The
    holdout is the control (Giomi et al. 2023). Where the schema marks nothing as sensitive, each
    half of the columns is guessed from the other. The worst column and the worst group are chosen
    on one half of the people and scored on the other."""

    name = "inference"
    measures = (RISK, WORST_GROUP)

    tolerance: float = Field(TOLERANCE, ge=0)  # as a share of the guess; for a date, of a year

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        targets, release = targets_of(study), study.release
        hits, knowing = {}, {}
        for known, secrets in _attacks(study.real):
            rows = look_up(targets, release, known, NEIGHBOURS)[:, 0] + len(targets.table)
            for secret in secrets:
                hits[secret] = is_right(targets, release, rows, secret, self.tolerance)
                knowing[secret] = known
        is_declared = bool(with_role(study.real, Role.SENSITIVE))
        yield _overall(targets, hits if is_declared else _hard_to_guess(targets, hits) or hits)
        levels = cells_of(targets, release).levels[:, : len(targets.table)]
        yield _worst_group(targets, hits, knowing, levels)


def _attacks(real: Table) -> list[tuple[Names, Names]]:
    """What the attacker knows, and what they guess from it."""
    sensitive = with_role(real, Role.SENSITIVE)
    if sensitive and (rest := without(real, sensitive)):
        return [(rest, sensitive)]
    first, second = halves(real)
    return [(first, second), (second, first)]


def _hard_to_guess(targets: Targets, hits: dict[str, Mask]) -> dict[str, Mask]:
    """The risk is a share of the holdout's wrong guesses: with few, a column's figure is noise."""
    controls = (~targets.is_member).sum()
    return {name: hit for name, hit in hits.items() if (~hit).mean() * controls >= _FEWEST_WRONG}


def _overall(targets: Targets, hits: dict[str, Mask]) -> Measurement:
    names, counts = list(hits), np.array([targets.counts(hit) for hit in hits.values()])
    by = {name: risk_of_counts(own.sum(axis=0)) for name, own in zip(names, counts, strict=True)}
    estimate, chosen = cross_fitted(counts)
    columns = tuple(dict.fromkeys(names[column] for column in chosen))
    diagnosis = Diagnosis(RISK.breach, columns, RISK.advice)
    return Measurement(RISK, estimate, by, diagnosis=diagnosis, cross_fitted=True)


def _worst_group(
    targets: Targets, hits: dict[str, Mask], knowing: dict[str, Names], levels: Levels
) -> Measurement:
    """The group's label is a real value, so only its column is named."""
    counts = [targets.counts(hit)[None] for hit in hits.values()]  # everyone is a group too
    attacks: list[Names] = [(secret,) for secret in hits]
    for column, level in zip(targets.table.columns, levels, strict=True):
        if secrets := [secret for secret in hits if column in knowing[secret]]:
            by_secret = targets.counts_by_group([hits[secret] for secret in secrets], level)
            counts += by_secret
            attacks += [(column, secret) for secret in secrets for _ in by_secret[0]]
    estimate, chosen = cross_fitted(np.concatenate(counts))
    columns = tuple(dict.fromkeys(name for attack in chosen for name in attacks[attack]))
    diagnosis = Diagnosis(WORST_GROUP.breach, columns, WORST_GROUP.advice)
    return Measurement(WORST_GROUP, estimate, diagnosis=diagnosis)
