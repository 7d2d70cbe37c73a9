"""How small a leak the copy search would have found."""

from collections.abc import Iterator

from gatekeeper.plugin import (
    Estimate,
    Finding,
    Group,
    Lack,
    Measure,
    Measurement,
    TableMetric,
    TableStudy,
    Unit,
    UnmeasurableError,
)
from gatekeeper.stats.excess import smallest_found
from gatekeeper_plugins.privacy.copying.copies import PEOPLE
from gatekeeper_plugins.privacy.copying.leaks import DEFAULT_LEVEL, scans
from gatekeeper_plugins.privacy.copying.matching import matches
from gatekeeper_plugins.privacy.copying.pool import is_part_of_histories, pool_of, too_few_people
from gatekeeper_plugins.privacy.copying.versions import versions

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
    # upheld="The search was sharp enough to find copies that were planted to test it.",
    advice="Check a release with more of the source’s columns or people, or with fewer rows.",
)


class Power(TableMetric):
    """Plants verbatim copies of more and more people in a copy of the release, until the copy
    search finds them more often than not."""

    name = "power"
    measures = (SMALLEST_LEAK,)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        pool, people = pool_of(study), study.real.people
        if people < FEWEST_PEOPLE:
            raise too_few_people(study.real)
        level = study.levels.get(PEOPLE.name, DEFAULT_LEVEL) / len(versions(study))
        tests = [
            (s, level * share) for _, s, share in scans(matches(pool, study.release), pool.members)
        ]
        found = smallest_found(tests, study.rng("planting"), len(study.real) / people)
        share = (found or people) / people
        if share > _TENTH and is_part_of_histories(study.real):
            reason = "Single rows say little here, so people’s whole histories are searched."
            raise UnmeasurableError(Lack.SUBJECT, reason)
        yield Measurement(SMALLEST_LEAK, Estimate(share))
