"""Read and replace the small files that must open in every later release."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from gatekeeper.errors import InputError, UntrustedError
from gatekeeper.model.record import Stored

FORMAT = 1

Content = TypeVar("Content", bound=Stored)


def require_known_format(version: object, where: object) -> None:
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{where}: has format {version}, of a later Gatekeeper. Upgrade.")


def parse(model: type[Content], text: bytes | str, where: object) -> Content:
    try:
        document = json.loads(text)
        if isinstance(document, dict):
            require_known_format(document.get("format"), where)
        return model.model_validate(document)
    except (ValueError, RecursionError):
        raise UntrustedError(f"{where}: is damaged, or is another kind of file.") from None


@contextmanager
def replacing(path: Path, content: bytes | str, mode: int = 0o600) -> Iterator[None]:
    """The content is on the disk before the block runs, and takes the file's place after it."""
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=path.parent) as stage:
        draft = Path(stage) / path.name
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.chmod(mode)
        yield
        draft.replace(path)


def replace_file(path: Path, content: bytes | str) -> None:
    """Whatever happens, the file holds its old content or the new, for its owner's eyes alone."""
    with replacing(path, content):
        pass
