"""Can an attacker who holds the release tell who was in the source?"""

from collections.abc import Iterator

import numpy as np

from gatekeeper.plugin import (
    Estimate,
    Finding,
    Floats,
    Group,
    Lack,
    Measure,
    Measurement,
    TableMetric,
    TableStudy,
    Unit,
    UnmeasurableError,
)
from gatekeeper.stats.search import NO_ROW, Neighbours
from gatekeeper_plugins.privacy.copies.matching import Matches, matches
from gatekeeper_plugins.privacy.copies.pool import pool_of
from gatekeeper_plugins.privacy.copies.versions import versions
from gatekeeper_plugins.privacy.membership.scoring import (
    FEWEST_OUTSIDERS,
    members_found,
    membership_auc,
    strongest,
)

FOUND = Measure(
    "membership.tpr_at_1pct",
    "Members an attacker finds",
    "The share of the source’s people whom the strongest attack picks out, while wrongly "
    "accusing 1% of the holdout.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="The release gives away who was in the real data.",
    upheld="The attacks that were tried could not tell who was in the real data.",
    advice="Make the synthesizer fit less closely: larger leaves, fewer epochs, or more noise.",
    term="membership inference, TPR at 1% FPR",
)
AUC = Measure(
    "membership.auc",
    "Membership attack’s AUC",
    "How often the strongest attack ranks a person of the source above one of the holdout.",
    Group.PRIVACY,
    "lower",
    breach="The release as a whole is closer to the people it was made from than to others.",
    advice=FOUND.advice,
    term="membership inference AUC",
)


class Membership(TableMetric):
    """Scores every person of the source and the holdout by several attacks. Each half of them is
    judged by the attack that did best on the other half."""

    name = "membership"
    measures = (FOUND, AUC)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        found, auc = attack(study)
        yield Measurement(FOUND, found)
        yield Measurement(AUC, auc)


def attack(study: TableStudy) -> tuple[Estimate, Estimate]:
    if study.holdout is None:
        raise UnmeasurableError(Lack.HOLDOUT, "A membership attack needs a holdout.")
    pool = pool_of(study)
    member = pool.members
    if min(member.sum(), (~member).sum()) < FEWEST_OUTSIDERS:
        need = f"at least {FEWEST_OUTSIDERS} people in the holdout, and as many in the source"
        raise UnmeasurableError(Lack.HOLDOUT, f"A membership attack needs {need}.")
    views = [matches(pool, release) for release in versions(study)]
    attacks = np.column_stack([score for view in views for score in _attacks(view)])
    score, _ = strongest(member, attacks, study.rng("halves"))
    return members_found(member, score), membership_auc(member, score)


def _attacks(view: Matches) -> Iterator[Floats]:
    """One score for each person, from the release's rows that have them among their nearest."""
    pool, found = view.pool, view.neighbours
    listed = found.rows != NO_ROW
    best = np.full(len(pool.table), -np.inf)
    np.maximum.at(best, found.rows[listed], found.scores[listed])
    calibrated = best - pool.neighbours.scores[:, :3].mean(axis=1)
    ratio = _density(found, len(best)) / (1 + _density(pool.neighbours, len(best)))
    for score in (
        pool.by_person(calibrated),
        pool.by_person(view.gaps, found.rows[:, 0]),
        pool.by_person(calibrated - pool.gaps_if_copied),
        pool.by_person(np.log1p(ratio)),
    ):
        yield np.maximum(score, score[np.isfinite(score)].min())


def _density(found: Neighbours, rows: int) -> Floats:
    """Each query is shared among its nearest rows, in proportion to how unlikely each match is."""
    weights = np.exp(found.scores - found.scores[:, :1])
    weights /= weights.sum(axis=1, keepdims=True)
    listed = found.rows != NO_ROW
    return np.asarray(np.bincount(found.rows[listed], weights[listed], minlength=rows), float)
