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
from gatekeeper_plugins.privacy.membership.control import are_enough, measured, require_control
from gatekeeper_plugins.privacy.membership.marginals import marginal_attacks
from gatekeeper_plugins.privacy.membership.rows import row_attacks
from gatekeeper_plugins.privacy.membership.scoring import (
    membership_auc,
    strongest,
)
from gatekeeper_plugins.privacy.membership.values import value_attacks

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
        require_control(member := pool_of(study).members)
        score, diagnosis = combined(member, attacks_on(study), study.rng("folds"))
        found = measured(member, score, study.levels.get(FOUND.name, DEFAULT_LEVEL))
        yield Measurement(FOUND, found, diagnosis=diagnosis)
        yield Measurement(AUC, membership_auc(member, score), diagnosis=diagnosis)


def has_control(study: TableStudy) -> bool:
    return are_enough(pool_of(study).members)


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
    score, merits = strongest(member, np.array([attack.scores for attack in attacks]).T, rng)
    ranked = (attacks[place] for place in np.argsort(-merits, kind="stable"))
    channel = next((attack.channel for attack in ranked if attack.channel), Channel.ROWS)
    columns = [a.columns for a in attacks if a.channel is channel and a.columns]
    telling = max(columns, key=lambda leads: sum(leads.values()), default={})
    return score, channel.diagnosis(telling)
