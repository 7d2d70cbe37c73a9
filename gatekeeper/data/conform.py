"""Read a release or a holdout with the real table's types. A bad cell is a finding, not a fault."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.data.inference import styles
from gatekeeper.data.inference.cells import dates, numbers, times, units
from gatekeeper.data.inference.cells.labels import (
    TRUTHS,
    Labels,
    counterparts,
    labels_of,
)
from gatekeeper.data.inference.cells.quantities import Quantities
from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.inference.cells.text import (
    BLANK_WORDS,
    NEVER_LABELS,
    among,
    categorical,
    fold,
    places,
    texts,
)
from gatekeeper.data.inference.identifiers import counts_rows
from gatekeeper.data.inference.types import blank_words, misfits_of
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.links import label_names
from gatekeeper.data.names import paired
from gatekeeper.data.schema import ColumnSchema, ColumnType
from gatekeeper.data.table import BLANK, Column, Floats, Table
from gatekeeper.errors import InputError

# The copy search sees a cell that does not fit as a blank, so too many of them could hide a copy.
MOST_MISFITS_IN_COLUMN = 0.1
MOST_MISFITS_IN_ROW = 0.5
FEW_MISFITS = 2
# SPSS keeps the values in a missing range, which are blanks to us but not to a recipient.
MOST_MISSING_CODES = 20
# How programs count time: the count at the start of 1970, and the count in a day.
CLOCKS = (
    (25_569, 1),  # spreadsheets
    *((0, a_day) for a_day in (1, 86_400, 86_400e3, 86_400e6, 86_400e9)),  # R and Unix
    *((3653 * a_day, a_day) for a_day in (1, 86_400, 86_400e3)),  # SAS and Stata
    (141_428 * 86_400, 86_400),  # SPSS
)

_SIGNS_OF_A_BLANK = BLANK_WORDS - {"none", "nil", "unknown", "missing"}


def conformed(sheet: Sheet, real: Table) -> tuple[Table, list[str]]:
    """The table, and what in its file nothing will examine."""
    own = paired(real.columns, sheet.columns)
    columns = {name: column for name, column in real.columns.items() if name in own}
    if not set(columns) & set(real.features or real.columns) and not real.schema.parent:
        raise InputError(
            f"{sheet.place}: has no column in common with the real data, apart from any "
            "identifiers. Check that it is the right file, and that it has a header."
        )
    numeric = [name for name, column in columns.items() if column.is_numeric]
    amounts = sheet.for_each(lambda n: _quantities(sheet, own[n], real, columns[n]), numeric)
    blanks = blank_words(amounts.values())

    def content(name: str) -> Floats | pd.Categorical:
        if name in amounts:
            return amounts[name].finite
        return _labels(sheet.columns[own[name]], real, columns[name], blanks)

    frame, misfits = sheet.for_each(content, columns), misfits_of(sheet, own, amounts)
    extras = _extras(sheet, set(own.values()))
    rows = pd.DataFrame(frame, index=pd.RangeIndex(len(sheet)), copy=False)
    person = np.arange(len(sheet))
    table = Table(real.name, columns, rows, person, real.schema, misfits, extras, sheet.notes)
    strangers = [f"the column '{name[:80]}'" for name in extras]
    masked = [
        f"the many values of '{name}' that the file declares missing"
        for name, column in columns.items()
        if len(sheet.columns[own[name]].missing - column.form.blanks) > MOST_MISSING_CODES
    ]
    return table, [*strangers, *masked, *_unreadable(table, real), *sheet.unexamined]


def _quantities(sheet: Sheet, own: str, real: Table, column: Column) -> Quantities:
    cells, known = sheet.columns[own], real.values(column.name)
    blanks = BLANK_WORDS | cells.missing | column.form.blanks
    if column.type is ColumnType.DATE:
        readings = dates.readings(cells, blanks, None, _middle_year(known), column.form.layout)
        readings = [_with_serials(read, cells, blanks, known) for read in readings]
    elif isinstance(column.form.notation, times.TimeNotation):
        form = times.typed_clock(cells.written, cells.sample) or column.form
        seconds = times.seconds_of(cells.folded, form.layout)
        readings = [Quantities.of_texts(cells, seconds, blanks)]
    elif isinstance(column.form.notation, units.UnitNotation):
        readings = units.readings(cells, column.form.notation, blanks)
    else:
        readings = numbers.readings(cells, blanks)
    read = styles.by_habit(readings, sheet, own) or styles.by_likeness(readings, known)
    if read is None:
        declared = real.schema.columns.get(column.name, ColumnSchema())
        style = declared.date_order or declared.decimal or column.form.style
        read = next((reading for reading in readings if reading.style == style), None)
    if read is None:
        raise styles.ambiguous(sheet, column.name, readings[0].is_date)
    return _with_words(read, cells, column, known) if read.strays.any() else read


def _with_serials(
    read: Quantities, cells: Cells, blanks: frozenset[str], known: Floats
) -> Quantities:
    """Dates that have lost their format, by the clock that spreads them most like the real ones."""
    if not read.strays.any() or np.isnan(known).all():
        return read
    counts = numbers.readings(cells, blanks)[0].finite
    is_count = read.strays & ~np.isnan(counts)
    if not is_count.any():
        return read
    clocked = [np.rint((counts - zero) / a_day * 86_400) / 86_400 for zero, a_day in CLOCKS]
    usual = np.nanquantile(known, (0.1, 0.9))
    gaps = [np.abs(np.quantile(days[is_count], (0.1, 0.9)) - usual).sum() for days in clocked]
    # A spreadsheet's are so usual that they need only fall among the real ones.
    is_alike = min(gaps) <= 0.75 * np.ptp(usual)
    if not (is_alike or np.nanmin(known) <= np.median(clocked[0][is_count]) <= np.nanmax(known)):
        return read
    values = np.where(is_count, clocked[np.argmin(gaps) if is_alike else 0], read.values)
    return replace(read, values=values, strays=read.strays & ~is_count)


def _middle_year(days: Floats) -> int | None:
    known = days[~np.isnan(days)]
    return 1970 + int(np.median(known) // 365.25) if len(known) else None


def _with_words(read: Quantities, cells: Cells, column: Column, known: Floats) -> Quantities:
    """A value label or a worded result stands for its code, and true or false for 1 or 0."""
    words = {label: float(code) for code, label in column.form.aliases if numbers.is_number(code)}
    words |= {fold(word): code for code, word in column.form.words.items()}
    if np.isin(known[~np.isnan(known)], (0, 1)).all():
        words |= {word: float(truth == "true") for word, truth in TRUTHS.items()}
    meant = np.array([*words.values(), np.nan])[places(cells.folded, texts(words))][cells.at]
    values = np.where(read.strays, meant, read.values)
    return replace(read, values=values, strays=read.strays & np.isnan(meant))


def _labels(cells: Cells, real: Table, column: Column, usual: frozenset[str]) -> pd.Categorical:
    known = label_names(real, column.name)
    blanks = NEVER_LABELS | _SIGNS_OF_A_BLANK | usual | column.form.blanks
    kept = set(known.filter(among(known, blanks)).to_pylist())
    labels = _nearest_form(cells, known, blanks - kept)
    if column.form.numerals:
        labels = labels.tidied()
    if column.type is ColumnType.BOOLEAN:
        labels = labels.as_truths()
    found = counterparts(labels.names, known)
    if column.form.aliases:
        codes, meanings = map(texts, zip(*column.form.aliases, strict=True))
        meant = np.append(places(meanings, known), -1)[counterparts(labels.names, codes)]
        found = np.where(found < 0, meant, found)
    novel = found < 0
    found[novel] = len(known) + np.arange(novel.sum())
    blank = _blank_label(real, column, kept & _SIGNS_OF_A_BLANK, found)
    rows = np.append(found, blank)[labels.rows]
    if not novel.any():
        return pd.Categorical.from_codes(rows, real.frame[column.name].array.categories)
    return categorical(rows, pa.concat_arrays([known, labels.names.filter(novel)]))


def _nearest_form(cells: Cells, known: pa.Array, blanks: frozenset[str]) -> Labels:
    """A file with value labels may be judged against a source that holds the bare codes."""
    forms = [cells, replace(cells, value_labels={})] if cells.value_labels else [cells]
    read = [labels_of(form, blanks) for form in forms]
    if len(read) == 1:
        return read[0]
    return max(read, key=lambda labels: pc.is_in(labels.names, known).true_count)


def _blank_label(real: Table, column: Column, signs: set[str], used: np.ndarray) -> int:
    """Where the source writes NA or ? and never leaves a cell empty, an empty one means that."""
    if len(signs) != 1 or (real.labels(column.name) == BLANK).any():
        return BLANK
    place = column.labels.index(min(signs))
    return BLANK if place in used else place


def _extras(sheet: Sheet, matched: set[str]) -> "dict[str, pd.Series[str]]":
    return {
        name: cells.text_of(~cells.empty)
        for name, cells in sheet.columns.items()
        if name not in matched
        and not cells.empty.all()
        and not counts_rows(name, numbers.readings(cells, BLANK_WORDS, ".")[0].values)
    }


def _unreadable(table: Table, real: Table) -> list[str]:
    def share(of: Table, name: str) -> float:
        return len(of.misfits.get(name, ())) / max(len(of), 1)

    found = [
        f"the many cells of '{name}' that do not fit its type"
        for name, cells in table.misfits.items()
        if (~cells.isin(("inf", "-inf"))).sum() > FEW_MISFITS
        and share(table, name) > MOST_MISFITS_IN_COLUMN + 2 * share(real, name)
    ]
    in_row = np.zeros(len(table))
    for cells in table.misfits.values():
        in_row[cells.index[cells.str.contains(r"\d")]] += 1
    if not found and in_row.max(initial=0) > max(
        FEW_MISFITS, MOST_MISFITS_IN_ROW * len(table.numeric)
    ):
        found.append("the rows in which most cells do not fit their type")
    return found
