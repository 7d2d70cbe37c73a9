"""Which row a foreign key points at."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from gatekeeper.data.inference.cells.labels import counterparts
from gatekeeper.data.inference.cells.precision import numerals
from gatekeeper.data.inference.cells.text import TEXT, Texts, fold, texts, whole
from gatekeeper.data.schema import ForeignKey, TableSchema, listed
from gatekeeper.data.table import BLANK, Ints, Mask, Table

NO_ROW = -1

KeyPart = tuple[Texts, Ints]  # a column's distinct texts, and each row's place in them or BLANK


def label_names(table: Table, name: str) -> Texts:
    """A column's labels, in the order that `Table.labels` counts them."""
    return whole(pa.array(table.frame[name].array.categories.array, TEXT))


def key_part(table: Table, name: str) -> KeyPart:
    if not table.columns[name].is_numeric:
        return label_names(table, name), table.labels(name)
    rows, distinct = pd.factorize(table.values(name))
    return numerals(distinct), rows


def key_numbers(parts: Sequence[KeyPart]) -> Ints:
    """One number for each distinct key, and BLANK where any part of it is blank."""
    numbers = parts[0][1].astype(np.int64)
    for names, rows in parts[1:]:
        numbers = np.where((numbers < 0) | (rows < 0), BLANK, numbers * len(names) + rows)
    return numbers


def faulty_keys(parts: Sequence[KeyPart]) -> Mask:
    """The rows whose key is blank, or is another row's too."""
    numbers = key_numbers(parts)
    return np.asarray((numbers < 0) | pd.Index(numbers).duplicated(keep=False))


def matching_rows(foreign: Sequence[KeyPart], key: Sequence[KeyPart]) -> Ints:
    """For each row of `foreign`, the first row of `key` that is equal, or NO_ROW."""
    respelt = [
        (known, np.append(counterparts(names, known), BLANK)[rows])
        for (names, rows), (known, _) in zip(foreign, key, strict=True)
    ]
    known = pd.Index(key_numbers(key))
    first = np.flatnonzero(~known.duplicated() & (known >= 0))
    return np.append(first, NO_ROW)[known[first].get_indexer(pd.Index(key_numbers(respelt)))]


def target_key(link: ForeignKey, target: TableSchema) -> tuple[str, ...]:
    return listed(link.key or target.key)


def can_follow(tables: Mapping[str, Table], name: str, link: ForeignKey) -> bool:
    """A release may leave out a table or a column at either end."""
    target = tables.get(link.table)
    return (
        target is not None
        and has_columns(tables[name], link)
        and set(target_key(link, target.schema)) <= target.columns.keys()
    )


def linked_rows(tables: Mapping[str, Table], name: str, link: ForeignKey | None) -> Ints:
    table = tables[name]
    if link is None or not can_follow(tables, name, link):
        return np.full(len(table), NO_ROW)
    target = tables[link.table]
    rows = matching_rows(
        [key_part(table, column) for column in link.columns],
        [key_part(target, column) for column in target_key(link, target.schema)],
    )
    return np.where(applies(table, link), rows, NO_ROW) if link.when else rows


def is_filled(table: Table, link: ForeignKey) -> Mask:
    return np.asarray(table.frame[list(link.columns)].notna().all(axis=1) & applies(table, link))


def applies(table: Table, link: ForeignKey) -> Mask:
    """One column may point at several tables, and another say in each row at which."""
    if link.when is None:
        return np.ones(len(table), dtype=bool)
    return has_label(key_part(table, link.when[0]), link.when[1])


def has_label(cells: KeyPart, label: str) -> Mask:
    return np.asarray(matching_rows([cells], [(texts([fold(label)]), np.zeros(1, np.int64))]) == 0)


def has_columns(table: Table, link: ForeignKey) -> bool:
    return {*link.columns, *(link.when or ())[:1]} <= table.columns.keys()


def ancestry(tables: Mapping[str, Table], name: str) -> list[str]:
    """The table's parent, that one's parent, and so on, as far as they are among `tables`."""
    link = tables[name].schema.parent
    return [link.table, *ancestry(tables, link.table)] if link and link.table in tables else []


def is_turned(tables: Mapping[str, Table], name: str) -> bool:
    """Whether it is the parent that holds the foreign key, as a person holds their address's."""
    link = tables[name].schema.parent
    if link is None or link.table not in tables:
        return False
    return any(
        (x.table, x.column) == (name, link.key) for x in tables[link.table].schema.references
    )
