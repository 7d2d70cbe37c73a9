"""Show progress on standard error: bars on a terminal, and plain lines in a log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from time import monotonic

import click

from gatekeeper.system.progress import Advance, Listener, listener

_QUIET_SECONDS = 10


@contextmanager
def showing_progress() -> Iterator[None]:
    with _bars() if sys.stderr.isatty() else _lines() as show:
        token = listener.set(show)
        try:
            yield
        finally:
            listener.reset(token)


@contextmanager
def _bars() -> Iterator[Listener]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        @contextmanager
        def show(label: str, total: int) -> Iterator[Advance]:
            task = bars.add_task(escape(label), total=total if total > 1 else None)
            try:
                yield lambda: bars.advance(task)
            finally:
                bars.remove_task(task)

        yield show


@contextmanager
def _lines() -> Iterator[Listener]:
    """Each step is named once, and a long one reports again now and then."""
    named: set[str] = set()

    @contextmanager
    def show(label: str, total: int) -> Iterator[Advance]:
        if label not in named:
            named.add(label)
            click.echo(f"{label} ...", err=True)
        done, last_said = count(1), monotonic()

        def advance() -> None:
            nonlocal last_said
            share = next(done) / total
            if monotonic() - last_said > _QUIET_SECONDS:
                last_said = monotonic()
                click.echo(f"{label}: {share:.0%}", err=True)

        yield advance

    yield show
