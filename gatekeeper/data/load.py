"""From files or DataFrames to datasets, typed once from the real data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gatekeeper.data.analyses import declared_models, with_ancestors
from gatekeeper.data.conform import conformed
from gatekeeper.data.dataset import Dataset
from gatekeeper.data.declared import (
    SchemaSource,
    for_tables,
    load_schema,
    named_tables,
    people_named,
)
from gatekeeper.data.derived import completed
from gatekeeper.data.expressions import parse
from gatekeeper.data.inference.model.resolve import infer_model
from gatekeeper.data.inference.types import typed
from gatekeeper.data.io.sheet import Sheet, Sheets
from gatekeeper.data.io.sources import Source, read_sheets
from gatekeeper.data.lookups import Lookup
from gatekeeper.data.names import names_a_time
from gatekeeper.data.people import with_people
from gatekeeper.data.schema import ColumnSchema, ColumnType, Schema, TableSchema, toml_key
from gatekeeper.data.table import Table, stored
from gatekeeper.errors import InputError

__all__ = ["SchemaSource", "Source", "read_all", "read_like", "read_real", "read_study"]


def read_real(
    source: Source,
    schema: SchemaSource | None = None,
    sheet: str | None = None,
    target: str | None = None,
) -> Dataset:
    """Read the real data, and settle each column's type."""
    declared = load_schema(schema)
    real = typed_real(real_sheets(source, declared, sheet), declared, target)
    declared_models(real)  # so that a mistake in one is bad input now
    return real


def real_sheets(source: Source, schema: Schema, sheet: str | None) -> Sheets:
    wanted = dict.fromkeys(named_tables(schema), ())
    return read_sheets(source, sheet, wanted, "The real data", schema.encoding)


def typed_real(read: Sheets, schema: Schema, target: str | None = None) -> Dataset:
    sheets = _headed(read.sheets, len(read.sheets) > 1 or bool(schema.tables))
    declared = for_tables(schema, sheets, target)
    model = infer_model(sheets, declared, read.keys, people_named(schema, sheets))
    tables = {
        name: completed(_typed(name, sheets[name], own, model.types[name]))
        for name, own in model.tables.items()
    }
    tables = {name: _with_order(table) for name, table in with_people(tables).items()}
    lookups = {name: Lookup(name, sheets[name], own) for name, own in model.lookups.items()}
    unexamined = (*read.unread, *(what for sheet in sheets.values() for what in sheet.unexamined))
    resolved = _resolved(schema, tables, model.lookups)
    real = Dataset(tables, resolved, read.name, read.files, unexamined, lookups)
    _try_expressions(real)
    return real


def read_like(
    source: Source, real: Dataset, sheet: str | None = None, what: str = "The release"
) -> Dataset:
    """Read a release with the real data's types. Messages call a DataFrame `what`."""
    wanted = {name: list(table.columns) for name, table in real.tables.items()}
    wanted |= {name: list(lookup.sheet.columns) for name, lookup in real.lookups.items()}
    read = read_sheets(source, sheet, wanted, what, real.schema.encoding)
    sheets = _headed(read.sheets, len(wanted) > 1)
    tables, lookups, unexamined = {}, {}, list(read.unread)
    for name in filter(sheets.__contains__, wanted):
        if name in real.lookups:
            lookups[name] = replace(real.lookups[name], sheet=sheets[name])
            unseen = lookups[name].unexamined(real.lookups[name])
        else:
            table, unseen = conformed(sheets[name], real.tables[name])
            tables[name] = _in_order(completed(table, real.tables[name]), real.tables[name])
        unexamined += [f"{part} in '{name}'" if len(wanted) > 1 else part for part in unseen]
    if not any(map(len, tables.values())):
        raise InputError(f"{read.place}: has no rows about people. Check that it is the right one.")
    return Dataset(
        with_people(tables), real.schema, read.name, read.files, tuple(unexamined), lookups
    )


def read_holdout(
    source: Source, real: Dataset, releases: Sequence[Dataset], sheet: str | None = None
) -> Dataset:
    """All of a holdout is read, since a release may quote a column that it does not have.

    It needs each table and column that a release has, bar identifiers and free text.
    """
    holdout = read_like(source, real, sheet, "The holdout")
    tables = {}
    for name, model in real.tables.items():
        released = [release.tables[name] for release in releases if name in release.tables]
        table = holdout.tables.get(name)
        if table is None:
            if released:
                raise _lacking(holdout, f"the table '{name}'")
            continue
        for column in (c for c in model.columns.values() if c.name not in table.columns):
            if any(column.name in each.features for each in released):
                raise _lacking(holdout, f"the column '{column.name}'")
            table = table.with_column(column, stored(column, np.full(len(table), np.nan)))
        tables[name] = _in_order(table, model)
    return replace(holdout, tables=tables)


def _lacking(holdout: Dataset, part: str) -> InputError:
    return InputError(
        f"The holdout, {holdout.name}: lacks {part}. It needs all that the real data has. "
        "`gatekeeper split` makes such a pair."
    )


def read_study(
    real: Source,
    release: Source,
    holdout: Source | None = None,
    *,
    schema: SchemaSource | None = None,
    sheet: str | None = None,
    target: str | None = None,
) -> tuple[Dataset, Dataset, Dataset | None]:
    source, (released,), held = read_all(real, [release], holdout, schema, sheet, target)
    return source, released, held


def read_all(
    real: Source,
    releases: Sequence[Source],
    holdout: Source | None,
    schema: SchemaSource | None = None,
    sheet: str | None = None,
    target: str | None = None,
) -> tuple[Dataset, list[Dataset], Dataset | None]:
    source = read_real(real, schema, sheet, target)
    released = [read_like(release, source, sheet) for release in releases]
    held = None if holdout is None else read_holdout(holdout, source, released, sheet)
    return source, released, held


def _headed(sheets: dict[str, Sheet], is_linked: bool) -> dict[str, Sheet]:
    if not is_linked:
        return sheets
    return {name: replace(s, heading=f"tables.{toml_key(name)}.") for name, s in sheets.items()}


def _in_order(table: Table, model: Table) -> Table:
    names = [name for name in model.columns if name in table.columns]
    if names == list(table.columns):
        return table
    return replace(table, columns={n: table.columns[n] for n in names}, frame=table.frame[names])


def _typed(name: str, sheet: Sheet, schema: TableSchema, keys: Mapping[str, ColumnType]) -> Table:
    told = {
        column: schema.columns.get(column, ColumnSchema()).model_copy(update={"type": kind})
        for column, kind in keys.items()
    }
    table = typed(name, sheet, schema.model_copy(update={"columns": schema.columns | told}), ())
    return replace(table, schema=schema)


def _with_order(table: Table) -> Table:
    """A person's rows are taken to follow the first date, or else a column named like a time."""
    schema = table.schema
    if schema.order or not (schema.parent or schema.person):
        return table
    times = [name for name in table.numeric if names_a_time(name)]
    dated = [name for name, column in table.columns.items() if column.type is ColumnType.DATE]
    # A date of birth is the same in each of a person's rows, and so orders nothing.
    varying = (n for n in (*dated, *times) if table.frame[n].groupby(table.person).std().max() > 0)
    return replace(table, schema=schema.model_copy(update={"order": next(varying, None)}))


def _try_expressions(real: Dataset) -> None:
    """So that a mistake in one is bad input now, and no gap in the measurements later."""
    for name, own in real.tables.items():
        conditions = [text for rule in own.schema.constraints for text in (rule.when, rule.then)]
        table = with_ancestors(real, name) if conditions else own
        for text in filter(None, (*own.schema.derived.values(), *conditions)):
            for column in set(parse(text).columns) - table.columns.keys():
                raise InputError(
                    f"`{text}`: '{column}' is neither a column of '{name}', nor a number, date or "
                    "category of one of its ancestors."
                )
            parse(text).evaluate(table.take(np.arange(1)))


def _resolved(schema: Schema, tables: dict[str, Table], lookups: dict[str, TableSchema]) -> Schema:
    if len(tables) + len(lookups) > 1:
        schemas = {name: table.schema for name, table in tables.items()} | lookups
        return schema.model_copy(update={"people": next(iter(tables)), "tables": schemas})
    own = next(iter(tables.values())).schema
    keys = {key: getattr(own, key) for key in TableSchema.model_fields}
    return schema.model_copy(update={**keys, "people": None, "tables": {}})
