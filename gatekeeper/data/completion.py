"""The columns of a release that follow from the others, or that are made up afresh."""

from dataclasses import replace

import pyarrow.compute as pc

from gatekeeper.data.derived import derive
from gatekeeper.data.expressions import parse
from gatekeeper.data.inference.cells.text import texts
from gatekeeper.data.table import Column, Floats, Table, stored


def fresh_identifiers(column: Column, count: int) -> list[str]:
    """Serial numbers with more digits than any real one; or, where those are not numbers, with a
    prefix that none has."""
    if all(map(str.isdecimal, column.labels)):
        first = 10 ** max(map(len, column.labels), default=0) + 1
        return [str(number) for number in range(first, first + count)]
    prefix = "syn-"
    while pc.starts_with(texts(column.labels), prefix).true_count:
        prefix += "x"
    width = len(str(count))
    return [prefix + str(number).zfill(width) for number in range(1, count + 1)]


def with_derived(real: Table, made: Table) -> Table:
    """`made`, with each derived column that it lacks and has the inputs of."""
    for name, formula in real.schema.derived.items():
        is_due = name in real.columns and name not in made.columns
        if is_due and set(parse(formula).columns) <= made.columns.keys():
            column = real.columns[name]
            values = at_precision(column, derive(replace(made, schema=real.schema), name, column))
            made = made.with_column(column, stored(column, values))
    return made


def at_precision(column: Column, values: Floats) -> Floats:
    """Numbers with no more decimals than the source's."""
    return values if column.decimals is None else values.round(column.decimals) + 0.0
