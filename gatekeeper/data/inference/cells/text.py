"""One spelling for text that people would call the same."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Texts = Any  # an Arrow array of type TEXT; pyarrow ships no annotations
TEXT = pa.large_string()
MANY_ROWS = 50_000

_ERRORS = ("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#spill!", "#calc!")  # a spreadsheet's
# No one names a category so.
NEVER_LABELS = frozenset({"", "nan", "null", "#n/a", "<na>", "\\n", *_ERRORS})
# Blank among numbers and dates. Among labels they may be real ones, such as "None" or "NA".
BLANK_WORDS = NEVER_LABELS | {
    *("na", "n/a", "n.a.", "none", "nat", "nil", "missing", "unknown", "(null)", "(blank)"),
    *("#na", "#null!", "-nan", ".", "..", "-", "--", "?"),
}

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))
_TYPESET = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---")
# The apostrophe with which a spreadsheet, or our own writer, keeps a formula as text.
_ESCAPE = re.compile(r"^'+(?=[-=+@])")


def texts(cells: Iterable[str | None]) -> Texts:
    return cells.array if isinstance(cells, _Strings) else pa.array(list(cells), TEXT)


def strings(cells: Texts) -> Sequence[str]:
    """A tuple, unless there are so many that it pays to make each string only when asked."""
    return tuple(cells.to_pylist()) if len(cells) < MANY_ROWS else _Strings(cells)


class _Strings(Sequence[str]):
    def __init__(self, cells: Texts) -> None:
        self.array = cells

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, at: Any) -> Any:
        return strings(self.array[at]) if isinstance(at, slice) else self.array[at].as_py()

    def __iter__(self) -> Iterator[str]:
        yield from self.array.to_pylist()


def whole(cells: Any) -> Any:
    """One array, where Arrow has several chunks."""
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def chunks_of(cells: Any) -> list[Any]:
    return list(cells.chunks) if isinstance(cells, pa.ChunkedArray) else [cells]


def trim(text: str) -> str:
    return _ESCAPE.sub("", text.translate(_INVISIBLE).strip())


def fold(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_INVISIBLE | _TYPESET)
    text = " ".join(text.split())
    return (_ESCAPE.sub("", text) if text[:1] == "'" else text).casefold()


def trimmed(cells: Texts) -> Texts:
    if _are_plain(cells):
        return cells
    return patched(cells, r"^[^!-&(-~]|[^!-~]$", trim)


def folded(cells: Texts) -> Texts:
    lower = whole(pc.ascii_lower(cells))
    return lower if _are_plain(lower) else patched(lower, r"[^ -~]|^[ ']| $|  ", fold)


def _are_plain(cells: Texts) -> bool:
    """Whether all is ASCII without a space or an apostrophe: far quicker than to match each."""
    every = np.frombuffer(whole(cells).buffers()[2] or b"", np.int8)
    return bool(every.min(initial=127) > ord("'"))


def may_hold(cells: Texts, marks: bytes) -> bool:
    """A look at the bytes, which is far quicker than one at each cell."""
    buffers = (bytes(chunk.buffers()[2] or b"") for chunk in chunks_of(cells))
    return any(mark in buffer for buffer in buffers for mark in marks)


def patched(cells: Texts, pattern: str, mend: Callable[[str], str]) -> Texts:
    """`mend` each text, where only those that match `pattern` can change: the rest skip Python."""
    cells = whole(cells)
    odd = pc.match_substring_regex(cells, pattern)
    if not odd.true_count:
        return cells
    return pc.replace_with_mask(cells, odd, texts(map(mend, cells.filter(odd).to_pylist())))


def matches(cells: Texts, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(cells, pattern))


def among(cells: Texts, words: Iterable[str]) -> NDArray[np.bool_]:
    return np.asarray(pc.is_in(cells, texts(words)))


def places(cells: Texts, known: Texts) -> NDArray[np.int64]:
    """Where each text first stands in `known`, or -1."""
    return np.array(pc.index_in(cells, known).fill_null(-1), dtype=np.int64)


class _DistinctLabels(pd.CategoricalDtype):
    """Or pandas would make a Python string of each identifier, to see that none repeats."""

    @staticmethod
    def validate_categories(categories: Any, fastpath: bool = False) -> Any:
        return categories


def categorical(rows: NDArray[np.int64], names: Texts) -> pd.Categorical:
    """`names` are distinct."""
    kind = pd.CategoricalDtype if len(names) < MANY_ROWS else _DistinctLabels
    labels = kind(pd.Index(pd.array(names, dtype="str")))
    return pd.Categorical.from_codes(rows, dtype=labels, validate=False)
