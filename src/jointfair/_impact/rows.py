"""A regression's rows, in chunks that each lie in one cell and fit the processor's cache.

So a group's intercept needs no column, and memory does not grow with rows times columns.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import accumulate

import numpy as np
from scipy import sparse

from jointfair._core.codes import members
from jointfair._impact.factors import Factor
from jointfair._threads import run_batches

PILES = 4096  # up to this many clusters have one each
_CHUNK = 4096
_BATCHES = 8
_KEPT_BYTES = 600 << 20  # of columns; the others are made again for each pass
_THREADED_ROWS = 100_000


@dataclass(frozen=True)
class Chunk:
    block: int
    entries: np.ndarray  # (rows,) places in the dataset
    x: np.ndarray  # (1 + columns, rows): ones, then the factors' columns
    y: np.ndarray
    weight: np.ndarray
    square: np.ndarray  # the sum of an entry's squared weights
    pile: np.ndarray | None


# A chunk's part of some sums: first a vector that is kept by block, then any that are not.
Work = Callable[[Chunk], Sequence[np.ndarray]]


@dataclass(frozen=True)
class Rows:
    """The arrays run over a dataset's entries. Weights average 1 a row."""

    factors: Sequence[Factor]
    block: np.ndarray  # −1 for an entry that is not used
    y: np.ndarray
    weight: np.ndarray
    square: np.ndarray
    pile: np.ndarray | None
    _kept: dict[int, Chunk] = field(default_factory=dict)

    @cached_property
    def blocks(self) -> int:
        return int(self.block.max()) + 1

    @cached_property
    def piles(self) -> int:
        return 0 if self.pile is None else int(self.pile.max()) + 1

    @cached_property
    def owner(self) -> np.ndarray:
        """(columns,) the factor that each belongs to."""
        return np.repeat(np.arange(len(self.factors)), [f.width for f in self.factors]).astype(int)

    @cached_property
    def parts(self) -> list[np.ndarray]:
        """Each chunk's entries."""
        return [
            part
            for own in members(self.block + 1)[1:]
            for part in np.array_split(own, -(-len(own) // _CHUNK))
        ]

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, self.parts))]

    @cached_property
    def _room(self) -> np.ndarray:
        """For the columns that are kept. One large array costs the system far less than many."""
        return np.empty(min(self._starts[-1] * (1 + len(self.owner)), _KEPT_BYTES // 8))

    @property
    def large(self) -> bool:
        return len(self.y) >= _THREADED_ROWS

    def chunk(self, k: int) -> Chunk:
        if k in self._kept:
            return self._kept[k]
        entries = self.parts[k]
        height, row = 1 + len(self.owner), 1
        room = self._room[height * self._starts[k] : height * self._starts[k + 1]]
        kept = len(room) == height * len(entries)
        x = (room if kept else np.empty(height * len(entries))).reshape(height, -1)
        x[0] = 1
        for factor in self.factors:
            factor.fill(entries, x[row : row + factor.width])
            row += factor.width
        y, weight = self.y[entries], self.weight[entries]
        square = weight if self.square is self.weight else self.square[entries]
        pile = None if self.pile is None else self.pile[entries]
        chunk = Chunk(int(self.block[entries[0]]), entries, x, y, weight, square, pile)
        if kept:
            self._kept[k] = chunk
        return chunk

    def totals(self, works: Sequence[Work]) -> list[list[np.ndarray]]:
        """Each work's sums, from one pass. The first of them is (blocks, length)."""

        def run(batch: np.ndarray) -> list[tuple[dict[int, np.ndarray], list[np.ndarray]]]:
            sums: list[tuple[dict[int, np.ndarray], list[np.ndarray]]] = [({}, []) for _ in works]
            for chunk in map(self.chunk, batch.tolist()):
                for work, (by_block, overall) in zip(works, sums, strict=True):
                    own, *shared = work(chunk)
                    by_block[chunk.block] = by_block.get(chunk.block, 0) + own
                    overall[:] = map(np.add, overall, shared) if overall else shared
            return sums

        if not works or not self._room.size:  # the room is made here, before threads share it
            return []
        count = min(_BATCHES if self.large else 1, len(self.parts))
        batches = np.array_split(np.arange(len(self.parts)), count)
        totals = []
        for done in zip(*run_batches(run, batches, "Regression"), strict=True):
            by_block = np.zeros((self.blocks, len(next(iter(done[0][0].values())))))
            for own, _ in done:
                by_block[list(own)] += list(own.values())
            overall = (reduce(np.add, each) for each in zip(*(d[1] for d in done), strict=True))
            totals.append([by_block, *overall])
        return totals

    def thinned(self, step: int) -> "Rows":
        """About one row in `step`, with each block's weight and mean kept.

        It serves for a start.
        """
        block, y, weight = (
            np.full_like(self.block, -1),
            np.zeros(len(self.y)),
            np.zeros(len(self.y)),
        )
        order = np.concatenate(self.parts)
        for own in np.split(order, np.flatnonzero(np.diff(self.block[order])) + 1):
            some, whole = own[:: min(step, len(own) // 500 + 1)], self.weight[own]
            block[some] = self.block[own[0]]
            weight[some] = self.weight[some] * whole.sum() / self.weight[some].sum()
            y[some] = (
                self.y[some] + (whole @ self.y[own] - weight[some] @ self.y[some]) / whole.sum()
            )
        return replace(self, block=block, y=y, weight=weight, square=weight, pile=None, _kept={})

    def by_pile(self, chunk: Chunk, columns: np.ndarray, factor: np.ndarray) -> np.ndarray:
        """(piles, k) sums of `factor` (rows,) times the `columns` (k, rows)."""
        rows = len(factor)
        dealt = sparse.csc_array((factor, chunk.pile, np.arange(rows + 1)), (self.piles, rows))
        return np.asarray(dealt @ columns.T)


def gram(columns: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Σ weight · x x' over the rows of `columns` (k, rows)."""
    scaled = columns * np.sqrt(weight)
    return np.asarray(scaled @ scaled.T)


def whitening(products: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a Gram matrix: (k, rank) directions that make it the identity, and its null space.

    `scale` is each column's own sum of squares, against which nothing is told from rounding.
    """
    unit = 1 / np.sqrt(np.where(scale > 0, scale, 1))
    lengths, vectors = np.linalg.eigh(products * unit * unit[:, None])
    kept, vectors = lengths > 1e-11, vectors * unit[:, None]
    return vectors[:, kept] / np.sqrt(lengths[kept]), vectors[:, ~kept]
