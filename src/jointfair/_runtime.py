"""Compiled kernels, run in batches on a thread pool.

Batches give progress, Ctrl-C and fork safety. Their sizes never depend on the number of threads,
so neither do the results.
"""

import functools
import gc
import hashlib
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Out = TypeVar("Out")
Kernel = TypeVar("Kernel", bound=Callable[..., Any])

THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_KERNEL_FOLDERS = ("_core", "_inference")
_QUIET_SECONDS = 2.0  # a shorter job shows no progress bar
_BATCH_ROWS = 1 << 18  # enough to be worth a thread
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


def run_batches(work: Callable[[Item], Out], batches: Sequence[Item], label: str) -> list[Out]:
    """`work` on every batch, on all cores, in order."""
    if len(batches) == 1:
        return [work(batches[0])]
    threads = min(len(batches), THREADS)
    if threads < 2:
        return list(tracked(map(work, batches), len(batches), label))
    pool = ThreadPoolExecutor(threads)
    try:
        return list(tracked(pool.map(work, batches), len(batches), label))
    finally:
        pool.shutdown(cancel_futures=True)


def alongside(work: Callable[[], Out], rows: int) -> Callable[[], Out]:
    """The call that gives the outcome of some work. On many `rows`, it starts now, on one core."""
    if rows < _BATCH_ROWS // 8:
        return work
    pool = ThreadPoolExecutor(1)
    outcome = pool.submit(work)
    pool.shutdown(wait=False)
    return outcome.result


def slices(size: int, most: int = _BATCH_ROWS) -> list[slice]:
    """Batches of rows."""
    return [slice(first, min(first + most, size)) for first in range(0, size, most)]


def batches_of(work: np.ndarray, most: int = _BATCH_ROWS) -> list[slice]:
    """Runs of items that each take about `most` rows' work, or hold one larger item."""
    ends = np.flatnonzero(np.diff(np.cumsum(work) // most)) + 1
    return [slice(*pair) for pair in pairwise([0, *ends.tolist(), len(work)])]


def serial_blas() -> AbstractContextManager[object]:
    """Keeps the linear algebra library to one thread, while our own threads share the cores.

    Its threads would spend longer waiting for each other than our many small products take.
    """
    return cast(AbstractContextManager[object], _libraries().limit(limits=1, user_api="blas"))


@functools.cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def tracked(steps: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Pass `steps` through. Once they prove slow, a terminal shows a bar for the rest."""
    started, remaining = time.monotonic(), iter(steps)
    for done, step in enumerate(remaining, start=1):
        yield step
        if done < total and time.monotonic() - started > _QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import track

            console = Console(stderr=True)
            hidden = console.is_jupyter or not console.is_terminal
            yield from track(
                remaining, label, total, done, console=console, transient=True, disable=hidden
            )
            return
