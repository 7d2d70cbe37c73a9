"""Dates without separators, such as 27122020, and partial ones, rewritten as ordinary dates."""

import re
from collections.abc import Sequence

import pyarrow.compute as pc

from gatekeeper.data.inference.cells.text import Texts, matches

_YEAR = r"((?:1[89]|2[01])\d\d)"
_MONTH, _DAY = r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_NAME = r"((?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6})"
_UNKNOWN = r"(?:unk?|uk|nk|xxx?)[-/ ]?"  # as a trial's forms have it
CTIME = r"^[a-z]{3} ([a-z]{3}) (\d\d?) (\d\d:\d\d:\d\d(?: [a-z]{3,4})?) (\d{4})$"  # C's and Java's

# A partial date stands for the first day of its month or year.
_PARTIAL = {
    rf"^{_YEAR}[-/]{_MONTH}$": r"\1-\2-01",
    rf"^(0?[1-9]|1[0-2])[-/]{_YEAR}$": r"\2-\1-01",
    rf"^{_NAME}[- ]?{_YEAR}$": r"1 \1 \2",
    rf"^{_UNKNOWN}{_NAME}[-/ ]?{_YEAR}$": r"1 \1 \2",
    rf"^{_UNKNOWN}{_MONTH}[-/]{_YEAR}$": r"\2-\1-01",
    rf"^{_UNKNOWN}{_UNKNOWN}{_YEAR}$": r"\1-01-01",
    rf"^{_YEAR}-{_MONTH}-{_UNKNOWN}$": r"\1-\2-01",
    rf"^{_YEAR}-{_UNKNOWN}{_UNKNOWN}$": r"\1-01-01",
}
_PLAIN = {
    CTIME: r"\2 \1 \4 \3",
    r"^(\d\d?)([a-z]{3})(\d{4}|\d\d)\b": r"\1-\2-\3",
    rf"^{_YEAR}{_MONTH}{_DAY}[t ]?([0-2]\d)([0-5]\d)([0-5]\d)": r"\1-\2-\3 \4:\5:\6",
    rf"^{_YEAR}{_MONTH}{_DAY}[t ]?([0-2]\d)([0-5]\d)\b": r"\1-\2-\3 \4:\5",
    rf"^{_YEAR}{_MONTH}{_DAY}\b": r"\1-\2-\3",
    r"^(\d{4}-\d\d-\d\dt\d\d)$": r"\1:00",
}
_ZONE = r"(?:z|[-+]\d{4})?"
# Only the whole column shows these. Stored as a number, a date has lost its leading zeros.
LAYOUTS = {
    "yyyymmdd": (rf"^{_YEAR}{_MONTH}{_DAY}((?:[t ]?\d{{4}}(?:\d\d)?{_ZONE})?)$", r"\1\2\3\4"),
    "ddmmyyyy": (rf"^([0-3]?\d)([0-3]\d){_YEAR}$", r"\1/\2/\3"),
    "yyyymm": (rf"^{_YEAR}{_MONTH}$", r"\1-\2-01"),
    "yymmdd": (rf"^(\d\d){_MONTH}{_DAY}$", r"\3/\2/\1"),
    "ddmmyy": (r"^([0-3]\d)([0-3]\d)(\d\d)$", r"\1/\2/\3"),
}
NO_DATE = frozenset({"0", *(digit * count for digit in "09" for count in (6, 8, 12, 14))})

_IS_PARTIAL = re.compile("|".join(_PARTIAL), re.ASCII).match


def is_partial(text: str) -> bool:
    return _IS_PARTIAL(text) is not None


def layouts_of(sample: Sequence[str], *, is_named: bool) -> list[str]:
    """The layouts that nearly all of these distinct texts fit. Six digits fit by chance."""
    known = [text for text in sample if text not in NO_DATE]
    if sum(len(text) >= 5 and text[:5].isdigit() for text in known) <= len(known) / 2:
        return []
    found = []
    for layout, (pattern, _) in LAYOUTS.items():
        texts = [text.zfill(6) for text in known] if len(layout) == 6 else known
        fewest = 1 if is_named else {"yyyymmdd": 3, "ddmmyyyy": 20, "yyyymm": 20}.get(layout, 1e9)
        fitting = sum(1 for text in texts if re.match(pattern, text, re.ASCII))
        if fitting >= max(fewest, 0.9 * len(known)):
            found.append(layout)
    return found


def spelt_out(folded: Texts, layout: str = "") -> Texts:
    if layout:
        is_short = len(layout) == 6 and matches(folded, r"^\d{3,5}$")
        folded = pc.if_else(is_short, pc.ascii_lpad(folded, 6, "0"), folded)
        folded = pc.replace_substring_regex(folded, *LAYOUTS[layout])
    odd = matches(folded, r"^\d{6}|^\d\d?[a-z]{3}\d|t\d\d$|^\w+\W?\d+$|:\d\d .*\d{4}$|un|[un]k|xx")
    if not odd.any():
        return folded
    cells = folded.filter(odd)
    # A year alone is a date only beside fuller ones.
    years = {rf"^{_YEAR}$": r"\1-01-01"} if matches(folded, r"^\d{4}-").mean() >= 0.1 else {}
    for pattern, replacement in (_PLAIN | _PARTIAL | years).items():
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return pc.replace_with_mask(folded, odd, cells)
