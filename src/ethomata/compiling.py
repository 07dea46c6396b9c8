"""How kernels are compiled: on first use, cached on disk, and free of the interpreter lock.

numba renews a cached kernel only when its own file changes, so a kernel calls kernels of its own file alone.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

from ethomata.progress import say

Function = TypeVar("Function", bound=Callable[..., Any])


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("ethomata."):
            self.said = True
            say("Compiling for this machine. This takes some seconds, once; the result is cached.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())


class _QuickCache(FunctionCache):
    """numba's own sets up its whole compiler before it loads a kernel, which costs every command half a second."""

    def load_overload(self: Any, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def _compiled(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    # On some clusters neither the install nor the user's cache folder can be written.
    with suppress(RuntimeError):
        compiled._cache = _QuickCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    return _compiled(function)


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered to use vector instructions. NaN and infinity keep their meaning."""
    return _compiled(function, fastmath={"reassoc", "contract", "arcp", "nsz"})
