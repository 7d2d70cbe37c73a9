"""The compiled loops of the search. Importing numba is slow, so import this only on use."""

import math

import numpy as np

from gatekeeper.plugin import Floats, Ints
from gatekeeper.stats.compiled import compiled
from gatekeeper_plugins.privacy.histories.sequences import LONGEST, Numbers, Sequences
from gatekeeper_plugins.privacy.histories.surprise import REPLACED, TIMES, VALUES, VIEWS

_REACH = 2  # neighbours on each side of a shingle that get its vote
VOTES = 2 * _REACH
_COMMON = 8  # a shingle that more real rows have points at nobody
# The log chance that a copy keeps a real row, drops one, and holds a row of its own making.
_KEEP, _DROP, _INVENT = math.log(2 / 3), math.log(1 / 3), math.log(0.1)
_SAME_TIME = 1e-6


@compiled
def nominate(
    codes: Ints, person: Ints, real_codes: Ints, real_episode: Numbers, real_person: Ints
) -> Numbers:
    """For each shingle, the real episodes next to it, or -1. Both sets of codes are sorted."""
    nominees = np.full((len(codes), VOTES), -1, np.int32)
    above, size = 0, len(real_codes)
    for row, code in enumerate(codes):
        while above < size and real_codes[above] < code:
            above += 1
        if above + _COMMON < size and real_codes[above + _COMMON] == code:
            continue
        for side, step in enumerate((-1, 1)):
            at, found = above + min(step, 0), 0
            for _ in range(2 * _COMMON):
                if found == _REACH or not 0 <= at < size:
                    break
                if real_person[real_episode[at]] != person[row]:
                    nominees[row, side * _REACH + found] = real_episode[at]
                    found += 1
                at += step
    return nominees


@compiled
def elect(ballots: Numbers, bounds: Ints, rows: Ints, real_rows: Ints, seats: int) -> Ints:
    """For each episode, the real ones with most votes for their size, or -1.

    An episode's ballots from each table run from its line of `bounds` to the next.
    """
    elected = np.full((len(rows), seats), -1)
    votes, named = np.zeros(len(real_rows)), np.empty(len(real_rows), np.int64)
    for episode in range(len(rows)):
        count, support = 0, np.zeros(seats)
        for table in range(bounds.shape[1]):
            for nominee in ballots[bounds[episode, table] : bounds[episode + 1, table]]:
                if nominee >= 0:
                    if not votes[nominee]:
                        named[count], count = nominee, count + 1
                    votes[nominee] += 1
        seat = 0
        for nominee in named[:count]:
            own = votes[nominee] / math.sqrt(rows[episode] + real_rows[nominee])
            votes[nominee] = 0
            if own > support[seat]:
                support[seat], elected[episode, seat] = own, nominee
                seat = int(support.argmin())
    return elected


@compiled
def evidence(ours: Sequences, real: Sequences, episodes: Ints, real_episodes: Ints) -> Floats:
    """For each pair, the nats by which one looks a copy of the other, in each of the views."""
    nats = np.zeros((len(episodes), len(VIEWS)))
    by_values, scratch = np.empty((LONGEST, LONGEST)), np.empty((2, LONGEST + 1))
    for pair, (episode, other) in enumerate(zip(episodes, real_episodes)):  # noqa: B905
        match, end = real.first_track[other], real.first_track[other + 1]
        for track in range(ours.first_track[episode], ours.first_track[episode + 1]):
            rows = ours.first_row[track], ours.first_row[track + 1]
            while match < end and real.kind[real.first_row[match]] < ours.kind[rows[0]]:
                match += 1
            if match < end and real.kind[real.first_row[match]] == ours.kind[rows[0]]:
                real_rows = real.first_row[match], real.first_row[match + 1]
                _compare_values(ours, real, rows, real_rows, by_values)
                then = real.time[real_rows[0] : real_rows[1]]
                for view in range(len(VIEWS)):
                    nats[pair, view] += _align(ours, rows, then, by_values, view, scratch)
    return nats


@compiled
def _compare_values(
    ours: Sequences,
    real: Sequences,
    rows: tuple[int, int],
    real_rows: tuple[int, int],
    nats: Floats,
) -> None:
    place, real_place, chance, credit = ours.place, real.place, ours.chance, ours.credit
    for i in range(*rows):
        for j in range(*real_rows):
            ratio = 1.0
            for c in range(1, place.shape[1]):
                apart = ours.stretch[c] * abs(place[i, c] - real_place[j, c])
                ratio *= REPLACED + credit[i, c] / min(chance[i, c] + apart, 1.0)
            nats[i - rows[0], j - real_rows[0]] = math.log(min(max(ratio, 1e-300), 1e300))


@compiled
def _align(
    ours: Sequences,
    rows: tuple[int, int],
    then: Floats,
    by_values: Floats,
    view: int,
    scratch: Floats,
) -> float:
    """The best local alignment (Smith and Waterman 1981), less what its freedom explains.

    Each path carries the shift in time of its last matched pair, which the next pair should keep.
    """
    scratch[:, : len(then) + 1], best = 0.0, 0.0
    scores, shifts = scratch[0], scratch[1]
    for i in range(*rows):
        time, share, slope = ours.time[i], ours.time_share[i], 2 * ours.gap_density[i]
        chance, credit, exact = ours.chance[i, 0], ours.credit[i, 0], ours.exact_gap[i]
        before = before_shift = 0.0
        for j in range(len(then)):
            score, shift = (
                before + _KEEP + (view != TIMES) * by_values[i - rows[0], j],
                time - then[j],
            )
            error = abs(shift - before_shift)
            if view != VALUES and not math.isnan(error):
                if view == TIMES:
                    by_time = exact if error < _SAME_TIME else math.log(REPLACED)
                else:
                    by_time = math.log(REPLACED + credit / min(chance + slope * error, 1.0))
                score += share * (by_time if before > 0 else max(by_time, 0.0))
            before, before_shift = scores[j + 1], shifts[j + 1]
            if scores[j] + _DROP > score:
                score, shift = scores[j] + _DROP, shifts[j]
            if before + _INVENT > score:
                score, shift = before + _INVENT, before_shift
            scores[j + 1], shifts[j + 1] = (score, shift) if score > 0 else (0.0, time - then[j])
            best = max(best, score)
    return max(best - math.log((rows[1] - rows[0]) * len(then)), 0.0)
