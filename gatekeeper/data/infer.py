"""Settle each column's type, once, on the real table."""

import re
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gatekeeper.data import identifiers, styles
from gatekeeper.data.cells import dates, numbers
from gatekeeper.data.cells.labels import TRUTHS, Labels, categorical, labels_of
from gatekeeper.data.cells.precision import decimals_of
from gatekeeper.data.cells.quantities import Quantities
from gatekeeper.data.cells.raw import SAMPLE, Cells
from gatekeeper.data.cells.text import BLANK_WORDS, NEVER_LABELS, fold, matches, trimmed
from gatekeeper.data.formats.sheet import Sheet
from gatekeeper.data.names import names_a_code, names_an_identifier
from gatekeeper.data.schema import ColumnSchema, ColumnType, Role, TableSchema, toml_key
from gatekeeper.data.table import Column, Floats, Form, Mask, Table
from gatekeeper.errors import InputError

# A few words among many different numbers are slips. Among few numbers they are categories.
MOST_STRAYS = 0.1
FEWEST_VALUES_WITH_STRAYS = 10

_NUMERIC = (ColumnType.NUMBER, ColumnType.INTEGER)
_IS_PADDED_OR_LONG = re.compile(r"0\d+(?:\.\d+)?|\d{16,}").fullmatch
_STYLES = {",": "decimal comma", dates.DAY_FIRST: "day first", dates.MONTH_FIRST: "month first"}


def typed(name: str, sheet: Sheet, schema: TableSchema, keys: Collection[str]) -> Table:
    """`keys` are the columns that link rows, which are identifiers whatever they hold."""
    declared = {column: _declared(schema, column, keys) for column in sheet.columns}
    amounts = sheet.for_each(lambda column: _quantities(sheet, column, declared[column]))
    blanks = blank_words(amounts.values())

    def settled(column: str) -> tuple[Column, Floats | pd.Categorical]:
        read, told = amounts[column], declared[column]
        if read is None or _identifies(column, read, told):
            return _label_column(sheet, column, told, read, blanks)
        return _numeric_column(sheet.columns[column], column, told, read), read.finite

    found = sheet.for_each(settled)
    columns = {name: column for name, (column, _) in found.items()}
    frame = pd.DataFrame({name: cells for name, (_, cells) in found.items()}, copy=False)
    misfits = misfits_of(sheet, {n: n for n in columns if columns[n].is_numeric}, amounts)
    return Table(name, columns, frame, np.arange(len(sheet)), schema, misfits, notes=sheet.notes)


def misfits_of(
    sheet: Sheet, headers: Mapping[str, str], amounts: Mapping[str, Quantities | None]
) -> "dict[str, pd.Series[str]]":
    return {
        name: sheet.columns[headers[name]].text_of(read.misfits)
        for name, read in amounts.items()
        if name in headers and read and read.misfits.any()
    }


def blank_words(columns: Iterable[Quantities | None]) -> frozenset[str]:
    """What a file writes for a blank among its numbers, it writes among its labels too."""
    return BLANK_WORDS & {word for read in columns if read for word in read.blanks}


def declared_blanks(declared: ColumnSchema) -> frozenset[str]:
    return frozenset({"", *map(fold, declared.blanks or ())})


def _declared(schema: TableSchema, name: str, keys: Collection[str]) -> ColumnSchema:
    told = schema.columns.get(name, ColumnSchema())
    if name in keys or told.role is Role.IDENTIFIER:
        return told.model_copy(update={"type": ColumnType.IDENTIFIER})
    if told.type is None and told.date_order:
        return told.model_copy(update={"type": ColumnType.DATE})
    return told


def _quantities(sheet: Sheet, name: str, declared: ColumnSchema) -> Quantities | None:
    """The column as numbers or dates, or None if it holds labels."""
    cells = sheet.columns[name]
    blanks = BLANK_WORDS | cells.missing | declared_blanks(declared)
    if declared.type is ColumnType.DATE:
        readings = dates.readings(cells, blanks, declared.date_order)
    elif declared.type in _NUMERIC or (declared.type is None and declared.codes):
        readings = numbers.readings(cells, blanks, declared.decimal)
    elif declared.type or not (readings := _inferred(cells, name, blanks, declared)):
        return None
    if (read := styles.by_habit(readings, sheet, name)) is None:
        raise styles.ambiguous(sheet, name, readings[0].is_date)
    if declared.type or declared.codes:
        fractions = read.finite % 1 > 0 if declared.type is ColumnType.INTEGER else False
        _require_fit(sheet, name, declared.type or ColumnType.NUMBER, read.strays | fractions)
    return read


def _inferred(
    cells: Cells, name: str, blanks: frozenset[str], declared: ColumnSchema
) -> list[Quantities]:
    if cells.days is not None:
        return dates.readings(cells, blanks)
    if cells.is_labelled:
        return []
    if cells.numbers is not None or not cells.sample or any(map(numbers.is_number, cells.sample)):
        readings = numbers.readings(cells, blanks, declared.decimal)
        if _fits(readings[0], name) and not _holds_codes(cells, name):
            return readings
    if any(map(dates.is_date, cells.sample)):
        readings = dates.readings(cells, blanks)
        if _fits(readings[0], "") and not np.isnan(readings[0].values).all():
            return readings
    return []


def _fits(read: Quantities, name: str) -> bool:
    if not (read.strays.any() or read.censored or read.blanks & {"none", "unknown", "nil"}):
        return True
    known = read.values[~np.isnan(read.values)]
    plain = len(pd.unique(known)) - len(read.censored)
    if not read.strays.any():
        return plain > len(read.censored)
    is_few = read.strays.sum() <= MOST_STRAYS * (len(known) + read.strays.sum())
    return bool(is_few) and plain >= FEWEST_VALUES_WITH_STRAYS and not names_a_code(name)


def _holds_codes(cells: Cells, name: str) -> bool:
    """Whether numbers would lose something: the zeros of 00123, or 250.0 against 250.00."""
    if cells.numbers is not None:
        return False
    if any(map(_IS_PADDED_OR_LONG, cells.sample)):
        return True
    if len(cells.written) > SAMPLE and not any("." in text for text in cells.sample):
        # Comparing is far quicker than matching: all that start 00 to 09 lie between these two.
        is_padded = pc.and_(pc.greater_equal(cells.written, "00"), pc.less(cells.written, "0:"))
        if pc.any(is_padded).as_py():
            return True
    if not (names_a_code(name) or len(cells.written) <= identifiers.FEWEST):
        return False
    dotted = set(cells.written.filter(matches(cells.written, r"^\d+\.\d+$")).to_pylist())
    return len({text.rstrip("0") for text in dotted}) < len(dotted)


def _identifies(name: str, read: Quantities, declared: ColumnSchema) -> bool:
    is_open = not (declared.type or declared.role or declared.codes or read.is_date)
    return is_open and identifiers.numbers_identify(name, read.finite)


def _numeric_column(cells: Cells, name: str, declared: ColumnSchema, read: Quantities) -> Column:
    decimals = decimals_of(read.values)
    is_whole = decimals == 0 and not np.isnan(read.finite).all()
    kind = ColumnType.INTEGER if is_whole else ColumnType.NUMBER
    if read.is_date:
        kind, decimals = ColumnType.DATE, 0 if decimals == 0 else None
    form = Form(
        style=read.style,
        date_pattern=dates.pattern_of(cells, read) if read.is_date else "",
        censored=tuple(sorted(read.censored.items())),
        blanks=cells.missing | declared_blanks(declared),
        aliases=tuple((code, fold(meaning)) for code, meaning in cells.value_labels.items()),
    )
    remarks = {
        _STYLES.get(read.style or "", ""): read.style in _STYLES,
        "a censored value is one step beyond its limit": bool(read.censored),
        "cells that do not fit are blank": read.misfits.any(),
        "wholly blank": np.isnan(read.values).all(),
    }
    codes = declared.codes or _labelled_codes(cells, read.finite)
    facts = {"decimals": decimals, "reading": _reading(remarks), "form": form}
    return Column(name, declared.type or kind, declared.role, codes, **facts)  # type: ignore[arg-type]


def _labelled_codes(cells: Cells, values: Floats) -> tuple[float, ...]:
    """Values that the file labels and that lie apart from the rest, unlike the ends of a scale."""
    labelled = [float(code) for code in cells.value_labels if cells.numbers is not None]
    plain = values[~np.isin(values, labelled) & ~np.isnan(values)] if labelled else values[:0]
    if not len(plain):
        return ()
    low, high = plain.min(), plain.max()
    return tuple(sorted(c for c in labelled if not low - 1 <= c <= high + 1 or c < 0 <= low))


def _label_column(
    sheet: Sheet, name: str, declared: ColumnSchema, read: Quantities | None, usual: frozenset[str]
) -> tuple[Column, pd.Categorical]:
    cells = sheet.columns[name]
    blanks = NEVER_LABELS if declared.blanks is None else declared_blanks(declared)
    labels = labels_of(cells, blanks)
    if declared.blanks is None:
        blanks |= usual if (labels.rows >= 0).all() else frozenset()
        labels = labels.without(blanks)
    kind = declared.type or (ColumnType.IDENTIFIER if read else _label_type(name, labels, declared))
    if kind in (ColumnType.IDENTIFIER, ColumnType.BOOLEAN) and declared.blanks is None:
        labels = labels.without(BLANK_WORDS)
    labels = labels.tidied()
    if kind is ColumnType.BOOLEAN:
        truths = labels.as_truths()
        is_other = ~np.isin(truths.names.to_pylist(), ("false", "true"))
        _require_fit(sheet, name, kind, np.append(is_other, False)[truths.rows])
        labels = truths
    remarks = {
        "value labels": bool(cells.value_labels),
        "leading zeros kept": matches(labels.names[:1000], r"^0\d+$").any(),
    }
    aliases = tuple((code, fold(meaning)) for code, meaning in cells.value_labels.items())
    names, spellings = tuple(labels.names.to_pylist()), trimmed(labels.spellings)
    column = Column(
        name,
        kind,
        Role.IDENTIFIER if kind is ColumnType.IDENTIFIER else declared.role,
        labels=names,
        spellings=names if spellings.equals(labels.names) else tuple(spellings.to_pylist()),
        reading=_reading(remarks),
        form=Form(blanks=blanks | cells.missing, aliases=aliases, numerals=labels.numerals),
    )
    return column, categorical(labels.rows, labels.names)


def _label_type(name: str, labels: Labels, declared: ColumnSchema) -> ColumnType:
    words = set(labels.names[:20].to_pylist()) - (BLANK_WORDS - {"none", "unknown", "nil"})
    if words and words <= set(TRUTHS) and (len(words) > 1 or len(min(words)) > 1):
        return ColumnType.BOOLEAN
    if not names_an_identifier(name) and identifiers.is_prose(labels):
        return ColumnType.TEXT
    if declared.role is None and identifiers.labels_identify(name, labels):
        return ColumnType.IDENTIFIER
    return ColumnType.CATEGORY


def _reading(remarks: dict[str, object]) -> str:
    return "; ".join(remark for remark, applies in remarks.items() if applies)


def _require_fit(sheet: Sheet, name: str, kind: ColumnType, misfits: Mask) -> None:
    if misfits.any():
        raise InputError(
            f"{sheet.place}: the schema says that column '{name}' is of type {kind}, but its cell "
            f"in data row {misfits.argmax() + 1} is not. Mend the cell or, under "
            f"[{sheet.heading}columns.{toml_key(name)}], change `type` or list it in `blanks`."
        )
