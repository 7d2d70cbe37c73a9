"""SPSS, Stata and SAS files, with their value labels, missing codes and dates."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from gatekeeper.data.inference.cells.raw import Cells, spelt
from gatekeeper.data.inference.cells.text import fold
from gatekeeper.data.io import limits
from gatekeeper.data.io.encoding import decoded, encoding_of
from gatekeeper.data.io.frames import cells_of
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.io.time_formats import in_format


def read_statistical(place: str, content: bytes, kind: str, encoding: str | None) -> Sheet:
    read = getattr(pyreadstat, f"read_{kind}")
    # These do not say their encoding. As Latin-1, each byte comes through to be decoded here.
    is_bare = kind == "xport" or (kind == "dta" and not _is_unicode_stata(content))
    options: dict[str, Any] = {"encoding": "LATIN1"} if is_bare else {}
    _, about = read(io.BytesIO(content), metadataonly=True, **options)
    limits.require_shape(place, about.number_rows or 0, about.number_columns)
    options |= {"user_missing": True} if kind == "sav" else {}
    frame, about = read(io.BytesIO(content), disable_datetime_conversion=True, **options)
    meanings = (text for labels in about.value_labels.values() for text in labels.values())
    notes = [*filter(None, (about.file_label, *about.notes, *about.column_labels, *meanings))]
    recode = _recoder(place, frame, notes, encoding) if is_bare else None
    columns = [_column(series, about, kind, recode) for _, series in frame.items()]
    headers = [*map(recode or str, frame.columns)]
    return Sheet.of(place, headers, columns).besides([*map(recode or str, notes)])


def _is_unicode_stata(content: bytes) -> bool:
    return content.startswith(b"<stata_dta>") and b"<release>117" not in content[:40]


def _recoder(
    place: str, frame: pd.DataFrame, notes: Sequence[str], named: str | None
) -> Callable[[str], str] | None:
    """None if all the file's text is ASCII."""
    cells = (x for _, series in frame.items() if _is_text(series) for x in series.dropna().unique())
    odd = [text for text in (*frame.columns, *notes, *cells) if not text.isascii()]
    if not odd:
        return None
    encoding = encoding_of(place, "\n".join(odd).encode("latin-1"), named)
    return lambda text: decoded(place, text.encode("latin-1"), encoding)


def _is_text(series: Any) -> bool:
    return bool(pd.api.types.infer_dtype(series) == "string")


def _column(series: Any, about: Any, kind: str, recode: Callable[[str], str] | None) -> Cells:
    name = series.name
    labels = about.variable_value_labels.get(name, {})
    missing = _missing(series, about.missing_ranges.get(name, []))
    if _is_text(series):
        series = series.map(recode, na_action="ignore") if recode else series
    else:
        counts = series.mask(series.isin(missing)).to_numpy(np.float64, na_value=np.nan)
        times = in_format(counts, about.original_variable_types.get(name) or "", kind)
        if times is not None:
            return Cells.of_arrow(times)
        if about.readstat_variable_types[name] == "float":
            series = series.astype(np.float32)
    labels = {code: recode(text) for code, text in labels.items()} if recode else labels
    return _labelled(cells_of(series), labels, missing)


def _missing(series: Any, ranges: Sequence[Mapping[str, Any]]) -> list[object]:
    within = (series[series.between(ends["lo"], ends["hi"])].unique() for ends in ranges)
    return [code for found in within for code in found.tolist()]


def _labelled(cells: Cells, labels: Mapping[object, str], missing: Sequence[object]) -> Cells:
    meanings = {fold(spelt(code)): meaning for code, meaning in labels.items() if meaning.strip()}
    codes = {fold(spelt(code)) for code in missing}
    blanks = codes | {fold(meanings.pop(code)) for code in codes if code in meanings}
    return replace(cells, value_labels=meanings, missing=frozenset(blanks))
