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
from gatekeeper_plugins.privacy.baseline import Matched
from gatekeeper_plugins.privacy.histories.pool import history_matches
from gatekeeper_plugins.privacy.levels import whole_level
from gatekeeper_plugins.privacy.membership.control import measured, require_control
from gatekeeper_plugins.privacy.membership.scoring import strongest
from gatekeeper_plugins.privacy.membership.surroundings import Surroundings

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
    follows theirs. The scores are those of the attack on rows, and are combined out of fold.
    """

    name = "history-membership"
    measures = (FOUND,)

    def measure(self, study: Study) -> Iterator[Finding]:
        required_shapes(study)
        if study.holdout is None:
            raise UnmeasurableError(Lack.HOLDOUT, "A membership attack needs a holdout.")
        views = history_matches(study).views
        member = views[0].pool.members
        require_control(member)
        attacks = np.column_stack([score for view in views for score in _attacks(view)])
        score, _ = strongest(member, attacks, study.rng("folds"))
        found = measured(member, score, whole_level(study, FOUND))
        yield Measurement(FOUND, found, table=study.real.root.name)


def _attacks(view: Matched) -> Iterator[Floats]:
    real, found = Surroundings.of([view.pool.neighbours]), view.neighbours
    return map(view.pool.by_person, (real.best(real.margins(found), found), real.weights([found])))
