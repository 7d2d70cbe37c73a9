"""Are synthetic rows nearer to the source than to the holdout? (Platzer and Reutterer 2021)"""

import math
from collections.abc import Iterator

import numpy as np
from pydantic import Field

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
    stack,
)
from gatekeeper.stats import wilson
from gatekeeper.stats.search import Points, best_scores, by_hamming
from gatekeeper_plugins.privacy.attributes.closest import Distances, require_features
from gatekeeper_plugins.privacy.attributes.risk import LOOSEN

SHARE = Measure(
    "dcr.share",
    "Rows nearer to the source than to the holdout",
    "The share of synthetic rows whose closest real row is in the source and not in an equally "
    "large holdout: half is what chance gives.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="The release is closer to the people it was made from than to others.",
    advice=LOOSEN,
    term="DCR share",
)

_MOST_PARTS = 20


class DcrShare(TableMetric):
    """Counts the columns that differ, with numbers in bins, and splits ties. The larger of source
    and holdout is cut into parts of the other’s size, and each part is compared in turn."""

    name = "dcr_share"
    measures = (SHARE,)

    bins: int = Field(100, ge=2, le=10_000)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        require_features(study)
        if study.holdout is None:
            raise UnmeasurableError(Lack.HOLDOUT, "The DCR share needs a holdout.")
        size, larger = sorted((study.real.people, study.holdout.people))
        if size * _MOST_PARTS < larger:
            reason = "The source and the holdout differ too much in size for the DCR share."
            raise UnmeasurableError(Lack.HOLDOUT, reason)
        tables = [t.select(t.features) for t in (study.release, study.real, study.holdout)]
        pool = stack(tables)
        release, *sides = (by_hamming(pool, table, bins=self.bins) for table in tables)
        source, holdout = (_to_parts(release, side, size, study.rng("parts")) for side in sides)
        nearer = ((source < holdout) + (source == holdout) / 2).mean(axis=0)
        share = float(Distances(nearer, release.person).by_person(nearer).mean())
        # Which real people fell on which side varies too, however large the release is.
        trials = 1 / (1 / study.release.people + 1 / (size + larger))
        yield Measurement(SHARE, Estimate(share, *wilson(share * trials, trials), reference=0.5))


def _to_parts(release: Points, real: Points, size: int, rng: np.random.Generator) -> Floats:
    """Parts by rows of the release. The last part is filled up with people from the first."""
    people = rng.permutation(np.unique(real.person))
    parts = np.resize(people, (math.ceil(len(people) / size), size))
    return np.array([best_scores(release, real.take(np.isin(real.person, part))) for part in parts])
