"""Whether a real column holds amounts (numbers or dates), and what they are."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gatekeeper.data.declared import declared_blanks, require_fit
from gatekeeper.data.inference import styles
from gatekeeper.data.inference.cells import dates, numbers
from gatekeeper.data.inference.cells.quantities import Quantities
from gatekeeper.data.inference.cells.raw import SAMPLE, Cells, spelt
from gatekeeper.data.inference.cells.text import BLANK_WORDS, fold, matches
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.names import names_a_code, names_an_identifier
from gatekeeper.data.schema import ColumnSchema, ColumnType

# Words among so many different values are slips or excuses. Among fewer, all are categories.
MANY_VALUES = 10
MOST_STRAYS = 0.1
# A few words that each fill so many cells, such as "not done", are how the file writes a blank.
MOST_EXCUSES, FEWEST_EXCUSED = 5, 10
FEW_CODES = 20

_IS_PADDED_OR_LONG = re.compile(r"0\d+|\d{16,}").fullmatch
_IS_PACKED_DATE = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d").fullmatch

Reader = Callable[[frozenset[str]], list[Quantities]]


def amounts_in(sheet: Sheet, name: str, declared: ColumnSchema) -> Quantities | None:
    """None if it holds labels."""
    cells = sheet.columns[name]
    blanks = BLANK_WORDS | cells.missing | declared_blanks(declared)
    kind = declared.type or (ColumnType.NUMBER if declared.codes else None)
    if kind is ColumnType.DATE:
        readings = dates.readings(cells, blanks, declared.date_order)
    elif kind in (ColumnType.NUMBER, ColumnType.INTEGER):
        readings = numbers.readings(cells, blanks, declared.decimal)
    elif kind or not (readings := _inferred(cells, name, blanks, declared)):
        return None
    if (read := styles.by_habit(readings, sheet, name)) is None:
        raise styles.ambiguous(sheet, name, readings[0].is_date)
    if kind:
        fractions = read.finite % 1 > 0 if kind is ColumnType.INTEGER else False
        require_fit(sheet, name, kind, read.strays | fractions)
    return read


def _inferred(
    cells: Cells, name: str, blanks: frozenset[str], declared: ColumnSchema
) -> list[Quantities]:
    if cells.days is not None:
        return dates.readings(cells, blanks)
    if cells.is_labelled:
        return []
    if _holds_packed_dates(cells, name):
        readings = dates.readings(cells, blanks)
        if not readings[0].strays.any():
            return readings
    if cells.numbers is not None:
        return numbers.readings(cells, blanks)
    if (not cells.sample or any(map(numbers.is_number, cells.sample))) and not _holds_codes(
        cells, name
    ):
        readings = _fitting(partial(numbers.readings, cells, mark=declared.decimal), cells, blanks)
        if readings and not (names_a_code(name) and _has_words(readings[0])):
            return readings
    if any(map(dates.is_date, cells.sample)):
        return _fitting(partial(dates.readings, cells), cells, blanks)
    return []


def _holds_packed_dates(cells: Cells, name: str) -> bool:
    """Such as 20201227."""
    first = {fold(spelt(cell)) for cell in cells.array[:SAMPLE].to_pylist()} - BLANK_WORDS
    return len(first) > 2 and all(map(_IS_PACKED_DATE, first)) and not names_an_identifier(name)


def _has_words(read: Quantities) -> bool:
    return bool(read.strays.any() or read.blanks - BLANK_WORDS)


def _fitting(reader: Reader, cells: Cells, blanks: frozenset[str]) -> list[Quantities]:
    """The readings, unless too much of the column is something else."""
    read, *_ = readings = reader(blanks)
    if not (read.strays.any() or read.censored or read.blanks & {"none", "unknown", "nil"}):
        return readings
    known = read.values[~np.isnan(read.values)]
    plain = len(pd.unique(known)) - len(read.censored)
    if not read.strays.any():
        return readings if plain > len(read.censored) else []
    if plain < MANY_VALUES:
        return []
    words = cells.text_of(read.strays).value_counts()
    excuses = [word for word in words.index[words >= FEWEST_EXCUSED] if not re.search(r"\d", word)]
    if excuses:
        is_measured = plain >= 3 * MANY_VALUES or (known % 1 > 0).any()
        if len(excuses) > MOST_EXCUSES or not is_measured:
            return []
        read, *_ = readings = reader(blanks | set(excuses))
    return readings if read.strays.sum() <= MOST_STRAYS * (len(known) + read.strays.sum()) else []


def _holds_codes(cells: Cells, name: str) -> bool:
    """Whether numbers would lose something: the zeros of 00123, or 250.0 against 250.00."""
    if any(map(_IS_PADDED_OR_LONG, cells.sample)):
        return True
    is_code = names_a_code(name)
    is_whole = len(cells.written) > SAMPLE and not re.search("[.,]", "".join(cells.sample))
    # Comparing is far quicker than matching: all that start 00 to 09 lie between these two.
    if (is_code or is_whole) and pc.any(_between(cells, "00", "0:")).as_py():
        return True
    if not (is_code or len(cells.written) <= FEW_CODES):
        return False
    dotted = set(cells.written.filter(matches(cells.written, r"^\d+\.\d+$")).to_pylist())
    return len({text.rstrip("0") for text in dotted}) < len(dotted)


def _between(cells: Cells, first: str, end: str) -> object:
    return pc.and_(pc.greater_equal(cells.written, first), pc.less(cells.written, end))
