"""Set up the process of a `check`, in which starting and stopping are much of the time."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from gatekeeper.report.formats.pdf_worker import warming_up


@contextmanager
def tuned_for_check(writes_pdf: bool) -> Iterator[None]:
    """Enter before any library loads."""
    # Metrics hold BLAS to one thread. Its others would only spin, while both processes load.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(1_000_000)  # more objects than all the libraries hold
    with _without_teardown(), warming_up() if writes_pdf else nullcontext():
        yield


@contextmanager
def _without_teardown() -> Iterator[None]:
    """Exit once the libraries' own exit handlers have run, without freeing module after module."""
    code: object = None

    @atexit.register  # the first to be registered runs last
    def leave() -> None:
        if isinstance(code, int):
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(code)

    try:
        yield
    except SystemExit as stop:
        code = stop.code
        raise
