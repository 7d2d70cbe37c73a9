"""Settle each column's type, once, on the real table."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from gatekeeper.data.declared import declared_blanks, require_fit
from gatekeeper.data.inference import identifiers
from gatekeeper.data.inference.amounts import amounts_in
from gatekeeper.data.inference.cells import dates
from gatekeeper.data.inference.cells.date_layouts import NO_DATE
from gatekeeper.data.inference.cells.date_notation import notation_of
from gatekeeper.data.inference.cells.labels import TRUTHS, Labels, labels_of
from gatekeeper.data.inference.cells.precision import decimals_of
from gatekeeper.data.inference.cells.quantities import Quantities
from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.inference.cells.text import (
    BLANK_WORDS,
    NEVER_LABELS,
    among,
    categorical,
    fold,
    matches,
    strings,
    trimmed,
)
from gatekeeper.data.inference.cells.times import TimeNotation
from gatekeeper.data.inference.cells.units import UnitNotation
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.names import names_a_concept, names_an_identifier
from gatekeeper.data.schema import ColumnSchema, ColumnType, Role, TableSchema
from gatekeeper.data.table import Column, Floats, Form, Table

_STYLES = {",": "decimal comma", dates.DAY_FIRST: "day first", dates.MONTH_FIRST: "month first"}


def typed(name: str, sheet: Sheet, schema: TableSchema, keys: Collection[str]) -> Table:
    """`keys` are the columns that link rows, which are identifiers whatever they hold."""
    declared = {column: _declared(schema, column, keys) for column in sheet.columns}
    amounts = sheet.for_each(lambda column: amounts_in(sheet, column, declared[column]))
    blanks = blank_words(amounts.values())

    def settled(column: str) -> tuple[Column, Floats | pd.Categorical]:
        read, told = amounts[column], declared[column]
        is_open = read and _is_open(read, told)
        if read and is_open and not told.role and identifiers.numbers_identify(column, read.finite):
            told = told if names_a_concept(column) else _as_identifier(told)
        elif read and not (is_open and identifiers.numbers_label(column, read.finite)):
            return _numeric_column(sheet.columns[column], column, told, read), read.finite
        return _label_column(sheet, column, told, blanks)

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


def _declared(schema: TableSchema, name: str, keys: Collection[str]) -> ColumnSchema:
    told = schema.columns.get(name, ColumnSchema())
    if name in keys or told.role is Role.IDENTIFIER:
        return _as_identifier(told)
    if told.type is None and told.date_order:
        return told.model_copy(update={"type": ColumnType.DATE})
    return told


def _as_identifier(declared: ColumnSchema) -> ColumnSchema:
    return declared.model_copy(update={"type": ColumnType.IDENTIFIER})


def _is_open(read: Quantities, declared: ColumnSchema) -> bool:
    """Whether these numbers may yet turn out to be identifiers or labels."""
    is_declared = declared.type or declared.codes or declared.bounds
    return not (is_declared or read.is_date or read.form.notation)


def _numeric_column(cells: Cells, name: str, declared: ColumnSchema, read: Quantities) -> Column:
    decimals = decimals_of(read.values)
    is_whole = decimals == 0 and not np.isnan(read.finite).all()
    kind = ColumnType.INTEGER if is_whole else ColumnType.NUMBER
    if read.is_date:
        kind, decimals = ColumnType.DATE, 0 if decimals == 0 else None
    form = replace(
        read.form,
        style=read.style,
        notation=notation_of(cells, read.values) if read.is_date else read.form.notation,
        censored=tuple(sorted(read.censored.items())),
        blanks=cells.missing | declared_blanks(declared) | (read.blanks - BLANK_WORDS),
        aliases=_aliases(cells),
    )
    remarks = {
        _STYLES.get(read.style or "", ""): read.style in _STYLES,
        "a time of day or a duration, in seconds": isinstance(form.notation, TimeNotation),
        "amounts with a unit": isinstance(form.notation, UnitNotation),
        "worded results are codes": form.words,
        "a partial date is the first day of its period": read.is_date and _has_partial(cells),
        "a censored value is one step beyond its limit": bool(read.censored),
        "cells that do not fit are blank": read.misfits.any(),
        "words in place of a value are blank": read.blanks - BLANK_WORDS - NO_DATE,
        "wholly blank": np.isnan(read.values).all(),
    }
    codes = (*(declared.codes or _labelled_codes(cells, read.finite)), *form.words)
    codes = tuple(dict.fromkeys(codes))
    kind, reading = declared.type or kind, _reading(remarks)
    return Column(name, kind, declared.role, codes, decimals=decimals, reading=reading, form=form)


def _has_partial(cells: Cells) -> bool:
    return cells.is_text and bool(
        matches(cells.written, r"^(?:\w+[-/ ]|\pL+)?\d\d(?:\d\d)?$").any()
    )


def _labelled_codes(cells: Cells, values: Floats) -> tuple[float, ...]:
    """Values that the file labels and that lie apart from the rest, unlike the ends of a scale."""
    labelled = [float(code) for code in cells.value_labels if cells.numbers is not None]
    plain = values[~np.isin(values, labelled) & ~np.isnan(values)] if labelled else values[:0]
    if not len(plain):
        return ()
    low, high = plain.min(), plain.max()
    return tuple(sorted(c for c in labelled if not low - 1 <= c <= high + 1 or c < 0 <= low))


def _label_column(
    sheet: Sheet, name: str, declared: ColumnSchema, usual: frozenset[str]
) -> tuple[Column, pd.Categorical]:
    cells = sheet.columns[name]
    blanks = NEVER_LABELS if declared.blanks is None else declared_blanks(declared)
    labels = labels_of(cells, blanks)
    if declared.blanks is None:
        blanks |= usual if (labels.rows >= 0).all() else frozenset()
        if blanks != NEVER_LABELS or cells.value_labels:
            labels = labels.without(blanks)
    kind = declared.type or _label_type(name, labels, declared)
    if kind in (ColumnType.IDENTIFIER, ColumnType.BOOLEAN) and declared.blanks is None:
        labels = labels.without(BLANK_WORDS)
    labels = _truths(sheet, name, labels) if kind is ColumnType.BOOLEAN else labels.tidied()
    remarks = {
        "value labels": cells.value_labels,
        "leading zeros kept": matches(labels.names[:1000], r"^0\d+$").any(),
    }
    column = Column(
        name,
        kind,
        Role.IDENTIFIER if kind is ColumnType.IDENTIFIER else declared.role,
        labels=strings(labels.names),
        spellings=strings(trimmed(labels.spellings)),
        reading=_reading(remarks),
        form=Form(blanks=blanks | cells.missing, aliases=_aliases(cells), numerals=labels.numerals),
    )
    return column, categorical(labels.rows, labels.names)


def _truths(sheet: Sheet, name: str, labels: Labels) -> Labels:
    truths = labels.tidied().as_truths()
    is_other = ~among(truths.names, ("false", "true"))
    require_fit(sheet, name, ColumnType.BOOLEAN, np.append(is_other, False)[truths.rows])
    return truths


def _aliases(cells: Cells) -> tuple[tuple[str, str], ...]:
    return tuple((code, fold(meaning)) for code, meaning in cells.value_labels.items())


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
