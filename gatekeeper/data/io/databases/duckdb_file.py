"""DuckDB files."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import duckdb

from gatekeeper.data.io.databases.connection import BATCH, Batch, DeclaredKeys, Names, quoted

# A view in someone else's file could read this machine's files, or fetch an address.
_SEALED: dict[str, Any] = dict.fromkeys(
    ("enable_external_access", "autoinstall_known_extensions", "autoload_known_extensions"), False
)
_OWN = "WHERE database_name = current_database()"


@contextmanager
def opened(path: Path) -> Iterator["DuckdbFile"]:
    with closing(duckdb.connect(path.resolve(), read_only=True, config=_SEALED)) as connection:
        yield DuckdbFile(connection)


class DuckdbFile:
    """A table goes by its own name, or by `schema.name` where two schemas have one so named."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        tables = self._all(f"SELECT schema_name, table_name FROM duckdb_tables() {_OWN}")
        views = self._all(
            f"SELECT schema_name, view_name FROM duckdb_views() {_OWN} AND NOT internal"
        )
        uses = Counter(name for _, name in (*tables, *views))
        self._names = {
            own: own[1] if uses[own[1]] == 1 else ".".join(own) for own in tables + views
        }
        self._places = {name: own for own, name in self._names.items()}
        self.tables = sorted(self._names[own] for own in tables)
        self.views = sorted(self._names[own] for own in views)

    def _all(self, query: str, *values: str) -> list[Any]:
        return self._connection.execute(query, values).fetchall()

    def _in_sql(self, table: str) -> str:
        ((database,),) = self._all("SELECT current_database()")
        return ".".join(map(quoted, (database, *self._places[table])))

    def rows(self, table: str) -> tuple[Names, Iterator[Batch]]:
        result = self._connection.sql(f"SELECT * FROM {self._in_sql(table)}")
        reader = result.to_arrow_reader(BATCH)
        return tuple(reader.schema.names), (batch.columns for batch in reader)

    def keys(self, table: str) -> DeclaredKeys:
        schema, name = self._places[table]
        found = self._all(
            "SELECT constraint_type, constraint_column_names, referenced_table, "
            f"referenced_column_names FROM duckdb_constraints() {_OWN} AND schema_name = ? "
            "AND table_name = ? ORDER BY constraint_index",
            schema,
            name,
        )
        primary = next((tuple(own) for kind, own, *_ in found if kind == "PRIMARY KEY"), ())
        foreign = [
            (tuple(own), self._names.get((schema, parent), parent), tuple(theirs))
            for kind, own, parent, theirs in found
            if kind == "FOREIGN KEY"
        ]
        return DeclaredKeys(primary, foreign)

    def hidden_content(self) -> tuple[list[str], list[str]]:
        ((stored,),) = self._all(f"SELECT sum(estimated_size) FROM duckdb_tables() {_OWN}")
        live = sum(self._all(f"SELECT count(*) FROM {self._in_sql(n)}")[0][0] for n in self.tables)
        ((free,),) = self._all(f"SELECT free_blocks FROM pragma_database_size() {_OWN}")
        found = {
            "the macros": self._all(f"SELECT 1 FROM duckdb_functions() {_OWN} AND NOT internal"),
            "the deleted rows that the file still holds": free or (stored or 0) > live,
        }
        texts = self._all(
            f"SELECT sql FROM duckdb_tables() {_OWN} "
            f"UNION ALL SELECT comment FROM duckdb_tables() {_OWN} "
            f"UNION ALL SELECT comment FROM duckdb_columns() {_OWN} "
            f"UNION ALL SELECT unnest(labels) FROM duckdb_types() {_OWN} AND NOT internal"
        )
        return [text for (text,) in texts if text], [part for part in found if found[part]]
