"""How kernels are compiled: on first use, cached on disk, and free of the interpreter lock.

numba renews a cached kernel only when its own file changes, so a kernel calls kernels of its own file alone.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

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


def _compiled(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        # Neither the install nor the user's cache folder can be written, as on some clusters.
        return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    return _compiled(function)


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered to use vector instructions. NaN and infinity keep their meaning."""
    return _compiled(function, fastmath={"reassoc", "contract", "arcp", "nsz"})
