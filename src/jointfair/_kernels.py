"""Compiled kernels, and their cache on disk."""

import functools
import gc
import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_KERNEL_FOLDERS = ("_core", "_inference")
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    # Sums may be reordered so that they vectorize. NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz"},
    # Inlining fixes that order: a fresh kernel and a cached one then agree to the last bit.
    "forceinline": True,
    # The rest leaves out code that no kernel needs, which the first run would wait for.
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def jit(function: Kernel) -> Kernel:
    """Compile on first use, release the GIL, and cache on disk if any cache folder is writable.

    A kernel cannot allocate, so its caller passes any scratch arrays.
    """
    assert function.__module__.split(".")[1] in _KERNEL_FOLDERS
    kernel: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    if kernel is not function:  # it is under NUMBA_DISABLE_JIT
        try:
            kernel._cache = _Cache(function)
        except RuntimeError:
            _Compiling.text = "compiling (no cache folder is writable; set NUMBA_CACHE_DIR)"
    return cast(Kernel, kernel)


def inlined(function: Kernel) -> Kernel:
    """A step of other kernels. Called from Python, it is plain Python."""
    assert function.__module__.split(".")[1] in _KERNEL_FOLDERS
    register_jitable(no_cpython_wrapper=True, **_OPTIONS)(function)
    return function


def awaits_cache(kernel: Any) -> bool:
    """Whether a kernel has a cache on disk, with nothing in it yet."""
    cache = getattr(kernel, "_cache", None)
    return isinstance(cache, _Cache) and cache.is_empty()


@functools.cache
def _source_stamp() -> bytes:
    """Of every file that a kernel can come from."""
    here = Path(__file__)
    files = [
        here,
        *sorted(f for name in _KERNEL_FOLDERS for f in here.with_name(name).glob("*.py")),
    ]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


class _Cache(FunctionCache):
    """Numba's own cache looks at one file's time and size, so it misses a change to a callee."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._cache_file._source_stamp = _source_stamp()

    def is_empty(self) -> bool:
        try:
            return not self._cache_file._load_index()
        except Exception:  # it is damaged
            return True

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()  # type: ignore[no-untyped-call]
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # the cache is only a convenience
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


class _Compiling(event.Listener):
    """Says once why the first run is slow. Numba raises the event only on a cache miss.

    It also pauses the garbage collector, which would take a fifth of the time.
    """

    text: str | None = "compiling for this machine; later runs skip this"
    _paused_for: object = None

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].__module__.startswith("jointfair"):
            if _Compiling.text:
                print(f"jointfair: {_Compiling.text}", file=sys.stderr, flush=True)
                _Compiling.text = None
            if gc.isenabled():
                self._paused_for = started.data["dispatcher"]
                gc.disable()

    def on_end(self, ended: Any) -> None:
        if ended.data["dispatcher"] is self._paused_for:
            self._paused_for = None
            gc.enable()


event.register("numba:compile", _Compiling())
