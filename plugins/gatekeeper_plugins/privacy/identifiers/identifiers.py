"""Real people's identifiers that reappear anywhere in the release."""

import math
from collections.abc import Iterator

from gatekeeper.plugin import (
    ColumnType,
    DatasetMetric,
    Finding,
    Group,
    Lack,
    Measure,
    Study,
    Unit,
    UnmeasurableError,
)
from gatekeeper_plugins.privacy.identifiers.matches import findings
from gatekeeper_plugins.privacy.identifiers.search import IdentifierSearch, full_name_matches
from gatekeeper_plugins.privacy.identifiers.sources import full_names, real_columns

IDENTIFIERS = Measure(
    "replay.identifiers",
    "People whose identifier is in the release",
    "Real people whose record number, name or address reappears, beyond what chance explains.",
    Group.PRIVACY,
    "lower",
    (0, math.inf),
    Unit.PEOPLE,
    breach="The release holds identifiers of real people.",
    advice="Leave identifiers out, or number the rows afresh. Keep no link to a real record.",
    term="direct identifier disclosure",
)


class Identifiers(DatasetMetric):
    """Looks for real identifiers in every column, bad cell and title of the release, lookup tables
    included. A serial number counts only where the overlap is beyond chance for its range, or
    where rows with the same number resemble each other. A given name or a surname on its own
    counts only beyond chance."""

    name = "identifiers"
    measures = (IDENTIFIERS,)

    def measure(self, study: Study) -> Iterator[Finding]:
        datasets = [*filter(None, (study.source, study.whole_holdout))]
        real = (c for people in datasets for c in real_columns(people, ColumnType.IDENTIFIER))
        searches = [IdentifierSearch(study, column) for column in real if len(column.texts)]
        found = [match for search in searches for match in search.matches()]
        names = [
            column for people in datasets for column in full_names(people) if len(column.texts)
        ]
        found += [match for column in names for match in full_name_matches(study, column)]
        if not (found or names or any(s.is_long or s.is_distinctive.any() for s in searches)):
            reason = "The real data has no identifiers that the release could hold."
            raise UnmeasurableError(Lack.SUBJECT, reason)
        yield from findings(IDENTIFIERS, study, found)
