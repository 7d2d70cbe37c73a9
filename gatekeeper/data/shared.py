"""Costly work, done once for the data that it depends on."""

from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import ParamSpec, TypeVar, cast

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.table import Table

P = ParamSpec("P")
R = TypeVar("R")


def shared(work: Callable[P, R]) -> Callable[P, R]:
    """Remember a pure function of tables or datasets and of hashable settings.

    The answer lives as long as the last table among the positional arguments, so pass the real
    table first and the release last. Callers share the answer and must not change it.
    """

    @wraps(work)
    def remembered(*args: P.args, **kwargs: P.kwargs) -> R:
        owner = next(arg for arg in reversed(args) if isinstance(arg, Table | Dataset))
        key = (work, *(None if arg is owner else arg for arg in args), *sorted(kwargs.items()))
        lock, answer = owner.memo.setdefault(key, (Lock(), []))
        with lock:
            if not answer:
                answer.append(work(*args, **kwargs))
        return cast(R, answer[0])

    return remembered
