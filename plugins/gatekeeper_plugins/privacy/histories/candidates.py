"""For each segment of a history, a few real ones that are worth aligning it with.

Each n-gram votes for the real ones next to it in sorted order. Each form of n-gram in each table is
one block of work, whose index lives only as long as the block.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Floats, Ints, seeded
from gatekeeper.stats.search import NO_ROW
from gatekeeper.workers import run_blocks
from gatekeeper_plugins.privacy.histories.ngrams import (
    NGram,
    Quantised,
    gap_quantiles,
    ngrams,
    quantised,
)
from gatekeeper_plugins.privacy.histories.sequences import Numbers, Segments

CANDIDATES = 6
_KEPT = 32  # of one block's candidates for a segment: all that eight rows can vote for
_TALLIED = 4096  # segments at a time, since the votes are the largest arrays of the search

Votes = tuple[Numbers, Numbers, Ints]  # as `voting.most_voted` takes and gives them


@dataclass(frozen=True, repr=False)
class _Side:
    tables: Sequence[Quantised]
    starts: Sequence[Ints]  # of each segment, in each table
    person: Ints
    sizes: Floats

    @classmethod
    def of(cls, segments: Segments, quantiles: Sequence[Floats], person: Ints) -> "_Side":
        tables = [quantised(*both) for both in zip(segments.tables, quantiles, strict=True)]
        starts = [table.segment_starts for table in segments.tables]
        return cls(tables, starts, person, np.diff(starts).sum(axis=0, dtype=float))


def candidates(ours: Segments, real: Segments) -> Ints:
    """Segments by CANDIDATES, or NO_ROW. Given the real ones, it leaves each one's person out."""
    from gatekeeper_plugins.privacy.histories.voting import most_voted

    quantiles = [gap_quantiles(table) for table in real.tables]
    side = real_side = _Side.of(real, quantiles, real.person)
    if ours is not real:
        side = _Side.of(ours, quantiles, np.full(len(ours.person), NO_ROW))
    rng = seeded(0, "n-grams")
    blocks = [(n, gram) for n, table in enumerate(real.tables) for gram in ngrams(table, rng)]
    votes = run_blocks("Indexing", _votes, (side, real_side), blocks)
    found = np.full((len(ours.person), CANDIDATES), NO_ROW)
    for first in range(0, len(found), _TALLIED):
        own = slice(first, first + _TALLIED)
        entries = _together(votes, first, len(found[own]))
        named, _, starts = most_voted(*entries, side.sizes[own], real_side.sizes, CANDIDATES)
        found[own][np.arange(CANDIDATES) < np.diff(starts)[:, None]] = named
    return found


def _together(votes: Sequence[Votes], first: int, segments: int) -> Votes:
    """All the blocks' entries for a run of segments."""
    bounds = np.array([starts[first : first + segments + 1] for *_, starts in votes], np.int64)
    bounds = bounds.reshape(len(votes), segments + 1)
    ends = np.append(0, np.diff(bounds).sum(axis=0).cumsum())
    (named, counts), free = np.empty((2, ends[-1]), np.int32), ends[:-1].copy()
    for (own_named, own_counts, _), starts in zip(votes, bounds, strict=True):
        entries, sizes = np.arange(starts[0], starts[-1]), np.diff(starts)
        places = np.repeat(free - starts[:-1], sizes) + entries
        named[places], counts[places] = own_named[entries], own_counts[entries]
        free += sizes
    return named, counts, ends


def _votes(sides: tuple[_Side, _Side], block: tuple[int, NGram]) -> Votes:
    from gatekeeper_plugins.privacy.histories import voting

    (ours, real), (table, gram) = sides, block
    segment_bits = max(len(side.person) for side in sides).bit_length()
    kind_bit = 63 - max(int(side.tables[table].kind.max(initial=0)) for side in sides).bit_length()
    spread = gram.spread(segment_bits, kind_bit)

    def sorted_keys(rows: Quantised, skips: Sequence[int]) -> Ints:
        keys = np.empty((len(skips), len(rows.left)), np.int64)
        for skip, own in zip(skips, keys, strict=True):
            voting.encode(rows, gram.parts(skip), spread, gram.turn, kind_bit, own)
        keys.ravel().sort()
        return keys.ravel()

    named = voting.vote(
        sorted_keys(ours.tables[table], [0]),
        voting.drop_repeats(sorted_keys(real.tables[table], gram.skips)),
        segment_bits,
        ours.person,
        real.person,
        ours.starts[table],
    )
    once, starts = np.ones(len(named), np.int32), voting.VOTES * ours.starts[table]
    return voting.most_voted(named, once, starts, ours.sizes, real.sizes, _KEPT)
