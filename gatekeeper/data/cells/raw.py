"""One column as its file holds it, before it has a type."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.data.cells.precision import canonical, numerals, widened
from gatekeeper.data.cells.text import BLANK_WORDS, TEXT, Texts, among, fold, folded, texts
from gatekeeper.data.table import Floats, Ints, Mask

SAMPLE = 100
MILLISECONDS_A_DAY = 86_400_000


@dataclass(frozen=True, eq=False, repr=False)
class Cells:
    """Numbers and dates stay as they are where the format has them. All else is text."""

    array: Any  # an Arrow array of TEXT, numbers, booleans, dates or timestamps
    value_labels: Mapping[str, str] = field(default_factory=dict)  # by the folded code
    missing: frozenset[str] = frozenset()  # codes that the file declares to be blanks

    @classmethod
    def of_arrow(cls, array: Any) -> "Cells":
        if isinstance(array, pa.ChunkedArray):
            array = array.combine_chunks()
        if pa.types.is_dictionary(array.type):
            return cls.of_arrow(cls.of_arrow(array.dictionary).array.take(array.indices))
        if _is_kept(array):
            return cls(array)
        try:
            return cls(array.cast(TEXT))
        except pa.ArrowException:
            return cls(texts(map(spelt, array.to_pylist())))

    @classmethod
    def of_objects(cls, cells: Sequence[object]) -> "Cells":
        kinds = set(map(type, cells)) - {type(None)}
        if kinds in ({float}, {str}):
            return cls.of_arrow(pa.array(cells))
        return cls(texts(map(spelt, cells)))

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

    @cached_property
    def numbers(self) -> Floats | None:
        kind = self.array.type
        if not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
            return None
        values = self.array.to_numpy(zero_copy_only=False)
        narrow = values.dtype in (np.float16, np.float32)
        return canonical(widened(values) if narrow else values.astype(np.float64))

    @cached_property
    def days(self) -> Floats | None:
        return days_of(self.array) if _is_date(self.array.type) else None

    @cached_property
    def empty(self) -> Mask:
        """Stray separators, as a spreadsheet leaves beside a table, count as nothing."""
        if not self.is_text:
            return np.asarray(self.array.is_null(nan_is_null=True))
        return np.asarray(pc.equal(pc.ascii_trim(self.array, " \t,;"), "").fill_null(True))

    @cached_property
    def _encoded(self) -> tuple[Texts, Ints]:
        array = self.array if self.numbers is None else pa.array(self.numbers, from_pandas=True)
        if len(array) > 50_000 and pc.count_distinct(array[:20_000]).as_py() > 15_000:
            at = np.arange(len(array))  # few repeats, so finding them would cost more than it saves
        else:
            encoded = array.dictionary_encode(null_encoding="encode")
            array, at = encoded.dictionary, np.asarray(encoded.indices)
        if self.numbers is not None:
            array = numerals(array.to_numpy(zero_copy_only=False))
        elif pa.types.is_boolean(array.type):
            array = pc.ascii_capitalize(array.cast(TEXT))
        return array.cast(TEXT).fill_null(""), at

    @property
    def written(self) -> Texts:
        """The texts that the column holds, as a rule once each. Row i has `written[at[i]]`."""
        return self._encoded[0]

    @property
    def at(self) -> Ints:
        return self._encoded[1]

    @cached_property
    def folded(self) -> Texts:
        return folded(self.written)

    @cached_property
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
        return cell.decode(errors="replace")
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
