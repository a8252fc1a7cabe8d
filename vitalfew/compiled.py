"""The one way to compile a kernel: cached on disk, never stale, and free of the GIL."""

import hashlib
import inspect
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
import numpy as np
from numba.core import event

from vitalfew.folders import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

FIRST_RUN_NOTICE = "Compiling kernels for this machine. It happens once and can take a minute."

_PACKAGE = Path(__file__).parent
_OWN_IMPORT = re.compile(rb"^from vitalfew\.([\w.]+) import", re.MULTILINE)


@cache
def _digest(file: Path) -> str:
    """Fingerprint of a module and all it imports from vitalfew: numba checks one file only."""
    source = file.read_bytes()
    digest = hashlib.sha256(source)
    for module in _OWN_IMPORT.findall(source):
        digest.update(_digest(_PACKAGE / f"{module.decode().replace('.', '/')}.py").encode())
    return digest.hexdigest()[:16]


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: object) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: object) -> Any:
    """`numba.njit` with our cache. Options such as `inline` and `fastmath` pass through."""

    def compile_lazily(function: Function) -> Function:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        users_folder = numba.config.CACHE_DIR
        digest = _digest(Path(inspect.getfile(function)))
        numba.config.CACHE_DIR = str(cache_folder() / "kernels" / digest)
        try:
            dispatcher.enable_caching()
        except RuntimeError:
            pass  # No folder is writable, so each process compiles for itself.
        finally:
            numba.config.CACHE_DIR = users_folder
        return cast(Function, dispatcher)

    return compile_lazily if function is None else compile_lazily(function)


# Lean kernels allocate nothing, and without reference counting it is cheap to hand them arrays.
LEAN = {"_nrt": False, "no_cfunc_wrapper": True, "fastmath": {"contract"}}
lean_kernel = kernel(**LEAN)
# Only kernels may call these two kinds. An entry from Python would double their compile time.
inner_kernel = kernel(**LEAN, no_cpython_wrapper=True)
inlined_kernel = kernel(**LEAN, no_cpython_wrapper=True, forceinline=True)

ANY_ORDER = {"reassoc", "contract", "nsz"}
"""A `fastmath` that lets sums use vector instructions, and still tells NaN from a number."""

# Casts, typed as the plain integers that they stand for in a kernel. `signed` keeps a callee to one
# signature, and `unsigned` spares an index the test for being negative.
signed = cast(Callable[[object], int], np.int64)
unsigned = cast(Callable[[object], int], np.uint64)


def on_first_compile(announce: Callable[[], object]) -> AbstractContextManager[object]:
    """Calls `announce` once if, within the block, a kernel is not found on disk."""
    announce_once = cache(announce)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            announce_once()

        def on_end(self, _: object) -> None:
            pass

    listening: AbstractContextManager[object] = event.install_listener("numba:compile", Listener())
    return listening
