"""The command that does what a call did, for a model or a report to say how it was made."""

import os
import shlex
from pathlib import Path

from ethomata.recordings.reading import listed

_MOST_NAMES = 40


def command_of(verb: str, files: object, **options: object) -> str:
    """Options that are None, False or empty are left out, and one with several values is repeated."""
    names = [str(named(one, "TABLE")) for one in listed(files)]
    words = ["ethomata", verb, *names[:_MOST_NAMES], *["..."] * (len(names) > _MOST_NAMES)]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, bool):
            words += [flag] * value
        elif value is not None:
            words += [word for one in (value if isinstance(value, list) else [value]) for word in (flag, str(one))]
    return shlex.join(words)


def named(given: object, otherwise: str) -> str | None:
    """With no folders, which would tell readers about the author's computer. Capitals stand for objects."""
    return Path(given).name if isinstance(given, str | os.PathLike) else None if given is None else otherwise
