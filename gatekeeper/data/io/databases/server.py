"""Database servers, through SQLAlchemy."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sql

from gatekeeper.data.io.databases.connection import BATCH, Batch, DeclaredKeys, Names
from gatekeeper.data.io.locations import DatabaseUrl
from gatekeeper.errors import InputError

# One snapshot of all the tables, which nothing can write to.
_READ_ONLY = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
_OPENING = {
    # The server's settings must change neither how a value is spelt nor the order of the rows.
    "postgresql": (
        _READ_ONLY,
        "SET LOCAL TimeZone = 'UTC'",
        "SET LOCAL DateStyle = 'ISO'",
        "SET LOCAL IntervalStyle = 'postgres'",
        "SET LOCAL extra_float_digits = 1",
        "SET LOCAL bytea_output = 'hex'",
        "SET LOCAL synchronize_seqscans = off",
        "SET LOCAL max_parallel_workers_per_gather = 0",
    ),
    "mysql": (_READ_ONLY,),
    "mariadb": (_READ_ONLY,),
    "oracle": ("SET TRANSACTION READ ONLY",),
}
_PARTITIONS = (
    "SELECT relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace "
    "WHERE relispartition AND nspname = coalesce(:schema, current_schema())"
)


@contextmanager
def opened(location: DatabaseUrl) -> Iterator["Server"]:
    url = _parsed(location)
    engine = sql.create_engine(url.difference_update_query(["schema"]), poolclass=sql.NullPool)
    with engine.connect() as connection, warnings.catch_warnings():  # which ends in a rollback
        warnings.simplefilter("ignore", sql.exc.SAWarning)  # of types that it does not know
        for statement in _OPENING.get(engine.dialect.name, ()):
            connection.exec_driver_sql(statement)
        yield Server(connection, url.normalized_query.get("schema", (None,))[-1])


def _parsed(location: DatabaseUrl) -> sql.URL:
    scheme, _, rest = location.secret.partition("://")
    if rest.partition("?")[0].count("@") > 1:  # a part of the password would be sought as a host
        raise InputError(f"{location}: write each @ in the user's name or password as %40.")
    is_postgres = scheme.lower() in ("postgres", "postgresql")
    url = sql.make_url(f"{'postgresql+psycopg' if is_postgres else scheme}://{rest}")
    if url.get_backend_name() in ("sqlite", "duckdb"):
        raise InputError(f"{location}: names no file. Give the file's path.")
    waits = is_postgres and "connect_timeout" not in url.query
    return url.update_query_dict({"connect_timeout": "20"}) if waits else url


class Server:
    def __init__(self, connection: sql.Connection, schema: str | None) -> None:
        self._connection, self._schema = connection, schema
        self._inspector = sql.inspect(connection)
        self._is_postgres = connection.dialect.name == "postgresql"
        tables = set(self._inspector.get_table_names(schema))
        views = self._inspector.get_view_names(schema)
        if self._is_postgres:  # a partition's rows come with its table's
            tables -= set(connection.scalars(sql.text(_PARTITIONS), {"schema": schema}))
            views += self._inspector.get_materialized_view_names(schema)
        self.tables, self.views = sorted(tables), sorted(views)

    def rows(self, table: str) -> tuple[Names, Iterator[Batch]]:
        names = tuple(column["name"] for column in self._inspector.get_columns(table, self._schema))
        columns: list[Any] = [sql.column(sql.quoted_name(name, True)) for name in names]
        schema = self._schema and sql.quoted_name(self._schema, True)
        source = sql.table(sql.quoted_name(table, True), *columns, schema=schema)
        # PostgreSQL's own text loses nothing, and has values that Python lacks, such as infinity.
        cells = [sql.cast(c, sql.Text) if self._is_postgres else c for c in source.columns]
        query = sql.select(*(cell.label(f"c{at}") for at, cell in enumerate(cells)))
        batches = self._connection.execute(query.execution_options(yield_per=BATCH)).partitions()
        return names, (list(zip(*rows, strict=True)) for rows in batches)

    def keys(self, table: str) -> DeclaredKeys:
        if table in self.views:
            return DeclaredKeys((), ())
        primary = self._inspector.get_pk_constraint(table, self._schema)["constrained_columns"]
        foreign = [
            (tuple(key["constrained_columns"]), key["referred_table"], (*key["referred_columns"],))
            for key in self._inspector.get_foreign_keys(table, self._schema)
            if key["referred_schema"] in (None, self._schema)
        ]
        return DeclaredKeys(tuple(primary), foreign)

    def hidden_content(self) -> tuple[list[str], list[str]]:
        return [], []
