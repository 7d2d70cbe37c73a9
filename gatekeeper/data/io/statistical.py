"""SPSS, Stata and SAS files, with their value labels and missing codes."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyreadstat

from gatekeeper.data.inference.cells.raw import Cells, spelt
from gatekeeper.data.inference.cells.text import fold
from gatekeeper.data.io import limits
from gatekeeper.data.io.frames import cells_of
from gatekeeper.data.io.sheet import Sheet

# More values than this in a range that is declared missing are data, and are read as such.
MOST_MISSING_CODES = 10


def read_statistical(place: str, content: bytes, kind: str) -> Sheet:
    read = getattr(pyreadstat, f"read_{kind}")
    _, about = read(io.BytesIO(content), metadataonly=True)
    limits.require_shape(place, about.number_rows or 0, about.number_columns)
    frame, about = read(io.BytesIO(content), **({"user_missing": True} if kind == "sav" else {}))
    columns = []
    for name, series in frame.items():
        if about.readstat_variable_types[name] == "float" and series.dtype.kind == "f":
            series = series.astype(np.float32)
        labels = about.variable_value_labels.get(name, {})
        ranges = about.missing_ranges.get(name, [])
        columns.append(_labelled(cells_of(series), labels, _missing(series, ranges)))
    meanings = (text for labels in about.value_labels.values() for text in labels.values())
    notes = [about.file_label, *about.notes, *about.column_labels, *meanings]
    return Sheet.of(place, list(frame.columns), columns).besides([*filter(None, notes)])


def _missing(series: Any, ranges: Sequence[Mapping[str, Any]]) -> list[object]:
    within = (series[series.between(ends["lo"], ends["hi"])].unique() for ends in ranges)
    codes = [code for found in within for code in found.tolist()]
    return codes if len(codes) <= MOST_MISSING_CODES else []


def _labelled(cells: Cells, labels: Mapping[object, str], missing: Sequence[object]) -> Cells:
    meanings = {fold(spelt(code)): meaning for code, meaning in labels.items() if meaning.strip()}
    codes = {fold(spelt(code)) for code in missing}
    blanks = codes | {fold(meanings.pop(code)) for code in codes if code in meanings}
    return replace(cells, value_labels=meanings, missing=frozenset(blanks))
