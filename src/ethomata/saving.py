"""Replace an output only by a complete new one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ethomata.errors import InputError


def writable(path: str | os.PathLike[str]) -> Path:
    """The file that `path` leads to, if an output can take its place."""
    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: this is a folder or a device. Give a file name for the output.")
        if not target.parent.is_dir():
            raise InputError(
                f"{path}: there is no folder {Path(path).parent}. Give a file name in a folder that exists."
            )
        if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
            raise InputError(f"{path}: this file or its folder is read-only. Write the output elsewhere.")
    except OSError as error:
        raise _unwritable(path, error) from None
    return target


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` when the block ends without an error."""
    target = writable(path)
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise _unwritable(path, error) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _unwritable(path: str | os.PathLike[str], error: OSError) -> InputError:
    return InputError(f"{path}: cannot be written ({error.strerror or error}). Check the folder and its free space.")
