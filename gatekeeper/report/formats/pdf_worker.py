"""A second process that gets ready to lay out the PDF while this one measures.

Loading WeasyPrint, the fonts and the templates takes as long as a small check, and a thread would
only take turns with it. The process gets a disclosed record, and never any real data. It
saves an eighth of a whole check of 24,000 people, and a fifth of one of 1,000.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gatekeeper.model.document import Document

_worker: "ContextVar[subprocess.Popen[bytes] | None]" = ContextVar("worker", default=None)


@contextmanager
def warming_up() -> Iterator[None]:
    command = [sys.executable, "-P", "-m", __name__]
    # For each library name that WeasyPrint tries in vain, ctypes would run gcc and ld.
    variables = {**os.environ, "PATH": ""} if sys.platform == "linux" else None
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=nowhere, env=variables
    ) as process:
        token = _worker.set(process)
        try:
            yield
        finally:
            _worker.reset(token)
            process.kill()


def _live() -> "subprocess.Popen[bytes] | None":
    process = _worker.get()
    return process if process and process.poll() is None else None


def require_pdfs() -> None:
    """Call before long work, to refuse early where no PDF could be made."""
    if not _live():
        from gatekeeper.report.formats.pdf import load_weasyprint

        load_weasyprint()


def start_rendering(*arguments: Any) -> "Callable[[], Document]":
    """`render_pdf(*arguments)`, to be collected by a call.

    Where there is no second process, or it fails, this one renders, and so raises the true error.
    """
    if (process := _live()) and process.stdin:
        with suppress(OSError), process.stdin as stdin:
            stdin.write(pickle.dumps(arguments))

    def collect() -> "Document":
        if process and process.stdout:
            with suppress(EOFError, pickle.UnpicklingError):
                document: Document = pickle.load(process.stdout)
                return document
        from gatekeeper.report.formats.pdf import render_pdf

        return render_pdf(*arguments)

    return collect


def _serve() -> None:
    from gatekeeper.report.formats.pdf import render_pdf, warm_up

    warm_up()
    sys.stdout.buffer.write(pickle.dumps(render_pdf(*pickle.load(sys.stdin.buffer))))
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    gc.disable()
    with suppress(BaseException):
        _serve()
    os._exit(0)  # freeing a document's objects one by one would take a core from the check
