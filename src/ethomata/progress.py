"""Notes and progress bars, on standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

_quiet = ContextVar("quiet", default=False)
_BAR = "{desc}: {percentage:3.0f}%|{bar:24}| {elapsed} gone, {remaining} left"


@contextmanager
def quiet() -> Iterator[None]:
    """Hide notes and progress bars within the block."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def say(note: str) -> None:
    if not _quiet.get():
        tqdm.write(note, file=sys.stderr)


def steps(items: Iterable[Item], doing: str, total: int | None = None) -> Iterable[Item]:
    """The items, with a bar and the time left once they have taken more than a second."""
    on_terminal = sys.stderr.isatty()
    return tqdm(
        items,
        desc=doing,
        total=total,
        disable=_quiet.get(),
        delay=1.0,
        mininterval=0.1 if on_terminal else 2.0,
        leave=not on_terminal,
        bar_format=_BAR,
    )
