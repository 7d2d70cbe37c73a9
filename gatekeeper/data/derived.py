"""Columns that the schema gives a formula for."""

import numpy as np
import pandas as pd

from gatekeeper.data.expressions import parse
from gatekeeper.data.inference.cells.precision import canonical, decimals_of
from gatekeeper.data.schema import ColumnSchema, ColumnType
from gatekeeper.data.table import Column, Floats, Mask, Table, stored


def derive(table: Table, name: str, column: Column | None = None) -> Floats:
    """The formula's result, unrounded, in the form that `Table.values` gives.

    Give `column` if the table lacks it.
    """
    result = parse(table.schema.derived[name]).operand(table)
    return np.broadcast_to(result.as_values_of(column or table.columns[name]), len(table)).copy()


def disagrees(table: Table, name: str) -> Mask:
    """The rows whose own cell is further from the formula than rounding explains."""
    column, due = table.columns[name], derive(table, name)
    own = table.values(name)
    if not column.is_numeric:
        return np.asarray((own != due) & ~np.isnan(own + due))
    # Rounded inputs and float32 both move a result by a little more than its own last digit.
    slack = np.abs(due) * 1e-6 * (column.type is ColumnType.NUMBER)
    written = [d for d in (column.decimals, decimals_of(own)) if d is not None]
    decimals = max(min(written, default=9), 1 if column.decimals != 0 else 0)
    is_code = np.isin(own, column.codes)
    return np.asarray((np.abs(own - due) > 0.5000001 * 10.0**-decimals + slack) & ~is_code)


def completed(table: Table, real: Table | None = None) -> Table:
    """With the derived columns that the real file lacks, as far as their inputs are there."""
    for name, formula in table.schema.derived.items():
        if name in table.columns or not set(parse(formula).columns) <= set(table.columns):
            continue
        column = real.columns[name] if real else _settled(table, name)
        if column.computed:
            cells: Floats | pd.Categorical = stored(column, canonical(derive(table, name, column)))
            table = table.with_column(column, cells)
    return table


def _settled(table: Table, name: str) -> Column:
    result = parse(table.schema.derived[name]).operand(table)
    declared = table.schema.columns.get(name, ColumnSchema())
    if result.labels is not None or declared.type is ColumnType.CATEGORY:
        labels = tuple(sorted(result.as_labels().labels or ()))
        kind, decimals = ColumnType.CATEGORY, None
    elif declared.type is ColumnType.BOOLEAN:
        labels, kind, decimals = ("false", "true"), ColumnType.BOOLEAN, None
    else:
        labels, decimals = (), decimals_of(canonical(result.values))
        kind = declared.type or (ColumnType.INTEGER if decimals == 0 else ColumnType.NUMBER)
    facts = (declared.role, declared.codes, labels, labels, decimals)
    return Column(name, kind, *facts, reading="derived by formula", computed=True)
