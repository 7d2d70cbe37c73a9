"""Where tables are kept: a file, a folder or a database. Light enough for `verify` and `--help`."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

_URL = r"[A-Za-z][\w+.-]+://"
_NO_TABLE = (".md", ".txt", ".json", ".ini", "thumbs.db")
_FILE_URL = r"(?i)(?:sqlite|duckdb)(?:\+\w+)?:///([^?]+).*"
# As Spark, Arrow, Dask, DuckDB and Athena name the parts of one table.
_PART = r"(?i)(?:part|chunk)[-_.]?\d.*|data[-_]\d+\..*|[\d_]+\..*|.*[0-9a-f-]{32}.*"


@dataclass(frozen=True, repr=False)
class DatabaseUrl:
    """A database on a server. It prints without the user, the password or any option."""

    secret: str

    def __repr__(self) -> str:
        scheme, _, rest = self.secret.partition("://")
        login, _, place = rest.rpartition("@")
        if "?" in login:  # the @ may be part of a password among the options
            return f"{scheme}://..."
        # Without an @, a password may stand where the port does.
        return f"{scheme}://" + re.sub(r"(?s)[?;#&\s].*|:(?!\d{1,5}/|[\w:]*\]).*", "", place)

    @property
    def name(self) -> str:
        return unquote(repr(self).partition("://")[2].partition("/")[2]) or "database"

    def is_dir(self) -> bool:
        return False


Location = Path | DatabaseUrl


def is_url(text: str) -> bool:
    return re.match(_URL, text) is not None


def located(source: "str | PathLike[str] | DatabaseUrl") -> Location:
    if isinstance(source, str) and is_url(source):
        file = re.fullmatch(_FILE_URL, source)
        return Path(file[1]) if file else DatabaseUrl(source)
    return source if isinstance(source, DatabaseUrl) else Path(source)


def without_passwords(message: str) -> str:
    """For a message that may quote the command line."""
    return re.sub(rf"{_URL}(?:.*@)?\S*", lambda url: repr(DatabaseUrl(url[0])), message)


def database_kind(start: bytes) -> str | None:
    if start.startswith(b"SQLite format 3\0"):
        return "sqlite"
    return "duckdb" if start[8:12] == b"DUCK" and b"\0" in start[12:20] else None


def database_in(path: Path) -> str | None:
    """The kind of database that a file is, if it is one."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return database_kind(file.read(20))


def _is_part(file: str) -> bool:
    """Whether it is named as a part of a table is, such as year=2020/0.parquet."""
    *folders, name = PurePosixPath(file).parts
    is_partition = all("=" in folder or folder.isdigit() for folder in folders)
    return is_partition and (bool(folders) or re.fullmatch(_PART, name) is not None)


def is_parquet(file: str) -> bool:
    *folders, name = PurePosixPath(file.lower()).parts
    is_hidden = any(part.startswith((".", "_")) and "=" not in part for part in (*folders, name))
    return not is_hidden and name.endswith((".parquet", ".pq"))


def is_partitioned(folder: Path) -> bool:
    """Whether a folder is one Parquet table in several files."""
    files = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    parts = [*filter(is_parquet, files)]
    others = (file for file in files if "/" not in file and not is_parquet(file))
    # Beside files of other tables, 2020.parquet is a table of its own.
    is_alone = all(
        file.startswith((".", "_")) or file.lower().endswith(_NO_TABLE) for file in others
    )
    return bool(parts) and is_alone and all(map(_is_part, parts))


def holds_tables(location: Location) -> bool:
    """Whether it is a set of named tables, as a folder or a database is, and not one table."""
    if isinstance(location, DatabaseUrl):
        return True
    return not is_partitioned(location) if location.is_dir() else bool(database_in(location))
