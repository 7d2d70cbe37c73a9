"""Noise that a repeated check repeats, and that a changed source draws afresh.

As in the cell-key method of statistics offices, the noise follows from a secret and from what is
shown, and never from the seed. The secret is a digest of the real rows, which no dossier holds. A
cell's own key would leave every other cell unchanged when one person joins, and so point at theirs.
"""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.table import Floats, Table
from gatekeeper.report.figure import FEWEST

MOST = 6  # people, either way; the standard deviation is 2.4
HIGHEST_THRESHOLD = FEWEST + 4
_BLOCK = 2**15  # rows, whose intermediate hashes stay in the cache

Hashes = NDArray[np.uint64]


@dataclass(frozen=True, repr=False)
class Noise:
    """Half of each draw follows from the source alone, so that other releases cannot average it."""

    source: bytes
    others: bytes = b""  # the digests of the release and the holdout

    @property
    def of_source(self) -> "Noise":
        return Noise(self.source)

    def named(self, name: str) -> "Noise":
        """Noise that has nothing in common with this, for the same names."""
        return Noise(hashlib.sha256(self.source + name.encode()).digest(), self.others)

    def people(self, *name: object) -> float:
        return MOST * (self._uniform(b"", name) + self._uniform(b"+" + self.others, name) - 1)

    def grid(self, size: int, *name: object) -> Floats:
        """`people`, for each of many cells."""
        keys = (b"", b"+" + self.others)
        halves = (np.random.default_rng(self._bits(key, name)).random(size) for key in keys)
        return np.asarray(MOST * (sum(halves) - 1))

    def threshold(self, *name: object) -> int:
        """The fewest people in a bin. Were it always ten, a tenth person's arrival would show."""
        return FEWEST + self._bits(b"threshold", name) % (HIGHEST_THRESHOLD - FEWEST + 1)

    def _uniform(self, key: bytes, name: tuple[object, ...]) -> float:
        return self._bits(key, name) / 2**64

    def _bits(self, key: bytes, name: tuple[object, ...]) -> int:
        # A float's last digits depend on the order of a sum.
        words = [f"{word:.6g}" if isinstance(word, float) else str(word) for word in name]
        message = key + "\0".join(["", *words]).encode(errors="replace")
        return int.from_bytes(hashlib.blake2b(message, key=self.source, digest_size=8).digest())


def digest(people: Hashes) -> bytes:
    return hashlib.sha256(np.sort(people).astype("<u8").tobytes()).digest()


def person_hashes(dataset: Dataset) -> Hashes:
    """One for each of `dataset.persons`. The order of rows and columns, the file's format and
    the identifiers play no part, since saving a file again may change them."""
    sums = np.zeros(int(dataset.persons.max(initial=-1)) + 1, dtype=np.uint64)
    for table in dataset.tables.values():
        np.add.at(sums, table.person, _row_hashes(table))
    return sums[dataset.persons]


def _row_hashes(table: Table) -> Hashes:
    rows = np.zeros(len(table), dtype=np.uint64)
    for name in sorted(table.features, key=str.casefold):
        if table.columns[name].computed:
            continue
        rows ^= _cell_bits(table, name)
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            block[:] = pd.util.hash_array(block)
    return rows


def _cell_bits(table: Table, name: str) -> Hashes:
    if table.columns[name].is_numeric:
        numbers = table.values(name) + 0.0  # zero and NaN each have several bit patterns
        numbers[np.isnan(numbers)] = np.inf
        return numbers.view(np.uint64)
    cells = table.frame[name].array
    labels = np.append(cells.categories.to_numpy(dtype=object), "")
    hashes: Hashes = pd.util.hash_array(labels, categorize=False)[cells.codes]
    return hashes
