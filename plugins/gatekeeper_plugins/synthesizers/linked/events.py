"""When each of a parent's events happens."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gatekeeper.plugin import Column, ColumnModel, Floats, Ints, protect
from gatekeeper.plugin.links import Ordering
from gatekeeper_plugins.longitudinal.histories import opens, places
from gatekeeper_plugins.synthesizers.linked.cells import DRAWN, CellModel
from gatekeeper_plugins.synthesizers.linked.memory import Memory
from gatekeeper_plugins.synthesizers.linked.partial_table import (
    AUXILIARY,
    Pair,
    PartialTable,
    Rows,
    Values,
    auxiliary,
    table_of,
)
from gatekeeper_plugins.synthesizers.linked.times import SECONDS, Timeline, add_distances, within
from gatekeeper_plugins.synthesizers.linked.values import draw_in_sequence, steps, unroll

_DAILY = 2  # days between events, from which the time of day is drawn by itself
_LANDMARK = 0.05  # the share of events at one time, such as day 0, that makes it a landmark
_TRIES = 3


def draw_event_times(
    events: PartialTable,
    order: Column,
    real: Floats,
    owners: Rows,
    orderings: Sequence[Ordering],
    model: ColumnModel | None,
    rng: np.random.Generator,
) -> Floats:
    """In order within each owner. Infinity marks an event for which there was no room."""
    dated = np.flatnonzero(~np.isnan(real))
    sheet, real, owners = (
        events.take(dated, slice(None)),
        real[dated],
        (owners[0][dated], owners[1]),
    )
    if not len(real) or not len(owners[1]):
        return np.full(len(owners[1]), np.nan)
    exact = line = Timeline(sheet, order, real, orderings)
    gaps = np.diff(real)[np.diff(owners[0]) == 0]
    if exact.scale != 1 and len(gaps) and np.median(gaps) >= _DAILY and _spans_days(exact):
        line = Timeline(sheet, replace(order, decimals=0), np.floor(real), orderings)
    low, high = line.limits(rng)
    if model is None:
        made = _first_times(line, owners, low[1], high[1], rng)
        made = _later_times(line, owners, made, _ends(line, owners, made, high, rng), rng)
    else:
        made = _by_model(line, owners, model, low[1], high[1], rng)
    if line is not exact:
        clock = draw_in_sequence(sheet, auxiliary("clock"), exact.ticks(real % 1), (), rng)
        low, high = exact.limits(rng)
        timed = np.maximum(np.minimum(made * SECONDS + np.nan_to_num(clock), high[1]), low[1])
        made = np.where(np.isinf(made), made, timed)
    return np.asarray(made[np.lexsort([made, owners[1]])] / exact.scale)


def _spans_days(line: Timeline) -> bool:
    """Whether no related time says what the time of day is."""
    spans = (line.ticks(line.real) - real for real, _ in line.related().values())
    return not any(np.mean(np.abs(span) < SECONDS) > 0.5 for span in spans)


def _first_times(
    line: Timeline, owners: Rows, low: Floats, high: Floats, rng: np.random.Generator
) -> Floats:
    """Each owner's first event counts from the related time that is closest to it."""
    firsts = [np.flatnonzero(opens(owner)) for owner in owners]
    line = replace(line, sheet=line.sheet.take(*firsts), real=line.real[firsts[0]])
    made = np.full(len(owners[1]), np.nan)
    for ours, theirs, anchor in line.anchors(np.ones(len(line.real), dtype=bool)):
        part, rows = line.sheet.take(ours, theirs), firsts[1][theirs]
        if anchor is None:
            origin, spans = (
                np.zeros(len(rows)),
                line.ticks(part.draw(line.column, line.real[ours], rng)),
            )
        else:
            origins = anchor[0][ours], anchor[1][theirs]
            sources = add_distances(part, line, (ours, theirs), origins)
            real = line.rounded(line.ticks(line.real[ours]) - origins[0])
            origin, spans = origins[1], draw_in_sequence(part, line.span, real, sources, rng)
        made[rows] = origin + within(spans, low[rows] - origin, high[rows] - origin, rng)
    return line.rounded(made)


def _ends(line: Timeline, owners: Rows, made: Floats, high: Pair, rng: np.random.Generator) -> Pair:
    """No history is much longer than the real ones."""
    time = line.ticks(line.real)
    real_start, start = (
        each[np.arange(len(owner)) - places(opens(owner))]
        for each, owner in zip((time, made), owners, strict=True)
    )
    is_last = np.roll(opens(owners[0]), -1)
    lengths = line.rounded(time - real_start)[is_last]
    longest = line.longest(lengths, line.sheet.real_person[is_last], rng)
    return np.fmin(high[0], real_start + longest), np.fmin(high[1], start + longest)


class _Progress:
    """What is known when a gap is drawn: how far the history has come, and what lies ahead."""

    def __init__(self, line: Timeline, side: int, owner: Ints, high: Floats) -> None:
        self.line, self.high, self.sheet = line, high, line.sheet.sides[side]
        self.first = np.arange(len(owner)) - places(opens(owner))
        self.left = np.bincount(owner)[owner] - places(opens(owner))
        self.ahead = {f"{AUXILIARY}to {n}": times[side] for n, times in line.related().items()}
        times, counts = np.unique(line.ticks(line.real), return_counts=True)
        if not line.is_date and counts.max() >= _LANDMARK * len(line.real):
            self.ahead[f"{AUXILIARY}to landmark"] = np.full(len(owner), times[counts.argmax()])

    def at(self, rows: Ints, time: Floats, past: Floats) -> Values:
        last = time[rows - 1]
        room = self.high[rows] - last
        own = {
            "last time": last,
            "elapsed": last - time[self.first[rows]],
            "room": room,
            "room for each": room / self.left[rows],
            "last gap": past[0],
            "pace": past[1],
        }
        given = {name: values[rows] for name, values in self.sheet.items()}
        given |= {name: self.line.rounded(times[rows] - last) for name, times in self.ahead.items()}
        return given | {AUXILIARY + name: values for name, values in own.items()}


def _later_times(
    line: Timeline, owners: Rows, made: Floats, high: Pair, rng: np.random.Generator
) -> Floats:
    """Each gap is drawn in turn, or runs up to a related time, such as the end of treatment."""
    real_first, first = map(opens, owners)
    if real_first.all():
        return np.where(first, made, np.inf)
    real, progress = (_Progress(line, side, owners[side], high[side]) for side in (0, 1))
    time, rows, name = line.ticks(line.real), np.flatnonzero(~real_first), line.span.name
    gaps = line.rounded(np.where(real_first, np.nan, np.diff(time, prepend=np.nan)))
    memory = Memory(None)
    known = real.at(rows, time, unroll(real_first, memory, lambda at, _: gaps[at])[1][:, rows])
    columns = {n: line.sheet.columns.get(n) or auxiliary(n[1:], None) for n in known}
    lesson = table_of(
        columns | {name: line.span}, {**known, name: gaps[rows]}, line.sheet.real_person[rows]
    )
    model = CellModel(line.sheet.tree, lesson, name, list(real.ahead))
    least = 0 if (gaps == 0).any() else 10.0 ** -(line.span.decimals or 0)
    least = 0 if line.span.decimals is None else least
    past = np.full((2, len(first)), np.nan)
    for rows in steps(first)[1:]:
        made[rows] = np.inf
        rows = rows[np.isfinite(made[rows - 1]) & (made[rows - 1] + least <= high[1][rows])]
        if not len(rows):
            break
        given, room = progress.at(rows, made, past[:, rows - 1]), high[1][rows] - made[rows - 1]
        gap, origin = model.draw(given, len(rows), rng)
        gap[origin == DRAWN] = protect(lesson, name, gap[origin == DRAWN], rng)
        for _ in range(_TRIES):
            if len(wrong := np.flatnonzero(~((least <= gap) & (gap <= room)))):
                again = model.tree.draw({n: v[wrong] for n, v in given.items()}, len(wrong), rng)
                gap[wrong] = protect(lesson, name, again, rng)
        share = line.rounded(room / progress.left[rows] * rng.uniform(0.5, 1, len(rows)))
        gap = np.where((least <= gap) & (gap <= room), gap, share.clip(least, room))
        made[rows] = line.rounded(made[rows - 1] + gap)
        past[:, rows] = gap, memory.after(past[1, rows - 1], gap)
    return made


def _by_model(
    line: Timeline,
    owners: Rows,
    model: ColumnModel,
    low: Floats,
    high: Floats,
    rng: np.random.Generator,
) -> Floats:
    """A column model draws the times from each owner's first. What overruns is drawn together."""
    start = _first_times(line, owners, low, high, rng)
    real_first, first = (np.arange(len(owner)) - places(opens(owner)) for owner in owners)
    time, name = line.ticks(line.real), line.span.name
    lesson = line.sheet.real_table([(line.span, line.rounded(time - time[real_first]))])
    given = replace(line.sheet.made_table(), person=owners[1])
    drawn = model.draw(replace(lesson, person=owners[0]), name, given, rng)
    drawn = drawn[np.lexsort([drawn, owners[1]])]
    gaps, is_later = np.diff(drawn, prepend=np.nan), first != np.arange(len(first))
    follows = np.flatnonzero(real_first != np.arange(len(time)))
    real_gaps = {name: line.rounded(time[follows] - time[follows - 1])}
    real = table_of({name: line.span}, real_gaps, line.sheet.real_person[follows])
    gaps[is_later] = protect(real, name, gaps[is_later], rng)
    elapsed = np.cumsum(np.where(is_later, np.nan_to_num(gaps), 0))
    elapsed -= elapsed[first]
    longest = np.zeros(len(first))
    np.maximum.at(longest, first, elapsed)
    room = (high - start[first]).clip(0) / longest[first].clip(1e-9)
    return line.rounded(start[first] + elapsed * np.minimum(1, room))
