"""Compile a function with numba. Importing numba is slow, so import this only where it is used."""

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

P = ParamSpec("P")
R = TypeVar("R")


@cache
def _stamp(folder: Path) -> int:
    """It changes with any module in that folder or this one."""
    modules = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return zlib.crc32(repr([(m.stat().st_size, m.stat().st_mtime_ns) for m in modules]).encode())


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Without the GIL, and cached beside the source or else in the user's cache folder."""
    # numba's own test misses a change in a function that this one calls, and it fails on a cache
    # that names a class which an upgrade removed. The cache's name follows this one.
    function.__qualname__ += f"_{_stamp(Path(inspect.getfile(function)).parent):x}"
    try:
        kernel = njit(nogil=True, cache=True)(function)
    except RuntimeError:  # numba can write to neither, so each run compiles afresh
        kernel = njit(nogil=True)(function)
    return cast(Callable[P, R], kernel)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A step of a compiled function. It divides as numpy does, with no check for zero.

    It gets no wrapper for calls from Python, which would take longer to compile than the step.
    """
    return cast(Callable[P, R], register_jitable(forceinline=True, error_model="numpy")(function))
