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
from gatekeeper_plugins.longitudinal.histories import required_shapes
from gatekeeper_plugins.privacy.histories.pool import HistoryMatches, matches
from gatekeeper_plugins.privacy.membership.scoring import FEWEST_OUTSIDERS, members_found, strongest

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
    term="sequence membership inference, TPR at 1% FPR",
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
        views = matches(study)
        member = views[0].pool.is_member
        if min(member.sum(), (~member).sum()) < FEWEST_OUTSIDERS:
            need = f"{FEWEST_OUTSIDERS} histories in the holdout, and as many in the source"
            raise UnmeasurableError(Lack.HOLDOUT, f"A membership attack needs {need}.")
        attacks = np.column_stack([score for view in views for score in _attacks(view)])
        score, _ = strongest(member, attacks, study.rng("halves"))
        yield Measurement(FOUND, members_found(member, score), table=study.real.root.name)


def _attacks(view: HistoryMatches) -> Iterator[Floats]:
    """The best evidence against each person: beyond their own crowd's, and as a gap."""
    rows, beyond = view.found.rows, view.found.scores - view.baseline.crowd[view.found.rows]
    for scores, segments in ((beyond.ravel(), rows.ravel()), (view.gaps, view.best)):
        yield np.log1p(view.pool.by_person(scores, segments).clip(0))
