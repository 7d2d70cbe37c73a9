"""Times of day and durations, as seconds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.data.inference.cells.text import TEXT, Texts, matches, trim, whole
from gatekeeper.data.table import Floats, Form

FIELDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}

# Days come first as pandas, .NET or Oracle write them. A time with a zone is taken as it stands.
_CLOCK = (
    r"^t?(?P<w>)(?:\+?(?P<d>-?\d{1,6})(?: days?,? |[ .]))??(?P<sign>[-+])?(?P<h>\d{1,6})[:.h]"
    r"(?P<m>[0-5]\d)(?:[:.](?P<s>[0-5]\d(?:\.\d+)?)(?:[-+][01]\d(?::?\d\d)?)?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?|uhr|hrs?|h|z|utc)?$"
)
_AND = r",? ?(?:and )?"
# Such as 1h 30m, 37w6d, and ISO 8601's PT1H30M.
_WORDED = (
    rf"^(?P<sign>-)?p?(?:(?P<w>\d{{1,4}}) ?w(?:eeks?|ks?)?{_AND})?"
    rf"(?:(?P<d>\d{{1,6}}) ?d(?:ays?)?{_AND})?t?(?:(?P<h>\d{{1,6}}) ?h(?:ours?|rs?)?{_AND})?"
    rf"(?:(?P<m>\d{{1,9}}) ?m(?:in(?:ute)?s?)?{_AND})?"
    r"(?:(?P<s>\d{1,12}(?:\.\d+)?) ?s(?:ec(?:ond)?s?)?)?(?P<half>)$"
)
# A decimal number (of hours, perhaps), nothing, months, or a code such as T12.30.
_NO_TIME = r"^[-+t]?[\d. ]*\d\.\d\d ?(?:hrs?|h|z)?$|^-?p?t?$|^p\d+m$"
_DOTTED = r"^\d\d?\.\d\d\.\d\d$"
# The day that spreadsheets, pandas and Unix give to a time that has none.
_NO_DAY = r"^(?:1899-12-3[01]|1900-01-01|1970-01-01)[ t]"
_HOURS = r" ?(?:hours|hrs?\.?|h)"
_IS_TYPED = re.compile(rf"(\d{{1,6}})({_HOURS})", re.ASCII | re.IGNORECASE).fullmatch
_MINUTES_A_DAY = 1440


def _parts(text: str) -> re.Match[str] | None:
    if re.match(_NO_TIME, text, re.IGNORECASE) and not re.match(_DOTTED, text):
        return None
    flags = re.ASCII | re.IGNORECASE
    return re.match(_CLOCK, text, flags) or re.match(_WORDED, text, flags)


def is_time(text: str) -> bool:
    """Not `45 min` alone, which is a number with a unit."""
    found = _parts(text) if len(text) < 60 else None
    return found is not None and (text[0] == "p" or sum(1 for f in FIELDS if found[f]) > 1)


def digit_layout(sample: Sequence[str]) -> str:
    """Whether these distinct texts are times such as 830, too many to avoid 60 to 99 by chance."""
    if len(sample) < 30 or not all(text.isascii() and text.isdigit() for text in sample):
        return ""
    layout = "hhmm" if max(map(len, sample)) <= 4 else "hhmmss"
    clocks = [text.zfill(len(layout)) for text in sample]
    is_valid = all(re.fullmatch(r"(?:[01]\d|2[0-4])(?:[0-5]\d){1,2}", text) for text in clocks)
    hours, minutes = ({text[at : at + 2] for text in clocks} for at in (0, 2))
    return layout if is_valid and len(hours) >= 5 and len(minutes) >= 10 else ""


def form_of_digits(layout: str, sample: Sequence[str], suffix: str = "") -> Form:
    is_padded = all(len(text) == len(layout) for text in sample)
    template = ("{h:02}" if is_padded else "{h:01}") + "{m:02}" + "{s:02}" * (layout == "hhmmss")
    template += suffix
    return Form(notation=TimeNotation(template, template), layout=layout, unit="hours", scale=3600)


def typed_clock(written: Texts, sample: Sequence[str]) -> Form | None:
    """The form of a column of times such as 1335 hrs, unless they may be counts of hours.

    No count is padded as 0830 is, and few spread over the day without ever ending in 60 to 99.
    """
    if not any(map(_IS_TYPED, sample)):
        return None
    first = map(trim, written[: 2 * _MINUTES_A_DAY].to_pylist())
    typed = [*filter(None, map(_IS_TYPED, first))]
    numbers = {int(found[1]) for found in typed}
    clocks = {number for number in numbers if number <= 2400 and number % 100 < 60}
    if len(numbers - clocks) > len(numbers) // 50:  # more than slips
        return None
    is_padded = any(re.fullmatch(r"0[1-9]\d\d", found[1]) for found in typed)
    unrounded = [number for number in clocks if number > 100 and number % 50]
    is_spread = len(unrounded) >= 12 and len({number // 100 for number in unrounded}) >= 5
    if not (is_padded or is_spread):
        return None
    return form_of_digits("hhmm", [found[1] for found in typed], typed[0][2])


def seconds_of(folded: Texts, layout: str = "") -> Floats:
    """NaN for a text that is no time."""
    cells = pc.replace_substring_regex(folded, _NO_DAY, "")
    if layout:
        cells = pc.replace_substring_regex(cells, rf"^(\d+){_HOURS}$", r"\1")
        padded = pc.if_else(
            pc.ascii_is_decimal(cells), pc.ascii_lpad(cells, len(layout), "0"), cells
        )
        cells = pc.replace_substring_regex(padded, r"^(\d\d)(\d\d)(\d\d)$", r"\1:\2:\3")
        cells = pc.replace_substring_regex(cells, r"^(\d\d)(\d\d)$", r"\1:\2")
    seconds = _seconds(pc.extract_regex(cells, _CLOCK))
    if (lost := np.isnan(seconds)).any():
        seconds[lost] = _seconds(pc.extract_regex(cells.filter(lost), _WORDED), is_worded=True)
    return np.where(matches(cells, _NO_TIME) & ~matches(cells, _DOTTED), np.nan, seconds)


def _seconds(parts: Any, *, is_worded: bool = False) -> Floats:
    def number(name: str) -> Floats:
        digits = pc.struct_field(parts, name)
        return np.array(pc.if_else(pc.equal(digits, ""), "0", digits).cast(pa.float64()))

    def holds(name: str, text: str) -> Any:
        return np.asarray(pc.equal(pc.struct_field(parts, name), text).fill_null(False))

    days, hours = (7 * number("w") + number("d")) * FIELDS["d"], number("h")
    hours = np.where(holds("half", ""), hours, hours % 12 + 12 * holds("half", "p"))
    rest, sign = hours * 3600 + number("m") * 60 + number("s"), 1 - 2 * holds("sign", "-")
    return np.asarray(np.round(sign * (days + rest) if is_worded else days + sign * rest, 3))


@dataclass(frozen=True)
class TimeNotation:
    """Templates for `str.format`, made from the source's own cells."""

    template: str
    within_a_day: str  # the same, unless the source leaves out a count of no days
    decimals: int = 0

    def spell(self, values: Floats) -> list[str]:
        return [self._spelt(value) for value in values.tolist()]

    def _spelt(self, seconds: float) -> str:
        template = self.within_a_day if abs(seconds) < FIELDS["d"] else self.template
        units = {name: size for name, size in FIELDS.items() if f"{{{name}:" in template}
        step = min(units.values()) / 10**self.decimals
        # Before a clock, as in -1 days 23:00:00, only the days are negative.
        is_signed = seconds < 0 and not ("d" in units and "}:{" in template)
        left, fields = round((-seconds if is_signed else seconds) / step), {}
        for name, size in units.items():
            fields[name], left = divmod(left, round(size / step))
        half = "P" if fields.get("h", 0) % 24 >= 12 else "A"
        if "{half}" in template or "{lower}" in template:
            fields["h"] = (fields["h"] - 1) % 12 + 1
        fraction = f".{left:0{self.decimals}}" if self.decimals else ""
        spelt = template.format(**fields, half=half, lower=half.lower(), fraction=fraction)
        return "-" * is_signed + spelt


def form_of(written: Sequence[str], seconds: Floats) -> Form:
    """`written` is a sample of the source's cells."""
    found = [parts for text in written if (parts := _parts(text))]
    is_clock = any(parts.re.pattern == _CLOCK for parts in found)
    found = [parts for parts in found if (parts.re.pattern == _CLOCK) == is_clock]
    known = seconds[~np.isnan(seconds)]
    template = _template(found)
    dayless = [parts for parts in found if not (parts["w"] or parts["d"])]
    decimals = 3 if (known % 1).any() else 0
    notation = TimeNotation(template, _template(dayless) if dayless else template, decimals)
    typical = float(np.median(np.abs(known))) if len(known) else 0
    if "{half}" in template or (is_clock and "{d:" not in template and typical >= 3600):
        unit = "hours"
    else:
        unit = next((u for u, size in _UNITS.items() if typical >= 2 * size), "seconds")
    return Form(notation=notation, unit=unit, scale=_UNITS.get(unit, 1))


_UNITS = {"days": 86_400, "hours": 3600, "minutes": 60}


def _template(found: Sequence[re.Match[str]]) -> str:
    """The fullest cell, with a field in place of each number. A clock, if none shows them all."""
    used = {name for parts in found for name in FIELDS if parts[name]}
    full = [parts for parts in found if all(parts[name] for name in used)]
    if not full:
        return "{d:01} days " * bool({"w", "d"} & used) + "{h:02}:{m:02}:{s:02}{fraction}"
    example = max(full, key=lambda parts: len(parts.string))
    text = example.string
    for name in sorted((*used, "sign", "half"), key=example.start, reverse=True):
        if name in used:
            width = min(len(p[name].lstrip("-").partition(".")[0]) for p in found if p[name])
            field = f"{{{name}:0{min(width, 1 if name in 'wd' else 2)}}}" + "{fraction}" * (
                name == "s"
            )
        else:
            field = {
                "sign": "",
                "half": "{half}" if (example[name] or "").isupper() else "{lower}",
            }[name]
        if example[name]:
            text = text[: example.start(name)] + field + text[example.end(name) :]
    return text


def native_times(array: Any) -> Texts | None:
    """Arrow's times of day and durations, spelt as pandas spells them in a text file."""
    kind = array.type
    if pa.types.is_time(kind):
        return pc.replace_substring_regex(array.cast(TEXT), r"\.0+$", "")
    if pa.types.is_interval(kind):  # a database's, in which a month counts as 30 days
        spans = (x and ((x[0] * 30 + x[1]) * 86_400_000 + x[2] // 10**6) for x in array.to_pylist())
        array = pa.array(spans, pa.duration("ms"))
    elif not pa.types.is_duration(kind):
        return None
    counts = whole(array).cast(pa.duration("ms"), safe=False).cast(pa.int64())
    days, rest = np.divmod(np.asarray(counts.fill_null(0)), 86_400_000)
    clock = native_times(pa.array(rest.astype(np.int32), pa.time32("ms")))
    days = pa.array(days, mask=np.asarray(counts.is_null())).cast(TEXT)
    return pc.binary_join_element_wise(days, clock, pa.scalar(" days ", TEXT))
