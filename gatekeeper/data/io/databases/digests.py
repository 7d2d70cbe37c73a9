"""What binds a dossier to a server's tables, which have no bytes of their own.

Dossiers store these digests, so the recipe must never change: see docs/tables.md.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator

from gatekeeper.data.io.databases.connection import Batch, Database, Names, connected
from gatekeeper.data.io.locations import DatabaseUrl
from gatekeeper.model.record import FileDigest

_as_json = json.JSONEncoder(
    separators=(",", ":"),
    default=lambda value: value.hex() if isinstance(value, bytes | memoryview) else str(value),
).encode


class TableDigest:
    """Of the columns' names and of the rows, in whatever order the server gives them."""

    def __init__(self, table: str, columns: Names) -> None:
        self._table, self._columns = table, columns
        self._rows: list[bytes] = []
        self._size = 0

    def passing(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            lines = [_as_json(row).encode() for row in zip(*batch, strict=True)]
            self._rows += [hashlib.sha256(line).digest() for line in lines]
            self._size += sum(map(len, lines))
            yield batch

    def finished(self) -> FileDigest:
        content = _as_json([self._table, *self._columns]).encode() + b"".join(sorted(self._rows))
        sha256 = hashlib.sha256(content).hexdigest()
        return FileDigest(name=self._table, sha256=sha256, bytes=self._size)


def digest_of_table(database: Database, table: str) -> FileDigest:
    columns, batches = database.rows(table)
    digest = TableDigest(table, columns)
    for _ in digest.passing(batches):
        pass
    return digest.finished()


def server_digests(url: DatabaseUrl) -> tuple[FileDigest, ...]:
    with connected(url) as database:
        names = sorted([*database.tables, *database.views])
        return tuple(digest_of_table(database, name) for name in names)
