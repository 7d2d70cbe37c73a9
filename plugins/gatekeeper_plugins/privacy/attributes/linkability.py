"""Can the release join two halves of a person's record that are held apart?"""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from gatekeeper.plugin import Finding, Group, Measure, Measurement, TableMetric, TableStudy, Unit
from gatekeeper_plugins.privacy.attributes.lookup import NEIGHBOURS, halves, look_up
from gatekeeper_plugins.privacy.attributes.risk import LOOSEN, risk_of_counts
from gatekeeper_plugins.privacy.attributes.targets import targets_of

RISK = Measure(
    "linkability.risk",
    "Risk of linking records",
    "The share of people whose two part-records an attacker can join through the release, "
    "beyond those for whom that works without their being in the source.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="The release lets an attacker tell that two separate records are of one person.",
    advice=LOOSEN,
    term="linkability attack",
)


class Linkability(TableMetric):
    """Cuts every person’s columns in two, and looks up each half’s nearest synthetic rows. The
    halves are linked if they share one. The holdout is the control (Giomi et al. 2023)."""

    name = "linkability"
    measures = (RISK,)

    neighbours: int = Field(NEIGHBOURS, ge=1, le=100)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        targets = targets_of(study)
        first, second = (
            study.release.person[look_up(targets, study.release, known, self.neighbours).T]
            for known in halves(study.real)
        )
        linked = np.logical_or.reduce([(people == second).any(axis=0) for people in first])
        yield Measurement(RISK, risk_of_counts(targets.counts(linked).sum(axis=0)))
