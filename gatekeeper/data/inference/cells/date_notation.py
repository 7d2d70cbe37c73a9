"""How a source spells its dates, for writing others like them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatekeeper.data.inference.cells.dates import minutes_east
from gatekeeper.data.inference.cells.raw import MILLISECONDS_A_DAY, Cells
from gatekeeper.data.inference.cells.text import fold, trim
from gatekeeper.data.table import Floats

_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d%b%Y", "%Y%m%d"),
    *("%d%m%Y", "%m%d%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y", "%d%b%y"),
    *("%y%m%d", "%d%m%y", "%m%d%y"),
    *("%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y", "%b %Y", "%B %Y", "%b-%Y", "%b%Y", "%Y%m", "%Y"),
)
_TIMES = (
    *("", " %H:%M", " %H:%M:%S", "T%H:%M", "T%H:%M:%S", ":%H:%M:%S", " %I:%M %p", " %I:%M:%S %p"),
    *("%H%M", "%H%M%S", "T%H%M%S"),
)
_ENDING = re.compile(
    r"(?:(?:(?<=:\d\d)|(?<=\d{12})|(?<=T\d{6}))(?:\.(\d+))?(Z| UTC| ?[-+]\d\d(?::?\d\d)?)?)?$"
)
_PERIODS = "YMD"
_SAMPLE, _EXAMPLES = 2000, 20


@dataclass(frozen=True)
class DateNotation:
    # For `strftime`: at the start of a year, of a month and of a day, and at any other moment.
    # They differ where a source mixes 2013, 2013-07, 2013-07-02 and 2013-07-02T11:45.
    patterns: tuple[str, ...]
    decimals: int = 0  # of a second
    zone: str = ""  # the commonest, as it is written
    is_upper: bool = False

    def spell(self, values: Floats) -> NDArray[Any]:
        moments = _moments(values, self.zone)
        spelt = np.empty(len(values), dtype=object)
        periods = _periods(moments)
        for period, pattern in enumerate(self.patterns):
            own = pd.Series(moments[periods == period])
            has_seconds = pattern.endswith("%S") and self.decimals > 0
            text = (own if has_seconds else own.dt.round("s")).dt.strftime(pattern).astype("str")
            if has_seconds:
                text += own.dt.strftime(".%f000").astype("str").str[: self.decimals + 1]
            text += self.zone * ("%M" in pattern)
            spelt[periods == period] = text.str.upper() if self.is_upper else text
        return spelt


def notation_of(cells: Cells, days: Floats) -> DateNotation | None:
    """None if no pattern writes the column's dates as it does."""
    rows = np.flatnonzero((days > -350_000) & (days < 2_932_896))  # the years 1012 to 9999
    if cells.days is not None or not len(rows):
        return None
    rows = rows[:: 1 + len(rows) // _SAMPLE]
    written = cells.written.take(cells.at[rows])
    endings = (_ENDING.search(text) for text in written[: 5 * _EXAMPLES].to_pylist())
    found = Counter((len(e[1] or ""), e[2] or "") for e in endings if e)
    decimals, zone = max(n for n, _ in found), found.most_common(1)[0][0][1]
    moments = _moments(days[rows], zone)
    periods, patterns, usual = _periods(moments), {}, ""
    for period in reversed(range(len(_PERIODS) + 1)):
        at = np.flatnonzero(periods == period)[:_EXAMPLES]
        examples = [
            *zip(moments[at].tolist(), map(trim, written.take(at).to_pylist()), strict=True)
        ]
        usual = _pattern([pair for pair in examples if pair[1].endswith(zone)], usual)
        if len(at) and not usual:
            return None
        patterns[period] = usual
    # A finer moment than the source has takes the finest pattern that it has.
    finest = next(filter(None, patterns.values()))
    in_order = tuple(patterns[period] or finest for period in sorted(patterns))
    return DateNotation(in_order, decimals, zone, written[0].as_py().isupper())


def _pattern(examples: Sequence[tuple[datetime, str]], usual: str) -> str:
    """The one that writes the most of them, and else `usual`."""
    wanted = [(moment, _unpadded(_ENDING.sub("", text))) for moment, text in examples]

    def fits(pattern: str) -> int:
        return sum(_unpadded(moment.strftime(pattern)) == text for moment, text in wanted)

    if not wanted or (usual and fits(usual) > len(wanted) / 2):
        return usual
    starts = (
        d for d in _DAYS if any(t.startswith(_unpadded(m.strftime(d))) for m, t in wanted[:3])
    )
    best, most = usual, 0
    for pattern in (day + time for day in starts for time in _TIMES):
        if (count := fits(pattern)) > most:
            best, most = pattern, count
        if most == len(wanted):
            break
    return best


def _moments(days: Floats, zone: str) -> NDArray[Any]:
    """By the zone's clocks."""
    east = minutes_east(fold(zone)) * 60_000
    return np.asarray(np.rint(days * MILLISECONDS_A_DAY + east).astype("M8[ms]"))


def _periods(moments: NDArray[Any]) -> NDArray[Any]:
    """The longest of `_PERIODS` that each is the start of, by its place."""
    return np.asarray(sum(moments.astype(f"M8[{unit}]") != moments for unit in _PERIODS))


def _unpadded(text: str) -> str:
    return re.sub(r"(?<!\d)0(?=\d(?!\d))", "", fold(text)).lstrip("0")
