"""One column as its file holds it, before it has a type."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gatekeeper.data.inference.cells.precision import canonical, numerals, widened
from gatekeeper.data.inference.cells.text import (
    BLANK_WORDS,
    MANY_ROWS,
    TEXT,
    Texts,
    among,
    chunks_of,
    fold,
    folded,
    may_hold,
    texts,
    whole,
)
from gatekeeper.data.inference.cells.times import native_times
from gatekeeper.data.table import Floats, Ints, Mask

SAMPLE = 100
MILLISECONDS_A_DAY = 86_400_000

Kept = TypeVar("Kept")


class _once(Generic[Kept]):
    """`cached_property` without the lock that, in Python 3.11, makes all threads take turns."""

    def __init__(self, work: Callable[[Any], Kept]) -> None:
        self.work = work

    def __get__(self, cells: Any, owner: type) -> Kept:
        vars(cells)[self.work.__name__] = kept = self.work(cells)
        return kept


@dataclass(frozen=True, eq=False, repr=False)
class Cells:
    """Numbers and dates stay as they are where the format has them. All else is text."""

    array: Any  # an Arrow array of TEXT, numbers, booleans, dates or timestamps
    value_labels: Mapping[str, str] = field(default_factory=dict)  # by the folded code
    missing: frozenset[str] = frozenset()  # codes that the file declares to be blanks
    memo: dict[Any, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of_arrow(cls, array: Any) -> "Cells":
        if array.type == TEXT:
            return cls(array)
        array = whole(array)
        if pa.types.is_dictionary(array.type):
            return cls.of_arrow(cls.of_arrow(array.dictionary).array.take(array.indices))
        if _is_kept(array):
            return cls(array)
        if (written := native_times(array)) is not None:
            return cls(written)
        try:
            return cls(array.cast(TEXT))
        except pa.ArrowException:
            return cls(texts(map(spelt, array.to_pylist())))

    @classmethod
    def of_objects(cls, cells: Sequence[object]) -> "Cells":
        kinds = set(map(type, cells)) - {type(None)}
        if kinds in ({float}, {str}, {int}, {int, float}):
            with suppress(OverflowError, pa.ArrowInvalid):  # a record number, too long for Arrow
                return cls.of_arrow(pa.array(cells))
        return cls(texts(map(spelt, cells)))

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        """One below the other, as text if they are of different kinds."""
        kinds = {part.array.type for part in parts if len(part)} or {TEXT}
        arrays = [p.array if len(kinds) == 1 else p.written.take(p.at) for p in parts if len(p)]
        kind = kinds.pop() if len(kinds) == 1 else TEXT
        return cls(whole(pa.chunked_array(map(whole, arrays), kind)))

    def __len__(self) -> int:
        return len(self.array)

    def take(self, rows: Ints) -> "Cells":
        return replace(self, array=self.array.take(rows))

    @property
    def is_text(self) -> bool:
        return bool(self.array.type == TEXT)

    @property
    def is_labelled(self) -> bool:
        """Whether each of its values has a label, unlike a scale with one at either end."""
        known = {"", *self.value_labels, *self.missing}
        return bool(self.value_labels) and bool(among(self.folded, known).all())

    @_once
    def numbers(self) -> Floats | None:
        kind = self.array.type
        if not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
            return None
        values = self.array.to_numpy(zero_copy_only=False)
        narrow = values.dtype in (np.float16, np.float32)
        return canonical(widened(values) if narrow else values.astype(np.float64))

    @_once
    def days(self) -> Floats | None:
        return days_of(self.array) if _is_date(self.array.type) else None

    @_once
    def empty(self) -> Mask:
        """Stray separators, as a spreadsheet leaves beside a table, count as nothing."""
        if not self.is_text:
            return np.asarray(self.array.is_null(nan_is_null=True))
        return np.concatenate([np.zeros(0, dtype=bool), *map(_are_empty, chunks_of(self.array))])

    @_once
    def _encoded(self) -> tuple[Texts, Ints | slice]:
        array = self.array if self.numbers is None else pa.array(self.numbers, from_pandas=True)
        at: Ints | slice = slice(None)
        # Where there are few repeats, finding them costs more than it saves.
        if len(array) < MANY_ROWS or pc.count_distinct(array[:10_000]).as_py() < 7000:
            array, at = _distinct(array)
        if self.numbers is not None:
            array = numerals(array.to_numpy(zero_copy_only=False))
        elif pa.types.is_boolean(array.type):
            array = pc.ascii_capitalize(array.cast(TEXT))
        array = array if array.type == TEXT else array.cast(TEXT)
        return array.fill_null("") if array.null_count else array, at

    @property
    def written(self) -> Texts:
        """The texts that the column holds, as a rule once each. Row i has `written[at[i]]`."""
        return self._encoded[0]

    @property
    def at(self) -> Ints:
        at = self._encoded[1]
        return np.arange(len(self)) if isinstance(at, slice) else at

    def by_row(self, of_texts: NDArray[Any]) -> NDArray[Any]:
        """From something for each of `written`."""
        return of_texts[self._encoded[1]]

    @_once
    def folded(self) -> Texts:
        return folded(self.written)

    @_once
    def sample(self) -> list[str]:
        """The first few texts that are no blank, folded, to rule readings out cheaply."""
        first = map(fold, self.written[:SAMPLE].to_pylist())
        return [text for text in first if text not in BLANK_WORDS]

    def text_of(self, rows: Mask) -> "pd.Series[str]":
        """Those rows' folded text, by their position."""
        cells = self.folded.take(self.at[rows])
        return pd.Series(pd.array(cells, dtype="str"), index=np.flatnonzero(rows))


def days_of(moments: Any) -> Floats:
    """Days since 1970 in UTC, to the millisecond."""
    zone = getattr(moments.type, "tz", None)
    stamps = moments.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64())
    milliseconds = pc.divide(stamps, 1000).to_numpy(zero_copy_only=False)
    return np.asarray(milliseconds / MILLISECONDS_A_DAY)


def _distinct(array: Any) -> tuple[Any, Ints]:
    """Its values once each, and each row's place among them, in as few bytes as will do."""
    encoded = array.dictionary_encode(null_encoding="encode")
    parts = chunks_of(encoded) or [whole(encoded)]
    values = parts[-1].dictionary  # which all the chunks share
    kind = np.min_scalar_type(-1 - len(values))
    return values, np.concatenate([np.asarray(part.indices) for part in parts], dtype=kind)


def _are_empty(cells: Texts) -> Mask:
    cells = pc.ascii_trim(cells, " \t,;") if may_hold(cells, b" \t,;") else cells
    return np.asarray(pc.equal(cells, "").fill_null(True))


def _is_date(kind: Any) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def _is_kept(array: Any) -> bool:
    kind = array.type
    if pa.types.is_integer(kind):  # a longer one is a record number, whose digits all count
        return all(abs(end or 0) < 10**15 for end in pc.min_max(array).as_py().values())
    return pa.types.is_floating(kind) or pa.types.is_boolean(kind) or _is_date(kind)


def spelt(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
