"""Releases add up: attack this one together with the earlier releases of the same people."""

from collections.abc import Iterator

from gatekeeper.data.table import stack
from gatekeeper.plugin import (
    DatasetMetric,
    Finding,
    Group,
    Lack,
    Measure,
    Measurement,
    Study,
    TableStudy,
    Unavailable,
    Unit,
    UnmeasurableError,
)
from gatekeeper_plugins.privacy.membership.attack import attack

TOGETHER = Measure(
    "membership.with_earlier_releases",
    "Members found with earlier releases",
    "The share of the source’s people whom an attacker picks out from this release and the "
    "earlier ones together, while wrongly accusing 1% of others.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="Together with the earlier releases, this one gives away who was in the real data.",
    upheld="The earlier releases and this one together did not show who was in the real data.",
    advice="Send an earlier release again, or use a differentially private method.",
    term="membership inference under composition, TPR at 1% FPR",
)
_MISSING = (
    "An earlier release of these people could not be found, so this one was not attacked together "
    "with it. Give its file with `--alongside`."
)


class EarlierReleases(DatasetMetric):
    """Runs the membership attack on this release and the earlier ones together."""

    name = "earlier-releases"
    measures = (TOGETHER,)

    def measure(self, study: Study) -> Iterator[Finding]:
        earlier, missing = study.evidence.earlier_releases, study.evidence.missing_releases
        if missing:
            yield Unavailable(TOGETHER, Lack.EVIDENCE, _MISSING)
        if not earlier:
            raise UnmeasurableError(Lack.SUBJECT, "No earlier release of these people is known.")
        for name in study.real.tables:
            own = study.table(name)
            tables = [own.release, *(d.tables[name] for d in earlier if name in d.tables)]
            tables = [
                t.select(own.real.features)
                for t in tables
                if set(own.real.features) <= set(t.columns)
            ]
            found, _ = attack(TableStudy(own.real, stack(tables), own.holdout, own.seed))
            yield Measurement(TOGETHER, found, table=name)
