"""Keyed hashes of a table's rows, which are the same however the table was saved or typed.

Ledgers store these, so a change to any of them needs a new format of sketch.
"""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.names import compact, names_a_counter
from gatekeeper.data.schema import ColumnType
from gatekeeper.data.table import Floats, Ints, Mask, Table

Hashes = NDArray[np.uint64]

PRIME = 2**31 - 1  # a product of two residues fits in 64 bits
_BATCH = 2**12  # values, whose blocks stay in the cache
_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


@dataclass(frozen=True, eq=False, repr=False)
class RowCounts:
    """How often each hash occurs."""

    values: Hashes  # sorted
    counts: Ints

    @classmethod
    def of(cls, hashes: Hashes) -> "RowCounts":
        return cls(*np.unique(hashes, return_counts=True))

    @cached_property
    def rows(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def checksum(self) -> int:
        return int((self.values * self.counts.astype(np.uint64)).sum() >> 16)

    @cached_property
    def repeated(self) -> float:
        """The share of rows that equal another."""
        return int(self.counts[self.counts > 1].sum()) / max(self.rows, 1)

    @property
    def repeat_rate(self) -> float:
        """The Good-Turing estimate of the chance that one more row equals one of these. One repeat
        is added, since to have seen none does not show that there can be none."""
        return (self.repeated * self.rows + 1) / (self.rows + 1)

    def has(self, hashes: Hashes) -> Mask:
        if not len(self.values):
            return np.zeros(len(hashes), dtype=bool)
        found: Mask = self.values.take(np.searchsorted(self.values, hashes), mode="clip") == hashes
        return found

    def without(self, other: "RowCounts") -> "RowCounts":
        kept = ~other.has(self.values)
        return RowCounts(self.values[kept], self.counts[kept])


@dataclass(frozen=True, eq=False, repr=False)
class HashedTable:
    """A column is known by the keyed hash of its name. Identifiers and free text are no part of a
    row's hash: saving often adds row numbers, and they are the first thing that people remove."""

    table: Table
    secret: bytes
    _counts: dict[object, RowCounts] = field(default_factory=dict)

    @cached_property
    def columns(self) -> dict[int, str]:
        names = (n for n in self.table.features if not self.table.columns[n].computed)
        return dict(sorted((self._key(n), n) for n in names if not names_a_counter(n)))

    @cached_property
    def identifiers(self) -> RowCounts:
        """The values of its identifier columns, each hashed with its column's name."""
        names = (n for n, c in self.table.columns.items() if c.type is ColumnType.IDENTIFIER)
        hashes = [
            self._encrypt(self._key(name), _text_hashes(self.table.frame[name].dropna().unique()))
            for name in names
            if not names_a_counter(name)
        ]
        return RowCounts.of(np.concatenate([np.empty(0, np.uint64), *hashes]))

    @cached_property
    def rows(self) -> Hashes:
        return self._rows(list(self.columns))

    def counts(self, columns: Sequence[int], dropped: Sequence[int] = ()) -> RowCounts:
        """Of its rows, on the columns of a sketch but for those at the `dropped` positions."""
        if (key := (tuple(columns), tuple(dropped))) not in self._counts:
            hashes = self.rows if key == (tuple(self.columns), ()) else self._rows(*key)
            self._counts[key] = RowCounts.of(hashes)
        return self._counts[key]

    def lacking(self, columns: Sequence[int]) -> list[int]:
        """The positions, from 1, of those columns that it does not have."""
        return [at for at, column in enumerate(columns, start=1) if column not in self.columns]

    def syndromes(self, rows: Ints, count: int) -> Hashes:
        """For each row, the first Reed-Solomon syndromes of its cells' hashes.

        From t + 1 of them, any t columns can be cancelled, which leaves a hash of the others.
        """
        sums = np.zeros((len(rows), count), dtype=np.uint64)
        for at, column in enumerate(self.columns, start=1):
            powers = np.array([pow(at, power, PRIME) for power in range(count)], dtype=np.uint64)
            sums += np.outer(self._cells(column, rows) % PRIME, powers) % PRIME
        return sums % PRIME

    def _rows(self, columns: Sequence[int], dropped: Sequence[int] = ()) -> Hashes:
        sums = np.zeros(len(self.table), dtype=np.uint64)
        if not dropped:
            for column in columns:
                sums += self._cells(column)
            return self._encrypt(0, sums)
        weights = erasure_weights(dropped)
        for at, column in enumerate(columns, start=1):
            if at not in dropped:
                weight = sum(w * at**power for power, w in enumerate(weights)) % PRIME
                sums += self._cells(column) % PRIME * weight % PRIME
        return sums % PRIME

    def _cells(self, column: int, rows: Ints | slice = slice(None)) -> Hashes:
        name = self.columns[column]
        if self.table.columns[name].is_numeric:
            return self._encrypt(column, _number_bits(self.table.values(name)[rows]))
        # A label that is a number or a truth hashes as one, since another source may type it so.
        labels = pd.Series(self.table.frame[name].array.categories)
        numbers = pd.to_numeric(labels.replace(_TRUTHS), errors="coerce").to_numpy(np.float64)
        bits = np.where(np.isfinite(numbers), _number_bits(numbers), _text_hashes(labels))
        with_blank = np.append(bits, _number_bits(np.array([np.nan])))
        return self._encrypt(column, with_blank)[self.table.labels(name)[rows]]

    def _key(self, name: str) -> int:
        digest = hmac.digest(self.secret, f"column {compact(name)}".encode(), "sha256")
        return int.from_bytes(digest[:6])

    def _encrypt(self, column: int, values: Hashes) -> Hashes:
        """AES as a pseudorandom function, with one block for each value."""
        cipher = Cipher(algorithms.AES(hmac.digest(self.secret, b"rows", "sha256")), modes.ECB())
        encryptor, hashes = cipher.encryptor(), np.empty(len(values), dtype=np.uint64)
        blocks = np.full((min(len(values), _BATCH), 2), column, dtype="<u8")
        for start in range(0, len(values), _BATCH):
            batch = values[start : start + _BATCH]
            blocks[: len(batch), 0] = batch
            encrypted = encryptor.update(blocks[: len(batch)].tobytes())
            hashes[start : start + _BATCH] = np.frombuffer(encrypted, dtype="<u8")[::2]
        return hashes


def hashed(dataset: Dataset, secret: bytes) -> dict[str, HashedTable]:
    """Its tables that have anything to hash. The work is kept with the dataset."""
    if (key := (hashed, secret)) not in dataset.memo:
        tables = {name: HashedTable(table, secret) for name, table in dataset.tables.items()}
        dataset.memo[key] = {n: t for n, t in tables.items() if t.columns and len(t.table)}
    return dict(dataset.memo[key])


def erasure_weights(positions: Sequence[int]) -> list[int]:
    """The coefficients of the polynomial that is zero at those positions, lowest power first.

    The sum of a row's syndromes with these weights does not depend on its cells there.
    """
    weights = [1]
    for at in positions:
        pairs = zip([0, *weights], [*weights, 0], strict=True)
        weights = [(lower - at * same) % PRIME for lower, same in pairs]
    return weights


def _number_bits(values: Floats) -> Hashes:
    """In single precision, which is all that some formats keep."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32) + np.float32(0)  # zero has two bit patterns, NaN many
    single[np.isnan(single)] = np.inf
    return single.view(np.uint32).astype(np.uint64)


def _text_hashes(texts: object) -> Hashes:
    return pd.util.hash_array(np.asarray(texts, dtype=object), categorize=False)
