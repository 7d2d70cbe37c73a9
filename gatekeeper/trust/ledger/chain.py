"""The append-only record of a home: a chain of signed entries in SQLite.

A chain cannot show that its end was cut off, so its head is also signed into a file beside it, and
printed in each dossier. The file is replaced after the entry, so a killed run leaves it behind the
chain, which is allowed, and never ahead.
"""

import hashlib
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Self

from cryptography.x509 import Certificate

from gatekeeper.errors import UntrustedError
from gatekeeper.model.record import Stored
from gatekeeper.system.clock import now
from gatekeeper.trust.home import Home, database
from gatekeeper.trust.keys.envelopes import is_signed_by, seal, sign, unseal
from gatekeeper.trust.keys.signing_key import SigningKey
from gatekeeper.trust.keys.trust_store import TrustStore
from gatekeeper.trust.keys.x509 import fingerprint
from gatekeeper.trust.ledger.entries import Entry, Event
from gatekeeper.trust.storage import (
    FORMAT,
    parse,
    replace_file,
    replacing,
    require_known_format,
)

START = "0" * 64  # the head of a ledger with no entry
ENTRY, HEAD = "ledger entry", "ledger head"

TABLES = (
    "CREATE TABLE entries (number INTEGER PRIMARY KEY, entry TEXT, signature TEXT)",
    *(
        f"CREATE TRIGGER no_{change.lower()} BEFORE {change} ON entries "
        "BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"
        for change in ("UPDATE", "DELETE")
    ),
    f"PRAGMA user_version = {FORMAT}",
)


class Head(Stored):
    sha256: str


class Row(NamedTuple):
    number: int
    text: str
    signature: str


@dataclass(frozen=True)
class Ledger:
    """A ledger as it stood when it was opened, known to be whole."""

    home: Home
    rows: Sequence[Row]
    signers: dict[str, Certificate]

    @classmethod
    def open(cls, home: Home) -> Self:
        """The last signature covers every entry through the chain, so it alone is checked here."""
        # In this order no lock is needed: a writer adds the signer, the row, and then the head.
        head = unseal(home.head_file, HEAD, Head) if home.head_file.exists() else None
        rows = _read_rows(home)
        ledger = cls(home, rows, {fingerprint(each): each for each in TrustStore.of(home).own})
        ledger._require_chain()
        ledger.require_signatures(first=max(len(rows) - 1, 0))
        if head is None and rows:
            # The very first append may have come between the two reads.
            if home.head_file.exists():
                return cls.open(home)
            raise _damaged(home, f"its signed head, {home.head_file.name}, is missing")
        if head and head[1][0] not in ledger.signers.values():
            raise _damaged(home, "its head is signed by a stranger")
        if head and head[0].sha256 not in ledger.heads:
            raise _damaged(home, "its last entries were cut off")
        return ledger

    @cached_property
    def entries(self) -> list[Entry]:
        where = str(self.home.ledger_file)
        return [_entry(row, where) for row in self.rows]

    @cached_property
    def heads(self) -> list[str]:
        """Every head that the ledger has had, the present one last."""
        return [START, *(_hash(row.text) for row in self.rows)]

    def require_signatures(self, first: int = 0) -> None:
        for row, entry in zip(self.rows[first:], self.entries[first:], strict=True):
            signer = self.signers.get(entry.signer)
            if not (signer and is_signed_by(signer, ENTRY, row.text, row.signature)):
                raise _damaged(self.home, f"entry {row.number} or its signature was altered")

    def _require_chain(self) -> None:
        for number, (row, entry) in enumerate(zip(self.rows, self.entries, strict=True), start=1):
            if row.number != number or entry.number != number:
                raise _damaged(self.home, f"entry {number} is missing")
            if entry.previous != self.heads[number - 1]:
                raise _damaged(self.home, f"entry {number} does not follow from the one before")


def append(home: Home, key: SigningKey, event: Event) -> None:
    """A damaged ledger takes no entry, since a new head would hide the damage."""
    with home.locked():
        ledger = Ledger.open(home)
        if not home.head_file.exists():
            replace_file(home.head_file, seal(key, HEAD, Head(sha256=START)))
        entry = Entry(
            **dict(event),
            format=1,
            number=len(ledger.rows) + 1,
            time=now(),
            previous=ledger.heads[-1],
            signer=fingerprint(key.certificate),
        )
        text = entry.model_dump_json(exclude_defaults=True)
        with replacing(home.head_file, seal(key, HEAD, Head(sha256=_hash(text)))):
            _insert(home, Row(entry.number, text, sign(key, ENTRY, text)))


def _insert(home: Home, row: Row) -> None:
    with database(home.ledger_file) as connection:
        connection.execute("BEGIN IMMEDIATE")
        if not _version(connection):
            for statement in TABLES:
                connection.execute(statement)
        connection.execute("INSERT INTO entries VALUES (?, ?, ?)", row)
        connection.execute("COMMIT")


def _read_rows(home: Home) -> list[Row]:
    if not home.ledger_file.exists():
        return []
    try:
        with database(home.ledger_file) as connection:
            require_known_format(version := _version(connection), home.ledger_file)
            query = "SELECT number, entry, signature FROM entries ORDER BY number"
            rows = connection.execute(query).fetchall() if version else []
    except sqlite3.DatabaseError:
        raise _damaged(home, "it is no longer a readable database") from None
    return [Row(number, str(text), str(signature)) for number, text, signature in rows]


@cache  # one check opens the ledger several times
def _entry(row: Row, where: str) -> Entry:
    return parse(Entry, row.text, f"{where}: entry {row.number}")


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _damaged(home: Home, fault: str) -> UntrustedError:
    return UntrustedError(
        f"{home.ledger_file}: does not verify: {fault}. Keep this home for inquiry, and restore a "
        "backup into a new one with `gatekeeper keys restore`."
    )
