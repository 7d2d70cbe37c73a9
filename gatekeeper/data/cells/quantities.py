"""A column read as numbers or as dates, in one of the ways that it could be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.data.cells.raw import SAMPLE, Cells
from gatekeeper.data.cells.text import BLANK_WORDS, Texts, among, folded
from gatekeeper.data.table import Floats, Mask

_COMMONEST_BLANKS = pa.array(["", "NA", "N/A", "NULL", "null", "None", "NaT", "."])


@dataclass(frozen=True, eq=False, repr=False)
class Quantities:
    values: Floats  # NaN for a blank or a stray; infinities are still here
    strays: Mask  # cells that are neither a value nor a blank
    is_date: bool = False
    style: str | None = None  # the decimal mark, or the order of day and month, where it matters
    blanks: frozenset[str] = frozenset()  # the words that stood for one
    censored: dict[float, str] = field(default_factory=dict)

    @property
    def finite(self) -> Floats:
        return np.where(np.isinf(self.values), np.nan, self.values)

    @property
    def misfits(self) -> Mask:
        return self.strays | np.isinf(self.values)

    @classmethod
    def native(cls, values: Floats, *, is_date: bool = False) -> "Quantities":
        return cls(values, np.zeros(len(values), dtype=bool), is_date)

    @classmethod
    def of_texts(
        cls, cells: Cells, values: Floats, blanks: frozenset[str], **facts: Any
    ) -> "Quantities":
        """From a value for each of `cells.written`."""
        declared = [word for word in blanks - BLANK_WORDS if any(map(str.isdigit, word))]
        unread = np.isnan(values) | (among(cells.folded, declared) if declared else False)
        if not unread.any():
            return cls(values[cells.at], np.zeros(len(cells), dtype=bool), **facts)
        words = folded(cells.written.filter(unread))
        blank = among(words, blanks)
        strays = unread.copy()
        strays[unread] = ~blank
        used = frozenset(words.filter(blank).unique().to_pylist())
        values = np.where(unread, np.nan, values)
        return cls(values[cells.at], strays[cells.at], blanks=used, **facts)


def plainly(cells: Texts, kind: Any) -> Any | None:
    """Arrow's own conversion, which is many times quicker than ours, if it takes every cell."""
    try:
        for part in (cells[:SAMPLE], cells):  # a failure is slow, so look for one early
            converted = pc.if_else(pc.is_in(part, _COMMONEST_BLANKS), None, part).cast(kind)
    except pa.ArrowInvalid:
        return None
    return converted


def best_fits(read: Callable[[str], Quantities], styles: Sequence[str]) -> list[Quantities]:
    """The reading that leaves the fewest strays, or two if they fit alike and disagree."""
    first, *others = sorted(map(read, styles), key=lambda reading: int(reading.strays.sum()))
    rivals = [
        other
        for other in others
        if other.strays.sum() == first.strays.sum()
        and not np.array_equal(other.values, first.values, equal_nan=True)
    ]
    return [first, *rivals]
