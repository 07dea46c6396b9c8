"""Do the same work on many items: here, or on the workers of a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from ethomata.errors import InputError
from ethomata.progress import quiet
from ethomata.threads import own_threads_only, thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

# A `distributed.Client`, the address of a scheduler, or None for this process.
Cluster = Any

_CONNECT_SECONDS = 10


def spread(
    work: Callable[[Item], Result], items: Iterable[Item], cluster: Cluster, overlap: bool = False
) -> Iterator[Result]:
    """`work` of each item, in order. Only a few results wait at a time, so memory stays bounded.

    With `overlap`, this process has two items in hand, so that one fills the cores that the other leaves idle.
    """
    if cluster is not None:
        with connected(cluster) as client:
            # Bound together, so that Dask does not search the item for tasks of its own.
            futures = (client.submit(partial(_on_worker, work, item), pure=False) for item in items)
            yield from _results(futures, 2 * max(sum(client.nthreads().values()), 2))
    elif overlap and thread_count() > 1:
        pool = ThreadPoolExecutor(2)
        try:
            with own_threads_only():
                yield from _results((pool.submit(copy_context().run, work, item) for item in items), 3)
        finally:
            pool.shutdown(wait=False)
    else:
        for item in items:
            with own_threads_only():
                result = work(item)
            yield result


def _results(futures: Iterator[Any], ahead: int) -> Iterator[Any]:
    waiting = deque(islice(futures, ahead))
    try:
        while waiting:
            yield waiting.popleft().result()
            waiting.extend(islice(futures, 1))
    finally:
        for future in waiting:
            future.cancel()


@contextmanager
def connected(cluster: Cluster) -> Iterator[Cluster]:
    """A client for an address, closed at the end. A client, or None, passes through."""
    if not isinstance(cluster, str):
        yield cluster
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A cluster needs Dask. Install it: pip install "ethomata[dask]"') from None
    try:
        client = Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise InputError(
            f"{cluster}: no Dask scheduler answers there. Check that it is running, and give its address "
            "like tcp://HOST:8786."
        ) from None
    with client:
        yield client


def _on_worker(work: Callable[[Item], Result], item: Item) -> Result:
    with quiet(), own_threads_only():
        return work(item)
