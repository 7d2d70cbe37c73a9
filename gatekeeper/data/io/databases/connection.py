"""What Gatekeeper asks of a database, whatever its kind. Light enough for `verify`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

from gatekeeper.data.io.locations import DatabaseUrl, Location, database_in
from gatekeeper.errors import InputError

BATCH = 50_000  # rows

Names = tuple[str, ...]
Batch = Sequence[Any]  # a sequence of values, or an Arrow array, for each column


@dataclass(frozen=True)
class DeclaredKeys:
    primary: Names
    # The columns, the table that they point at, and its columns; none stands for its primary key.
    foreign: Sequence[tuple[Names, str, Names]]


class Database(Protocol):
    tables: Sequence[str]
    views: Sequence[str]

    def rows(self, table: str) -> tuple[Names, Iterator[Batch]]:
        """The columns' names, and the rows in the order in which they are stored."""

    def keys(self, table: str) -> DeclaredKeys: ...

    def hidden_content(self) -> tuple[list[str], list[str]]:
        """Of a file: its text outside the tables, and the parts that cannot be examined."""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def connected(location: Location) -> Iterator[Database]:
    """A driver's errors may quote a password or a cell, so none gets out, even as a cause."""
    kind = "server" if isinstance(location, DatabaseUrl) else f"{database_in(location)}_file"
    try:
        with import_module(f"{__package__}.{kind}").opened(location) as database:
            yield database
        return
    except (InputError, MemoryError):
        raise
    except ImportError as error:
        fault = (
            f"needs the package {error.name or 'of its driver'}. Install it, or install "
            "synthetic-data-gatekeeper[databases]"
        )
    except Exception as error:
        fault = _fault(error, _SERVER_FAULTS if kind == "server" else _FILE_FAULTS)
    raise InputError(f"{location}: {fault}.")


_SERVER_FAULTS: dict[Names, str] = {
    ("password", "authenticat", "access denied", "pg_hba", "role "): (
        "the server refused the login. Check the user's name and the password"
    ),
    ("permission denied",): "this user may not read all of its tables. Grant SELECT on them",
    ("does not exist", "unknown database"): "the server has no such database or table",
    ("refused", "resolve", "timeout", "timed out", "no such file", "unreachable"): (
        "the server cannot be reached. Check its address, and that it is running"
    ),
    ("can't load plugin",): "is of a kind of database that no installed driver reads",
}
_FILE_FAULTS: dict[Names, str] = {
    ("locked", "set lock", "different config"): "is in use by another program. Close that first",
    ("malformed", "corrupt", "not a database", "not a valid", "could not read", "eof", "end of"): (
        "is damaged or cut short. Copy or export it again"
    ),
    ("decode",): "holds text that is not in UTF-8. Export it again",
}


def _fault(error: Exception, faults: Mapping[Names, str]) -> str:
    said = str(error).lower()
    known = (fault for signs, fault in faults.items() if any(sign in said for sign in signs))
    return next(known, f"cannot be read as a database ({type(error).__name__})")
