"""Does a table share more rows with a sketch than chance explains?

Honest releases of a table of a few categories repeat real rows all the time. So chance is estimated
from the tables at hand, and rows of the source are left out of the count: a synthesizer has seen
those, and the policy's rules on copies judge them.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from gatekeeper.data.table import Mask
from gatekeeper.trust.ledger.row_hashes import HashedTable, Hashes, RowCounts
from gatekeeper.trust.ledger.sketches import Read, Sketch, TableSketch

Tables = Mapping[str, HashedTable]

LEVEL = 1e-6  # for each comparison, and a check may make thousands
MARGIN = 2  # times the estimate of chance, which is itself uncertain
FEWEST_MATCHES = 3
SELDOM = 0.1  # of rows equal another
# With this share of members in its control, an attack that wrongly accuses 1% finds 10% at most.
MANY = 0.1


class Likeness(Enum):
    SAME = "one is the other, or a part of it"
    SIMILAR = "most rows of the smaller are in the larger"


@dataclass(frozen=True, eq=False, repr=False)
class Overlap:
    """A sketch's rows, looked up in one table."""

    sketch: TableSketch
    table: HashedTable
    dropped: list[int]  # the positions of the columns that the table lacks
    sample: Hashes

    @cached_property
    def counts(self) -> RowCounts:
        return self.counts_of(self.table)

    def counts_of(self, table: HashedTable) -> RowCounts:
        return table.counts(self.sketch.columns, self.dropped)

    @cached_property
    def found(self) -> Mask:
        return self.counts.has(self.sample)

    @property
    def if_contained(self) -> float:
        """How much of the sample would be found if the smaller table were a part of the larger."""
        return len(self.sample) * min(1, self.counts.rows / self.sketch.rows)

    @property
    def sketch_rate(self) -> float:
        """The chance that a row of the sketch is in the table, if both have one distribution."""
        return self.counts.rows * self.sketch.repeat_rate / self.sketch.distinct

    def matches(self, among: Mask, rate: float) -> tuple[int, float]:
        """How many distinct rows `among` the sample were found, and how many chance would find."""
        found, sought = (len(np.unique(self.sample[rows])) for rows in (among & self.found, among))
        return found, sought * min(rate, 1)


def holds_real_rows(real: Sketch, release: Tables, source: Tables, read: Read) -> bool:
    copied = set()
    for name, overlap in _overlaps(real, release, read):
        if overlap.found.sum() < FEWEST_MATCHES:
            continue
        seen = overlap.counts_of(source[name])
        fresh = _fresh_rate(overlap.counts, seen)
        if not overlap.dropped:
            fresh = min(fresh, overlap.sketch_rate)
        # By Cauchy-Schwarz, a release that crowds together can meet real rows this much more often.
        crowded = math.sqrt(fresh * overlap.counts.without(seen).repeated)
        rate = max(fresh, crowded, _control_rate(overlap.counts, seen))
        if _beyond_chance(*overlap.matches(~seen.has(overlap.sample), rate)):
            return True
        if _is_too_complete(overlap, seen):
            return True
        if _is_the_source(overlap.counts, seen):
            copied.add(name)
    return bool(copied) and copied == set(release)


def likeness(earlier: Sketch, release: Tables, source: Tables, read: Read) -> Likeness | None:
    """Of two releases, over the tables that both have."""
    overlaps = dict(
        sorted(_overlaps(earlier, release, read), key=lambda pair: pair[1].found.mean())
    )
    if sum(each.found.sum() - each.if_contained / 2 for each in overlaps.values()) <= 0:
        return None
    found, chance, is_same, is_certain = 0, 0.0, True, False
    for name, overlap in overlaps.items():
        seen = overlap.counts_of(source[name])
        is_copy = seen.has(overlap.sample)
        own = _fresh_rate(overlap.counts, seen) if overlap.dropped else overlap.sketch_rate
        repeats = overlap.counts.without(seen).repeated
        more = overlap.matches(~is_copy, max(own, repeats, _control_rate(overlap.counts, seen)))
        found, chance = found + more[0], chance + more[1]
        # A part that lacks all of its copies of real rows, and not by luck, has been mended.
        is_mended = is_copy.sum() * overlap.found.mean() >= 5 and not overlap.found[is_copy].any()
        is_same &= _is_contained(overlap) and not is_mended
        is_certain |= _is_too_complete(overlap, seen)
    if not (is_certain or _beyond_chance(found, chance)):
        return None
    return Likeness.SAME if is_same else Likeness.SIMILAR


def was_released(release: Sketch, real: Tables, read: Read) -> bool:
    """Whether an earlier release holds rows of data that is only now entered as real."""
    for _, overlap in _overlaps(release, real, read):
        if overlap.found.sum() < FEWEST_MATCHES:
            continue
        novel = ~overlap.sketch.was_in_source(read)[: len(overlap.sample)]
        # On fewer columns, a row that its source lacked may yet be one that the source had.
        if overlap.dropped and not _is_contained(overlap):
            continue
        rate = overlap.counts.repeat_rate
        rate = max(rate, math.sqrt(rate * overlap.sketch.repeat_rate))
        if _beyond_chance(*overlap.matches(novel, rate)):
            return True
    return False


def may_share_people(earlier: Sketch, real: Tables, read: Read) -> bool:
    """By their identifiers or their rows. Where rows are too alike to tell, the answer is yes."""
    for _, overlap in _overlaps(earlier, real, read):
        if overlap.table.identifiers.has(overlap.sketch.identifier_sample(read)).any():
            return True
        found, chance = overlap.matches(np.ones_like(overlap.found), overlap.counts.repeat_rate)
        if _beyond_chance(found, chance) or (found and overlap.counts.repeat_rate > SELDOM):
            return True
    return False


def holds_holdout(earlier: Sketch, holdout: Tables, source: Tables, read: Read) -> bool:
    """Whether an earlier source had many of the holdout's people. What today's source has as
    well, such as a common row or a serial number, says nothing of who is who."""
    for name, overlap in _overlaps(earlier, holdout, read):
        seen = overlap.counts_of(source[name])
        rate = max(_fresh_rate(overlap.counts, seen), _control_rate(overlap.counts, seen))
        found, chance = overlap.matches(~seen.has(overlap.sample), rate)
        if _beyond_chance(found, chance) and found > MANY * overlap.if_contained:
            return True
        ids, sample = overlap.table.identifiers, overlap.sketch.identifier_sample(read)
        if len(sample) and len(ids.values) == overlap.table.table.people:
            found = int(ids.without(source[name].identifiers).has(sample).sum())
            if found >= max(FEWEST_MATCHES, MANY * (ids.values <= sample[-1]).sum()):
                return True
    return False


def _overlaps(sketch: Sketch, tables: Tables, read: Read) -> Iterator[tuple[str, Overlap]]:
    """Tables are paired by their columns, since a file's name says nothing."""
    for stored in sketch.tables:
        for name, table in tables.items():
            if len(dropped := table.lacking(stored.columns)) <= stored.droppable:
                yield name, Overlap(stored, table, dropped, stored.sample(dropped, read))


def _is_contained(overlap: Overlap) -> bool:
    """Whether the smaller of the two has no row of its own."""
    counts, sketch = overlap.counts, overlap.sketch
    if not overlap.dropped and counts.rows == sketch.rows:
        return counts.checksum == sketch.checksum
    if counts.rows >= sketch.rows:
        return bool(overlap.found.all())
    if not overlap.dropped:  # the sample is every row of the sketch up to its last hash
        return bool(overlap.found.sum() == (counts.values <= overlap.sample[-1]).sum())
    deviation = math.sqrt(overlap.if_contained * (1 - counts.rows / sketch.rows))
    return bool(overlap.found.sum() >= overlap.if_contained - 4 * deviation)


def _is_too_complete(overlap: Overlap, source: RowCounts) -> bool:
    """Where chance finds many rows, it still misses some. A part of the sketch misses none."""
    if overlap.dropped or overlap.counts.rows > overlap.sketch.rows or not _is_contained(overlap):
        return False
    misses = (1 - overlap.sketch.repeat_rate) / MARGIN
    return bool((1 - misses) ** (overlap.found & ~source.has(overlap.sample)).sum() < LEVEL)


def _is_the_source(release: RowCounts, source: RowCounts) -> bool:
    """A part of it or all of it, row for row, where people are seldom alike."""
    part, whole = sorted((release, source), key=lambda counts: counts.rows)
    if source.repeat_rate > SELDOM or SELDOM**part.rows > LEVEL or not whole.has(part.values).all():
        return False
    return bool((part.counts <= whole.counts[part.has(whole.values)]).all())


def _control_rate(release: RowCounts, source: RowCounts) -> float:
    """How often the release has a row that one person of the source has. Someone whom the
    synthesizer never saw is matched no more often."""
    alone = source.values[source.counts == 1]
    return float((release.has(alone).sum() + source.repeat_rate) / (len(alone) + 1))


def _fresh_rate(release: RowCounts, source: RowCounts) -> float:
    """The same for as many fresh real people, by Good-Turing, since some makers remove matches."""
    once, twice = (int((source.counts == times).sum()) for times in (1, 2))
    return min(1, release.rows * (2 * twice + 1) / (source.rows * max(once, 1)))


def _beyond_chance(found: int, chance: float) -> bool:
    """By the Chernoff bound on the tail of a Poisson count."""
    mean = MARGIN * chance
    if found < FEWEST_MATCHES or found <= mean:
        return False
    return found * math.log(found / mean) - found + mean > -math.log(LEVEL)
