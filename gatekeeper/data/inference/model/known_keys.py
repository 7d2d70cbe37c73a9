"""The keys that a schema, a database or a published standard declares."""

from collections.abc import Mapping

from gatekeeper.data.inference.model.foreign_keys import (
    MOST_FOUND,
    Link,
    candidate_keys,
    is_unique,
    parts_of,
)
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.links import faulty_keys, target_key
from gatekeeper.data.names import compact
from gatekeeper.data.schema import ForeignKey, TableSchema, listed, toml_key
from gatekeeper.errors import InputError


def overlaid(sheet: Sheet, schema: TableSchema, *others: TableSchema | None) -> TableSchema:
    """The schema's word first, and then the others', whose key counts only if it holds."""
    _require_unique(sheet, schema)
    for other in filter(None, others):
        key = schema.key
        if key is None and other.key and is_unique(sheet, listed(other.key)):
            key = other.key
        taken = {link.columns for link in schema.foreign_keys}
        references = (*schema.references, *(x for x in other.references if x.columns not in taken))
        role = schema.role or (None if schema.parent else other.role)
        schema = schema.model_copy(update={"key": key, "role": role, "references": references})
    return schema


def _require_unique(sheet: Sheet, schema: TableSchema) -> None:
    key = listed(schema.key)
    if key and not schema.role and not is_unique(sheet, key):
        row = faulty_keys(parts_of(sheet, key)).argmax() + 1
        raise InputError(
            f"{sheet.place}: the key '{', '.join(key)}' is blank or repeated in data row {row}. "
            "Mend it, or declare it as `person` if a person has several rows."
        )


def declared_link(
    sheets: Mapping[str, Sheet], schemas: Mapping[str, TableSchema], name: str, link: ForeignKey
) -> Link:
    target, schema = sheets[link.table], schemas[link.table]
    key = target_key(link, schema) or _likeliest_key(sheets, schema, name, link)
    if len(key) != len(link.columns):
        raise InputError(
            f"{target.place}: has no key that fits '{', '.join(link.columns)}' in '{name}'. In the "
            f'schema, under [tables.{toml_key(link.table)}], write key = "COLUMN".'
        )
    return Link(sheets, name, link.columns, link.table, key, link.when)


def _likeliest_key(
    sheets: Mapping[str, Sheet], schema: TableSchema, name: str, link: ForeignKey
) -> tuple[str, ...]:
    target = sheets[link.table]
    own = {compact(column): column for column in target.columns}
    keys = [tuple(own.get(compact(column), "") for column in link.columns)]
    keys += [(key,) for key in candidate_keys(link.table, target, schema)]
    links = (
        Link(sheets, name, link.columns, link.table, key)
        for key in keys
        if all(key) and len(key) == len(link.columns) and is_unique(target, key)
    )
    best = max(links, key=lambda x: (x.found >= MOST_FOUND, x.naming, x.found), default=None)
    return best.key if best else ()
