"""Which rows a custodian should look at, for each person whose history was copied."""

from collections.abc import Iterator

import numpy as np

from gatekeeper.plugin import Flagged, Ints, Mask, Measure, Study, Table
from gatekeeper_plugins.privacy.histories.pool import HistoryMatches


def flagged_pairs(
    study: Study, measure: Measure, found: HistoryMatches, view: int, people: Mask
) -> Iterator[Flagged]:
    """Each of those people and their copy, by their first rows in the first table that has both."""
    if not people.any():
        return
    matched = found.views[view]
    segments, copies = matched.first_of_each(people, *matched.closest_first())
    original = matched.pool.owner[segments]
    for side, is_source in ((study.real, True), (study.holdout, False)):
        pending = matched.pool.members[original] == is_source
        for name, table in side.tables.items() if side else ():
            real = _first_rows(table, found.pool.person[original])
            release = _first_rows(study.release.tables[name], found.person[copies])
            if (both := pending & (real >= 0) & (release >= 0)).any():
                pairs = real[both].tolist(), release[both].tolist()
                yield Flagged(measure, *pairs, "real" if is_source else "holdout", name)
            pending &= ~both


def _first_rows(table: Table, people: Ints) -> Ints:
    first = table.frame.index.to_series().groupby(table.person).min()
    return first.reindex(people, fill_value=-1).to_numpy(np.int64)
