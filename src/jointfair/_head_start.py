"""On a command's first audit, a second process compiles half of the kernels into the cache.

Numba compiles on one core, and an audit needs that half late. Nothing waits for the process:
if it is late or fails, the audit compiles them itself.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from jointfair._core.design import Design
from jointfair._core.lattice import Lattice
from jointfair._core.quadrature import Quadrature
from jointfair._inference.null_distances import Distances, Nodes
from jointfair._inference.null_tables import Binned
from jointfair._inference.replicate_game import Game, play_replicates
from jointfair._kernels import awaits_cache
from jointfair._threads import THREADS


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
    """One draw of two cells, with the types of a real one, in the order that an audit needs."""
    share, one, cells = np.full(2, 0.5), np.ones(1), np.arange(2)
    binned = Binned(np.ones((2, 1)), np.zeros((1, 6)), one, None, None, one)
    distances = Distances.of(binned, share, cells[None], 1.0, Nodes.of(Quadrature.grid(1)))
    distances.add([binned.table[None]], np.zeros((1, 5, 2)))
    binned.draw(1, np.random.default_rng(0))

    design = Design(np.zeros(2, np.int64), cells[:, None], share)
    game = Game.of(design, Lattice.complete(design), None, one)
    game.play(np.zeros((1, 2, 1)), share[None], one)


if __name__ == "__main__":
    rehearse()
