"""What the ledger keeps of a table, to recognise its rows later: keyed hashes, and no cell."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.table import Mask
from gatekeeper.model.record import Stored
from gatekeeper.trust.ledger.row_hashes import PRIME, HashedTable, Hashes, erasure_weights, hashed
from gatekeeper.trust.storage import parse

Read = Callable[[str], bytes]  # gives the bytes that have this SHA-256

# How many distinct rows keep their hash, and how many their syndromes: those with the least hashes.
OF_REAL_DATA = 2**21, 2048
OF_A_RELEASE = 4096, 512
IDENTIFIERS = 1024
MOST_DROPPED = 48  # columns


class TableSketch(Stored):
    """Its arrays are stored apart and named by their SHA-256, so each is read only if needed."""

    columns: tuple[int, ...]
    rows: int
    distinct: int
    checksum: int
    repeat_rate: float
    droppable: int  # how many columns a table may lack, and still be compared
    hashes: str
    syndromes: str  # of the first of those rows
    in_source: str  # for a release, which of those rows its source had too
    identifiers: str

    @property
    def parts(self) -> tuple[str, ...]:
        return self.hashes, self.syndromes, self.in_source, self.identifiers

    def sample(self, dropped: Sequence[int], read: Read) -> Hashes:
        """Its rows' hashes, without the columns at those positions."""
        if not dropped:
            return np.frombuffer(read(self.hashes), "<u8")
        syndromes = np.frombuffer(read(self.syndromes), "<u4").reshape(-1, self.droppable + 1)
        weights = np.array(erasure_weights(dropped), dtype=np.uint64)
        sums: Hashes = (syndromes[:, : len(weights)] * weights % PRIME).sum(axis=1) % PRIME
        return sums

    def was_in_source(self, read: Read) -> Mask:
        return np.frombuffer(read(self.in_source), bool)

    def identifier_sample(self, read: Read) -> Hashes:
        return np.frombuffer(read(self.identifiers), "<u8")


class Sketch(Stored):
    format: Literal[1] = 1
    tables: tuple[TableSketch, ...]


@dataclass(frozen=True, repr=False)
class NewSketch:
    sha256: str
    parts: Sequence[bytes]  # to be stored with the entry that names it


def read_sketch(sha256: str, read: Read) -> Sketch:
    return parse(Sketch, read(sha256), "A sketch in the ledger")


def sketch_of(dataset: Dataset, secret: bytes, source: Dataset | None = None) -> NewSketch:
    """Of real data or, given its `source`, of a release. The same rows give the same sketch."""
    if (key := (sketch_of, secret, source)) not in dataset.memo:
        parts: list[bytes] = []

        def store(content: bytes) -> str:
            parts.append(content)
            return hashlib.sha256(content).hexdigest()

        real = hashed(source, secret) if source else {}
        tables = [
            _table_sketch(table, real.get(name), lambda array: store(array.tobytes()))
            for name, table in hashed(dataset, secret).items()
        ]
        sha256 = store(Sketch(tables=tuple(tables)).model_dump_json().encode())
        dataset.memo[key] = NewSketch(sha256, parts)
    sketch: NewSketch = dataset.memo[key]
    return sketch


def _table_sketch(
    table: HashedTable, source: HashedTable | None, store: Callable[[NDArray[Any]], str]
) -> TableSketch:
    columns = tuple(table.columns)
    counts = table.counts(columns)
    with_hash, with_syndromes = OF_A_RELEASE if source else OF_REAL_DATA
    hashes = counts.values[:with_hash]
    first = np.flatnonzero(table.rows <= hashes[:with_syndromes][-1])
    first = first[np.unique(table.rows[first], return_index=True)[1]]
    # The syndromes never single out one column, which would tell its cells apart.
    droppable = max(0, min(len(columns) * 2 // 3, len(columns) - 2, MOST_DROPPED))
    nothing = np.empty(0, dtype="<u8")
    identifiers = nothing if source else table.identifiers.values[:IDENTIFIERS]
    return TableSketch(
        columns=columns,
        rows=counts.rows,
        distinct=len(counts.values),
        checksum=counts.checksum,
        repeat_rate=counts.repeat_rate,
        droppable=droppable,
        hashes=store(hashes.astype("<u8")),
        syndromes=store(table.syndromes(first, droppable + 1).astype("<u4")),
        in_source=store(source.counts(columns).has(hashes) if source else nothing),
        identifiers=store(identifiers.astype("<u8")),
    )
