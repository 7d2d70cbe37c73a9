"""Compile a function with numba. Importing numba is slow, so import this only where it is used."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

from numba import njit

P = ParamSpec("P")
R = TypeVar("R")


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Without the GIL, and cached beside the source or else in the user's cache folder."""
    try:
        kernel = njit(nogil=True, cache=True)(function)
    except RuntimeError:  # numba can write to neither, so each run compiles afresh
        kernel = njit(nogil=True)(function)
    return cast(Callable[P, R], kernel)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A step of a compiled function. It divides as numpy does, with no check for zero."""
    return cast(Callable[P, R], njit(forceinline=True, error_model="numpy")(function))
