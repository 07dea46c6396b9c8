"""Notes and progress bars, on standard error."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

_quiet = ContextVar("quiet", default=False)
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def quiet() -> Iterator[None]:
    """Hide notes and progress bars within the block."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def printable(text: str) -> str:
    """With control characters spelt out, since a terminal would obey those that a file put there."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


def say(note: str) -> None:
    if not _quiet.get():
        print(_CLEAR_LINE * sys.stderr.isatty() + printable(note), file=sys.stderr)


class _Lines:
    """A bar's updates as whole lines, for a log file."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr)

    def flush(self) -> None:
        sys.stderr.flush()


def steps(items: Iterable[Item], doing: str, total: int | None = None) -> Iterable[Item]:
    """The items, with a bar and the time left once they have taken more than a second."""
    on_terminal = sys.stderr.isatty()
    measure = "{percentage:3.0f}%|{bar:24}| {elapsed} gone, {remaining} left"
    return tqdm(
        items,
        desc=doing,
        total=total,
        disable=_quiet.get(),
        file=sys.stderr if on_terminal else _Lines(),
        position=None if on_terminal else 0,
        delay=1.0,
        mininterval=0.1 if on_terminal else 2.0,
        leave=False,
        ascii=None if on_terminal else " =",
        bar_format="{desc}: " + (measure if total or hasattr(items, "__len__") else "{n} done, {elapsed} gone"),
    )
