"""On a command's first audit, a second process compiles the bootstrap's kernels into the cache.

Numba compiles on one core, and an audit needs these kernels last. Nothing waits for the process:
if it is late or fails, the audit compiles them itself.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from jointfair._core.design import Design
from jointfair._core.lattice import Lattice
from jointfair._core.quantiles import equal_steps
from jointfair._inference.replicate_game import Game, play_replicates
from jointfair._inference.row_resampling import Spacings
from jointfair._runtime import THREADS, awaits_cache


@contextmanager
def head_start() -> Iterator[None]:
    if THREADS < 2 or not awaits_cache(play_replicates):
        yield
        return
    null = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", __name__]  # -P keeps the user's folder off the path
    with subprocess.Popen(command, stdin=null, stdout=null, stderr=null) as process:
        try:
            yield
        finally:
            process.kill()


def rehearse() -> None:
    """One replicate of two cells, with the types of a real one."""
    share, one = np.full(2, 0.5), np.ones(1)
    design = Design(np.zeros(2, np.int64), np.arange(2)[:, None], share)
    game = Game.of(design, Lattice.complete(design), None, one)
    game.play(np.zeros((1, 2, 1)), share[None], one)
    Spacings.of(equal_steps(np.zeros((2, 3))), share, one / 2).draw(1, np.random.default_rng(0))


if __name__ == "__main__":
    rehearse()
