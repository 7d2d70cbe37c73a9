"""Long work says how far it is. Only the command line listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[], None]
Listener = Callable[[str, int], AbstractContextManager[Advance]]


@contextmanager
def _unheard(label: str, total: int) -> Iterator[Advance]:
    yield lambda: None


listener: ContextVar[Listener] = ContextVar("listener", default=_unheard)


def step(label: str, total: int = 1) -> AbstractContextManager[Advance]:
    """Open a step of `total` parts, and call what it gives after each."""
    return listener.get()(label, total)
