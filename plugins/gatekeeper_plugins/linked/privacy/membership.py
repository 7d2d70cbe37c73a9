"""Can an attacker who knows a person's history tell whether they were in the source?"""

from collections.abc import Iterator

import numpy as np

from gatekeeper.plugin import (
    DatasetMetric,
    Finding,
    Floats,
    Group,
    Lack,
    Measure,
    Measurement,
    Study,
    Unit,
    UnmeasurableError,
)
from gatekeeper.stats.membership import FEWEST_OUTSIDERS, members_found, strongest
from gatekeeper_plugins.linked.histories import required_shapes
from gatekeeper_plugins.linked.privacy.pool import Matches, matches

FOUND = Measure(
    "histories.membership",
    "Members found by their history",
    "The share of the source’s people whom the strongest attack on whole histories picks out, "
    "while wrongly accusing 1% of the holdout.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="The release’s histories give away who was in the real data.",
    advice="Make the synthesizer fit less closely, and never start a history from a real one.",
)


class HistoryMembership(DatasetMetric):
    """Scores every person of the source and the holdout by how closely a synthetic history
    follows theirs. Each half of them is judged by the score that did best on the other half.
    """

    name = "history-membership"
    measures = (FOUND,)

    def measure(self, study: Study) -> Iterator[Finding]:
        required_shapes(study)
        if study.holdout is None:
            raise UnmeasurableError(Lack.HOLDOUT, "A membership attack needs a holdout.")
        found = matches(study)
        member = found.pool.is_member
        if min(member.sum(), (~member).sum()) < FEWEST_OUTSIDERS:
            need = f"{FEWEST_OUTSIDERS} histories in the holdout, and as many in the source"
            raise UnmeasurableError(Lack.HOLDOUT, f"A membership attack needs {need}.")
        score, _ = strongest(member, _attacks(found), study.rng("halves"))
        yield Measurement(FOUND, members_found(member, score))


def _attacks(matches: Matches) -> Floats:
    """The best evidence against each person: as it is, beyond their crowd's, and as a gap."""
    pool, found = matches.pool, matches.found
    beyond = found.scores - pool.crowd[found.rows]
    scores = np.column_stack(
        [
            pool.by_person(found.scores.ravel(), found.rows.ravel()),
            pool.by_person(beyond.ravel(), found.rows.ravel()),
            pool.by_person(matches.gaps, found.rows[:, 0]),
        ]
    )
    return np.asarray(np.log1p(scores.clip(0)))
