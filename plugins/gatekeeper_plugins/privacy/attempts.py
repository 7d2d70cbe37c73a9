"""What the ledger knows of a release: earlier attempts, and where the holdout came from."""

from collections.abc import Iterator

from gatekeeper.plugin import (
    DatasetMetric,
    Estimate,
    Finding,
    Group,
    Lack,
    Measure,
    Measurement,
    Study,
    Unavailable,
    Unit,
)

ATTEMPTS = Measure(
    name="attempts.count",
    title="Releases tried",
    term="number of attempts",
    meaning="How many releases have been checked against this source, counting this one.",
    group=Group.PRIVACY,
    better="lower",
    range=(1, float("inf")),
    unit=Unit.COUNT,
    breach="Many releases were tried against this source, so one may pass by luck.",
    advice="Change how the release is made, rather than make it again until it passes.",
)
SET_ASIDE = Measure(
    name="attempts.holdout_set_aside",
    title="Holdout set aside here",
    term="holdout provenance",
    meaning="1 if the ledger shows that this holdout was split from this source, and 0 if not.",
    group=Group.PRIVACY,
    better="higher",
    unit=Unit.COUNT,
    breach="Nothing shows that the holdout was kept from whoever made the release.",
)

_NO_LEDGER = "The ledger was not read."


class Attempts(DatasetMetric):
    """Reads from the ledger how many releases were tried against this source, since each answer
    tells the maker something of the real data, and whether `split` set the holdout aside."""

    name = "attempts"
    measures = (ATTEMPTS, SET_ASIDE)

    def measure(self, study: Study) -> Iterator[Finding]:
        earlier, set_aside = study.evidence.earlier_attempts, study.evidence.holdout_set_aside
        if earlier is None:
            yield Unavailable(ATTEMPTS, Lack.EVIDENCE, _NO_LEDGER)
        else:
            yield Measurement(ATTEMPTS, Estimate(earlier + 1))
        if study.holdout is None:
            yield Unavailable(SET_ASIDE, Lack.HOLDOUT, "No holdout was given.")
        elif set_aside is None:
            yield Unavailable(SET_ASIDE, Lack.EVIDENCE, _NO_LEDGER)
        else:
            yield Measurement(SET_ASIDE, Estimate(float(set_aside)))
