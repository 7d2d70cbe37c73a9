"""Spread pure work over this machine's cores, or over a cluster, with the same answers."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Protocol, TypeVar

from gatekeeper.system.progress import step

Common = TypeVar("Common")
Item = TypeVar("Item")
Answer = TypeVar("Answer")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(
    work: Callable[[Item], Answer], items: Iterable[Item], spare: int = 0
) -> Iterator[Answer]:
    """`map` on all cores, in order. It gains only where `work` lets go of the GIL.

    `spare` threads keep the cores busy where one item may wait for another.
    """
    pool = ThreadPoolExecutor(cores() + spare)
    try:
        futures = [pool.submit(copy_context().run, work, item) for item in items]
        yield from (future.result() for future in futures)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class Executor(Protocol):
    def __call__(
        self, work: Callable[[Common, Item], Answer], common: Common, blocks: Sequence[Item]
    ) -> Iterator[Answer]: ...


def on_this_machine(
    work: Callable[[Common, Item], Answer], common: Common, blocks: Sequence[Item]
) -> Iterator[Answer]:
    return (map if len(blocks) == 1 else in_threads)(partial(work, common), blocks)


executor: ContextVar[Executor] = ContextVar("executor", default=on_this_machine)


def run_blocks(
    label: str, work: Callable[[Common, Item], Answer], common: Common, blocks: Sequence[Item]
) -> list[Answer]:
    """`work(common, block)` for each block, in order. All of it must survive pickling."""
    answers = []
    with step(label, len(blocks)) as advance:
        for answer in executor.get()(work, common, blocks):
            answers.append(answer)
            advance()
    return answers
