"""Whether a real column holds amounts (numbers, dates or times), and what they are."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gatekeeper.data import names
from gatekeeper.data.declared import declared_blanks, require_fit
from gatekeeper.data.inference import styles
from gatekeeper.data.inference.cells import date_layouts, dates, numbers, times, units
from gatekeeper.data.inference.cells.quantities import Quantities
from gatekeeper.data.inference.cells.raw import SAMPLE, Cells, spelt
from gatekeeper.data.inference.cells.text import BLANK_WORDS, matches, trim
from gatekeeper.data.inference.worded_results import MANY_VALUES, with_words
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.schema import ColumnSchema, ColumnType, toml_key
from gatekeeper.errors import InputError

MOST_STRAYS = 0.1
FEW_CODES = 20

_IS_PADDED_OR_LONG = re.compile(r"0\d+|\d{16,}").fullmatch
_HAS_MORE_THAN_DIGITS = re.compile(r"\d[^\d.,\n]|[^-\d.,\n]\d|\.\d\d\.").search

Reader = Callable[[frozenset[str]], list[Quantities]]


def amounts_in(sheet: Sheet, name: str, declared: ColumnSchema) -> Quantities | None:
    """None if it holds labels."""
    cells = sheet.columns[name]
    blanks = BLANK_WORDS | cells.missing | declared_blanks(declared)
    kind = declared.type or (ColumnType.NUMBER if declared.codes else None)
    if kind is ColumnType.DATE:
        readings = _digit_dates(cells, blanks, declared, is_named=True) or _dates(
            cells, declared, blanks
        )
    elif kind in (ColumnType.NUMBER, ColumnType.INTEGER):
        reader = _formatted_reader(cells, declared) or partial(_numbers, cells, declared)
        readings = [with_words(read, cells) or read for read in reader(blanks)]
    elif kind:
        return None
    elif cells.is_text and len(cells.sample) >= MANY_VALUES and units.mixes_currencies(cells):
        raise _several_currencies(sheet, name)
    elif not (readings := _inferred(cells, name, blanks, declared)):
        return None
    if (read := styles.by_habit(readings, sheet, name)) is None:
        raise styles.ambiguous(sheet, name, readings[0].is_date)
    if kind:
        fractions = read.finite % 1 > 0 if kind is ColumnType.INTEGER else False
        require_fit(sheet, name, kind, read.strays | fractions)
    return read


def _several_currencies(sheet: Sheet, name: str) -> InputError:
    return InputError(
        f"{sheet.place}: column '{name}' holds amounts in several currencies, which cannot be "
        "compared. Convert them to one, or give the currency a column of its own. To take them "
        f'as labels, write type = "category" under [{sheet.heading}columns.{toml_key(name)}] in '
        "the schema."
    )


def _inferred(
    cells: Cells, name: str, blanks: frozenset[str], declared: ColumnSchema
) -> list[Quantities]:
    if cells.days is not None:
        return dates.readings(cells, blanks)
    if cells.is_labelled:
        return []
    is_code = names.names_an_identifier(name) or names.names_a_label(name)
    is_named = names.names_a_date(name)
    if (is_named or not is_code) and (found := _digit_dates(cells, blanks, declared, is_named)):
        return found
    is_padded = cells.is_text and any(map(_IS_PADDED_OR_LONG, cells.sample))
    is_time = names.names_a_time_of_day(name) or (is_padded and not names.names_a_code(name))
    if not is_code and is_time and (found := _digit_times(cells, blanks)):
        return found
    if cells.numbers is not None:
        return numbers.readings(cells, blanks)
    formatted = None if is_code else _clock_reader(cells) or _formatted_reader(cells, declared)
    if not cells.sample or any(map(numbers.is_number, cells.sample)):
        found = _written_numbers(cells, name, blanks, declared, formatted)
        return found or _written_dates(cells, blanks, declared)
    if found := _written_dates(cells, blanks, declared):
        return found
    found = _fitting(formatted, cells, blanks) if formatted else []
    return found if _is_varied(found) else []


def _written_numbers(
    cells: Cells,
    name: str,
    blanks: frozenset[str],
    declared: ColumnSchema,
    formatted: Reader | None,
) -> list[Quantities]:
    if _holds_codes(cells, name):
        return []
    readings = _fitting(formatted or partial(_numbers, cells, declared), cells, blanks)
    if not readings or (names.names_a_code(name) and _has_words(readings[0])):
        return []
    # A sign such as $ leaves a number a number, however few values the column has.
    is_plain = not formatted or all(map(numbers.is_number, cells.sample))
    return readings if is_plain or _is_varied(readings) else []


def _written_dates(
    cells: Cells, blanks: frozenset[str], declared: ColumnSchema
) -> list[Quantities]:
    partial_dates = map(date_layouts.is_partial, cells.sample)
    has_partial = len(cells.sample) >= MANY_VALUES and any(partial_dates)
    if not (has_partial or any(map(dates.is_date, cells.sample))):
        return []
    return _fitting(partial(_dates, cells, declared), cells, blanks)


def _numbers(cells: Cells, declared: ColumnSchema, blanks: frozenset[str]) -> list[Quantities]:
    return numbers.readings(cells, blanks, declared.decimal)


def _dates(cells: Cells, declared: ColumnSchema, blanks: frozenset[str]) -> list[Quantities]:
    return dates.readings(cells, blanks, declared.date_order)


def _clock_reader(cells: Cells) -> Reader | None:
    if (form := times.typed_clock(cells.written, cells.sample)) is None:
        return None
    seconds = times.seconds_of(cells.folded, form.layout)
    return lambda blanks: [Quantities.of_texts(cells, seconds, blanks, form=form)]


def _formatted_reader(cells: Cells, declared: ColumnSchema) -> Reader | None:
    """For times and for amounts with a unit. Its readings say how the source spells them."""
    if not (cells.is_text and _HAS_MORE_THAN_DIGITS("\n".join(cells.sample))):
        return None
    written = [trim(text) for text in cells.written[:SAMPLE].to_pylist() if len(text) < 60]

    def as_times(blanks: frozenset[str]) -> list[Quantities]:
        read = Quantities.of_texts(cells, times.seconds_of(cells.folded), blanks)
        return [replace(read, form=times.form_of(written, read.values))]

    if sum(map(times.is_time, cells.sample)) > len(cells.sample) / 4:
        return as_times
    if (unit := units.unit_in(written)) is None:
        return None
    return lambda blanks: [
        replace(read, form=units.form_of(written, unit, read))
        for read in units.readings(cells, unit, blanks, declared.decimal)
    ]


def _digit_dates(
    cells: Cells, blanks: frozenset[str], declared: ColumnSchema, is_named: bool
) -> list[Quantities]:
    """Such as 20201227. Of several layouts, the one that leaves the fewest cells unread."""
    if cells.numbers is None:
        sample = cells.sample
    else:
        first = cells.numbers[cells.numbers > 0][:SAMPLE]
        sample = [*map(spelt, dict.fromkeys(first.tolist()))]
    found = [
        dates.readings(cells, blanks | date_layouts.NO_DATE, declared.date_order, layout=layout)
        for layout in date_layouts.layouts_of(sample, is_named=is_named)
    ]
    best = min(found, key=lambda readings: readings[0].strays.sum(), default=[])
    return best if best and _has_few_strays(best[0]) else []


def _digit_times(cells: Cells, blanks: frozenset[str]) -> list[Quantities]:
    if not (layout := times.digit_layout(cells.sample)):
        return []
    form = times.form_of_digits(layout, cells.sample)
    read = Quantities.of_texts(cells, times.seconds_of(cells.folded, layout), blanks, form=form)
    return [] if read.strays.any() else [read]


def _is_varied(readings: list[Quantities]) -> bool:
    """A few doses or a few clock times are labels, which keep their spelling exactly."""
    return bool(readings) and len(pd.unique(readings[0].values)) >= MANY_VALUES


def _has_words(read: Quantities) -> bool:
    return bool(read.strays.any() or read.form.words)


def _fitting(reader: Reader, cells: Cells, blanks: frozenset[str]) -> list[Quantities]:
    """The readings, unless too much of the column is something else."""
    read, *_ = readings = reader(blanks)
    if not (read.strays.any() or read.censored or read.blanks & {"none", "unknown", "nil"}):
        return readings
    if not read.strays.any():
        plain = len(pd.unique(read.values[~np.isnan(read.values)])) - len(read.censored)
        return readings if plain > len(read.censored) else []
    worded = [found for read in readings if (found := with_words(read, cells))]
    return worded if worded and _has_few_strays(worded[0]) else []


def _has_few_strays(read: Quantities) -> bool:
    strays = np.count_nonzero(read.strays)
    return bool(strays <= MOST_STRAYS * (np.count_nonzero(~np.isnan(read.values)) + strays))


def _holds_codes(cells: Cells, name: str) -> bool:
    """Whether numbers would lose something: the zeros of 00123, or 250.0 against 250.00."""
    if any(map(_IS_PADDED_OR_LONG, cells.sample)):
        return True
    is_code = names.names_a_code(name)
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
