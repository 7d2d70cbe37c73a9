"""Who is behind each row, by any route that its keys give."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.data.inference.cells.text import TEXT
from gatekeeper.data.links import (
    NO_ROW,
    can_follow,
    has_columns,
    is_filled,
    key_part,
    linked_rows,
    target_key,
)
from gatekeeper.data.schema import ForeignKey
from gatekeeper.data.table import BLANK, Ints, Mask, Table

_UNKNOWN = -1


def routes(tables: Mapping[str, Table], name: str) -> list[ForeignKey]:
    """The foreign keys that lead to a row's own person. One to the table of people comes first."""
    schema, first = tables[name].schema, next(iter(tables))
    own = (key for key in schema.foreign_keys if key is schema.parent or key.same_person)
    return sorted(own, key=lambda key: key.table != first)


def with_people(tables: Mapping[str, Table]) -> dict[str, Table]:
    """The tables, given parents first, with `Table.person` worked out from their keys."""
    people: dict[str, Ints] = {}
    for name, table in tables.items():
        if table.schema.parent is None:
            people[name] = grouped(table, table.schema.person)
            continue
        person = np.full(len(table), _UNKNOWN)
        for link in routes(tables, name):
            if link.table in people and (person == _UNKNOWN).any():
                found = np.append(people[link.table], _UNKNOWN)[linked_rows(tables, name, link)]
                person = np.where(person == _UNKNOWN, found, person)
        people[name] = person
    if any((person == _UNKNOWN).any() for person in people.values()):
        people = _with_orphans(tables, people)
    return {name: replace(table, person=people[name]) for name, table in tables.items()}


def grouped(table: Table, column: str | None) -> Ints:
    """Number the rows from 0: the same for the same label, and apart where there is none."""
    apart = np.arange(len(table))
    if column is None or column not in table.columns:
        return apart
    labels = table.labels(column)
    return pd.factorize(np.where(labels == BLANK, -1 - apart, labels))[0]


def _with_orphans(tables: Mapping[str, Table], people: dict[str, Ints]) -> dict[str, Ints]:
    """Orphans that are linked, or share an unknown key, are one person: a known one if any of
    them is linked with a row of theirs, and otherwise a new one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = np.cumsum([len(table) for table in tables.values()])
    starts = dict(zip(tables, [0, *ends[:-1]], strict=True))
    person = np.concatenate(list(people.values()))
    is_orphan = person == _UNKNOWN
    pairs = np.hstack([np.empty((2, 0), np.int64), *_pairs(tables, starts, is_orphan)])
    pairs = np.hstack([pairs, pairs[::-1]])
    place, count = np.cumsum(is_orphan) - 1, int(is_orphan.sum())
    inner = place[pairs[:, is_orphan[pairs].all(axis=0)]]
    graph = coo_array((np.ones(inner.shape[1], bool), tuple(inner)), (count, count))
    groups, group = connected_components(graph, directed=False)
    owner = np.full(groups, _UNKNOWN)
    orphan, known = pairs[:, is_orphan[pairs[0]] & ~is_orphan[pairs[1]]]
    owner[group[place[orphan]]] = person[known]
    is_new = owner == _UNKNOWN
    owner[is_new] = person.max() + 1 + np.arange(is_new.sum())
    person[is_orphan] = owner[group]
    return dict(zip(tables, np.split(person, ends[:-1]), strict=True))


def _pairs(
    tables: Mapping[str, Table], starts: Mapping[str, int], is_orphan: Mask
) -> Iterator[Ints]:
    """Pairs of one person's rows, numbered through all the tables, of which one is an orphan."""
    unknown: dict[object, list[pd.Series]] = {}
    for name, table in tables.items():
        for link in routes(tables, name):
            if not has_columns(table, link):
                continue
            rows, own = linked_rows(tables, name, link), starts[name] + np.arange(len(table))
            if can_follow(tables, name, link):
                pairs = np.array([own, starts[link.table] + rows])[:, rows != NO_ROW]
                yield pairs[:, is_orphan[pairs].any(axis=0)]
            target = tables.get(link.table)
            key = link.table, target and target_key(link, target.schema)
            texts = _key_texts(table, link, np.flatnonzero((rows == NO_ROW) & is_orphan[own]))
            unknown.setdefault(key, []).append(texts.set_axis(texts.index + starts[name]))
    for keys in map(pd.concat, unknown.values()):
        rows = keys.index.to_numpy(np.int64)
        yield np.array([rows, pd.Series(rows).groupby(keys.to_numpy()).transform("first")])


def _key_texts(table: Table, link: ForeignKey, rows: Ints) -> pd.Series:
    """Those rows' keys, by row, without the blank ones."""
    parts = [key_part(table, column) for column in link.columns]
    rows = rows[is_filled(table, link)[rows]]
    texts = [names.take(at[rows]) for names, at in parts]
    joined = pc.binary_join_element_wise(*texts, pa.scalar("\0", TEXT))
    return pd.Series(joined.to_numpy(zero_copy_only=False), rows)
