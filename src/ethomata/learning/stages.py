"""Keep the finished stages of a long `learn` on disk, so that a run that was interrupted can go on."""

import hashlib
import json
import shutil
import time
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from platformdirs import user_cache_path

from ethomata.errors import InputError
from ethomata.machine.codec import decode, encode
from ethomata.progress import say
from ethomata.saving import replacing
from ethomata.version import __version__

Value = TypeVar("Value")

WORTH_KEEPING_SECONDS = 0.3
_FORGOTTEN_AFTER_SECONDS = 7 * 24 * 3600


class Stages:
    """`identity` is all that the results depend on, so changed input finds nothing."""

    def __init__(self, identity: Iterable[bytes]) -> None:
        digest = hashlib.sha256(__version__.encode())
        for part in identity:
            digest.update(hashlib.sha256(part).digest())
        self._home = user_cache_path("ethomata") / "unfinished"
        self._folder = self._home / digest.hexdigest()[:32]

    def run(self, name: str, kind: type[Value], work: Callable[[], Value]) -> Value:
        """What an earlier run kept under this name, or else `work()`."""
        path = self._folder / f"{name}.npz"
        # What cannot be kept or read back is only done again.
        with suppress(OSError, EOFError, ValueError, TypeError, LookupError, zipfile.BadZipFile):
            with path.open("rb") as file, np.load(file, allow_pickle=False) as kept:
                value = decode(json.loads(kept["document"].tobytes()), kind, kept.__getitem__)
            say(f"Going on from an interrupted run: {name} is already done.")
            return value
        began = time.monotonic()
        value = work()
        if time.monotonic() - began >= WORTH_KEEPING_SECONDS:
            with suppress(OSError, InputError):
                self._keep(path, value, kind)
        return value

    def finish(self) -> None:
        """Forget this run's stages, and those of runs that were given up long ago."""
        shutil.rmtree(self._folder, ignore_errors=True)
        with suppress(OSError):
            for other in self._home.iterdir():
                if time.time() - other.stat().st_mtime > _FORGOTTEN_AFTER_SECONDS:
                    shutil.rmtree(other)

    def _keep(self, path: Path, value: object, kind: type) -> None:
        arrays: dict[str, Any] = {}

        def keep(array: Any) -> str:
            arrays[name := f"array{len(arrays)}"] = np.ascontiguousarray(array)
            return name

        document = np.frombuffer(json.dumps(encode(value, kind, keep)).encode(), np.uint8)
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with replacing(path) as file:
            np.savez(file, document=document, **arrays)
