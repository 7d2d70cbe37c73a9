"""Dates and times as people write them, as days since 1970 in UTC."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.data.inference.cells.date_layouts import CTIME, spelt_out
from gatekeeper.data.inference.cells.quantities import Quantities, best_fits, plainly
from gatekeeper.data.inference.cells.raw import MILLISECONDS_A_DAY, Cells, days_of
from gatekeeper.data.inference.cells.text import Texts
from gatekeeper.data.table import Floats, Form

DAY_FIRST, MONTH_FIRST = ORDERS = ("day-first", "month-first")
EARLIEST_YEAR = 1940  # that two digits stand for, as a rule

# In English, German, French, Spanish, Italian, Portuguese, Dutch and the Nordic languages.
_MONTHS = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt marts",
    "april avril abril aprile",
    "may mai mayo maggio maio mei maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro desember",
)
_ZONES = {"cet": 1, "cest": 2, "eet": 2, "eest": 3, "bst": 1, "est": -5, "edt": -4}
_ZONES |= {"cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "z": 0}
_DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<first>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th|er| de| of)?[-/., 年]+"
    r"(?P<second>\d{1,2}|[a-zäçéû]{3,10})(?:st|nd|rd|th| de)?[-/., 月]+(?P<third>\d{1,4})日?"
    r"(?:[t ,:]+(?:at )?(?P<hour>\d{1,2})[:.](?P<minute>\d\d)(?:[:.](?P<seconds>\d\d(?:\.\d+)?))?"
    rf" ?(?P<half>am|pm)? ?(?:utc|gmt)?(?P<zone>[-+]\d\d?(?::?\d\d)?|{'|'.join(_ZONES)})?)?$"
)
_RUN_TOGETHER = r"^((?:19|20)\d\d)(\d\d)(\d\d)\b|^(\d\d?)([a-z]{3})(\d{4}|\d\d)\b"
_IS_DATE = re.compile(f"{_DATE}|{_RUN_TOGETHER}|{CTIME}", re.ASCII).match


def is_date(text: str) -> bool:
    return _IS_DATE(text) is not None


def evident_order(sample: Sequence[str]) -> str | None:
    found = (re.match(r"(\d\d?)([-/.])(\d\d?)\2\d\d", text) for text in sample)
    pairs = [(int(date[1]), int(date[3])) for date in found if date]
    day_first = sum(1 <= second <= 12 < first <= 31 for first, second in pairs)
    month_first = sum(1 <= first <= 12 < second <= 31 for first, second in pairs)
    return None if day_first == month_first else ORDERS[month_first > day_first]


def readings(
    cells: Cells,
    blanks: frozenset[str],
    order: str | None = None,
    near: int | None = None,
    layout: str = "",
) -> list[Quantities]:
    """One reading, or two where nothing in the column tells the day from the month."""
    if cells.days is not None:
        return [Quantities.native(cells.days, is_date=True)]
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        if (moments := plainly(cells.written, kind)) is not None:
            return [Quantities.of_texts(cells, days_of(moments), blanks, is_date=True)]
    parts = pc.extract_regex(spelt_out(cells.folded, layout), _DATE)
    read, form = partial(_read, cells, blanks, parts, near), Form(layout=layout)
    if layout == "yymmdd":  # which is spelt out with its day first
        return [replace(read(DAY_FIRST), form=form, style=None)]
    return [replace(found, form=form) for found in best_fits(read, [order] if order else ORDERS)]


def _read(
    cells: Cells, blanks: frozenset[str], parts: Any, near: int | None, order: str
) -> Quantities:
    places = [pc.struct_field(parts, place) for place in ("first", "second", "third")]
    first, second, third = (_each(place, _number) for place in places)
    first_is_name, second_is_name = (_each(place, str.isalpha) == 1 for place in places[:2])
    year_first = (_each(places[0], len) == 4) & ~first_is_name
    open_order = ~(year_first | first_is_name | second_is_name | np.isnan(first))
    month_first = first_is_name | (open_order & (order == MONTH_FIRST))
    year = np.where(year_first, first, third)
    short = ~year_first & (_each(places[2], len) == 2)
    earliest = _earliest(year[short]) if near is None else near - 50
    year = np.where(short, earliest + (year - earliest) % 100, year)
    day = np.where(year_first, third, np.where(month_first, second, first))
    days = _days(year, np.where(month_first, first, second), day)
    values = (days * MILLISECONDS_A_DAY + _milliseconds(parts)) / MILLISECONDS_A_DAY
    style = order if open_order.any() else None
    return Quantities.of_texts(cells, values, blanks, is_date=True, style=style)


def _earliest(short_years: Floats) -> int:
    """Years that run back through 1940 without a break, as births do, stay in that century."""
    seen = set(np.unique(short_years).tolist())
    breaks = (
        y for y in range(EARLIEST_YEAR, 1902, -1) if not seen & {y - 1901, y - 1902, y - 1903}
    )
    return next(breaks, EARLIEST_YEAR) if seen & {40, 41, 42} else EARLIEST_YEAR


def _each(cells: Texts, read: Callable[[str], float]) -> Floats:
    """A part of a date has few spellings, so Python reads each once."""
    encoded = cells.dictionary_encode(null_encoding="encode")
    known = [np.nan if text is None else read(text) for text in encoded.dictionary.to_pylist()]
    return np.array(known, dtype=np.float64).take(np.asarray(encoded.indices, dtype=np.int64))


def _number(text: str) -> float:
    if not text.isalpha():
        return float(text or 0)
    return next((n for n, names in enumerate(_MONTHS, 1) if f" {text}" in f" {names}"), np.nan)


def _days(year: Floats, month: Floats, day: Floats) -> Floats:
    valid = (year >= 1000) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    start, end = ((months + n).astype("M8[M]").astype("M8[D]").astype(np.int64) for n in (0, 1))
    return np.where(valid & (day <= end - start), start + day - 1, np.nan)


def _milliseconds(parts: Any) -> Floats:
    hour, minute, seconds = (
        _each(pc.struct_field(parts, name), _number) for name in ("hour", "minute", "seconds")
    )
    half = _each(pc.struct_field(parts, "half"), lambda text: ("", "am", "pm").index(text))
    hour = np.where(half > 0, hour % 12 + 12 * (half - 1), hour)
    minutes = hour * 60 + minute - _each(pc.struct_field(parts, "zone"), minutes_east)
    valid = (hour <= 24) & (minute < 60) & (seconds < 61)
    return np.where(valid, minutes * 60_000 + np.floor(seconds * 1000 + 1e-6), np.nan)


def minutes_east(zone: str) -> float:
    if offset := re.fullmatch(r"([-+])(\d\d?):?(\d\d)?", zone):
        return int(offset[1] + "1") * (int(offset[2]) * 60 + int(offset[3] or 0))
    return _ZONES.get(zone, 0) * 60
