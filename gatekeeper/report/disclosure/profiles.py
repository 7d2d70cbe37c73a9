"""Table 1 and each column's distributions.

The counts of a column always add up to the table's rows, so subtraction finds nothing.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from gatekeeper.data.schema import ColumnType
from gatekeeper.data.table import BLANK, Column, Ints, Mask, Table
from gatekeeper.exhibits import ColumnProfiles, Sample, Side
from gatekeeper.report.charts import Level, Profile
from gatekeeper.report.disclosure.bins import binned, core, date_edges, known, number_edges
from gatekeeper.report.disclosure.means import summaries
from gatekeeper.report.disclosure.people import Cell, is_few, people_in, pool_smallest, tally
from gatekeeper.report.disclosure.source import Source
from gatekeeper.report.figure import FEWEST, Count, Suppressed
from gatekeeper.report.rounding import rounded
from gatekeeper.report.wording import plain

_MOST_LABELS = 8
_BLANK = "(blank)"

Sides = Mapping[Side, Table]


def profile(exhibit: ColumnProfiles, name: str, source: Source) -> Profile:
    """Identifiers and free text show only their blanks."""
    sides = {Side.REAL: exhibit.real, Side.SYNTHETIC: exhibit.release}
    column = exhibit.real.columns[name]
    if _is_yes_or_no(sides, column):
        shown = _labels(sides, column, ("0", "1"))
    elif column.is_numeric:
        shown = _numbers(sides, column)
    else:
        texts = (column.spellings or column.labels) if column.is_categorical else ()
        shown = _labels(sides, column, texts)
    figures = {
        heading: rounded(by_column[name], 2)
        for heading, by_column in exhibit.figures.items()
        if math.isfinite(by_column.get(name, math.nan)) and not source.is_lopsided(name)
    }
    return shown.model_copy(update={"figures": figures})


def _is_yes_or_no(sides: Sides, column: Column) -> bool:
    if column.type is not ColumnType.INTEGER or column.codes:
        return False
    values = (table.values(column.name) for table in sides.values())
    return all(((x == 0) | (x == 1) | np.isnan(x)).all() for x in values)


def _codes(table: Table, name: str) -> Ints:
    return np.nan_to_num(table.values(name), nan=BLANK).astype(np.int64)


def _labels(sides: Sides, column: Column, texts: Sequence[str]) -> Profile:
    common = _commonest(sides[Side.REAL], column.name, len(texts)) if texts else []
    names = [*(texts[label] for label in common), _BLANK]
    places = pd.Index([*common, BLANK])
    # Cell 0 takes every other label.
    codes = ((pd.Index(_codes(table, column.name)), table.person) for table in sides.values())
    placed = [(places.get_indexer(labels) + 1, person) for labels, person in codes]
    other, *cells = tally(placed, len(names) + 1)
    kept, rest = pool_smallest([cell for cell in cells if any(cell.rows)], other)
    if not kept:
        return Profile(name=column.name)
    levels = [_level(names[cell.members[0] - 1], cell, sides) for cell in kept]
    if any(rest.rows):
        levels.append(_level(_pool_name(rest, cells, names), rest, sides))
    return Profile(name=column.name, levels=tuple(levels))


def _commonest(real: Table, name: str, labels: int) -> list[int]:
    codes = _codes(real, name) + 1
    people = people_in(codes, real.person, max(labels, codes.max()) + 1)[1 : labels + 1]
    order = np.argsort(-people, kind="stable")[:_MOST_LABELS]
    return [int(label) for label in order if people[label] >= FEWEST]


def _pool_name(rest: Cell, cells: list[Cell], names: list[str]) -> str:
    """A common label that was pooled to cover the rare ones may still be named."""
    pooled = [cells[member - 1] for member in rest.members if member]
    common = [cell for cell in pooled if len(cell.witnesses[0]) >= FEWEST]
    if len(common) != 1:
        return "(others)"
    name = names[common[0].members[0] - 1]
    return name if common[0].rows == rest.rows else f"{name} + others"


def _level(label: str, cell: Cell, sides: Sides) -> Level:
    return Level(label=label, rows=dict(zip(sides, cell.rows, strict=True)))


def _numbers(sides: Sides, column: Column) -> Profile:
    name, is_date = column.name, column.type is ColumnType.DATE
    amounts = {side: known(Sample(t.amounts(name), t.person)) for side, t in sides.items()}
    if any(is_few(len(pd.unique(sample.person))) for sample in amounts.values()):
        return Profile(name=name)  # even the count of blanks would leave those few
    bins, real = None, amounts[Side.REAL]
    if limits := core(real):
        edges = (date_edges if is_date else number_edges)(*limits, real)
        bins = binned({side: _drawn(table, column) for side, table in sides.items()}, edges)
    levels = tuple(_blanks_and_codes(sides, column))
    return Profile(name=name, summaries=summaries(amounts, is_date), bins=bins, levels=levels)


def _special_rows(table: Table, column: Column) -> dict[str, Mask]:
    values = table.values(column.name)
    return {_BLANK: np.isnan(values), **{f"code {plain(c)}": values == c for c in column.codes}}


def _count(table: Table, rows: Mask) -> Count:
    return Suppressed() if is_few(len(pd.unique(table.person[rows]))) else int(rows.sum())


def _blanks_and_codes(sides: Sides, column: Column) -> Iterator[Level]:
    special = {side: _special_rows(table, column) for side, table in sides.items()}
    for label in special[Side.REAL]:
        counts = {side: _count(table, special[side][label]) for side, table in sides.items()}
        if any(counts.values()):
            yield Level(label=label, rows=counts)


def _drawn(table: Table, column: Column) -> Sample:
    """Blanks too few to count are drawn at the median, or the bins' shares would count them."""
    values = table.amounts(column.name).copy()
    for rows in _special_rows(table, column).values():
        if isinstance(_count(table, rows), Suppressed) and np.isfinite(values).any():
            values[rows] = np.nanmedian(values)
    return known(Sample(values, table.person))
