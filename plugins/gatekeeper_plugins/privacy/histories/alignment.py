"""Align two histories, and say by how many nats one looks a copy of the other.

These loops are compiled. Importing numba is slow, so import this only on use.
"""

import math

import numpy as np

from gatekeeper.plugin import Floats, Ints
from gatekeeper.stats.compiled import compiled, inlined
from gatekeeper_plugins.privacy.histories.likelihood import (
    BOTH,
    REPLACED,
    TIMES,
    VALUES,
    VIEWS,
    Singles,
)
from gatekeeper_plugins.privacy.histories.sequences import LONGEST, TableSequences

# The log chance that a copy keeps a real row, drops one, and holds a row of its own making.
_KEEP, _DROP, _INVENT = math.log(2 / 3), math.log(1 / 3), math.log(0.1)
_SAME_TIME = 1e-6
_SCORES, _SHIFTS = 0, 1


@compiled
def evidence(
    ours: TableSequences, real: TableSequences, segments: Ints, real_segments: Ints
) -> Floats:
    """Pairs of segments by views: the total over the kinds of row that both have."""
    nats = np.zeros((len(segments), len(VIEWS)))
    ranks, by_values = np.empty((real.rank.shape[1], LONGEST), np.float32), np.empty(LONGEST)
    paths = np.empty((len(VIEWS) + 1, 2, LONGEST + 1))
    for pair in range(len(segments)):
        match, end = real.first_sequence[real_segments[pair] : real_segments[pair] + 2]
        for own in range(
            ours.first_sequence[segments[pair]], ours.first_sequence[segments[pair] + 1]
        ):
            while match < end and real.kind[match] < ours.kind[own]:
                match += 1
            if match < end and real.kind[match] == ours.kind[own]:
                rows = ours.first_row[own], ours.first_row[own + 1]
                first, last = real.first_row[match], real.first_row[match + 1]
                for row in range(first, last):
                    for column in range(len(ranks)):
                        ranks[column, row - first] = real.rank[row, column]
                _align(ours, rows, real.time[first:last], ranks, by_values, paths, nats[pair])
    return nats


@inlined
def _align(
    ours: TableSequences,
    rows: tuple[int, int],
    times: Floats,
    ranks: Singles,
    by_values: Floats,
    paths: Floats,
    nats: Floats,
) -> None:
    """Add the best local alignment (Smith and Waterman 1981), less what its freedom explains.

    `paths` has, for each view and each real row, the score of the best path that ends there and
    the shift in time of its last matched pair, which the next pair should keep.
    """
    for view in range(len(VIEWS)):
        for real_row in range(len(times) + 1):
            paths[view, _SCORES, real_row] = paths[view, _SHIFTS, real_row] = 0.0
    both = timing = values = 0.0
    for row in range(*rows):
        _compare_values(ours, row, ranks, by_values[: len(times)])
        both = max(both, _extend(ours, row, times, by_values, BOTH, paths[BOTH], paths[-1]))
        timing = max(timing, _extend(ours, row, times, by_values, TIMES, paths[TIMES], paths[-1]))
        values = max(values, _extend(ours, row, times, by_values, VALUES, paths[VALUES], paths[-1]))
    freedom = math.log((rows[1] - rows[0]) * len(times))
    nats[BOTH] += max(both - freedom, 0.0)
    nats[TIMES] += max(timing - freedom, 0.0)
    nats[VALUES] += max(values - freedom, 0.0)


@inlined
def _log(number: np.float32) -> np.float32:
    """Within 0.006, from the number's bits. Unlike `math.log` it can be vectorised."""
    bits, one, step = np.float32(number).view(np.int32), np.float32(1), np.float32(2**-23)
    fraction = np.float32(np.int32(bits & (2**23 - 1))) * step
    curve = np.float32(0.3466) * fraction * (one - fraction)
    return (np.float32(bits) * step - np.float32(127) + curve) * np.float32(math.log(2))


@inlined
def _log_ratio(credit: float, chance: float) -> float:
    """log(REPLACED + credit / chance), without a division, whose check for 0 would be as slow."""
    capped = min(np.float32(chance), np.float32(1))
    return _log(np.float32(REPLACED) * capped + np.float32(credit)) - _log(capped)  # type: ignore[return-value]


@inlined
def _compare_values(ours: TableSequences, row: int, ranks: Singles, nats: Floats) -> None:
    for real_row in range(len(nats)):
        nats[real_row] = 0.0
    for column in range(1, len(ranks)):
        rank, stretch = ours.rank[row, column], ours.stretch[column]
        chance, credit = ours.chance[row, column], ours.credit[row, column]
        for real_row in range(len(nats)):
            apart = stretch * abs(rank - ranks[column, real_row])
            nats[real_row] += _log_ratio(credit, chance + apart)


@inlined
def _extend(
    ours: TableSequences,
    row: int,
    times: Floats,
    by_values: Floats,
    view: int,
    paths: Floats,
    new: Floats,
) -> float:
    """Extend every path by one of our rows, and give the best score."""
    time, share, slope = ours.time[row], ours.time_share[row], 2 * ours.gap_density[row]
    chance, credit, exact = ours.chance[row, 0], ours.credit[row, 0], ours.exact_gap[row]
    for at in range(len(times)):
        before, shift = paths[_SCORES, at], time - times[at]
        score = before + _KEEP + (by_values[at] if view != TIMES else 0.0)
        error = abs(shift - paths[_SHIFTS, at])
        if view == TIMES:
            by_time = exact if error < _SAME_TIME else math.log(REPLACED)
        else:
            by_time = _log_ratio(credit, chance + slope * error)
        by_time = by_time if before > 0 else max(by_time, 0.0)
        score += share * by_time if (view != VALUES) & (error == error) else 0.0
        invented, last_shift = paths[_SCORES, at + 1] + _INVENT, paths[_SHIFTS, at + 1]
        new[_SHIFTS, at] = last_shift if invented > max(score, 0.0) else shift
        new[_SCORES, at] = max(score, invented, 0.0)
    best = score = shift = 0.0
    for at in range(len(times)):
        dropped, fresh, fresh_shift = score + _DROP, new[_SCORES, at], new[_SHIFTS, at]
        shift = shift if dropped > fresh else fresh_shift
        score = max(dropped, fresh)
        paths[_SCORES, at + 1], paths[_SHIFTS, at + 1] = score, shift
        best = max(best, fresh)
    return best
