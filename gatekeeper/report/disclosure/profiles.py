"""Table 1 and each column's distributions.

The counts of a column always add up to the table's rows, so subtraction finds nothing.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gatekeeper.data.schema import ColumnType
from gatekeeper.data.table import BLANK, Column, Ints, Table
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
    placed = [(places.get_indexer(_codes(t, column.name)) + 1, t.person) for t in sides.values()]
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
    whole = {side: Sample(t.amounts(column.name), t.person) for side, t in sides.items()}
    amounts = {side: known(sample) for side, sample in whole.items()}
    levels, hidden = _blanks_and_codes(sides, column)
    is_date = column.type is ColumnType.DATE
    bins, real = None, amounts[Side.REAL]
    if limits := core(real):
        edges = (date_edges if is_date else number_edges)(*limits, real)
        bins = binned({side: _covering(whole[side], hidden[side]) for side in sides}, edges)
    return Profile(
        name=column.name, summaries=summaries(amounts, is_date), bins=bins, levels=levels
    )


def _covering(sample: Sample, hidden: Ints) -> Sample:
    """Blanks too few to count are drawn at the median, or the bins' shares would count them."""
    values = sample.values.copy()
    if len(hidden) and np.isfinite(values).any():
        values[hidden] = np.nanmedian(values)
    return known(replace(sample, values=values))


def _blanks_and_codes(sides: Sides, column: Column) -> tuple[tuple[Level, ...], dict[Side, Ints]]:
    """With the rows whose count is suppressed."""
    levels, hidden = [], {side: np.empty(0, np.int64) for side in sides}
    for code in (math.nan, *column.codes):
        counts: dict[Side, Count] = {}
        for side, table in sides.items():
            values = table.values(column.name)
            rows = np.flatnonzero(np.isnan(values) if math.isnan(code) else values == code)
            counts[side] = len(rows)
            if is_few(len(pd.unique(table.person[rows]))):
                counts[side], hidden[side] = Suppressed(), np.append(hidden[side], rows)
            elif len(rows) and is_few(len(pd.unique(table.person[_others(table, column)]))):
                return (), hidden  # these would leave the few who have an amount
        if any(counts.values()):
            label = _BLANK if math.isnan(code) else f"code {plain(code)}"
            levels.append(Level(label=label, rows=counts))
    return tuple(levels), hidden


def _others(table: Table, column: Column) -> Ints:
    return np.flatnonzero(np.isfinite(table.amounts(column.name)))
