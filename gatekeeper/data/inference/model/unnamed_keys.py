"""Columns that hold a table's keys under another name, such as `partner_id` or `mother`."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pyarrow.compute as pc

from gatekeeper.data.inference.cells.labels import labels_of
from gatekeeper.data.inference.cells.text import BLANK_WORDS, Texts, matches, places
from gatekeeper.data.inference.model import vocabulary
from gatekeeper.data.inference.model.foreign_keys import Link, candidate_keys, is_unique, parts_of
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.names import compact
from gatekeeper.data.schema import ColumnType, TableSchema, listed
from gatekeeper.data.table import Floats

SAMPLE = 500  # cells of each column
FEWEST = 5  # distinct keys among them
LEAST_FOUND = 0.15  # a holdout's rows mostly point at people who are not in it


def unnamed_links(
    sheets: Mapping[str, Sheet], schemas: Mapping[str, TableSchema], people: str, links: list[Link]
) -> list[Link]:
    """Those that only values reveal, and those to the `person` column of a long table."""
    taken = {(link.table, column) for link in links for column in link.columns}
    taken |= {(link.target, column) for link in links for column in link.key}
    taken |= {(n, c) for n, s in schemas.items() for c in (*listed(s.key), *listed(s.person))}
    free = {
        name: [c for c in sheet.columns if (name, c) not in taken and _is_open(schemas[name], c)]
        for name, sheet in sheets.items()
        if not (schemas[name].role or vocabulary.names_a_lookup(name))
    }
    found: dict[tuple[str, tuple[str, ...]], Link] = {}
    person = schemas[people].person
    for name, columns in free.items() if person else ():
        for column in (c for c in columns if compact(c) == compact(str(person))):
            found[name, (column,)] = Link(sheets, name, (column,), people, listed(person))
    for name, key in _keys(sheets, schemas, people, links):
        own = free if name == people else {name: [*filter(vocabulary.names_a_pointer, free[name])]}
        for link in links_by_value(sheets, name, key, own):
            found.setdefault((link.table, link.columns), link)
    for link in _to_lookups(sheets, schemas, free):
        found.setdefault((link.table, link.columns), link)
    return list(found.values())


def _to_lookups(
    sheets: Mapping[str, Sheet], schemas: Mapping[str, TableSchema], free: Mapping[str, list[str]]
) -> Iterator[Link]:
    """Such as `gp` for a table of doctors. Most of the lookup table's rows must be in use."""
    for target in (name for name in sheets if name not in free):
        key = next(iter(listed(schemas[target].key) or sheets[target].columns))
        if not vocabulary.names_a_key(key) or not is_unique(sheets[target], [key]):
            continue
        for table, columns in free.items():
            for column in filter(vocabulary.names_a_lookup, columns):
                link = Link(sheets, table, (column,), target, (key,))
                if link.found == 1 and len(np.unique(link.rows)) > len(sheets[target]) / 2:
                    yield link


def _is_open(schema: TableSchema, column: str) -> bool:
    told = schema.columns.get(column)
    return told is None or told.type in (None, ColumnType.IDENTIFIER)


def _keys(
    sheets: Mapping[str, Sheet], schemas: Mapping[str, TableSchema], people: str, links: list[Link]
) -> Iterator[tuple[str, str]]:
    """What an unnamed key may point at: the people, or a row of its own table."""
    if person := schemas[people].person:
        yield people, person
    for name in dict.fromkeys([people, *(link.table for link in links)]):
        if name == people or not (schemas[name].role or vocabulary.names_a_lookup(name)):
            foreign = {link.columns for link in links if link.table == name}
            pointed_at = [x.key[0] for x in links if x.target == name and len(x.key) == 1]
            named = filter(
                vocabulary.names_a_key, candidate_keys(name, sheets[name], schemas[name])
            )
            keys = (k for k in (*pointed_at, *named) if (k,) not in foreign)
            if key := next((k for k in keys if is_unique(sheets[name], [k])), None):
                yield name, key


def links_by_value(
    sheets: Mapping[str, Sheet], target: str, key: str, free: Mapping[str, Collection[str]]
) -> Iterator[Link]:
    """`free` holds each table's columns that nothing else explains."""
    keys = parts_of(sheets[target], [key])[0][0]
    numbers = np.sort(_numbers(keys))
    for table, columns in free.items():
        for column in columns:
            sample = _sample(sheets[table], column)
            is_named = vocabulary.names_a_pointer(column) and not vocabulary.names_a_lookup(column)
            if (
                len(sample) >= FEWEST
                and (table, column) != (target, key)
                and _are_keys(sample, keys, numbers, is_named)
                and not _is_own_key(table, sheets[table], column)
            ):
                yield Link(sheets, table, (column,), target, (key,))


def _sample(sheet: Sheet, column: str) -> Texts:
    cells = sheet.columns[column]
    filled = np.flatnonzero(~cells.empty)
    return labels_of(cells.take(filled[:: 1 + len(filled) // SAMPLE]), BLANK_WORDS).names


def _numbers(texts: Texts) -> Floats:
    """Those that are whole numbers."""
    return np.asarray(texts.filter(matches(texts, r"^\d{1,15}(?:\.0+)?$")).cast("float64"))


def _are_keys(sample: Texts, keys: Texts, numbers: Floats, is_named: bool) -> bool:
    """Any count overlaps with keys that run from 1, so there the name and the range must fit."""
    if len(numbers) < len(keys):
        is_long = (pc.mean(pc.utf8_length(sample)).as_py() or 0) >= 4
        return (is_named or is_long) and (places(sample, keys) >= 0).mean() >= LEAST_FOUND
    values = _numbers(sample)
    if len(values) < max(FEWEST, 0.8 * len(sample)):
        return False
    found, reach = np.isin(values, numbers), np.ptp(numbers) + 1
    if found.mean() < LEAST_FOUND:
        return False
    if len(numbers) < reach / 100:
        return bool(found.sum() >= FEWEST)
    is_inside = np.mean(np.abs(values - (numbers[0] + numbers[-1]) / 2) <= 0.55 * reach) >= 0.9
    is_apart = numbers[0] >= max(reach, 5000)  # from counts, and from years
    return bool(is_inside and (is_apart or (is_named and np.ptp(values) >= reach / 2)))


def _is_own_key(table: str, sheet: Sheet, column: str) -> bool:
    is_named = compact(column).startswith(tuple(vocabulary.stems(table)))
    is_plain = vocabulary.is_generic(column) or vocabulary.names_a_row_number(column)
    is_first = column == next(iter(sheet.columns))
    return (is_named or is_plain or is_first) and is_unique(sheet, [column])
