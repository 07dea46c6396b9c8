"""Do the same work on many items: here, or on the workers of a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from ethomata.errors import InputError
from ethomata.progress import quiet
from ethomata.threads import own_threads_only

Item = TypeVar("Item")
Result = TypeVar("Result")

# A `distributed.Client`, the address of a scheduler, or None for this process.
Cluster = Any

_CONNECT_SECONDS = 10


def spread(work: Callable[[Item], Result], items: Iterable[Item], cluster: Cluster) -> Iterator[Result]:
    """`work` of each item, in order. Only a few results wait at a time, so memory stays bounded."""
    if cluster is None:
        for item in items:
            with own_threads_only():
                result = work(item)
            yield result
        return
    with connected(cluster) as client:
        ahead, waiting = 2 * max(sum(client.nthreads().values()), 2), deque[Any]()
        try:
            for item in items:
                # Bound together, so that Dask does not search the item for tasks of its own.
                waiting.append(client.submit(partial(_on_worker, work, item), pure=False))
                if len(waiting) >= ahead:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            client.cancel(list(waiting))


@contextmanager
def connected(cluster: Cluster) -> Iterator[Cluster]:
    """A client for an address, closed at the end. A client, or None, passes through."""
    if not isinstance(cluster, str):
        yield cluster
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A cluster needs Dask. Install it from the checkout: pip install ".[dask]"') from None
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
