"""Write files so that a killed run leaves nothing half made, and no run overwrites another's."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gatekeeper.errors import InputError


def require_new(path: Path) -> None:
    """Call before long work, to refuse early."""
    if os.path.lexists(path):
        raise InputError(f"{path}: already exists, and is never overwritten. Choose another name.")


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Give a place to build a file or folder, which takes the name `path` only once it is whole."""
    require_new(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=path.parent) as stage:
        draft = Path(stage) / path.name
        yield draft
        for file in (f for f in (draft, *draft.rglob("*")) if f.is_file()):
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        require_new(path)
        draft.rename(path)


def write_new(path: Path, content: bytes | str, *, private: bool = False) -> None:
    """A private file can be read by its owner alone."""
    with staged(path) as draft:
        draft.touch(mode=0o600 if private else 0o666)
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
