"""Keyed digests, by which the ledger knows a whole dataset again."""

import hmac

import numpy as np
import pandas as pd

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.schema import ColumnType
from gatekeeper.data.table import Table
from gatekeeper.trust.ledger.facts import keyed
from gatekeeper.trust.ledger.releases import release_id


def keyed_digests(secret: bytes, dataset: Dataset | None) -> tuple[str, ...]:
    """Of the content, which survives saving again; and of the file, which survives a new schema."""
    if dataset is None:
        return ()
    if (cached := (keyed_digests, secret)) not in dataset.memo:
        tables = [hmac.digest(secret, _rows(table), "sha256") for table in dataset.tables.values()]
        file = file_id(dataset)
        messages = [b"".join(sorted(tables)), *([file.encode()] if file else [])]
        dataset.memo[cached] = tuple(keyed(secret, message) for message in messages)
    return tuple(dataset.memo[cached])


def file_id(dataset: Dataset) -> str | None:
    """Its `release_id`, if it came from files. A DataFrame must be written out to have one."""
    return release_id(dataset.files) if isinstance(dataset.files, tuple) else None


def _rows(table: Table) -> bytes:
    """A hash of each row, in no order. Identifiers stay out: saving often adds row numbers."""
    columns = table.columns.values()
    names = [c.name for c in columns if c.type is not ColumnType.IDENTIFIER and not c.computed]
    rows = np.zeros(len(table), dtype=np.uint64)
    for name in sorted(names, key=str.casefold):
        cells = table.frame[name]
        if table.columns[name].is_numeric:
            cells = cells.fillna(np.inf) + 0.0  # NaN and zero each have several bit patterns
        hashes = pd.util.hash_pandas_object(cells, index=False).to_numpy(dtype=np.uint64)
        rows = np.bitwise_xor(pd.util.hash_array(rows), hashes)
    filled = table.frame[names].notna().any(axis=1)  # a blank row is read only if it has a number
    return np.sort(rows[filled.to_numpy()]).astype("<u8").tobytes()
