"""Can an attacker who holds the release tell who was in the source?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gatekeeper.plugin import (
    Diagnosis,
    Finding,
    Floats,
    Group,
    Lack,
    Mask,
    Measure,
    Measurement,
    TableMetric,
    TableStudy,
    Unit,
    UnmeasurableError,
)
from gatekeeper_plugins.privacy.copies.matching import matches
from gatekeeper_plugins.privacy.copies.pool import pool_of
from gatekeeper_plugins.privacy.copies.versions import versions
from gatekeeper_plugins.privacy.exceedance import DEFAULT_LEVEL
from gatekeeper_plugins.privacy.membership.channels import Attack, Channel
from gatekeeper_plugins.privacy.membership.marginals import marginal_attacks
from gatekeeper_plugins.privacy.membership.rows import row_attacks
from gatekeeper_plugins.privacy.membership.scoring import (
    FEWEST_OUTSIDERS,
    crowding,
    members_found,
    membership_auc,
    merits,
    strongest,
)
from gatekeeper_plugins.privacy.membership.values import value_attacks

_FEWEST_TO_TRY = 50
_TOO_FEW = (
    f"A membership attack needs at least {FEWEST_OUTSIDERS} people in the holdout, and as many in "
    "the source."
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
    """Scores every person of the source and the holdout by their rows, their rare values and
    their counts. A classifier combines the scores, and is judged on people it did not learn from.
    """

    name = "membership"
    measures = (FOUND, AUC)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        if study.holdout is None:
            raise UnmeasurableError(Lack.HOLDOUT, "A membership attack needs a holdout.")
        if not has_control(study, _FEWEST_TO_TRY):
            raise UnmeasurableError(Lack.HOLDOUT, _TOO_FEW)
        member, attacks = pool_of(study).members, attacks_on(study)
        score, diagnosis = combined(member, attacks, study.rng("folds"))
        found, level = members_found(member, score), study.levels.get(FOUND.name, DEFAULT_LEVEL)
        # A small holdout can show that there is a leak, but not that there is none.
        if not has_control(study) and crowding(member, score) >= level:
            raise UnmeasurableError(Lack.HOLDOUT, _TOO_FEW)
        yield Measurement(FOUND, found, diagnosis=diagnosis)
        yield Measurement(AUC, membership_auc(member, score), diagnosis=diagnosis)


def has_control(study: TableStudy, fewest: int = FEWEST_OUTSIDERS) -> bool:
    """Whether there are people enough on each side to measure an attack."""
    member = pool_of(study).members
    return bool(min(member.sum(), (~member).sum()) >= fewest)


def attacks_on(study: TableStudy) -> list[Attack]:
    """With a score for each person of the pool: their best row's, or the sum of their cells'."""
    pool, release = pool_of(study), study.release
    by_row = [
        replace(attack, scores=pool.by_person(attack.scores))
        for version in versions(study)
        for attack in row_attacks(matches(pool, version), as_given=version is release)
    ]
    person = pool.table.person
    rows = np.bincount(person)
    by_cell = [
        replace(a, scores=np.bincount(person, a.scores - a.scores.mean()) / np.sqrt(rows))
        for a in (*value_attacks(pool, release), *marginal_attacks(pool, release))
    ]
    return [attack for attack in (*by_row, *by_cell) if np.ptp(attack.scores) > 1e-9] or by_row[:1]


def combined(
    member: Mask, attacks: Sequence[Attack], rng: np.random.Generator
) -> tuple[Floats, Diagnosis]:
    """Each person's score, out of fold, and the kind of leak that the best single attack uses."""
    scores = np.array([attack.scores for attack in attacks]).T
    ranked = (attacks[place] for place in np.argsort(-merits(member, scores), kind="stable"))
    channel = next((attack.channel for attack in ranked if attack.channel), Channel.ROWS)
    columns = [a.columns for a in attacks if a.channel is channel and a.columns]
    telling = max(columns, key=lambda leads: sum(leads.values()), default={})
    return strongest(member, scores, rng)[0], channel.diagnosis(telling)
