"""One value for a number, however many digits its file spends on it."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gatekeeper.data.cells.text import TEXT, Texts
from gatekeeper.data.table import Floats

DIGITS = 10
FEWEST_DECIMALS = 3  # so that large sums of money keep their pence
_POWERS = np.array([float(f"1e{power}") for power in range(301)])
# Rounding turns just short of a half, where neither a short decimal nor a 15-digit one ever lies.
_HALF = 0.501005


def canonical(values: Floats) -> Floats:
    """Whole numbers as they are, and others to DIGITS significant digits.

    R writes 15 digits, pandas 17, and SPSS turns a float32 36.8 into 36.799999237060547.
    """
    values = values + 0.0  # a copy, without negative zeros
    rows = np.flatnonzero((values != np.rint(values)) & (np.abs(values) < 1e12))
    exact = values[rows]
    rounded = _rounded(exact)
    long = np.flatnonzero(np.abs(rounded - exact) > np.abs(exact) * 1e-13)
    narrow = long[np.abs(exact[long].astype(np.float32) / exact[long] - 1) < 1e-14]
    if len(narrow):
        rounded[narrow] = widened(exact[narrow])
    values[rows] = rounded
    return values


def _rounded(values: Floats) -> Floats:
    size = np.abs(values)
    decimals = DIGITS - 1 - np.floor(np.log10(size)).astype(np.int64)
    scale = _POWERS[decimals.clip(FEWEST_DECIMALS, len(_POWERS) - 1)]
    return np.asarray(np.copysign(np.floor(size * scale + _HALF) / scale, values))


def widened(narrow: NDArray[Any]) -> Floats:
    """Each float32 as the shortest decimal that gives it, which is what was typed."""
    spelt = pa.array(narrow.astype(np.float32)).cast(TEXT)
    return np.asarray(spelt.cast(pa.float64()))


def decimals_of(values: Floats) -> int | None:
    """The fewest decimals that write every value, or None for full precision."""
    left = values[np.isfinite(values)]
    for decimals in range(DIGITS - 1):
        head = left[:100]
        if (np.round(head, decimals) == head).all():
            left = left[np.round(left, decimals) != left]
            if not len(left):
                return decimals
    return None


def numerals(values: Floats) -> Texts:
    """Numbers as text, with 7 for 7.0 and null for NaN."""
    whole = (values == np.rint(values)) & (np.abs(values) < 2**63)
    integers = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(TEXT)
    if whole.all():
        return integers
    return pc.if_else(whole, integers, pa.array(values, from_pandas=True).cast(TEXT))
