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
    Prediction,
    Schema,
    TableSchema,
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
    return list(dict.fromkeys([*schema.tables, *parents])) if parents else []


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
    return {name: _respelt(table, sheets[name]) for name, table in declared.items()}


def _matched(names: Iterable[str], known: Collection[str], what: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in names:
        if not (pair := {name: name} if name in known else paired([name], known)):
            raise InputError(
                f"{what} '{name}', which the real data lacks. {near_miss(name, known)}"
            )
        found |= pair
    return found


def _respelt(table: TableSchema, sheet: Sheet) -> TableSchema:
    known = list(sheet.columns)

    def column(name: str) -> str:
        return _matched([name], known, f"{sheet.place}: the schema names a column")[name]

    def expression(text: str) -> str:
        return parse(text).renamed({name: column(name) for name in parse(text).columns})

    links = {key: column(n) for key in ("key", "person", "order") if (n := getattr(table, key))}
    parent = table.parent and table.parent.model_copy(
        update={"column": column(table.parent.column)}
    )
    derived = {}
    for name, formula in table.derived.items():  # in order, so that one may use an earlier one
        own = paired([name], known).get(name, name)
        derived[own] = expression(formula)
        known += [] if own in known else [own]
    prediction = table.prediction and Prediction(
        target=column(table.prediction.target), exclude=tuple(map(column, table.prediction.exclude))
    )
    return TableSchema(
        columns={column(name): declared for name, declared in table.columns.items()},
        derived=derived,
        constraints=tuple(
            Constraint(when=rule.when and expression(rule.when), then=expression(rule.then))
            for rule in table.constraints
        ),
        prediction=prediction,
        subgroups=tuple(map(column, table.subgroups)),
        parent=parent,
        **links,
    )
