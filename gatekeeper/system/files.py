"""Write files so that a killed run leaves nothing half made, and no run overwrites another's."""

import os
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gatekeeper.errors import InputError

# Takes pairs of names. If one cannot be moved, it moves the others back and exits with the errno.
_RENAME_ALL = """
import os, sys
moves = list(zip(sys.argv[1::2], sys.argv[2::2]))
for done, (draft, path) in enumerate(moves):
    try:
        os.rename(draft, path)
    except OSError as error:
        for draft, path in moves[:done]:
            os.rename(path, draft)
        sys.exit(error.errno)
"""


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


def require_outside(path: Path, tables: Iterable[object]) -> None:
    """A file put in a folder of tables becomes a part of it, and leaves with a release."""
    for folder in (place for place in tables if isinstance(place, Path)):  # not a database's URL
        if folder.is_dir() and path.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f"{path}: is inside {folder}, and would become a part of that data. "
                "Choose a place outside it."
            )


@contextmanager
def staged(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Give a place to build a file or folder, which takes the name `path` only once it is whole.

    What is `private` can be read by its owner alone.
    """
    with staged_together([path], private=private) as (draft,):
        yield draft


@contextmanager
def staged_together(paths: Sequence[Path], *, private: bool = False) -> Iterator[list[Path]]:
    """Like `staged`, for several: all of them appear, or none does."""
    for path in paths:
        require_new(path, folder=True)
    with _naming(*paths), ExitStack() as stack:
        drafts = [stack.enter_context(_draft_of(path, private)) for path in paths]
        yield drafts
        moves = dict(zip(drafts, paths, strict=True))
        for draft, path in moves.items():
            require_new(path, folder=draft.is_dir())
            if path.is_dir():
                shutil.copymode(path, draft)
            _finish(draft, private)
        for path in filter(Path.is_dir, paths):
            path.rmdir()
        _rename(moves)
        for path in paths:
            _sync_folder(path.parent)


def write_new(path: Path, content: bytes | str, *, private: bool = False) -> None:
    with staged(path, private=private) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path, content: bytes | str, mode: int = 0o600) -> Iterator[None]:
    """The content is on the disk before the block runs, and takes the file's place after it."""
    with _naming(path), _draft_of(path, private=not mode & 0o077) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        _finish(draft, private=False)
        draft.chmod(mode)
        yield
        draft.replace(path)
        _sync_folder(path.parent)


def replace_file(path: Path, content: bytes | str) -> None:
    """Whatever happens, the file holds its old content or the new, for its owner's eyes alone."""
    with replacing(path, content):
        pass


@contextmanager
def _naming(*paths: Path) -> Iterator[None]:
    """The system names a draft, or on a full disk no file at all."""
    try:
        yield
    except OSError as cause:
        if cause.filename and ".unfinished-" not in str(cause.filename):
            raise
        names = " and ".join(map(str, paths))
        raise InputError(f"{names}: cannot be written: {cause.strerror or cause}.") from None


@contextmanager
def _draft_of(path: Path, private: bool) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    stage = path.parent / f".unfinished-{secrets.token_hex(6)}"
    # On Windows, what is made in an owner-only folder keeps those rights when it is moved out.
    stage.mkdir(mode=0o700 if private or os.name == "posix" else 0o777)
    try:
        yield stage / path.name
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _finish(draft: Path, private: bool) -> None:
    for part in (*draft.rglob("*"), draft):
        if private:
            part.chmod(0o700 if part.is_dir() else 0o600)
        if part.is_dir():
            _sync_folder(part)
        else:
            with part.open("rb+") as file:
                os.fsync(file.fileno())


def _rename(moves: dict[Path, Path]) -> None:
    """No system renames two things at once, so a process that outlives a kill of this one does."""
    names = [name for move in moves.items() for name in move]
    if len(moves) == 1:
        names[0].rename(names[1])
        return
    command = [sys.executable, "-I", "-S", "-c", _RENAME_ALL, *map(str, names)]
    process = subprocess.Popen(command, start_new_session=True)
    try:
        process.wait()
    finally:
        code = process.wait()  # after Ctrl-C too, since the drafts are deleted next
    if code:
        raise OSError(code, os.strerror(abs(code)))


def _sync_folder(folder: Path) -> None:
    """So that a new name survives a power cut. Windows and some network drives cannot do it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _is_vacant(path: Path) -> bool:
    if not path.is_dir() or path.is_symlink() or os.path.ismount(path) or path.samefile("."):
        return False
    return not any(path.iterdir())
