"""A column read as numbers or as dates, in one of the ways that it could be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.data.inference.cells.raw import SAMPLE, Cells
from gatekeeper.data.inference.cells.text import BLANK_WORDS, TEXT, Texts, among, chunks_of, folded
from gatekeeper.data.table import Floats, Form, Mask

_COMMONEST_BLANKS = pa.array(["", "NA", "N/A", "NULL", "null", "None", "NaT", "."], TEXT)
_NONE = pa.array([], TEXT)


@dataclass(frozen=True, eq=False, repr=False)
class Quantities:
    values: Floats  # NaN for a blank or a stray; infinities are still here
    strays: Mask  # cells that are neither a value nor a blank
    is_date: bool = False
    style: str | None = None  # the decimal mark, or the order of day and month, where it matters
    blanks: frozenset[str] = frozenset()  # the words that stood for one
    censored: dict[float, str] = field(default_factory=dict)
    form: Form = field(default_factory=Form)  # its unit, its layout and its worded results

    @property
    def finite(self) -> Floats:
        is_infinite = np.isinf(self.values)
        return np.where(is_infinite, np.nan, self.values) if is_infinite.any() else self.values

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
        unread = np.isnan(values)
        if dated := [word for word in blanks - BLANK_WORDS if any(map(str.isdigit, word))]:
            unread |= among(cells.folded, dated)
            values = np.where(unread, np.nan, values)
        words = folded(cells.written.filter(unread)) if unread.any() else _NONE
        blank = among(words, blanks) if len(words) else np.zeros(0, dtype=bool)
        unread[np.flatnonzero(unread)[blank]] = False
        strays = cells.by_row(unread) if unread.any() else np.zeros(len(cells), dtype=bool)
        used = frozenset(words.filter(blank).unique().to_pylist() if blank.any() else ())
        return cls(cells.by_row(values), strays, blanks=used, **facts)


def plainly(cells: Texts, kind: Any) -> Any | None:
    """Arrow's own conversion, which is many times quicker than ours, if it takes every cell."""
    chunks = chunks_of(cells)
    converted, has_blanks = [], False
    # A failure is slow, so look for one early, and take blanks out only once some have turned up.
    for chunk in [chunks[0][:SAMPLE], *chunks] if len(cells) > SAMPLE else chunks:
        part = None if has_blanks else _cast(chunk, kind)
        if part is None:
            part = _cast(pc.if_else(pc.is_in(chunk, _COMMONEST_BLANKS), None, chunk), kind)
            has_blanks = True
        if part is None:
            return None
        converted.append(part)
    return pa.chunked_array(converted[-len(chunks) :])


def _cast(cells: Texts, kind: Any) -> Any | None:
    try:
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None


def best_fits(read: Callable[[str], Quantities], styles: Sequence[str]) -> list[Quantities]:
    """The reading that leaves the fewest strays, or two if they fit alike and disagree."""
    first, *others = sorted(map(read, styles), key=lambda one: np.count_nonzero(one.strays))
    rivals = [
        other
        for other in others
        if other.strays.sum() == first.strays.sum()
        and not np.array_equal(other.values, first.values, equal_nan=True)
    ]
    return [first, *rivals]
