"""Settle the data model: as it is declared, and otherwise as names and values suggest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gatekeeper.data.inference.amounts import amounts_in
from gatekeeper.data.inference.model import vocabulary
from gatekeeper.data.inference.model.foreign_keys import (
    Link,
    composite_links,
    is_unique,
    named_links,
    parts_of,
)
from gatekeeper.data.inference.model.hierarchy import Hierarchy
from gatekeeper.data.inference.model.known_keys import declared_link, overlaid
from gatekeeper.data.inference.model.person_column import person_column
from gatekeeper.data.inference.model.roles import table_of_people, unlinked
from gatekeeper.data.inference.model.standard import published_schema
from gatekeeper.data.inference.model.unnamed_keys import links_by_value, unnamed_links
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.names import names_a_date, names_a_person, names_an_identifier
from gatekeeper.data.schema import (
    ColumnSchema,
    ColumnType,
    ForeignKey,
    TableSchema,
    as_names,
    listed,
    toml_key,
)
from gatekeeper.errors import InputError

Sheets = Mapping[str, Sheet]
Schemas = dict[str, TableSchema]


@dataclass(frozen=True)
class DataModel:
    tables: Schemas  # those about people, parents first
    lookups: Schemas  # those that describe no one, or are empty
    types: Mapping[str, Mapping[str, ColumnType]]  # of keys, by table and column


def infer_model(
    every: Sheets, declared: Schemas, stored: Mapping[str, TableSchema], people: str | None
) -> DataModel:
    """`stored` holds the keys that a database declares."""
    if len(every) == 1:
        return _single(*next(iter(every.items())), *declared.values())
    published = published_schema(every)
    sheets = {name: sheet for name, sheet in every.items() if len(sheet)}
    schemas = {
        name: overlaid(sheet, declared[name], stored.get(name), published.tables.get(name))
        for name, sheet in sheets.items()
    }
    people = people or published.people
    if people and (people not in sheets or schemas[people].role):
        raise InputError(
            f"{every[people].place}: holds the people, so it needs rows and no `role`."
        )
    known = {
        (name, link): declared_link(sheets, schemas, name, link)
        for name, schema in schemas.items()
        for link in schema.foreign_keys
        if link.table in sheets
    }
    links = [*known.values(), *named_links(sheets, schemas, people)]
    links += [] if published.people else composite_links(sheets, links)
    people = people or table_of_people(sheets, schemas, links)
    pointed_at = (
        link.key for link in links if link.target == people and names_a_person(link.key[-1])
    )
    repeated = next((key[0] for key in pointed_at if not is_unique(sheets[people], key)), None)
    schemas[people] = _with_person(sheets[people], schemas[people], repeated)
    links += unnamed_links(sheets, schemas, people, links)
    parents = {name: link for (name, own), link in known.items() if own == schemas[name].parent}
    hierarchy = _hierarchy(sheets, schemas, people, links, parents)
    _require_lookups(sheets, schemas, hierarchy, links)
    links = [x for x in links if x.target in hierarchy.person or not _to_calendar(x)]
    told = {link: own.same_person for (_, own), link in known.items()}
    resolved = _resolved(schemas, hierarchy, links, told)
    tables = {name: resolved[name] for name in hierarchy.person}
    types = {name: _key_types(name, tables, published.tables.get(name)) for name in tables}
    lookups = {name: resolved.get(name, declared[name]) for name in every if name not in tables}
    return DataModel(tables, lookups, types)


def _single(name: str, sheet: Sheet, schema: TableSchema) -> DataModel:
    """A column that holds other rows' keys, such as `mother_id`, is an identifier."""
    overlaid(sheet, schema)
    schema = schema if schema.key else _with_person(sheet, schema)
    keys = [*listed(schema.key)[:1], *listed(schema.person)]
    keys += [column for link in schema.references for column in link.columns]
    named = [c for c in sheet.columns if names_an_identifier(c) and c not in schema.columns]
    if named[1:] and (keys or is_unique(sheet, named[:1])):
        links = links_by_value({name: sheet}, name, [*keys, *named][0], {name: named})
        keys += [link.columns[0] for link in links]
    return DataModel({name: schema}, {}, {name: dict.fromkeys(keys, ColumnType.IDENTIFIER)})


def _with_person(sheet: Sheet, schema: TableSchema, repeated: str | None = None) -> TableSchema:
    """`repeated` is a column that other tables point at, and in which someone stands twice."""
    name = schema.person or repeated or person_column(sheet)
    told = schema.columns.get(name or "")
    is_open = schema.person or told is None or told.type in (None, ColumnType.IDENTIFIER)
    return schema.model_copy(update={"person": name}) if is_open else schema


def _hierarchy(
    sheets: Sheets, schemas: Schemas, people: str, links: list[Link], parents: Mapping[str, Link]
) -> Hierarchy:
    sheet, person = sheets[people], schemas[people].person
    own = parts_of(sheet, [person])[0][1] if person else np.arange(len(sheet))
    hierarchy = Hierarchy(people, {people: own.astype(np.int64)})
    lookups = {name for name, schema in schemas.items() if schema.role}
    hierarchy.grow(links, {n: x for n, x in parents.items() if x.target not in lookups}, lookups)
    return hierarchy


def _require_lookups(
    sheets: Sheets, schemas: Schemas, hierarchy: Hierarchy, links: Sequence[Link]
) -> None:
    """The other tables will be copied as they are, so there must be no doubt about any."""
    others = [name for name in sheets if name not in hierarchy.person]
    turned = {name for name, link in hierarchy.parents.items() if link not in links}
    for link in (x for x in links if x.table in others and x.coverage and x.naming):
        is_accident = vocabulary.is_generic(link.columns[0]) and link.is_one_to_one
        if link.target in hierarchy.person.keys() - turned and not is_accident:
            raise InputError(
                f"{sheets[link.table].place}: cannot be a lookup table, since its column "
                f"'{link.columns[0]}' points at people's rows. Under "
                f"[tables.{toml_key(link.table)}] in the schema, take `role` out or mend `parent`."
            )
    used = {link.target for link in links if link.table != link.target}
    for name in others:
        if not (schemas[name].role or name in used or vocabulary.names_a_lookup(name)):
            raise unlinked(sheets[name], name, hierarchy.people)


def _to_calendar(link: Link) -> bool:
    """A key into a warehouse's table of days, such as 20201227, is a date and no label."""
    column, *others = link.columns
    if others or not names_a_date(column):
        return False
    read = amounts_in(link.sheets[link.table], column, ColumnSchema())
    return read is not None and read.is_date


def _resolved(
    schemas: Schemas, hierarchy: Hierarchy, links: Sequence[Link], told: Mapping[Link, bool | None]
) -> Schemas:
    keys = {name: listed(schema.key) for name, schema in schemas.items()}
    for link in (*hierarchy.parents.values(), *links):
        if not keys[link.target] and is_unique(link.sheets[link.target], link.key):
            is_turned = link is hierarchy.parents.get(link.table) and link not in links
            keys[link.target] = () if is_turned else link.key

    def written(link: Link) -> ForeignKey:
        same = told.get(link)
        if same is None and link.target in hierarchy.person:
            is_parent = link is hierarchy.parents.get(link.table)
            same = None if is_parent else hierarchy.agrees(link, hierarchy.person[link.table])
        key = None if link.key == keys[link.target] else as_names(link.key)
        return ForeignKey(
            table=link.target,
            column=as_names(link.columns),
            key=key,
            same_person=same,
            when=link.when,
        )

    resolved = {}
    for name, schema in schemas.items():
        update: dict[str, object] = {"key": as_names(keys[name]) or None}
        if name in hierarchy.person:
            parent = hierarchy.parents.get(name)
            others = (written(link) for link in links if link.table == name and link is not parent)
            references = tuple(sorted(others, key=lambda link: link.columns))
            update |= {"parent": parent and written(parent), "references": references}
        else:
            update |= {"role": "lookup", "parent": None, "references": ()}
        resolved[name] = schema.model_copy(update=update)
    return resolved


def _key_types(name: str, tables: Schemas, published: TableSchema | None) -> dict[str, ColumnType]:
    """A key that names a row is an identifier, and one that names a lookup table's row a label.
    The later parts of a composite key, such as the number of a visit, stay what they are."""
    schema = tables[name]
    types = {n: c.type for n, c in (published or TableSchema()).columns.items() if c.type}
    outward = (link for link in schema.references if link.table not in tables)
    types |= {column: ColumnType.CATEGORY for link in outward for column in link.columns}
    types = {column: kind for column, kind in types.items() if _is_untyped(schema, column)}
    inward = (x.key for t in tables.values() for x in t.foreign_keys if x.table == name)
    own = (link.column for link in schema.foreign_keys if link.table in tables)
    keys = [*map(listed, (schema.key, schema.person, *inward, *own))]
    single = {key[0] for key in keys if len(key) == 1}
    firsts = {key[0] for key in keys if key and not single & set(key)}
    return types | dict.fromkeys(single | firsts, ColumnType.IDENTIFIER)


def _is_untyped(schema: TableSchema, column: str) -> bool:
    told = schema.columns.get(column)
    return told is None or told.type is None
