"""Share work between the cores. Callers cut it into fixed pieces, so results never depend on their number."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import TypeVar

import numba
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_PREFIX = "ethomata"


def thread_count() -> int:
    """The usable cores, or NUMBA_NUM_THREADS where that is set."""
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    # One for each process id, because a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(thread_count(), thread_name_prefix=_PREFIX)


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` of each item, in order. Within a worker it runs in place, so calls may nest."""
    pieces = list(items)
    if len(pieces) < 2 or thread_count() == 1 or threading.current_thread().name.startswith(_PREFIX):
        return [work(piece) for piece in pieces]
    context = copy_context()
    return list(_pool(os.getpid()).map(lambda piece: context.copy().run(work, piece), pieces))


def blocks(count: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `count` rows."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def own_threads_only() -> Iterator[None]:
    """Keep BLAS to one thread: its own would fight ours, and its sums would depend on their number."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield
