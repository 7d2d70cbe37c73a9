"""What the ledger knows of real data: its splits, and the releases tried against it."""

import hmac
from collections.abc import Iterable

import numpy as np
import pandas as pd

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.schema import ColumnType
from gatekeeper.data.table import Table
from gatekeeper.model.study import Evidence
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.signing_key import signing_key
from gatekeeper.trust.ledger.chain import Ledger, append
from gatekeeper.trust.ledger.entries import Event, Kind
from gatekeeper.trust.ledger.releases import release_id


def record_split(train: Dataset, holdout: Dataset) -> None:
    home = Home.current()
    key = signing_key(home)
    source, held = keyed_digests(home, train), keyed_digests(home, holdout)
    append(home, key, Event(kind=Kind.SPLIT, source=source, holdout=held))


def evidence_for(
    real: Dataset, holdout: Dataset | None, releases: Iterable[Dataset] = ()
) -> Evidence:
    """For each of the `releases`, the others count as attempts. A second run counts the same."""
    home = Home.current()
    source, held = set(keyed_digests(home, real)), set(keyed_digests(home, holdout))
    entries = [entry for entry in Ledger.open(home).entries if source.intersection(entry.source)]
    tried = {release for entry in entries for release in entry.releases}
    judged = {release_id(release.files) for release in releases}
    set_aside = any(entry.kind is Kind.SPLIT and held & set(entry.holdout) for entry in entries)
    return Evidence(len(tried | judged) - bool(judged), None if holdout is None else set_aside)


def keyed_digests(home: Home, dataset: Dataset | None) -> tuple[str, ...]:
    """Of the content, which survives saving again; and of the file, which survives a new schema."""
    if dataset is None:
        return ()
    secret = home.settings().secret.encode()
    if (cached := (keyed_digests, secret)) not in dataset.memo:
        tables = [hmac.digest(secret, _rows(table), "sha256") for table in dataset.tables.values()]
        # A DataFrame's files are lazy: it would have to be written out to have any.
        file = release_id(dataset.files) if isinstance(dataset.files, tuple) else None
        messages = [b"".join(sorted(tables)), *([file.encode()] if file else [])]
        dataset.memo[cached] = tuple(hmac.digest(secret, m, "sha256").hex() for m in messages)
    return tuple(dataset.memo[cached])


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
