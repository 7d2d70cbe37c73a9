"""One value for a number, however many digits its file spends on it."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gatekeeper.data.inference.cells.text import TEXT, Texts
from gatekeeper.data.table import Floats

DIGITS = 10
FEWEST_DECIMALS = 3  # so that large sums of money keep their pence
_BLOCK = 16_384  # values that stay in the processor's cache
_POWERS = np.array([float(f"1e{power}") for power in range(301)])
# Rounding turns just short of a half, where neither a short decimal nor a 15-digit one ever lies.
_HALF = 0.501005


def canonical(values: Floats) -> Floats:
    """Whole numbers as they are, and others to DIGITS significant digits.

    R writes 15 digits, pandas 17, and SPSS turns a float32 36.8 into 36.799999237060547.
    """
    settled = values + 0.0  # a copy, without negative zeros
    for start in range(0, len(values), _BLOCK):
        block = settled[start : start + _BLOCK]
        with np.errstate(all="ignore"):
            if ((np.rint(block * 1000) / 1000 != block) & (block == block)).any():
                block[:] = _rounded(block)
    return settled


def _rounded(values: Floats) -> Floats:
    size = np.abs(values)
    decimals = (DIGITS - np.log10(size)).astype(np.int64).clip(FEWEST_DECIMALS, len(_POWERS) - 1)
    scale = _POWERS.take(decimals)
    digits = np.floor(size * scale + _HALF)
    rounded = digits / scale
    for at in np.flatnonzero((decimals > 22) & (size > 0)):  # where a power of ten is not exact
        rounded[at] = float(f"{digits[at]:.0f}e-{decimals[at]}")
    rounded = np.copysign(rounded, values)
    noise = size * 1e-14
    narrow = np.flatnonzero(np.abs(values.astype(np.float32) - values) < noise)
    narrow = narrow[np.abs(rounded[narrow] - values[narrow]) > noise[narrow]]
    if len(narrow):
        rounded[narrow] = widened(values[narrow])
    return np.where((size > 1e-290) & (size < 1e12), rounded, values)


def widened(narrow: NDArray[Any]) -> Floats:
    """Each float32 as the shortest decimal that gives it, which is what was typed."""
    spelt = pa.array(narrow.astype(np.float32)).cast(TEXT)
    return np.asarray(spelt.cast(pa.float64()))


def decimals_of(values: Floats) -> int | None:
    """The fewest decimals that write every value, or None for full precision."""
    left = values
    for decimals in range(DIGITS - 1):
        if not len(_finer(left[:100], decimals)) and not len(left := _finer(left, decimals)):
            return decimals
    return None


def _finer(values: Floats, decimals: int) -> Floats:
    with np.errstate(all="ignore"):
        differs = (np.round(values, decimals) != values) & (values == values)
    return values[differs] if differs.any() else values[:0]


def numerals(values: Floats) -> Texts:
    """Numbers as text, with 7 for 7.0 and null for NaN."""
    whole = (values == np.rint(values)) & (np.abs(values) < 2**63)
    integers = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(TEXT)
    if whole.all():
        return integers
    return pc.if_else(whole, integers, pa.array(values, from_pandas=True).cast(TEXT))
