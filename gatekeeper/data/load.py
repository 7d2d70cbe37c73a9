"""From files or DataFrames to datasets, typed once from the real data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gatekeeper.data import links
from gatekeeper.data.conform import conformed
from gatekeeper.data.dataset import Dataset
from gatekeeper.data.declared import SchemaSource, for_tables, load_schema, named_tables
from gatekeeper.data.derived import completed
from gatekeeper.data.expressions import parse
from gatekeeper.data.inference.types import typed
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.io.sources import Sheets, Source, read_sheets
from gatekeeper.data.people import with_people
from gatekeeper.data.schema import Schema, TableSchema, toml_key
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
    return typed_real(real_sheets(source, declared, sheet), declared, target)


def real_sheets(source: Source, schema: Schema, sheet: str | None) -> Sheets:
    return read_sheets(source, sheet, dict.fromkeys(named_tables(schema), ()), "The real data")


def typed_real(read: Sheets, schema: Schema, target: str | None = None) -> Dataset:
    sheets = _headed(read.sheets, len(read.sheets) > 1 or bool(schema.tables))
    schemas = links.resolved(sheets, for_tables(schema, sheets, target))
    tables = {
        name: completed(
            typed(name, sheets[name], own, links.key_columns(name, schemas, sheets[name]))
        )
        for name, own in schemas.items()
    }
    tables = {name: links.with_order(table) for name, table in with_people(tables).items()}
    for table in tables.values():
        _try_expressions(table)
    unexamined = (*read.unread, *(what for sheet in sheets.values() for what in sheet.unexamined))
    return Dataset(tables, _resolved(schema, tables), read.name, read.files, unexamined)


def read_like(
    source: Source, real: Dataset, sheet: str | None = None, what: str = "The release"
) -> Dataset:
    """Read a release with the real data's types. Messages call a DataFrame `what`."""
    wanted = {name: list(table.columns) for name, table in real.tables.items()}
    read = read_sheets(source, sheet, wanted, what)
    sheets = _headed(read.sheets, len(wanted) > 1)
    tables, unexamined = {}, list(read.unread)
    for name in filter(sheets.__contains__, real.tables):
        table, unseen = conformed(sheets[name], real.tables[name])
        tables[name] = _in_order(completed(table, real.tables[name]), real.tables[name])
        unexamined += [f"{part} in '{name}'" if len(wanted) > 1 else part for part in unseen]
    return Dataset(with_people(tables), real.schema, read.name, read.files, tuple(unexamined))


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


def _try_expressions(table: Table) -> None:
    """So that a mistake in one is bad input now, and no gap in the measurements later."""
    conditions = (text for rule in table.schema.constraints for text in (rule.when, rule.then))
    for text in filter(None, (*table.schema.derived.values(), *conditions)):
        parse(text).evaluate(table.take(np.arange(1)))


def _resolved(schema: Schema, tables: dict[str, Table]) -> Schema:
    if len(tables) > 1:
        return schema.model_copy(update={"tables": {n: t.schema for n, t in tables.items()}})
    own = next(iter(tables.values())).schema
    keys = {key: getattr(own, key) for key in TableSchema.model_fields}
    return schema.model_copy(update={**keys, "tables": {}})
