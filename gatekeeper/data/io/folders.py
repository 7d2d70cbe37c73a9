"""The files of a folder, and their digests. Light enough for `verify`: it imports no pandas."""

import hashlib
import re
from pathlib import Path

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


def digests(path: Path) -> tuple[FileDigest, ...]:
    """What `Dataset.files` holds for this file or folder, without reading it as a table."""
    files = files_in(path) if path.is_dir() else {path.name: path}
    return tuple(digest_of_file(name, file) for name, file in files.items())
