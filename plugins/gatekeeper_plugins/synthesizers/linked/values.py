"""A child's values, each drawn given the parent, the row's earlier columns, and earlier rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gatekeeper.plugin import Column, Floats, Ints, Mask, protect
from gatekeeper_plugins.longitudinal.histories import opens, places
from gatekeeper_plugins.synthesizers.linked.cells import DRAWN, CellModel, repeated
from gatekeeper_plugins.synthesizers.linked.habits import USUAL, Habits
from gatekeeper_plugins.synthesizers.linked.memory import Memory, SingleLabels
from gatekeeper_plugins.synthesizers.linked.nesting import successions
from gatekeeper_plugins.synthesizers.linked.partial_table import (
    AUXILIARY,
    PartialTable,
    Rows,
    auxiliary,
    table_of,
)

_LONGEST_RUN = 64  # rows. A longer history starts afresh, or the steps would be too many.
_COMPANIONS = 8  # the commonest kinds, whose values the others of the same event see
_LAST = f"{AUXILIARY}last"


def draw_by_kind(
    sheet: PartialTable,
    column: Column,
    real: Floats,
    kinds: Sequence[Floats],
    events: Rows,
    rng: np.random.Generator,
) -> Floats:
    """Each kind of a table in long form has models of its own. `kinds` and `events` hold each
    real row's, and each synthetic row's."""
    made = np.full(len(kinds[1]), np.nan)
    labels, counts = np.unique(kinds[0], return_counts=True)
    companions: list[list[Floats]] = []
    for label in labels[np.argsort(-counts, kind="stable")]:
        ours, theirs = (np.flatnonzero(side == label) for side in kinds)
        if not len(theirs):
            continue
        part = sheet.take(ours, theirs)
        for number, (real_value, made_value) in enumerate(companions):
            beside = replace(column, name=f"{AUXILIARY}beside {number}")
            part.add(beside, real_value[events[0][ours]], made_value[events[1][theirs]])
        made[theirs] = draw_in_sequence(part, column, real[ours], alike(part, column), rng)
        if len(companions) < _COMPANIONS and column.is_numeric:
            companions.append([np.full(event.max() + 1, np.nan) for event in events])
            companions[-1][0][events[0][ours]] = real[ours]
            companions[-1][1][events[1][theirs]] = made[theirs]
    return made


def alike(sheet: PartialTable, column: Column) -> list[str]:
    """The columns whose values this one could repeat."""
    return [
        name
        for name, other in sheet.columns.items()
        if (other.is_numeric and column.is_numeric)
        or (other.labels and other.labels == column.labels)
    ]


def draw_in_sequence(
    sheet: PartialTable,
    column: Column,
    real: Floats,
    sources: Sequence[str],
    rng: np.random.Generator,
) -> Floats:
    """Each value may repeat the person's last one, or that of one of the `sources`."""
    if not len(real) or not len(sheet.made_person):
        return np.full(len(sheet.made_person), np.nan)
    whole = table_of({column.name: column}, {column.name: real}, sheet.real_person)
    if np.isnan(real).all() or (real == real[0]).all():
        return protect(whole, column.name, np.full(len(sheet.made_person), real[0]), rng)
    sources = repeated(real, {name: sheet.real[name] for name in sources})
    sheet, memory = sheet.informative(sources), Memory.of(column, real)
    real_first, first = (run_openings(p) for p in (sheet.real_person, sheet.made_person))
    _, real_past = unroll(real_first, memory, lambda rows, _: real[rows])
    lags = [
        replace(column, name=_LAST),
        *(auxiliary(f"kept {n}") for n in range(len(memory.empty))),
    ]
    known, usual = _habits(column, real, real_first)
    lesson = sheet.real_table([*zip(lags, real_past, strict=True), *known, (column, real)])
    opening = going_on = CellModel(sheet.tree, lesson.take(real_first), column.name, sources)
    if not real_first.all():
        going_on = CellModel(
            sheet.tree, lesson.take(~real_first), column.name, [_LAST, *usual, *sources]
        )
    later = ~real_first
    order = successions(column, real_past[0, later], real[later], sheet.real_person[later])
    once = SingleLabels.of(sheet.tree, lesson, column.name, memory, real_past[1:])
    is_drawn, is_last = np.ones(len(first), dtype=bool), np.zeros(len(first), dtype=bool)
    habits, depth = Habits(len(first) if usual else 0), places(first)
    is_usual = np.zeros(len(first), dtype=bool)

    def drawn(rows: Ints, past: Floats) -> Floats:
        given = {name: values[rows] for name, values in sheet.made.items()}
        given |= {lag.name: values for lag, values in zip(lags, past, strict=True)}
        if usual:
            lines = habits.before(rows, past[0], depth[rows[0]])
            given |= {c.name: line for (c, _), line in zip(known, lines, strict=True)}
        model = opening if first[rows[0]] else going_on
        values, origin = model.draw(given, len(rows), rng)
        if once:
            once.redraw(model, given, past[1:], (values, origin), rng)
        if order and model is not opening:
            values = np.where(origin == DRAWN, order.mended(past[0], values, rng), values)
        is_drawn[rows] = origin == DRAWN
        if _LAST in model.sources:
            is_last[rows] = origin == model.sources.index(_LAST)
        is_usual[rows] = np.isin(origin, [n for n, s in enumerate(model.sources) if s in usual])
        return values

    made, _ = unroll(first, memory, drawn)
    original = _first_with(np.cumsum(first), made)[is_usual] if usual else depth[:0]
    made[is_drawn] = protect(whole, column.name, made[is_drawn], rng)
    made[is_usual] = made[original]
    return np.asarray(made[np.arange(len(made)) - places(~is_last)])


def _habits(
    column: Column, real: Floats, opening: Mask
) -> tuple[list[tuple[Column, Floats]], list[str]]:
    """The real rows' habits, and the names of the usual labels. None unless people repeat those."""
    if not column.is_categorical:
        return [], []
    habits, columns = Habits(len(real)), Habits.columns(column)
    lines = np.empty((len(columns), len(real)))
    for depth, rows in enumerate(steps(opening)):
        lines[:, rows] = habits.before(rows, real[rows - 1], depth)
    usual = {c.name: line for c, line in zip(columns[:USUAL], lines, strict=False)}
    last = np.where(opening, np.nan, np.roll(real, 1))
    if not usual.keys() & repeated(real, {_LAST: last, **usual}):
        return [], []
    return list(zip(columns, lines, strict=True)), list(usual)


def _first_with(run: Ints, labels: Floats) -> Ints:
    """For each row, the first of its run with the same label."""
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    _, first, pair = np.unique(run * len(distinct) + codes, return_index=True, return_inverse=True)
    return first[pair]


def run_openings(person: Ints) -> Mask:
    return np.asarray(places(opens(person)) % _LONGEST_RUN == 0)


def steps(opening: Mask) -> list[Ints]:
    """Every run's first row, then every second, and so on."""
    depth = places(opening)
    return np.split(np.argsort(depth, kind="stable"), np.bincount(depth).cumsum()[:-1])


def unroll(
    opening: Mask, memory: Memory, value_at: Callable[[Ints, Floats], Floats]
) -> tuple[Floats, Floats]:
    """Gives the values and their past: a line for the last value, and then those of the memory."""
    values = np.empty(len(opening))
    past = np.append(np.nan, memory.empty)[:, None].repeat(len(opening), axis=1)
    for number, rows in enumerate(steps(opening)):
        if number:
            last = values[rows - 1]
            past[:, rows] = np.vstack([last, memory.after(past[1:, rows - 1], last)])
        values[rows] = value_at(rows, past[:, rows])
    return values, past
