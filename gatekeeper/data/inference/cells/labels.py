"""Labels: their one spelling, and which of another file's are the same ones."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.inference.cells.text import (
    MANY_ROWS,
    NEVER_LABELS,
    Texts,
    among,
    folded,
    matches,
    patched,
    places,
    texts,
    whole,
)
from gatekeeper.data.table import BLANK, Ints

TRUTHS = dict.fromkeys(("true", "yes", "y", "t"), "true")
TRUTHS |= dict.fromkeys(("false", "no", "n", "f"), "false")

_NUMERAL = r"^-?(?:0|[1-9]\d{0,14})(?:[.,]\d+)?$"
_TRAILING_ZEROS = re.compile(r"(?:[.,]0*|([.,]\d*[1-9])0+)$")
_WRAPPED = re.compile(r"""^[b=]?(["'])(.+?)\1?$""")  # ="007" or '007 for Excel, b'x' from Python


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    names: Texts  # folded and distinct; sorted, if they are fewer than MANY_ROWS
    spellings: Texts  # each as it was first written
    rows: Ints  # places in `names`, or BLANK
    numerals: bool = False

    def relabelled(self, names: Texts) -> "Labels":
        """With a new name for each label: equal ones merge, and null is a blank."""
        return _encoded(names, self.spellings, self.rows, self.numerals)

    def without(self, blanks: frozenset[str]) -> "Labels":
        blank = among(self.names, blanks)
        return self.relabelled(pc.if_else(blank, None, self.names)) if blank.any() else self

    def tidied(self) -> "Labels":
        """A column of plain numbers with 7 for 7.0, unless that would merge two of its labels."""
        if not all(matches(part, _NUMERAL).all() for part in (self.names[:1], self.names)):
            return self
        short = patched(self.names, "[.,]", _shortest)
        tidy = self if short is self.names else self.relabelled(short)
        if len(tidy.names) < len(self.names):
            return self
        return Labels(tidy.names, tidy.spellings, tidy.rows, numerals=True)

    def as_truths(self) -> "Labels":
        meanings = TRUTHS | {"1": "true", "1.0": "true", "0": "false", "0.0": "false"}
        return self.relabelled(texts(meanings.get(name, name) for name in self.names.to_pylist()))

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.rows + 1, minlength=len(self.names) + 1)[1:]


def labels_of(cells: Cells, blanks: frozenset[str] = NEVER_LABELS) -> Labels:
    """The column's labels, with its file's value labels in place of their codes."""
    if blanks not in cells.memo:
        cells.memo[blanks] = _labels(cells, blanks)
    labels: Labels = cells.memo[blanks]
    return labels


def _labels(cells: Cells, blanks: frozenset[str]) -> Labels:
    names, spellings = cells.folded, whole(cells.written)
    blank = among(names, blanks | cells.missing)
    if cells.value_labels:
        at = places(names, texts(cells.value_labels))
        meanings = texts(cells.value_labels.values()).take(at.clip(0))
        spellings = pc.if_else(at >= 0, meanings, spellings)
        names = folded(spellings)
    return _encoded(pc.if_else(blank, None, names) if blank.any() else names, spellings, cells.at)


def _encoded(names: Texts, spellings: Texts, at: Ints, numerals: bool = False) -> Labels:
    encoded = whole(names).dictionary_encode()
    distinct, which = encoded.dictionary, np.asarray(encoded.indices.fill_null(BLANK))
    if len(distinct) == len(names) >= MANY_ROWS:
        return Labels(names, spellings, at, numerals)
    order = np.arange(len(distinct))
    first = np.empty(len(distinct) + 1, dtype=np.int64)
    first[which[::-1]] = np.arange(len(names))[::-1]
    if len(distinct) < MANY_ROWS:  # more are identifiers, which are slow to sort and need no order
        order = np.asarray(pc.sort_indices(distinct))
        distinct = distinct.take(order)
    # The last entry keeps a blank blank.
    place = np.full(len(distinct) + 1, BLANK, dtype=np.min_scalar_type(-2 - len(names)))
    place[order] = np.arange(len(distinct))
    rows = place.take(np.append(which, BLANK)).take(at)
    return Labels(distinct, spellings.take(first[order]), rows, numerals)


def counterparts(names: Texts, known: Texts) -> Ints:
    """The place in `known` of each label, or -1.

    Where there is no equal, one that differs only as a program would change it will do: 7.0 or 007
    for 7, yes for true, or spaces for underscores.
    """
    found = places(names, known)
    lost = np.flatnonzero(found < 0)
    if len(lost) and len(known):
        strict = names.take(lost)
        wanted, keys = _loosened(strict), _loosened(known)
        if wanted is not strict or keys is not known:
            first, last = places(wanted, keys), len(keys) - 1 - places(wanted, keys[::-1])
            found[lost] = np.where(first == last, first, -1)
    return found


def _loosened(names: Texts) -> Texts:
    return patched(names, rf"^0\d|[\x22']|\d[.,:]\d|[ _]|^(?:{'|'.join(TRUTHS)})$", _loose)


def _loose(label: str) -> str:
    label = _WRAPPED.sub(r"\2", label)
    if time := re.fullmatch(r"0?(\d\d?)(?::(\d\d)(?::00)?|\.(\d\d)\.00)", label):
        return f"{time[1]}:{time[2] or time[3]}"
    if re.fullmatch(r"-?\d+(?:[.,]\d+)?", label):
        return re.sub(r"^0+(?=\d)", "", _shortest(label))
    return TRUTHS.get(label) or label.replace(" ", "").replace("_", "")


def _shortest(numeral: str) -> str:
    return _TRAILING_ZEROS.sub(r"\1", numeral).replace(",", ".")
