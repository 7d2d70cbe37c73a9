"""How small a leak the copy search would have found."""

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
    TableStudy,
    Unavailable,
    Unit,
    UnmeasurableError,
)
from gatekeeper_plugins.privacy.copies.copies import PEOPLE
from gatekeeper_plugins.privacy.copies.leaks import scans
from gatekeeper_plugins.privacy.copies.matching import matches
from gatekeeper_plugins.privacy.copies.pool import TOO_FEW_PEOPLE, pool_of
from gatekeeper_plugins.privacy.copies.repeats import CROWD
from gatekeeper_plugins.privacy.copies.versions import versions
from gatekeeper_plugins.privacy.exceedance import DEFAULT_LEVEL, smallest_found

FEWEST_PEOPLE = 30
_TENTH = 0.1

SMALLEST_LEAK = Measure(
    "power.smallest_leak",
    "Smallest leak that would be found",
    "The share of people who, planted in a copy of the release word for word, were found.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="The table is too small, or its rows too alike, for the search to be sure of finding "
    "copies. Finding none here shows little.",
    upheld="The search was sharp enough to find copies that were planted to test it.",
    advice="Check a release with more of the source’s columns or people, or with fewer rows.",
    term="minimum detectable effect",
)


class Power(DatasetMetric):
    """Plants verbatim copies of more and more people in a copy of the release, until the copy
    search finds them more often than not."""

    name = "power"
    measures = (SMALLEST_LEAK,)

    def measure(self, study: Study) -> Iterator[Finding]:
        if len(study.real.persons) < FEWEST_PEOPLE:
            raise UnmeasurableError(Lack.EVIDENCE, TOO_FEW_PEOPLE)
        # The linked metrics search whole histories, and state their own power.
        has_histories = any(
            t.people < len(t) or t.schema.parent for t in study.real.tables.values()
        )
        for name in study.real.tables:
            try:
                found, people = _smallest_leak(study.table(name)), study.real.tables[name].people
            except UnmeasurableError as gap:
                yield Unavailable(SMALLEST_LEAK, gap.lack, str(gap), name)
                continue
            if (found or people) > _TENTH * people and has_histories:
                reason = "Single rows say little here, so people’s whole histories are searched."
                yield Unavailable(SMALLEST_LEAK, Lack.SUBJECT, reason, name)
            else:
                share = Estimate((found or people) / people)
                yield Measurement(SMALLEST_LEAK, share, note=_in_words(found), table=name)


def _smallest_leak(study: TableStudy) -> int | None:
    pool, people = pool_of(study), study.real.people
    level = study.levels.get(PEOPLE.name, DEFAULT_LEVEL) / len(versions(study))
    view = matches(pool, study.release)
    tests = [(scan, level * share) for _, scan, share in scans(view, pool.members)]
    return smallest_found(tests, study.rng("planting"), len(study.real) / people)


def _in_words(found: int | None) -> str:
    if found is None:
        return "No planted leak was found, however large."
    people = "fewer than ten" if found < CROWD else f"{found:,}"
    return f"Planted copies of {people} people were found."
