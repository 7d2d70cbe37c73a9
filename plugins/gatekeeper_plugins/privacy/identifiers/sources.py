"""Which real texts are sought, and everywhere in a release that one could stand."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.plugin import ColumnType, Dataset, Table, shared
from gatekeeper.plugin.links import ForeignKey, target_key
from gatekeeper.plugin.text import (
    TEXT,
    fold,
    names_a_given_name,
    names_part_of_a_name,
    numerals,
    texts,
    whole,
    words,
)
from gatekeeper_plugins.privacy.identifiers.text_columns import NO_ROW, Content, TextColumn

LEAST_NUMBER = 10_000  # a smaller one is too common among measurements to be worth a search


def real_columns(people: Dataset, kind: ColumnType) -> Iterator[TextColumn]:
    """A foreign key's values are sought as its target's, so it adds only those that are missing."""
    for table in people.tables.values():
        for name in (name for name, column in table.columns.items() if column.type is kind):
            link = _link(people, table, name)
            among = people.linked_rows(table.name, link) == NO_ROW if link else True
            yield TextColumn.of_labels(table, name, Content.IDENTIFIERS, among)


def key_of(people: Dataset, column: TextColumn) -> tuple[str, str]:
    """The table and column whose values a foreign key takes, and otherwise its own."""
    table, name = column.table, column.name
    seen = {(table.name, name)}
    while link := _link(people, table, name):
        table = people.tables[link.table]
        name = target_key(link, table.schema)[link.columns.index(name)]
        if (table.name, name) in seen:  # two tables may point at each other
            return min(seen)
        seen.add((table.name, name))
    return table.name, name


def _link(people: Dataset, table: Table, name: str) -> ForeignKey | None:
    links = (link for link in table.schema.foreign_keys if link.table in people.tables)
    return next((link for link in links if name in link.columns), None)


def full_names(people: Dataset) -> Iterator[TextColumn]:
    """The first name with each surname, where they have columns of their own."""
    for table in people.tables.values():
        parts = [n for n in table.columns if names_part_of_a_name(n) and n not in table.numeric]
        given = sorted(filter(names_a_given_name, parts), key=lambda n: "middle" in words(n))
        for surname in (name for name in parts if given and name not in given):
            cells = (whole(pa.array(table.frame[n].array)).cast(TEXT) for n in (given[0], surname))
            joined = pc.binary_join_element_wise(*cells, pa.scalar(" ", TEXT))
            rows = np.arange(len(table))
            column = TextColumn(table, surname, Content.WORDS, joined, rows, rows)
            yield column.respelt(joined, Content.WORDS)


@shared
def release_columns(source: Dataset, release: Dataset) -> list[TextColumn]:
    """Everything in it that could carry real text. The source's own labels cannot."""
    found = [column for table in release.tables.values() for column in _columns(table)]
    for name, lookup in release.lookups.items():
        table, changed = lookup.table, lookup.changed_rows(source.lookups[name])
        for column in table.columns:
            is_known = column in source.lookups[name].sheet.columns
            kind = Content.WORDS if is_known else Content.EXTRA
            found.append(TextColumn.of_labels(table, column, kind, changed))
            found.append(TextColumn.of_labels(table, column, Content.LOOKUP, ~changed))
        found.append(_outside_the_cells(table))
    return [column for column in found if len(column.texts)]


def _columns(table: Table) -> Iterator[TextColumn]:
    for name, column in table.columns.items():
        if column.type is ColumnType.IDENTIFIER:
            yield TextColumn.of_labels(table, name, Content.IDENTIFIERS)
        elif not column.is_numeric:
            known = len(column.labels) if column.is_categorical else 0
            yield TextColumn.of_labels(table, name, Content.WORDS, table.labels(name) >= known)
    for name, cells in table.misfits.items():
        yield TextColumn.of_cells(table, name, Content.WORDS, cells)
    for name, cells in table.extras.items():
        yield TextColumn.of_cells(table, name, Content.EXTRA, cells)
    yield _outside_the_cells(table)


def _outside_the_cells(table: Table) -> TextColumn:
    notes = texts(dict.fromkeys(filter(None, map(fold, (*table.notes, *table.extras)))))
    at = np.arange(len(notes))
    return TextColumn(table, "", Content.WORDS, notes, at, np.full(len(notes), NO_ROW))


@shared
def long_numbers(release: Dataset) -> list[TextColumn]:
    """Its numeric columns' whole numbers that are long enough to be record numbers."""
    found = []
    for table in release.tables.values():
        for name in table.numeric:
            values = table.values(name)
            rows = np.flatnonzero((values >= LEAST_NUMBER) & (values == np.rint(values)))
            if len(rows) and table.columns[name].type is not ColumnType.DATE:
                at, distinct = pd.factorize(values[rows])
                found.append(TextColumn(table, name, Content.NUMBERS, numerals(distinct), at, rows))
    return found
