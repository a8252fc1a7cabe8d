"""The one way to compile a kernel: cached on disk, never stale, and free of the GIL."""

import ast
import hashlib
import inspect
import re
import threading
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
# Imports come before any definition, and parsing the rest would slow every start.
_TOP_LEVEL_END = re.compile(r"^(?:@|def |class )", re.MULTILINE)
# numba's cache folder is a global, and the parts of a job import their kernels on several threads.
_FOLDER_LOCK = threading.Lock()


@cache
def _own_imports(file: Path) -> list[Path]:
    """The files of vitalfew that a module's top level imports, in any form."""
    stems = []
    for statement in ast.parse(_TOP_LEVEL_END.split(file.read_text("utf-8"), 1)[0]).body:
        if isinstance(statement, ast.Import):
            stems += [_PACKAGE.parent.joinpath(*name.name.split(".")) for name in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            root = file.parents[statement.level - 1] if statement.level else _PACKAGE.parent
            module = root.joinpath(*(statement.module or "").split("."))
            stems += [module, *(module / name.name for name in statement.names)]
    own = (stem for stem in stems if stem.is_relative_to(_PACKAGE))
    files = (path for stem in own for path in (stem.with_suffix(".py"), stem / "__init__.py"))
    return [path for path in files if path.is_file()]


@cache
def _digest(file: Path) -> str:
    """Fingerprint of a module and all it imports from vitalfew: numba checks one file only."""
    files = [file]
    for importer in files:
        files += [path for path in dict.fromkeys(_own_imports(importer)) if path not in files]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: object) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: object) -> Any:
    """`numba.njit` with our cache. Options such as `inline` and `fastmath` pass through."""

    def compile_lazily(function: Function) -> Function:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        folder = cache_folder() / "kernels" / _digest(Path(inspect.getfile(function)))
        with _FOLDER_LOCK:
            users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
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

# Casts, typed as the plain values that they stand for in a kernel. `signed` and `flag` keep a
# callee to one signature, and `unsigned` spares an index the test for being negative.
flag = cast(Callable[[object], bool], np.bool_)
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
