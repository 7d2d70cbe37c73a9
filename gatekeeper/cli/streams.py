"""Keep the terminal, a pipe or a library from changing what a command says and how it exits."""

import codecs
import errno
import io
import logging
import os
import sys
from typing import Any, TextIO

_PLAIN = str.maketrans(
    {"\u2018": "'", "’": "'", "“": '"', "”": '"', "–": "-", "−": "-", "…": "..."}
    | {"≥": ">=", "≤": "<=", "ε": "epsilon", "δ": "delta", "κ": "kappa"}
)


class _Redirected(io.FileIO):
    """A reader who stops listening, as `head` does, must not turn the verdict's exit code to 1."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as cause:
            # What is still buffered would fail again as Python exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if cause.errno in (errno.EPIPE, errno.EINVAL):  # Windows says EINVAL
                return len(data)
            raise OSError(cause.errno, cause.strerror, "The standard output") from None


def guard_streams() -> None:
    codecs.register_error("plain", _plain)
    sys.stdout, sys.stderr = _guarded(sys.stdout), _guarded(sys.stderr)
    if not os.environ.get("GATEKEEPER_DEBUG"):
        # A library's warning may quote a real cell, and a user can do nothing about it.
        logging.captureWarnings(True)
        logging.getLogger().addHandler(logging.NullHandler())


def _guarded(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream.isatty():
        stream.reconfigure(errors="plain")
        return stream
    buffer = io.BufferedWriter(_Redirected(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(buffer, stream.encoding, "plain", line_buffering=True)


def _plain(error: UnicodeError) -> tuple[bytes | str, int]:
    """For characters that the terminal's encoding lacks."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_PLAIN)
    return text.encode("ascii", "replace").decode(), error.end
