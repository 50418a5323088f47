"""Random tables of blocks by score bins, as they would be under parity.

The bins are cut without looking at who is in which block. A permutation of the rows is then a
random table with fixed margins, and a test on such tables is still exact.
"""

from dataclasses import dataclass

import numpy as np

from jointfair._core.normal import normal_score
from jointfair._core.quantiles import Curves
from jointfair._inference.random import NORMAL_KNOTS, STEP, hypergeometric, scramble, stream_seed
from jointfair._kernels import jit

# With more rows than this per table entry, drawing beats shuffling. Both give the same law, so
# only `benchmarks/speed.py` can show it wrong.
_ROWS_PER_ENTRY = 25
_MOST_SHUFFLED = 2**28 - 1  # a pick multiplies the rows by 36 random bits
_MOST_ROWS = 10**9  # beyond, differences of log-factorials lose their digits


@dataclass(frozen=True)
class Binned:
    """One stratum's scores in bins."""

    table: np.ndarray  # (blocks, bins) mass
    # (bins, 6) each bin's lowest and highest score: less a typical one; as normal scores; and
    # as the normal scores that the bin spans if its ties are spread out
    ends: np.ndarray
    middle: np.ndarray  # (bins,) the normal score of its middle rank
    chances: np.ndarray | None  # (blocks, bins) expected rows, if rows are not exchangeable
    row_weight: np.ndarray | None  # (blocks, bins)
    highest: np.ndarray  # (bins,) score

    @classmethod
    def of(
        cls, pooled: Curves, blocks: Curves, rows: np.ndarray, even_bins: int, exchangeable: bool
    ) -> "Binned":
        """`pooled` is the one curve of all the `blocks`, which have `rows` rows."""
        highest, typical = cls.edges(pooled, rows.sum(), even_bins)
        after = pooled.search(highest[:-1], inclusive=True)[0]
        ends = np.column_stack([pooled.values[np.append(pooled.start, after)], highest])

        first, last = (_rank(pooled, ends.ravel(), side).reshape(-1, 2) for side in (False, True))
        ranks = normal_score((first + last) / 2)
        reach = normal_score(np.column_stack([first[:, 0], last[:, 1]]))
        # An end bin reaches as far out as in, or its steep slope would magnify its noise.
        reach[0, 0], reach[-1, 1] = ranks[0].sum() - reach[0, 1], ranks[-1].sum() - reach[-1, 0]
        table = np.diff(blocks.before(blocks.search(highest, inclusive=True))[0], prepend=0)
        scales = np.hstack([ends - typical, ranks, reach])
        middle = normal_score((first[:, 0] + last[:, 1]) / 2)
        if exchangeable and rows.sum() < _MOST_ROWS:
            return cls(table, scales, middle, None, None, highest)

        # Under parity every block fills the bins as the pool does, but with its own weights.
        reached = blocks.up_to(last[:, 1], whole_rows=False)
        mass, square = (np.diff(part, prepend=0) for part in reached)
        usable = (mass > 0) & (square > 0)
        row_weight = np.divide(square, mass, out=np.ones_like(mass), where=usable)
        return cls(table, scales, middle, mass * usable / row_weight, row_weight, highest)

    @staticmethod
    def edges(pooled: Curves, rows: float, even_bins: int) -> tuple[np.ndarray, float]:
        """Each bin's highest score, and a typical score."""
        # Even bins in the middle, halving toward the tails until one holds a single row.
        halvings = max(int(np.log2(rows / even_bins)) + 1, 0)
        tail = 0.5 ** np.arange(halvings, 0, -1) / even_bins
        probs = np.concatenate([tail, np.arange(1, even_bins) / even_bins, 1 - tail[::-1], [1]])
        marks = pooled.values[np.append(pooled.index(probs)[0, :-1], pooled.stop - 1)]
        tied = (
            _rank(pooled, marks, True) - _rank(pooled, marks, False) > np.diff(probs, prepend=0) / 4
        )
        below = pooled.search(marks[tied], inclusive=False)[0] - 1  # a large tie gets its own bin
        highest = np.union1d(marks, pooled.values[below[below >= pooled.start]])
        return highest, float(marks[len(marks) // 2])

    def draw(self, draws: int, rng: np.random.Generator) -> np.ndarray:
        """(draws, blocks, bins) tables under parity."""
        if self.chances is not None and self.row_weight is not None:
            rows = self.chances.sum(axis=1)
            counts = np.maximum(np.rint(rows), 1).astype(np.int64)
            drawn = rng.multinomial(counts, self.chances / rows[:, None], (draws, len(rows)))
            return drawn * self.row_weight
        sizes, totals = (np.rint(self.table.sum(axis=k)).astype(np.int64) for k in (1, 0))
        tables = np.empty((draws, *self.table.shape))
        if sizes.sum() > min(_ROWS_PER_ENTRY * self.table.size, _MOST_SHUFFLED):
            _deal(
                totals,
                sizes,
                NORMAL_KNOTS,
                stream_seed(rng),
                np.empty((len(totals) + 2, draws)),
                tables,
            )
            return tables
        bins = np.repeat(np.arange(len(totals), dtype=np.uint16), totals)
        largest = int(sizes.argmax())
        picks = np.empty(sizes.sum() - sizes[largest], np.uint32)
        scratch = (np.empty_like(bins), picks, np.empty(len(totals), np.int32))
        _shuffle(bins, totals, sizes, largest, stream_seed(rng), scratch, tables)
        return tables


def _rank(pooled: Curves, scores: np.ndarray, inclusive: bool) -> np.ndarray:
    """The share of the one curve that is below each score, or also at it."""
    return pooled.before(pooled.search(scores, inclusive=inclusive))[0][0] / pooled.mass[0]


@jit
def _deal(
    totals: np.ndarray,
    sizes: np.ndarray,
    knots: np.ndarray,
    seed: np.ndarray,
    left: np.ndarray,
    tables: np.ndarray,
) -> None:
    """Fill `tables` (draws, blocks, bins) with these margins, entry by entry (Patefield, 1981).

    An entry must wait for the one before it, so all the tables advance together. The rows of
    `left` are what each bin has left, then what the block still wants and among how many.
    """
    state, everyone, wanted, among = seed[0], 0.0, len(totals), len(totals) + 1
    for b in range(len(totals)):
        everyone += totals[b]
        for d in range(len(tables)):
            left[b, d] = totals[b]
    for s in range(len(sizes)):
        for d in range(len(tables)):
            left[wanted, d], left[among, d] = sizes[s], everyone
        for b in range(len(totals)):
            for d in range(len(tables)):
                state += STEP
                taken = tables[d, s, b] = hypergeometric(
                    left[b, d], left[among, d], left[wanted, d], knots, scramble(state)
                )
                left[among, d] -= left[b, d]
                left[b, d] -= taken
                left[wanted, d] -= taken
        everyone -= sizes[s]


@jit
def _shuffle(
    bins: np.ndarray,
    totals: np.ndarray,
    sizes: np.ndarray,
    largest: int,
    seed: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
    tables: np.ndarray,
) -> None:
    """Fill `tables` (draws, blocks, bins) by dealing the rows' `bins` to blocks of these `sizes`.

    Rows are drawn without replacement, and the `largest` block just takes what is left of the bins'
    `totals`. A table's random numbers are made in one loop, which vectorizes.
    """
    urn, picks, counts = scratch
    state, rows = seed[0], np.uint64(len(bins))
    for draw in range(len(tables)):
        for i in range(np.uint64(len(picks))):
            state += STEP
            picks[i] = (scramble(state) >> np.uint64(28)) * (rows - i) >> np.uint64(36)
        for i in range(rows):
            urn[i] = bins[i]
        for b in range(len(totals)):
            tables[draw, largest, b], counts[b] = totals[b], 0
        drawn = np.uint64(0)
        for s in range(len(sizes)):
            if s == largest:
                continue
            for _ in range(sizes[s]):
                pick = picks[drawn]
                drawn += np.uint64(1)
                counts[urn[pick]] += 1
                urn[pick] = urn[rows - drawn]
            for b in range(len(totals)):
                tables[draw, s, b] = counts[b]
                tables[draw, largest, b] -= counts[b]
                counts[b] = 0
