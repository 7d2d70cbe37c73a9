"""Published data models. Each is a file in `standards`, whose names may hold * and {table}."""

from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.schema import (
    ColumnSchema,
    ColumnType,
    ForeignKey,
    Schema,
    Section,
    TableSchema,
    as_names,
)
from gatekeeper.system.validation import read_toml


class Polymorphic(Section):
    """A column that points at the key `{table}_id` of one of several tables."""

    by: str  # the column that says at which
    tables: dict[str, str]  # by that column's label


class Standard(Section):
    people: str
    recognised_by: tuple[str, ...]  # columns of the table of people
    lookups: tuple[str, ...]
    labels: tuple[str, ...]  # columns whose numbers are no amounts
    identifiers: tuple[str, ...]
    keys: dict[str, tuple[str, ...]]  # by table
    references: dict[str, str]  # by column, the "table.column" that it points at
    polymorphic: dict[str, Polymorphic] = {}  # by column


@cache
def _standards() -> list[Standard]:
    files = sorted((Path(__file__).parent / "standards").glob("*.toml"))
    return [Standard.model_validate(read_toml(file)) for file in files]


def published_schema(sheets: Mapping[str, Sheet]) -> Schema:
    """What the standard that these tables follow says of them, if they follow one."""
    tables = _by_lower_case(sheets)
    for standard in _standards():
        people = tables.get(standard.people)
        if people and set(standard.recognised_by) <= _by_lower_case(sheets[people].columns).keys():
            return Schema(people=people, tables={n: _table(standard, n, sheets) for n in sheets})
    return Schema()


def _by_lower_case(names: Iterable[str]) -> dict[str, str]:
    return {name.lower(): name for name in names}


def _table(standard: Standard, name: str, sheets: Mapping[str, Sheet]) -> TableSchema:
    table, columns = name.lower(), _by_lower_case(sheets[name].columns)
    key = [part.format(table=table) for part in standard.keys.get(table, standard.keys["*"])]
    own_key = as_names([columns[part] for part in key]) if set(key) <= columns.keys() else None
    if table in standard.lookups:
        return TableSchema(role="lookup", key=own_key)
    kinds = {ColumnType.CATEGORY: standard.labels, ColumnType.IDENTIFIER: standard.identifiers}
    types = {
        columns[column]: ColumnSchema(type=kind)
        for kind, patterns in kinds.items()
        for column in columns
        if any(fnmatchcase(column, pattern.format(table=table)) for pattern in patterns)
    }
    return TableSchema(
        columns=types,
        key=own_key,
        references=(*_references(standard, name, sheets), *_polymorphic(standard, name, sheets)),
    )


def _references(standard: Standard, name: str, sheets: Mapping[str, Sheet]) -> Iterator[ForeignKey]:
    tables = _by_lower_case(sheets)
    for pattern, pointed_at in standard.references.items():
        table, key = pointed_at.split(".")
        keys = _by_lower_case(sheets[tables[table]].columns) if table in tables else {}
        for column in sheets[name].columns if key in keys else ():
            if fnmatchcase(column.lower(), pattern) and (name, column) != (
                tables[table],
                keys[key],
            ):
                yield ForeignKey(table=tables[table], column=column, key=keys[key])


def _polymorphic(
    standard: Standard, name: str, sheets: Mapping[str, Sheet]
) -> Iterator[ForeignKey]:
    tables, own = _by_lower_case(sheets), _by_lower_case(sheets[name].columns)
    for column, choice in standard.polymorphic.items():
        for label, table in choice.tables.items() if {column, choice.by} <= own.keys() else ():
            keys = _by_lower_case(sheets[tables[table]].columns) if table in tables else {}
            if key := keys.get(f"{table}_id"):
                when = own[choice.by], label
                yield ForeignKey(table=tables[table], column=own[column], key=key, when=when)
