"""How small a leak the searches of rows and of histories would have found."""

from collections.abc import Iterator, Sequence

import numpy as np

from gatekeeper.plugin import (
    Dataset,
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
    shared,
)
from gatekeeper_plugins.privacy.copies.copies import PEOPLE
from gatekeeper_plugins.privacy.copies.leaks import scans
from gatekeeper_plugins.privacy.copies.matching import matches
from gatekeeper_plugins.privacy.copies.pool import FEWEST_PEOPLE, TOO_FEW_PEOPLE, pool_of
from gatekeeper_plugins.privacy.copies.repeats import CROWD
from gatekeeper_plugins.privacy.copies.versions import versions
from gatekeeper_plugins.privacy.exceedance import DEFAULT_LEVEL, ExceedanceTest, smallest_found
from gatekeeper_plugins.privacy.histories.copies import history_tests

_TENTH = 0.1
_ENOUGH_TO_TELL = 100  # people, to conclude that histories single nobody out

OF_ROWS = Measure(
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
    impersonal=True,
)
OF_HISTORIES = Measure(
    "histories.smallest_leak",
    "Smallest leak of histories that would be found",
    "The share of histories that, were they added to the release word for word, would be found.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="There are too few histories for the search to be sure of finding copies. Finding "
    "none here shows little.",
    advice="Check a release with more of the source’s people or columns.",
    term="minimum detectable effect on sequences",
    impersonal=True,
)


class Power(DatasetMetric):
    """Plants verbatim copies of more and more people in a copy of the release, until the search
    finds them more often than not. Each table’s rows are tried, and whole histories."""

    name = "power"
    measures = (OF_ROWS, OF_HISTORIES)

    def measure(self, study: Study) -> Iterator[Finding]:
        yield (histories := _of_histories(study))
        if len(study.real.persons) < FEWEST_PEOPLE:
            raise UnmeasurableError(Lack.EVIDENCE, TOO_FEW_PEOPLE)
        tables = [_of_table(study, study.release, name) for name in study.real.tables]
        # A copied person is in every table, so one search that would find them is enough.
        is_covered = any(map(_suffices, (histories, *tables)))
        for table in tables:
            if is_covered and isinstance(table, Measurement) and not _suffices(table):
                reason = "Single rows say little here, so people are sought by their other rows."
                yield Unavailable(OF_ROWS, Lack.SUBJECT, reason, table.table)
            else:
                yield table

    def prepare(self, study: Study, table: str) -> None:
        _of_table(study, study.release, table)


def _suffices(power: Measurement | Unavailable) -> bool:
    return isinstance(power, Measurement) and power.estimate.value <= _TENTH


@shared
def _of_table(study: Study, release: Dataset, name: str) -> Measurement | Unavailable:
    """Kept with the whole release, so that it outlives the table's search."""
    return _of_rows(study.table(name))


def _of_rows(study: TableStudy) -> Measurement | Unavailable:
    try:
        pool = pool_of(study)
    except UnmeasurableError as gap:
        return Unavailable(OF_ROWS, gap.lack, str(gap), study.real.name)
    level = study.levels.get(PEOPLE.name, DEFAULT_LEVEL) / len(versions(study))
    view = matches(pool, study.release)
    tests = [(test, level * share) for _, test, share in scans(view, pool.members)]
    rng = study.rng("planting")
    return _planted(OF_ROWS, tests, study.real.people, len(study.real), rng, study.real.name)


def _of_histories(study: Study) -> Measurement | Unavailable:
    try:
        found, tests, level = history_tests(study)
    except UnmeasurableError as gap:
        return Unavailable(OF_HISTORIES, gap.lack, str(gap))
    people, segments = len(tests[0].scores), len(found.pool.segments.person)
    rng = study.rng("planting")
    power = _planted(OF_HISTORIES, [(test, level) for test in tests], people, segments, rng)
    is_bland = np.median(np.max([test.if_copied for test in tests], axis=0)) < np.log(people)
    if not _suffices(power) and people >= _ENOUGH_TO_TELL and is_bland:
        reason = "Most histories are so alike that a copy of one would point at nobody."
        return Unavailable(OF_HISTORIES, Lack.SUBJECT, reason)
    return power


def _planted(
    measure: Measure,
    tests: Sequence[tuple[ExceedanceTest, float]],
    people: int,
    rows: int,
    rng: np.random.Generator,
    table: str | None = None,
) -> Measurement:
    found = smallest_found(tests, rng, rows / people)
    if found is None:
        note = "No planted leak was found, however large."
    else:
        count = "fewer than ten" if found < CROWD else f"{found:,}"
        note = f"Planted copies of {count} people were found."
    return Measurement(measure, Estimate((found or people) / people), note=note, table=table)
