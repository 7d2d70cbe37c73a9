"""The compiled loops that find candidates. Importing numba is slow, so import this only on use.

A key is an n-gram's code, with the number of its segment in the low bits.
"""

import numpy as np

from gatekeeper.plugin import Floats, Ints
from gatekeeper.stats.compiled import compiled
from gatekeeper_plugins.privacy.histories.ngrams import LEVELS, Levels, Quantised
from gatekeeper_plugins.privacy.histories.sequences import Numbers

_REACH = 2  # neighbours on each side of an n-gram that get its vote
VOTES = 2 * _REACH
_COMMON = 8  # an n-gram that more real segments have points at nobody


@compiled
def encode(
    rows: Quantised, parts: Ints, spread: Ints, turn: int, kind_bit: int, keys: Ints
) -> None:
    """Each part is a column, the row to read it from, and the last row that must exist."""
    levels: Levels = rows.levels
    for row in range(len(keys)):
        key = np.int64(rows.kind[row]) << kind_bit | rows.segment[row]
        for part in range(len(parts)):
            if rows.left[row] >= parts[part, 2]:
                key |= (
                    spread[(levels[row + parts[part, 1], parts[part, 0]] + turn) % LEVELS] >> part
                )
        keys[row] = key


@compiled
def drop_repeats(keys: Ints) -> Ints:
    """In sorted keys, and in place."""
    kept = min(len(keys), 1)
    for key in keys[1:]:
        keys[kept] = key
        kept += key != keys[kept - 1]
    return keys[:kept]


@compiled
def vote(
    keys: Ints, real_keys: Ints, bits: int, person: Ints, real_person: Ints, first_row: Ints
) -> Numbers:
    """Each n-gram's votes, for the real segments next to it or for -1, grouped by its segment.

    Both sets of keys are sorted, and have `bits` for the segment. No one votes for themselves.
    """
    votes, cursor = np.full((len(keys), VOTES), -1, np.int32), first_row.copy()
    above, size, mask = 0, len(real_keys), (1 << bits) - 1
    for key in keys:
        code, segment = key >> bits, key & mask
        row, cursor[segment] = cursor[segment], cursor[segment] + 1
        while above < size and real_keys[above] >> bits < code:
            above += 1
        if above + _COMMON < size and real_keys[above + _COMMON] >> bits == code:
            continue
        for side, step in enumerate((-1, 1)):
            at, found = above + min(step, 0), 0
            for _ in range(2 * _COMMON):
                if found == _REACH or not 0 <= at < size:
                    break
                if real_person[real_keys[at] & mask] != person[segment]:
                    votes[row, side * _REACH + found] = real_keys[at] & mask
                    found += 1
                at += step
    return votes.ravel()


@compiled
def most_voted(
    named: Numbers, counts: Numbers, starts: Ints, sizes: Floats, real_sizes: Floats, most: int
) -> tuple[Numbers, Numbers, Ints]:
    """For each segment, the `most` real ones with most votes for their size.

    It takes and gives the three arrays of a sparse matrix by rows: the real segments that are
    named, how many votes each entry is, and where each segment's entries start.
    """
    room = min(len(named), most * len(sizes))
    kept, kept_counts = np.empty(room, np.int32), np.empty(room, np.int32)
    ends, total = np.zeros(len(starts), np.int64), np.zeros(len(real_sizes), np.int32)
    support = np.empty(most)
    for segment in range(len(sizes)):
        entries, start, size = range(starts[segment], starts[segment + 1]), ends[segment], 0
        for at in entries:
            if named[at] >= 0:
                total[named[at]] += counts[at]
        for at in entries:
            other = named[at]
            if other < 0 or not total[other]:
                continue
            votes = total[other]
            total[other], own = 0, votes**2 / (sizes[segment] + real_sizes[other])
            place, size = size, min(size + 1, most)
            while place and support[place - 1] < own:  # an insertion sort, best first
                if place < most:
                    support[place] = support[place - 1]
                    kept[start + place] = kept[start + place - 1]
                    kept_counts[start + place] = kept_counts[start + place - 1]
                place -= 1
            if place < most:
                support[place], kept[start + place], kept_counts[start + place] = own, other, votes
        ends[segment + 1] = start + size
    return kept[: ends[-1]].copy(), kept_counts[: ends[-1]].copy(), ends
