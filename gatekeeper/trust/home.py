"""The folder that holds one user's key, ledger and trusted certificates."""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from platformdirs import user_data_path
from pydantic import Field

from gatekeeper.errors import InputError
from gatekeeper.model.record import Stored
from gatekeeper.system.files import replace_file
from gatekeeper.trust.storage import parse

PATIENCE = 120  # seconds to wait for another process

_held: ContextVar[tuple[Path, ...]] = ContextVar("held", default=())


class Grant(Stored):
    certificate: str  # PEM
    role: str | None = None  # without one, it is trusted to sign dossiers and certificates

    @property
    def use(self) -> str:
        return f"trusted as '{self.role}'" if self.role else "trusted as a custodian"


class Distrust(Stored):
    certificate: str
    since: datetime | None = None  # without it, nothing that the key ever signed stands


class Settings(Stored):
    format: Literal[1] = 1
    # Keys the digests of real data. It outlives every signing key, so that counts carry on.
    secret: str = Field(default_factory=secrets.token_hex, repr=False)
    own: tuple[str, ...] = ()  # the certificate of each key that this home has had
    trusted: tuple[Grant, ...] = ()
    distrusted: tuple[Distrust, ...] = ()


@dataclass(frozen=True)
class Home:
    folder: Path

    @classmethod
    def current(cls) -> Self:
        chosen = os.environ.get("GATEKEEPER_HOME")
        return cls(Path(chosen).expanduser() if chosen else user_data_path("gatekeeper", False))

    @property
    def settings_file(self) -> Path:
        return self.folder / "home.json"

    @property
    def key_file(self) -> Path:
        return self.folder / "key.pem"

    @property
    def ledger_file(self) -> Path:
        return self.folder / "ledger.sqlite"

    @property
    def head_file(self) -> Path:
        return self.folder / "head.json"

    def files(self) -> list[Path]:
        """All that it keeps. The head comes first, so that half a restored ledger cannot verify."""
        kept = (self.head_file, self.settings_file, self.ledger_file, self.key_file)
        return [*filter(Path.exists, kept), *sorted(self.folder.glob("retired-*.pem"))]

    def settings(self) -> Settings:
        if not self.settings_file.exists():
            return Settings()
        return parse(Settings, self.settings_file.read_bytes(), self.settings_file)

    def save(self, settings: Settings, **changes: object) -> None:
        """Call while `locked`."""
        changed = settings.model_copy(update=changes)
        replace_file(self.settings_file, changed.model_dump_json(indent=2))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One writer at a time, who may lock again while holding it.

        SQLite's lock works on every system, and dies with its process.
        """
        file = self.folder / "lock"
        if file in _held.get():
            yield
            return
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if file.is_file() and file.stat().st_size:
            os.truncate(file, 0)  # nothing is ever written to it, and SQLite would refuse junk
        with database(file) as lock:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN IMMEDIATE")
            token = _held.set((*_held.get(), file))
            try:
                yield
            finally:
                _held.reset(token)


@contextmanager
def database(path: Path) -> Iterator[sqlite3.Connection]:
    """Whatever is not committed by the end is rolled back."""
    if not path.exists():
        path.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path, timeout=PATIENCE, isolation_level=None)) as connection:
            yield connection
    except sqlite3.OperationalError as cause:
        if getattr(cause, "sqlite_errorname", "SQLITE_ERROR") == "SQLITE_ERROR":
            raise  # the content is at fault, not the disk
        raise InputError(f"{path}: cannot be used: {cause}.") from None
