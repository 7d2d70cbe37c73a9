"""The files of a folder, and their digests. Light enough for `verify`: it imports no pandas."""

import hashlib
import re
from pathlib import Path

from gatekeeper.data.io.locations import DatabaseUrl, Location, database_in
from gatekeeper.errors import InputError
from gatekeeper.model.record import FileDigest


def files_in(folder: Path) -> dict[str, Path]:
    """Every file in it and below it, hidden ones too, by relative path."""
    found = {}
    for path in folder.rglob("*"):
        if re.search("[\ud800-\udfff]", str(path.relative_to(folder))):
            raise InputError(f"{folder}: holds a file whose name is not in UTF-8. Rename it.")
        if path.is_file():
            found[path.relative_to(folder).as_posix()] = path
        elif path.is_symlink() or not path.is_dir():
            raise InputError(f"{path}: is neither a file nor a plain folder. Take it out.")
    return dict(sorted(found.items()))


def digest_of(name: str, content: bytes) -> FileDigest:
    return FileDigest(name=name, sha256=hashlib.sha256(content).hexdigest(), bytes=len(content))


def digest_of_file(name: str, path: Path) -> FileDigest:
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        return FileDigest(name=name, sha256=sha256, bytes=file.tell())


def journals(path: Path) -> list[Path]:
    """The files in which a database keeps the changes that its own file lacks so far."""
    endings = ("-wal", "-journal", ".wal") if database_in(path) else ()
    beside = (Path(f"{path.resolve()}{ending}") for ending in endings)
    return [journal for journal in beside if journal.is_file() and journal.stat().st_size]


def digests(location: Location) -> tuple[FileDigest, ...]:
    """What `Dataset.files` holds for a release, without typing it."""
    if isinstance(location, DatabaseUrl):
        from gatekeeper.data.io.databases.digests import server_digests

        return server_digests(location)
    if location.is_dir():
        files = files_in(location)
    else:
        files = {path.name: path for path in (location, *journals(location))}
    return tuple(digest_of_file(name, file) for name, file in files.items())
