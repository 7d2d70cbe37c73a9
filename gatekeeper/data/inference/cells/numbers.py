"""Numbers as people write them: 1,234.5 or 1.234,5, with a currency sign, or censored."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.data.inference.cells.precision import canonical
from gatekeeper.data.inference.cells.quantities import Quantities, best_fits, plainly
from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.inference.cells.text import BLANK_WORDS, Texts, matches, may_hold, trim
from gatekeeper.data.table import Floats

MARKS = (".", ",")
_TIMES_TEN = r" ?[x×] ?10\^"


def _pattern(mark: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+"
    grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}" * (mark == ".")  # India's lakhs
    digits = rf"(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:(?:e|{_TIMES_TEN})[-+−]?\d+)?"
    signed = rf"(?:[<>]=? ?|[≤≥] ?)?[$€£¥]? ?[-+−]?[$€£¥]?(?:{digits}|inf|infinity) ?[$€£¥%]?"
    # Accountants write -5 as (5) or 5-. An age may be 90+, but 2+ is a grade.
    return rf"^(?:{signed}|\([$€£¥]?{digits}\)|{digits}-|[1-9]\d+\+)$"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_IS_NUMBER = {mark: re.compile(pattern, re.ASCII).match for mark, pattern in _PATTERNS.items()}


def is_number(text: str) -> bool:
    return any(fits(text) for fits in _IS_NUMBER.values())


def evident_mark(sample: Sequence[str]) -> str | None:
    """The decimal mark with which more of these texts are numbers."""
    if not re.search("[.,]", "".join(sample)):
        return None
    point, comma = (sum(1 for text in sample if _IS_NUMBER[mark](text)) for mark in MARKS)
    return None if abs(point - comma) <= len(sample) // 20 else MARKS[comma > point]


def readings(cells: Cells, blanks: frozenset[str], mark: str | None = None) -> list[Quantities]:
    """One reading, or two where only the decimal mark would tell 1.234 from 1,234."""
    if cells.numbers is not None:
        return [Quantities.native(_without(cells.numbers, blanks))]
    mark = mark or evident_mark(cells.sample)
    if mark is None and not may_hold(cells.written, b".,"):
        mark = "."
    return best_fits(partial(_read, cells, blanks), [mark] if mark else MARKS)


def _read(cells: Cells, blanks: frozenset[str], mark: str) -> Quantities:
    censored = {}
    if (values := _plain(cells.written, mark)) is None:
        values = _formatted(cells.folded, mark)
        for at in np.flatnonzero(matches(cells.folded, r"^[<>≤≥]|\+$") & np.isfinite(values)):
            values[at] += _step(cells.folded[at].as_py(), mark)
            censored[float(canonical(values[[at]])[0])] = trim(cells.written[at].as_py())
    read = Quantities.of_texts(cells, canonical(values), blanks, style=mark, censored=censored)
    return replace(read, values=_without(read.values, blanks))


def _without(values: Floats, blanks: frozenset[str]) -> Floats:
    codes = [float(word) for word in blanks - BLANK_WORDS if re.fullmatch(r"-?\d+(\.\d+)?", word)]
    return np.where(np.isin(values, codes), np.nan, values) if codes else values


def _plain(cells: Texts, mark: str) -> Floats | None:
    if mark == ",":
        if may_hold(cells, b"."):
            return None
        cells = pc.replace_substring(cells, ",", ".")
    values = plainly(cells, pa.float64())
    return None if values is None else np.asarray(values)


def _formatted(cells: Texts, mark: str) -> Floats:
    numbers = pc.if_else(matches(cells, _PATTERNS[mark]), cells, None)
    numbers = pc.replace_substring_regex(numbers, _TIMES_TEN, "e")
    bare = pc.replace_substring_regex(numbers, rf"[^-−+\da-z{mark}]|[-+]$", "")
    bare = pc.replace_substring(pc.replace_substring(bare, ",", "."), "−", "-")
    values = np.asarray(bare.cast(pa.float64()))
    return np.where(matches(cells, r"[-)]$"), -values, values)


def _step(text: str, mark: str) -> float:
    """A value beyond a limit is one unit of the limit's last digit beyond it."""
    if text[0] not in "<>" or text[1] == "=":
        return 0.0
    decimals = re.search(rf"[{mark}](\d*)", text)
    return (1 if text[0] == ">" else -1) * 10.0 ** -len(decimals[1] if decimals else "")
