"""What makes two releases the same: their bytes, and in a folder the files' names too."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from gatekeeper.errors import UntrustedError
from gatekeeper.record import FileDigest


def release_id(files: Sequence[FileDigest]) -> str | None:
    """A lone file's SHA-256, or that of a list of several. A DataFrame has no bytes to name."""
    if len(files) < 2:
        return files[0].sha256 if files else None
    listing = "".join(sorted(f"{file.sha256}  {file.name}\0" for file in files))
    return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()


def digest_files(path: Path) -> tuple[FileDigest, ...]:
    """Of a file, or of every file in a folder and below it, hidden ones too."""
    if not path.is_dir():
        return (_digest(path, path.name),)
    entries = sorted(entry for entry in path.rglob("*") if entry.is_symlink() or not entry.is_dir())
    if odd := next((entry for entry in entries if not entry.is_file()), None):
        raise UntrustedError(f"{odd}: is no plain file, so it is part of no checked release.")
    return tuple(_digest(entry, entry.relative_to(path).as_posix()) for entry in entries)


def require_same(path: Path, signed: Sequence[FileDigest]) -> None:
    if not signed:
        raise UntrustedError(f"The document names no release's file, so it cannot clear {path}.")
    found = digest_files(path)
    if release_id(found) == release_id(signed):
        return
    differing = {(f.name, f.sha256) for f in found} ^ {(f.name, f.sha256) for f in signed}
    if path.is_dir() or len(signed) > 1:
        names = sorted({name for name, _ in differing})
        detail = f"These files are changed, added or missing: {', '.join(names[:10])}."
    else:
        detail = f"Its SHA-256 is {found[0].sha256}, and the document names {signed[0].sha256}."
    raise UntrustedError(f"{path}: is not the release that the document is for. {detail}")


def _digest(path: Path, name: str) -> FileDigest:
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return FileDigest(name=name, sha256=sha256, bytes=path.stat().st_size)
