"""Write files so that a killed run leaves nothing half made, and no run overwrites another's."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gatekeeper.errors import InputError


def require_new(path: Path, *, folder: bool = False) -> None:
    """Call before long work, to refuse early. A new `folder` may take an empty one's place."""
    if (os.path.lexists(path) or path.name == "..") and not (folder and _is_vacant(path)):
        raise InputError(f"{path}: already exists, and is never overwritten. Choose another name.")
    if not can_write_in(path.parent):
        raise InputError(
            f"{path}: cannot be made: {path.parent} is no folder that you can write to."
        )


def can_write_in(folder: Path) -> bool:
    """Whether it, or the nearest one above it that exists, takes new files."""
    existing = next(filter(os.path.lexists, (folder, *folder.absolute().parents)))
    return existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)


def require_outside(path: Path, tables: Iterable[Path | None]) -> None:
    """A file put in a folder of tables becomes a part of it, and leaves with a release."""
    for folder in filter(None, tables):
        if folder.is_dir() and path.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f"{path}: is inside {folder}, and would become a part of that data. "
                "Choose a place outside it."
            )


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Give a place to build a file or folder, which takes the name `path` only once it is whole."""
    require_new(path, folder=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=path.parent) as stage:
        draft = Path(stage) / path.name
        yield draft
        for file in (f for f in (draft, *draft.rglob("*")) if f.is_file()):
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        require_new(path, folder=draft.is_dir())
        if path.is_dir():
            shutil.copymode(path, draft)
            path.rmdir()
        draft.rename(path)


def write_new(path: Path, content: bytes | str, *, private: bool = False) -> None:
    """A private file can be read by its owner alone."""
    with staged(path) as draft:
        draft.touch(mode=0o600 if private else 0o666)
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def _is_vacant(path: Path) -> bool:
    if not path.is_dir() or path.is_symlink() or path.is_mount() or path.samefile("."):
        return False
    return not any(path.iterdir())
