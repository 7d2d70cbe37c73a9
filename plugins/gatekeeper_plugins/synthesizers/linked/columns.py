"""Fill a child's rows, column by column."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gatekeeper.plugin import BLANK, ColumnType, Dataset, Floats, Ints, Table, protect
from gatekeeper.plugin.links import Ordering, target_key, time_columns
from gatekeeper.plugin.synthesis import withheld_labels
from gatekeeper_plugins.longitudinal.histories import History, opens, places
from gatekeeper_plugins.longitudinal.shapes import counters
from gatekeeper_plugins.synthesizers.linked.nesting import NEARLY_ALL, Pairings, partner_of
from gatekeeper_plugins.synthesizers.linked.partial_table import AUXILIARY, PartialTable, Rows
from gatekeeper_plugins.synthesizers.linked.times import Timeline, draw_time
from gatekeeper_plugins.synthesizers.linked.values import alike, draw_by_kind, draw_in_sequence


def fill_columns(
    source: Dataset,
    real: History,
    sheet: PartialTable,
    owner: Ints,
    events: Rows,
    orderings: Sequence[Ordering],
    rng: np.random.Generator,
) -> None:
    """Add to the sheet every column that it lacks, but for identifiers and derived columns."""
    rows = real.rows
    for name, theirs in _inherited(source, rows):
        sheet.add(rows.columns[name], rows.values(name), _respelt(sheet, theirs, rows, name))
    for name in counters(source, rows.name):
        if name not in sheet.columns:
            sheet.add(rows.columns[name], rows.values(name), 1 + places(opens(owner)))
    for name in _in_order(real, orderings):
        if name not in sheet.columns and name not in rows.schema.derived:
            _fill(sheet, real, name, events, orderings, rng)


def _fill(
    sheet: PartialTable,
    real: History,
    name: str,
    events: Rows,
    orderings: Sequence[Ordering],
    rng: np.random.Generator,
) -> None:
    rows, kind, count = real.rows, real.shape.kind, len(sheet.made_person)
    column, known, is_time = rows.columns[name], rows.values(name), name in time_columns(rows)
    partner, is_settled = _partner(sheet, rows, name)
    given = [side[partner] if partner else np.zeros(0) for side in sheet.sides]
    pairs = partner and Pairings.of(given[0], known, rows.person, withheld_labels(rows, name))
    if pairs and is_settled and pairs.coverage >= NEARLY_ALL:
        made = protect(rows, name, rng.choice(known, count), rng)
        sheet.add(column, known, pairs.redrawn(given[1], made, np.ones(count, dtype=bool), rng))
        return
    if is_time and not column.codes and _is_tied(sheet, rows, name, orderings):
        sheet.add(column, known, draw_time(Timeline(sheet, column, known, orderings), rng))
        return
    if kind and kind in sheet.columns and not _outlasts_kinds(rows, name, kind):
        made = draw_by_kind(sheet, column, known, _kinds(sheet, rows, kind), events, rng)
    else:
        made = draw_in_sequence(sheet, column, known, alike(sheet, column), rng)
    made = (
        _common_labels(rows, name, made, sheet.made_person, rng) if column.is_categorical else made
    )
    sheet.add(column, known, pairs.mended(given[1], made, rng) if pairs else made)
    if not kind and len(pd.unique(known)) > 1:
        _add_last(sheet, name)


def _outlasts_kinds(rows: Table, name: str, kind: str) -> bool:
    """Whether a label stays with the person from one kind of row to the next, as an insurer does.
    Models for each kind would lose that."""
    later = np.flatnonzero(~opens(rows.person) & opens(rows.labels(kind)))
    if not rows.columns[name].is_categorical or not len(later):
        return False
    now, before = rows.labels(name)[later], rows.labels(name)[later - 1]
    by_chance = np.mean(now != np.roll(before, len(later) // 2))
    return bool(np.mean(now != before) < by_chance / 3)


def _kinds(sheet: PartialTable, rows: Table, kind: str) -> list[Floats]:
    """Those whose labels are withheld share their models."""
    rare = withheld_labels(rows, kind)
    return [
        np.where(np.isin(s[kind], rare), -2, np.nan_to_num(s[kind], nan=BLANK)) for s in sheet.sides
    ]


def _common_labels(
    rows: Table, name: str, made: Floats, person: Ints, rng: np.random.Generator
) -> Floats:
    """Only the whole table says whether its rare labels must go. A person who had one again and
    again, such as their doctor's, gets the same one in its place each time.

    A rare kind of row may have no label to hand out, which leaves no blank if the source has none.
    """
    if not np.isnan(known := rows.values(name)).any():
        made = np.where(np.isnan(made), rng.choice(known, len(made)), made)
    pairs = person * (len(rows.columns[name].labels) + 1) + np.nan_to_num(made, nan=BLANK)
    _, first, pair = np.unique(pairs, return_index=True, return_inverse=True)
    return protect(rows, name, made[first], rng)[pair]


def _partner(sheet: PartialTable, rows: Table, name: str) -> tuple[str | None, bool]:
    """The parts of a composite foreign key must go together, whatever else does."""
    for link in rows.schema.references:
        if name in link.columns and (drawn := [c for c in link.columns if c in sheet.columns]):
            return drawn[-1], False
    if rows.columns[name].type is ColumnType.DATE:
        return None, False
    return partner_of(sheet, rows.columns[name], rows.values(name))


def _is_tied(sheet: PartialTable, rows: Table, name: str, orderings: Sequence[Ordering]) -> bool:
    """Whether there is another time that it could depend on."""
    has_dates = any(column.type is ColumnType.DATE for column in sheet.columns.values())
    is_ordered = any(name in pair.columns for pair in orderings)
    return rows.columns[name].type is ColumnType.DATE or is_ordered or has_dates


def _in_order(real: History, orderings: Sequence[Ordering]) -> Iterator[str]:
    """Labels from coarse to fine, then amounts, then dates, and last the numbers that may count
    the days between those. Of the dates, the one that is closest to a known one comes next."""
    rows, times = real.rows, time_columns(real.rows)
    names = [name for name in (rows.schema.order, real.shape.kind) if name in rows.features]
    yield from filter(None, names)
    rest = real.shape.columns
    labels = [name for name in rest if rows.columns[name].is_categorical]
    yield from sorted(labels, key=lambda name: len(rows.columns[name].labels))
    yield from (name for name in rest if name not in labels and name not in times)
    dates = [name for name in rest if rows.columns[name].type is ColumnType.DATE]
    while dates:
        known = (p for p in orderings if (p.earlier in dates) != (p.later in dates))
        closest = min(known, key=lambda pair: pair.spread, default=None)
        dates.remove(name := next(n for n in dates if not closest or n in closest.columns))
        yield name
    yield from rest


def _inherited(source: Dataset, rows: Table) -> Iterator[tuple[str, str]]:
    """The parts of a composite key that are the parent's, each with its name in the sheet."""
    if link := rows.schema.parent:
        key = target_key(link, source.tables[link.table].schema)
        for name, theirs in zip(link.columns, key, strict=True):
            if name in rows.features and theirs in source.tables[link.table].features:
                yield name, f"{link.table}.{theirs}"


def _respelt(sheet: PartialTable, theirs: str, rows: Table, name: str) -> Floats:
    """The real rows say which of the child's values stands for each of the parent's."""
    if rows.columns[name].is_numeric and sheet.columns[theirs].is_numeric:
        return sheet.made[theirs]
    meaning = pd.Series(rows.values(name)).groupby(sheet.real[theirs]).first()
    return np.asarray(meaning.reindex(sheet.made[theirs]), float)


def _add_last(sheet: PartialTable, name: str) -> None:
    """So that the next column can follow a change in this one."""
    real, made = (
        np.where(opens(person), np.nan, np.roll(side[name], 1))
        for side, person in zip(sheet.sides, (sheet.real_person, sheet.made_person), strict=True)
    )
    sheet.add(replace(sheet.columns[name], name=f"{AUXILIARY}last {name}"), real, made)
