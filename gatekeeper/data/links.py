"""How tables hang together: as the schema declares, and else as their names and keys suggest."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from gatekeeper.data.inference.cells.labels import Labels, counterparts, labels_of
from gatekeeper.data.inference.identifiers import person_column
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.names import compact, names_a_time, names_an_identifier
from gatekeeper.data.schema import ColumnType, Parent, TableSchema, toml_key
from gatekeeper.data.table import Table
from gatekeeper.errors import InputError

LEAST_FOUND = 0.8  # of a child's rows must have a parent, for a link to be proposed

Schemas = dict[str, TableSchema]


@dataclass(frozen=True)
class _Link:
    child: str
    column: str
    parent: str
    key: str
    rank: tuple[bool, int]


def resolved(sheets: Mapping[str, Sheet], declared: Schemas) -> Schemas:
    """Each table's schema with its links filled in, parents first."""
    schemas = dict(declared)
    proposals = _proposals(sheets, declared) if len(sheets) > 1 else ()
    for link in sorted(proposals, key=lambda link: link.rank, reverse=True):
        child, parent = schemas[link.child], schemas[link.parent]
        proposed = Parent(table=link.parent, column=link.column)
        is_free = child.parent in (None, proposed) and parent.key in (None, link.key)
        if is_free and link.child not in _lineage(link.parent, schemas):
            schemas[link.child] = child.model_copy(update={"parent": proposed})
            schemas[link.parent] = parent.model_copy(update={"key": link.key})
    order = sorted(schemas, key=lambda name: len(_lineage(name, schemas)))
    _require_one_tree(order, schemas, sheets)
    root = schemas[order[0]]
    if not (root.person or (root.key and len(schemas) == 1)):
        schemas[order[0]] = root.model_copy(update={"person": _person(sheets[order[0]], root)})
    return {name: schemas[name] for name in order}


def key_columns(name: str, schemas: Schemas, sheet: Sheet) -> set[str]:
    """Its own, and any copy of an ancestor's, such as a patient's number on a lab result."""
    own = schemas[name]
    lineage = [schemas[table] for table in _lineage(name, schemas)]
    keys = [own.key, own.person, *(table.parent and table.parent.column for table in lineage)]
    wanted = {compact(key) for key in keys if key}
    return {column for column in sheet.columns if compact(column) in wanted}


def with_order(table: Table) -> Table:
    """A person's rows are taken to follow the first date, or else a column named like a time."""
    schema = table.schema
    if schema.order or not (schema.parent or schema.person):
        return table
    times = [name for name in table.numeric if names_a_time(name)]
    dated = [name for name, column in table.columns.items() if column.type is ColumnType.DATE]
    # A date of birth is the same in each of a person's rows, and so orders nothing.
    varying = (n for n in (*dated, *times) if table.frame[n].groupby(table.person).std().max() > 0)
    return replace(table, schema=schema.model_copy(update={"order": next(varying, None)}))


def _person(sheet: Sheet, schema: TableSchema) -> str | None:
    name = person_column(sheet)
    told = schema.columns.get(name or "")
    return name if told is None or told.type in (None, ColumnType.IDENTIFIER) else None


def _lineage(name: str, schemas: Schemas) -> list[str]:
    """The table and its ancestors."""
    found = [name]
    while (parent := schemas[found[-1]].parent) is not None:
        if parent.table in found:
            raise InputError(f"The schema: '{parent.table}' is its own ancestor. Mend `parent`.")
        found.append(parent.table)
    return found


def _proposals(sheets: Mapping[str, Sheet], declared: Schemas) -> Iterator[_Link]:
    for parent, sheet in sheets.items():
        own = declared[parent].key
        linked = {compact(t.parent.column) for t in declared.values() if t.parent}
        keys_named = (n for n in sheet.columns if names_an_identifier(n) or compact(n) in linked)
        for key in [own] if own else keys_named:
            asking = [*_referring(parent, key, sheets, declared)]
            if not asking or not _is_unique(keys := labels_of(sheet.columns[key])):
                continue
            for child, column in asking:
                links = labels_of(sheets[child].columns[column])
                found = links.counts[counterparts(links.names, keys.names) >= 0].sum()
                # Two tables that each number their own rows overlap without being linked.
                is_many = not _is_unique(links) or compact(column) != compact(key)
                if found >= LEAST_FOUND * len(links.rows) or declared[child].parent:
                    yield _Link(child, column, parent, key, (is_many, len(sheet)))


def _referring(
    parent: str, key: str, sheets: Mapping[str, Sheet], declared: Schemas
) -> Iterator[tuple[str, str]]:
    """The columns of other tables that are declared or named as pointing to this one."""
    stems = {compact(parent), compact(parent).removesuffix("s")}
    is_key = names_an_identifier(key) or key == declared[parent].key
    names = {stem + end for stem in stems for end in ("", compact(key))} if is_key else set()
    for child, sheet in sheets.items():
        link = declared[child].parent
        if child == parent or (link and link.table != parent):
            continue
        for column in [link.column] if link else sheet.columns:
            is_same = compact(column) == compact(key) and (is_key or link is not None)
            if is_same or compact(column) in names or (link and is_key):
                yield child, column


def _is_unique(labels: Labels) -> bool:
    return len(labels.names) == len(labels.rows)


def _require_one_tree(order: list[str], schemas: Schemas, sheets: Mapping[str, Sheet]) -> None:
    for name, schema in schemas.items():
        if schema.key and not _is_unique(labels := labels_of(sheets[name].columns[schema.key])):
            row = ((labels.rows < 0) | (labels.counts[labels.rows] > 1)).argmax() + 1
            raise InputError(
                f"{sheets[name].place}: the key '{schema.key}' is blank or repeated in data row "
                f"{row}. Mend it, or declare it as `person` if a person has several rows."
            )
        if schema.parent and not schemas[schema.parent.table].key:
            raise InputError(
                f"{sheets[schema.parent.table].place}: has no column that tells its rows apart. In "
                f'the schema, under [tables.{toml_key(schema.parent.table)}], write key = "COLUMN".'
            )
    if len(order) > 1 and schemas[order[1]].parent is None:
        raise InputError(
            f"{sheets[order[1]].place}: nothing links this table with '{order[0]}'. In the schema, "
            'give each table but one parent = { table = "NAME", column = "COLUMN" }, and each '
            'parent key = "COLUMN". A table that the schema then leaves out is not read.'
        )
