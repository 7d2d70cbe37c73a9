"""The append-only record of a home: a chain of signed entries in SQLite.

A chain cannot show that its end was cut off, so its head is also signed into a file beside it, and
printed in each dossier. The file is replaced after the entry, so a killed run leaves it behind the
chain, which is allowed, and never ahead.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, cached_property
from typing import Final, NamedTuple, Self

from cryptography.x509 import Certificate

from gatekeeper.errors import InputError, UntrustedError
from gatekeeper.model.record import Stored
from gatekeeper.system.clock import now, when
from gatekeeper.system.files import replace_file, replacing
from gatekeeper.trust.home import Home, database
from gatekeeper.trust.keys.envelopes import is_signed_by, open_envelope, sign, sign_envelope
from gatekeeper.trust.keys.signing_key import SigningKey
from gatekeeper.trust.keys.trust_store import TrustStore
from gatekeeper.trust.keys.x509 import fingerprint
from gatekeeper.trust.ledger.entries import Entry, Event, Kind, Slip
from gatekeeper.trust.storage import parse, require_known_format

FORMAT: Final = 2
START = "0" * 64  # the head of a ledger with no entry
ENTRY, HEAD = "ledger entry", "ledger head"
CLOCK_DRIFT = timedelta(seconds=5)
# These clear nothing, so no clock may hold them up.
ALWAYS_TAKEN = (Kind.REJECTION, Kind.WITHDRAWAL, Kind.CORRECTION)

TABLES = (
    "CREATE TABLE IF NOT EXISTS entries (number INTEGER PRIMARY KEY, entry TEXT, signature TEXT)",
    "CREATE TABLE IF NOT EXISTS sketches (sha256 TEXT PRIMARY KEY, content BLOB)",
    *(
        f"CREATE TRIGGER IF NOT EXISTS no_{change.lower()} BEFORE {change} ON entries "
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
        head = open_envelope(home.head_file, HEAD, Head) if home.head_file.exists() else None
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

    def entry(self, number: int) -> Entry:
        if not 1 <= number <= len(self.rows):
            raise InputError(f"There is no entry {number}: the ledger has {len(self.rows)}.")
        return self.entries[number - 1]

    @contextmanager
    def sketches(self) -> Iterator[Callable[[str], bytes]]:
        """Gives a reader of what entries name by its SHA-256, so their signatures cover it."""
        with _reading(self.home) as connection:

            def read(sha256: str) -> bytes:
                query = "SELECT CAST(content AS BLOB) FROM sketches WHERE sha256 = ?"
                (content,) = connection.execute(query, [sha256]).fetchone() or [None]
                if content is None or hashlib.sha256(content).hexdigest() != sha256:
                    raise _damaged(self.home, "a sketch was altered or removed")
                return bytes(content)

            yield read

    def require_entered(self, signature: str, where: object) -> None:
        """Call before signing on the strength of a document, with its custodian's signature."""
        if all(entry.signature != signature for entry in self.entries):
            raise UntrustedError(
                f"{where}: is not in this ledger, so a rejection or a withdrawal may be missing "
                "too. Use the home that checked it, or its newest backup, or check it again."
            )
        self.require_clock()

    def require_clock(self) -> None:
        """A clock that is set back would revive an expired waiver or clearance."""
        if entry := self.entry_ahead_of_clock():
            raise UntrustedError(
                f"The clock says {when(now())}, which is before entry {entry.number} of the "
                f"ledger, made at {when(entry.time)}. Set the clock. If it was wrong back then, "
                "run `gatekeeper ledger correct --clock --reason TEXT`."
            )

    def entry_ahead_of_clock(self) -> Entry | None:
        latest = now() + CLOCK_DRIFT
        for entry in reversed(self.entries):
            if entry.time > latest:
                return entry
            if entry.corrects is Slip.CLOCK:
                break
        return None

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


def append(home: Home, key: SigningKey, event: Event, sketches: Sequence[bytes] = ()) -> None:
    """A damaged ledger takes no entry, since a new head would hide the damage."""
    with home.locked():
        ledger = Ledger.open(home)
        if event.kind not in ALWAYS_TAKEN:
            ledger.require_clock()
        if not home.head_file.exists():
            replace_file(home.head_file, sign_envelope(key, HEAD, Head(sha256=START)))
        entry = Entry(
            **dict(event),
            format=FORMAT,
            number=len(ledger.rows) + 1,
            time=now(),
            previous=ledger.heads[-1],
            signer=fingerprint(key.certificate),
        )
        text = entry.model_dump_json(exclude_defaults=True)
        with replacing(home.head_file, sign_envelope(key, HEAD, Head(sha256=_hash(text)))):
            _insert(home, Row(entry.number, text, sign(key, ENTRY, text)), sketches)


def _insert(home: Home, row: Row, sketches: Sequence[bytes]) -> None:
    with database(home.ledger_file) as connection:
        # Only so is the folder synced, without which a power cut could undo the last entry.
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("BEGIN IMMEDIATE")
        if _version(connection) < FORMAT:
            for statement in TABLES:
                connection.execute(statement)
        named = ((hashlib.sha256(content).hexdigest(), content) for content in sketches)
        connection.executemany("INSERT OR IGNORE INTO sketches VALUES (?, ?)", named)
        connection.execute("INSERT INTO entries VALUES (?, ?, ?)", row)
        connection.execute("COMMIT")


def _read_rows(home: Home) -> list[Row]:
    if not home.ledger_file.exists():
        return []
    with _reading(home) as connection:
        require_known_format(version := _version(connection), FORMAT, home.ledger_file)
        query = "SELECT number, entry, signature FROM entries ORDER BY number"
        rows = connection.execute(query).fetchall() if version else []
    return [Row(number, str(text), str(signature)) for number, text, signature in rows]


@contextmanager
def _reading(home: Home) -> Iterator[sqlite3.Connection]:
    try:
        with database(home.ledger_file) as connection:
            yield connection
    except sqlite3.DatabaseError:
        raise _damaged(home, "it is no longer a readable database") from None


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
