"""SQLite files, through the standard library."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import groupby
from pathlib import Path

from gatekeeper.data.io.databases.connection import BATCH, Batch, DeclaredKeys, Names, quoted
from gatekeeper.data.io.folders import journals

_TABLE_LEAF = 13  # the first byte of a page of rows


@contextmanager
def opened(path: Path) -> Iterator["SqliteFile"]:
    # Unless it is told that the file cannot change, SQLite may make files beside it.
    mode = "mode=ro" if journals(path) else "mode=ro&immutable=1"
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as connection:
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.execute("BEGIN")
        yield SqliteFile(path, connection)


class SqliteFile:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self._path, self._run = path, connection.execute
        self._objects = self._run(
            "SELECT type, name, sql FROM sqlite_master WHERE substr(name, 1, 7) != 'sqlite_'"
        ).fetchall()
        self.tables = sorted(name for kind, name, _ in self._objects if kind == "table")
        self.views = sorted(name for kind, name, _ in self._objects if kind == "view")

    def rows(self, table: str) -> tuple[Names, Iterator[Batch]]:
        cursor = self._run(f"SELECT * FROM {quoted(table)} NOT INDEXED")
        batches = iter(partial(cursor.fetchmany, BATCH), [])
        names = tuple(column[0] for column in cursor.description)
        return names, (list(zip(*rows, strict=True)) for rows in batches)

    def keys(self, table: str) -> DeclaredKeys:
        primary = self._run("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table])
        links = self._run(
            'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY -id, seq',
            [table],
        )
        foreign = []
        for _, rows in groupby(links, key=lambda row: row[0]):
            _, parents, own, theirs = zip(*rows, strict=True)
            foreign.append((own, parents[0], tuple(filter(None, theirs))))
        return DeclaredKeys(tuple(name for (name,) in primary), foreign)

    def hidden_content(self) -> tuple[list[str], list[str]]:
        found = {
            "the triggers": any(kind == "trigger" for kind, _, _ in self._objects),
            "the deleted rows that the file still holds": self._holds_deleted_rows(),
        }
        definitions = [sql for _, _, sql in self._objects if sql]
        return definitions, [part for part, is_there in found.items() if is_there]

    def _holds_deleted_rows(self) -> bool:
        """Whether a free page, or a free block within a page, has not been wiped.

        The layout is that of https://www.sqlite.org/fileformat2.html.
        """
        (size,) = self._run("PRAGMA page_size").fetchone()
        with self._path.open("rb") as file:

            def page(number: int) -> bytes:
                file.seek((number - 1) * size)
                return file.read(size)

            trunk, seen = _number(page(1), 32, 4), set()
            while trunk and trunk not in seen:
                seen.add(trunk)
                listing = page(trunk)
                end = min(8 + 4 * _number(listing, 4, 4), size)
                leaves = (page(_number(listing, at, 4)) for at in range(8, end, 4))
                # A wiped trunk page may still list pages that have since been used again.
                if any(map(any, leaves)) or listing[end:].count(0) < (size - end) / 2:
                    return True
                trunk = _number(listing, 0, 4)
            file.seek(size)
            return any(map(_has_unwiped_block, iter(partial(file.read, size), b"")))


def _has_unwiped_block(page: bytes) -> bool:
    block, last = _number(page, 1, 2) if page[0] == _TABLE_LEAF else 0, 0
    while block > last:
        if any(page[block + 4 : block + _number(page, block + 2, 2)]):
            return True
        block, last = _number(page, block, 2), block
    return False


def _number(page: bytes, at: int, length: int) -> int:
    return int.from_bytes(page[at : at + length])
