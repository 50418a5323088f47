"""Work in batches, on all cores.

Batches give progress and Ctrl-C. Their sizes never depend on the number of threads, so neither do
the results.
"""

import functools
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from itertools import pairwise
from typing import TypeVar, cast

import numba
import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Out = TypeVar("Out")

THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_QUIET_SECONDS = 2.0  # a shorter job shows no progress bar
_BATCH_ROWS = 1 << 18  # enough to be worth a thread


@functools.cache
def _helpers() -> ThreadPoolExecutor:
    """They stay between calls, since starting a thread takes as long as a small batch."""
    return ThreadPoolExecutor(THREADS - 1, "jointfair")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.cache_clear)


def run_batches(work: Callable[[Item], Out], batches: Sequence[Item], label: str) -> list[Out]:
    """`work` on every batch, in order. If some fail, the first one's error is raised.

    The caller takes batches too, and never waits for a helper that is busy elsewhere, so calls may
    nest or overlap.
    """
    if len(batches) == 1:
        return [work(batches[0])]
    pending = deque(range(len(batches)))
    outcomes: dict[int, Out] = {}
    errors: dict[int, Exception] = {}

    def take_turns() -> Iterator[int]:
        """Yields once for each batch that has been started, by any thread."""
        passed = 0
        with suppress(IndexError):  # none is left
            while not errors:
                k = pending.popleft()
                try:
                    outcomes[k] = work(batches[k])
                except Exception as error:
                    errors[k] = error
                yield from range(passed, passed := k + 1)

    helping = [_helpers().submit(list, take_turns()) for _ in range(min(len(batches), THREADS) - 1)]
    try:
        list(tracked(take_turns(), len(batches), label))
    finally:
        pending.clear()
        for helper in helping:
            if not helper.cancel():
                helper.result()
    if errors:
        raise errors[min(errors)]
    return [outcomes[k] for k in range(len(batches))]


def alongside(work: Callable[[], Out], rows: int) -> Callable[[], Out]:
    """The call that gives the outcome of some work. On many `rows`, a helper starts on it now."""
    if rows < _BATCH_ROWS // 8 or THREADS < 2:
        return work
    outcome = _helpers().submit(work)
    return lambda: work() if outcome.cancel() else outcome.result()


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
