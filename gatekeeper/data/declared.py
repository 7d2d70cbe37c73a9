"""A schema file, and its names matched with the real data's."""

from collections.abc import Collection, Iterable, Mapping
from os import PathLike
from pathlib import Path

from gatekeeper.data.expressions import parse
from gatekeeper.data.inference.cells.text import fold
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.names import paired
from gatekeeper.data.schema import (
    ColumnSchema,
    ColumnType,
    Constraint,
    ForeignKey,
    Prediction,
    Schema,
    TableSchema,
    as_names,
    listed,
    toml_key,
)
from gatekeeper.data.table import Mask
from gatekeeper.errors import InputError, near_miss
from gatekeeper.system.validation import read_toml, validated

SchemaSource = str | PathLike[str] | Schema


def load_schema(source: SchemaSource | None, encoding: str | None = None) -> Schema:
    """An `encoding` given here takes the place of the schema's own."""
    if source is None or isinstance(source, Schema):
        schema = source or Schema()
    elif isinstance(source, Mapping):
        schema = validated(Schema, source, "The schema")
    elif Path(source).suffix.lower() == ".json":
        from gatekeeper.data.io.sdv import from_sdv  # its models are slow to build

        schema = validated(Schema, from_sdv(Path(source)), str(source))
    else:
        schema = validated(Schema, read_toml(Path(source)), str(source))
    return schema.model_copy(update={"encoding": encoding}) if encoding else schema


def declared_blanks(declared: ColumnSchema) -> frozenset[str]:
    return frozenset({"", *map(fold, declared.blanks or ())})


def require_fit(sheet: Sheet, name: str, kind: ColumnType, misfits: Mask) -> None:
    if misfits.any():
        raise InputError(
            f"{sheet.place}: the schema says that column '{name}' is of type {kind}, but its cell "
            f"in data row {misfits.argmax() + 1} is not. Mend the cell or, under "
            f"[{sheet.heading}columns.{toml_key(name)}], change `type` or list it in `blanks`."
        )


def named_tables(schema: Schema) -> list[str]:
    """A schema that links tables names all that are to be read. Any other leaves that open."""
    parents = [table.parent.table for table in schema.tables.values() if table.parent]
    targets = [link.table for table in schema.tables.values() for link in table.references]
    names = [*schema.tables, *parents, *targets, *filter(None, [schema.people])]
    return list({fold(name): name for name in names}.values()) if parents else []


def for_tables(
    schema: Schema, sheets: Mapping[str, Sheet], target: str | None
) -> dict[str, TableSchema]:
    """What is declared of each table, with its columns spelt as its file spells them."""
    top = TableSchema(**{key: getattr(schema, key) for key in TableSchema.model_fields})
    if top != TableSchema() and (schema.tables or len(sheets) > 1):
        raise InputError(
            "The schema: for linked tables, each table's keys go under [tables.NAME], with none "
            "at the top."
        )
    own = _matched([*schema.tables, *named_tables(schema)], sheets, "The schema names a table")
    declared = dict.fromkeys(sheets, top) | {own[name]: t for name, t in schema.tables.items()}
    if target is not None:
        columns = {
            c: n for n in reversed(declared) for c in (*sheets[n].columns, *declared[n].derived)
        }
        name = columns[_matched([target], columns, "The target is a column")[target]]
        kept = declared[name].prediction
        prediction = Prediction(target=target, exclude=kept.exclude if kept else ())
        declared[name] = declared[name].model_copy(update={"prediction": prediction})
    return {name: _respelt(name, declared, sheets) for name in declared}


def people_named(schema: Schema, sheets: Collection[str]) -> str | None:
    if schema.people is None or len(sheets) == 1:
        return None
    return _matched([schema.people], sheets, "The schema's `people` names a table")[schema.people]


def _matched(names: Iterable[str], known: Collection[str], what: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in names:
        if not (pair := {name: name} if name in known else paired([name], known)):
            raise InputError(
                f"{what} '{name}', which the real data lacks. {near_miss(name, known)}"
            )
        found |= pair
    return found


def _respelt(
    name: str, tables: Mapping[str, TableSchema], sheets: Mapping[str, Sheet]
) -> TableSchema:
    table, known = tables[name], list(sheets[name].columns)

    def column(own: str) -> str:
        return _matched([own], known, f"{sheets[name].place}: the schema names a column")[own]

    def expression(text: str, others: Collection[str] = ()) -> str:
        names = parse(text).columns
        found = paired([own for own in names if not paired([own], known)], others)
        return parse(text).renamed({own: found.get(own) or column(own) for own in names})

    def foreign_key(link: ForeignKey) -> ForeignKey:
        target = _matched([link.table], sheets, "The schema names a table")[link.table]
        what = f"{sheets[target].place}: the schema names a column"
        key = [*_matched(listed(link.key), sheets[target].columns, what).values()]
        update = {"table": target, "column": as_names([*map(column, link.columns)])}
        when = link.when and (column(link.when[0]), link.when[1])
        return link.model_copy(update=update | {"key": as_names(key) or None, "when": when})

    links = {
        "key": as_names([*map(column, listed(table.key))]) or None,
        "parent": table.parent and foreign_key(table.parent),
        "references": tuple(map(foreign_key, table.references)),
        "person": table.person and column(table.person),
        "order": table.order and column(table.order),
    }
    derived = {}
    for given, formula in table.derived.items():  # in order, so that one may use an earlier one
        own = paired([given], known).get(given, given)
        derived[own] = expression(formula)
        known += [] if own in known else [own]
    qualified = [
        f"{other}.{own}"
        for other in sheets
        for own in (*sheets[other].columns, *tables[other].derived)
        if table.constraints and other != name
    ]
    constraints = tuple(
        Constraint(
            when=rule.when and expression(rule.when, qualified),
            then=expression(rule.then, qualified),
        )
        for rule in table.constraints
    )
    prediction = table.prediction and Prediction(
        target=column(table.prediction.target), exclude=tuple(map(column, table.prediction.exclude))
    )
    rest = {
        "columns": {column(own): declared for own, declared in table.columns.items()},
        "derived": derived,
        "constraints": constraints,
        "prediction": prediction,
        "subgroups": tuple(map(column, table.subgroups)),
    }
    return table.model_copy(update={**links, **rest})
