"""Undo and redo, as earlier contents of files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ethomata.errors import InputError
from ethomata.labelling.stretches import Stretch
from ethomata.saving import replacing
from ethomata.study.text import start_of

_MOST_BYTES = 2**27


def content_of(path: Path) -> bytes | None:
    return start_of(path, -1) if path.exists() else None


class Change(NamedTuple):
    """`before` and `after` are the whole file, or None where there is no file."""

    words: str
    where: Stretch | None
    path: Path
    before: bytes | None
    after: bytes | None


class History:
    def __init__(self) -> None:
        self.done: list[Change] = []
        self.undone: list[Change] = []

    @contextmanager
    def noting(self, path: Path, words: str, where: Stretch | None = None) -> Iterator[None]:
        """Remember what the block does to the file."""
        before = content_of(path)
        yield
        if (after := content_of(path)) != before:
            self.done.append(Change(words, where, path, before, after))
            self.undone.clear()
            while len(self.done) > 1 and sum(len(one.after or b"") for one in self.done) > _MOST_BYTES:
                del self.done[0]

    def undo(self) -> Change:
        return _reverse(self.done, self.undone, "undo")

    def redo(self) -> Change:
        return _reverse(self.undone, self.done, "redo")


def _reverse(source: list[Change], target: list[Change], verb: str) -> Change:
    if not source:
        raise InputError(f"There is nothing to {verb}.")
    change = source[-1]
    if content_of(change.path) != change.after:
        source[:] = [other for other in source if other.path != change.path]
        raise InputError(
            f"{change.path}: another program has changed it since, and to {verb} would lose that. "
            "Make the change by hand."
        )
    if change.before is None:
        change.path.resolve().unlink()
    else:
        with replacing(change.path) as file:
            file.write(change.before)
    target.append(source.pop()._replace(before=change.after, after=change.before))
    return change
