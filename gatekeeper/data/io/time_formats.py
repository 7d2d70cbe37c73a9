"""SPSS, Stata and SAS keep dates and times as counts, which only a display format tells apart."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gatekeeper.data.table import Floats

Families = dict[str, tuple[Any, int]]

_DAY, _SECOND = 86_400_000, 1000  # in milliseconds
_SAS_ZERO, _SPSS_ZERO = np.datetime64("1960-01-01", "ms"), np.datetime64("1582-10-14", "ms")
_NO_ZERO = np.timedelta64(0, "ms")  # for a time without a date

# For each family of formats, where its count starts and what it counts. The first match holds.
_SAS: Families = {
    r"datetime|dateampm|dt[a-z]+|mdyampm|(?:[be]|is)8601(?:d[tnzx]|lx)|nldatm.*|eurdfdt": (
        _SAS_ZERO,
        _SECOND,
    ),
    r"time|timeampm|tod|hhmm|hour|mmss|(?:[be]|is)8601(?:t[mzx]|lz)|nltim.*": (_NO_ZERO, _SECOND),
    r"date|day|downame|(?:ddmmyy|mmddyy|yymmdd|mmyy|yymm|yyqr?)[bcdnps]?|(?:[be]|is)8601da"
    r"|mon(?:yy|name|th)|yymon|year|qtrr?|jul(?:day|ian)|week(?:dat[ex]|day|[uvw])|worddat[ex]"
    r"|nldate.*|eurdf.*|minguo|nengo": (_SAS_ZERO, _DAY),
}
_SPSS: Families = {
    r"[aejs]?date|datetime|ymdhms|qyr|moyr|wkyr": (_SPSS_ZERO, _SECOND),
    r"[dm]?time": (_NO_ZERO, _SECOND),
}
_STATA: Families = {r"%-?t?d.*": (_SAS_ZERO, _DAY), r"%-?tc.*": (_SAS_ZERO, 1)}
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}


def in_format(counts: Floats, display: str, kind: str) -> Any | None:
    """As an Arrow array of moments, times of day or durations; None for a plain number."""
    display = display.lower()
    if kind == "dta" and (period := re.match(r"%-?t([wmqh])", display)):
        return pa.array(_periods(counts, period[1]), from_pandas=True)
    families = {"dta": _STATA, "sav": _SPSS, "por": _SPSS}.get(kind, _SAS)
    for family, (zero, unit) in families.items():
        if re.fullmatch(rf"(?:{family})[\d.]*", display):
            times = pa.array(zero + np.rint(counts * unit).astype("m8[ms]"), from_pandas=True)
            if zero is _NO_ZERO and not ((counts < 0) | (counts * unit >= _DAY)).any():
                return times.cast(pa.int64()).cast(pa.int32()).cast(pa.time32("ms"))
            return times
    return None


def _periods(counts: Floats, period: str) -> NDArray[Any]:
    """The first day of each. Stata's year has 52 weeks."""
    months = counts // 52 * 12 if period == "w" else counts * _STATA_MONTHS[period]
    days = counts % 52 * 7 if period == "w" else counts * 0
    starts = np.datetime64("1960-01") + months.astype("m8[M]")
    return np.asarray(starts.astype("M8[ms]") + days.astype("m8[D]"))
