"""Who is behind each row, going by the keys."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from gatekeeper.data.inference.cells.labels import counterparts
from gatekeeper.data.inference.cells.text import TEXT, Texts, whole
from gatekeeper.data.table import BLANK, Ints, Mask, Table

NO_PARENT = -1


def label_names(table: Table, name: str) -> Texts:
    """A column's labels, in the order that `Table.labels` counts them."""
    return whole(pa.array(table.frame[name].array.categories.array, TEXT))


def parent_rows(tables: Mapping[str, Table], child: str) -> Ints:
    """The position of each row's parent, or NO_PARENT. Of two with one key, the first is meant."""
    table, link = tables[child], tables[child].schema.parent
    parent = tables.get(link.table) if link and link.column in table.columns else None
    if link is None or parent is None or (key := parent.schema.key or "") not in parent.columns:
        return np.full(len(table), NO_PARENT)
    keys = label_names(parent, key)
    first_row = np.full(len(keys) + 1, NO_PARENT)  # the last entry stands for "no such key"
    first_row[parent.labels(key)[::-1]] = np.arange(len(parent))[::-1]
    first_row[-1] = NO_PARENT
    same_key = np.append(counterparts(label_names(table, link.column), keys), -1)
    return first_row.take(same_key.take(table.labels(link.column)))


def with_people(tables: Mapping[str, Table]) -> dict[str, Table]:
    """The tables, given parents first, with `Table.person` worked out from their keys."""
    done: dict[str, Table] = {}
    people = 0
    for name, table in tables.items():
        link = table.schema.parent
        parents = parent_rows(tables, name)
        person = np.empty(len(table), dtype=np.int64)
        if link and (linked := parents != NO_PARENT).any():
            person[linked] = done[link.table].person[parents[linked]]
        new = parents == NO_PARENT
        person[new] = people + grouped(table, link.column if link else table.schema.person, new)
        people = max(people, int(person.max(initial=-1)) + 1)
        done[name] = replace(table, person=person)
    return done


def grouped(table: Table, column: str | None, rows: Mask) -> Ints:
    """Number those rows from 0: the same for the same label, and apart where there is none."""
    apart = np.arange(rows.sum())
    if column is None or column not in table.columns:
        return apart
    labels = table.labels(column)[rows]
    return pd.factorize(np.where(labels == BLANK, -1 - apart, labels))[0]
