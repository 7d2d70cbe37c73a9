"""Whether rows that bear the same serial number are more alike than their neighbours are."""

import numpy as np

from gatekeeper.plugin import Floats, Ints, Table
from gatekeeper.stats.search import contributions, surprise_points
from gatekeeper_plugins.privacy.identifiers.chance import at_least
from gatekeeper_plugins.privacy.identifiers.matches import TextMatch

CONTROLS = 32
TOLERANCE = 1.5  # on the chance of beating them all
LONGEST_CYCLE = 200


def resemblance(same_number: TextMatch, order: Ints, source: Table) -> TextMatch:
    """Keeps the pairs that are more alike than with any of the real rows numbered next to them.

    `order` lists the real texts by their numbers. Controls come from nearby, so that two tables
    which are sorted alike and then numbered do not resemble each other for that.
    """
    real, release = same_number.real, same_number.release
    names = [name for name in source.features if name in real.table.columns]
    rows = real.first_rows[order]
    telling = [
        n for n in release.table.features if n in names and _tells(real.table.values(n)[rows])
    ]
    queries = surprise_points(source, release.table).select(telling)
    people = surprise_points(source, real.table.select(names)).select(telling)
    rank = np.empty(len(real.texts), dtype=np.int64)
    rank[order] = np.arange(len(order))
    own, query = rank[same_number.real_texts], release.first_rows[same_number.release_texts]
    controls = min(CONTROLS, len(order) - 1)
    start = (own - controls // 2).clip(0, len(order) - controls - 1)
    likeness = contributions(queries, people, query, rows[own]).sum(axis=1)
    winning = np.arange(len(own))
    for step in range(controls):
        control = start[winning] + step
        control += control >= own[winning]
        theirs = contributions(queries, people, query[winning], rows[control]).sum(axis=1)
        winning = winning[likeness[winning] > theirs]
    p_value = at_least(len(winning), len(own), TOLERANCE / (controls + 1))
    kept = same_number.real_texts[winning], same_number.release_texts[winning]
    return TextMatch(real, release, *kept, p_value)


def _tells(values: Floats) -> bool:
    """A column that rises with the numbers, or goes round with them, says only where a row is."""
    steps = np.diff(values)
    ups, downs = (steps > 0).sum(), (steps < 0).sum()
    if min(ups, downs) < 0.1 * max(ups, downs):
        return False
    head = values[: 10 * LONGEST_CYCLE]
    cycles = np.flatnonzero(head[2 : min(LONGEST_CYCLE, len(head) // 3)] == head[0]) + 2
    return not any((head[cycle:] == head[:-cycle]).mean() > 0.98 for cycle in cycles)
