"""The one form that the mathematics sees: sorted scores with masses, each in a block.

A block is one cell within one control stratum. Ties, weights, an engine's summary and a silo's
sketch all take this form.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jointfair._core.codes import combine, counted
from jointfair._core.design import Design
from jointfair._core.piles import SQUARE, WHOLE_SQUARE, Piles, Tally, people_in
from jointfair._core.quantiles import NONE, Curves
from jointfair._core.sorting import ascending, gather, sort
from jointfair._kernels import jit
from jointfair._threads import run_batches


@dataclass(frozen=True)
class Sample:
    """Entries in ascending order of score, and the blocks that they fall in."""

    values: np.ndarray  # (entries,)
    block: np.ndarray  # (entries,) index into `position`
    mass: np.ndarray  # (entries,), or NONE if each is one unweighted row
    square: np.ndarray  # (entries,) sum of squared weights, or NONE without weights
    position: np.ndarray  # where each original block is among those below; -1 if left out
    stratum: np.ndarray  # (blocks,) 0, 1, 2, ... ascending
    levels: np.ndarray  # (blocks, attributes) codes
    rows: np.ndarray  # (blocks,)
    entries: np.ndarray  # (blocks,)
    count: np.ndarray  # (entries,) rows, or NONE if each is one
    batches: tuple[list[slice], np.ndarray]  # of entries, as `counted` gives them for `block`
    piles: Piles | None = None
    tally: Tally | None = None  # if some cluster has several rows. Its weights are those of `mass`

    @classmethod
    def of(
        cls,
        scores: np.ndarray,
        block: np.ndarray,
        stratum: np.ndarray,
        levels: np.ndarray,
        *,
        weight: np.ndarray | None = None,
        rows: np.ndarray | None = None,
        square: np.ndarray | None = None,
        piles: Piles | None = None,
        tally: Tally | None = None,
    ) -> "Sample":
        """From finite scores and positive weights, as in a `Dataset`. Empty blocks are dropped."""
        unit = 1.0 if weight is None else weight.max()
        if tally is not None:
            tally = Tally(tally.totals.copy())
            tally.totals[[SQUARE, WHOLE_SQUARE]] /= unit**2
        if weight is not None and rows is None and weight.min() == unit:
            weight = None
        values, order = sort(scores)
        values[np.searchsorted(values, 0) : np.searchsorted(values, 0, "right")] = 0.0  # not -0.0
        mass = squares = NONE
        if weight is not None:
            if (values[1:] == values[:-1]).any():
                # Ties go by weight, so that no sum depends on the order of the rows.
                order = ascending(scores, ascending(weight))
            mass = gather(weight, order) / unit
            squares = mass**2 if square is None else gather(square, order) / unit**2
        elif rows is not None:
            mass = gather(rows, order).astype(float)

        sorted_block = gather(block.astype(np.min_scalar_type(len(levels))), order).astype(np.int32)
        piles, count = piles and piles[order], NONE if rows is None else gather(rows, order)
        del order
        batches = counted(sorted_block, len(levels))
        entries = batches[1].sum(axis=0)
        counts = entries if rows is None else np.bincount(block, rows, len(levels)).astype(np.int64)
        position = np.arange(len(levels))
        whole = cls(
            values,
            sorted_block,
            mass,
            squares,
            position,
            stratum,
            levels,
            counts,
            entries,
            count,
            batches,
            piles,
            tally,
        )
        return whole.only(entries > 0)

    def only(self, kept: np.ndarray) -> "Sample":
        """The sample of the blocks marked in `kept`. It shares the entries."""
        if kept.all():
            return self
        moved = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        return replace(
            self,
            position=moved[self.position],
            stratum=np.unique(self.stratum[kept], return_inverse=True)[1],
            levels=self.levels[kept],
            rows=self.rows[kept],
            entries=self.entries[kept],
            tally=self.tally and self.tally[kept],
        )

    def regrouped(self, stratum: np.ndarray, levels: np.ndarray) -> "Sample":
        """The sample in which the blocks have these codes. Those that then agree are one."""
        block, codes = combine([stratum, *levels.T])
        return replace(
            self,
            position=np.append(block, -1)[self.position].astype(np.int64),
            stratum=np.unique(codes[:, 0], return_inverse=True)[1],
            levels=codes[:, 1:],
            rows=np.bincount(block, self.rows).astype(np.int64),
            entries=np.bincount(block, self.entries).astype(np.int64),
            tally=self.tally and self.tally.pool(block),
        )

    def rescored(self, values: np.ndarray) -> "Sample":
        """The sample in which the entries have these scores."""
        order = np.argsort(values, kind="stable")
        mass, square, count = (
            p[order] if p.size else p for p in (self.mass, self.square, self.count)
        )
        piles = self.piles and self.piles[order]
        return replace(
            self,
            values=values[order],
            block=self.block[order],
            mass=mass,
            square=square,
            count=count,
            batches=counted(self.block[order], len(self.position)),
            piles=piles,
        )

    @cached_property
    def people(self) -> np.ndarray:
        """(blocks,) clusters, or else rows."""
        return people_in(self.rows, self.tally)

    @property
    def entry_people(self) -> np.ndarray:
        """(entries,) each one's part of its block's people."""
        each = np.append(self.people / self.rows, 0)[self.position][self.block]
        return each * self.count if self.count.size else each

    @property
    def independent_rows(self) -> np.ndarray:
        """(blocks,) Kish's effective number of clusters, or else of rows."""
        if self.tally is None:
            return self.curves.effective_rows
        return self.curves.mass**2 / self.tally.totals[SQUARE]

    @property
    def clusters(self) -> float | None:
        """Kish's effective number of them, over all the blocks."""
        if self.tally is None:
            return None
        return float(self.curves.mass.sum() ** 2 / self.tally.totals[WHOLE_SQUARE].sum())

    def pool(self, group: np.ndarray) -> Curves:
        """The curves of the scores pooled by `group`, which numbers the blocks 0, 1, 2, ..."""
        sizes = np.bincount(group, self.entries).astype(np.int64)
        start = np.cumsum(sizes) - sizes
        values = np.empty(sizes.sum())
        mass, square = (np.empty(len(values)) if x.size else NONE for x in (self.mass, self.square))
        target, (batches, counts) = (
            np.append(group, -1)[self.position].astype(np.int64),
            self.batches,
        )

        def deal(k: int) -> None:
            rows, ahead = batches[k], np.bincount(target + 1, counts[:k].sum(axis=0))[1:]
            entries = self.values[rows], self.mass[rows], self.square[rows]
            _scatter(
                entries,
                self.block[rows],
                target,
                start + ahead.astype(np.int64),
                (values, mass, square),
            )

        run_batches(deal, range(len(batches)), "Pooling")
        return Curves.of(values, start, start + sizes, mass, square)

    @cached_property
    def curves(self) -> Curves:
        """One curve per block."""
        return self.pool(np.arange(len(self.levels)))

    @cached_property
    def share(self) -> np.ndarray:
        """Each block's share of the total mass."""
        return self.curves.mass / self.curves.mass.sum()

    @property
    def center(self) -> float:
        """A typical score, to measure others from."""
        return float(self.curves.values[(self.curves.start[0] + self.curves.stop[0]) // 2])

    @cached_property
    def means(self) -> np.ndarray:
        """Each block's mean score, less `center`."""
        return self.curves.means(self.center)

    @property
    def variances(self) -> np.ndarray:
        return self.curves.moments[1]

    def spread(self, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean, less `center`, and the variance of the scores pooled by `group`."""
        share = np.bincount(group, self.share)
        mean = np.bincount(group, self.share * self.means) / share
        squares = self.variances + (self.means - mean[group]) ** 2
        return mean, np.bincount(group, self.share * squares) / share

    @property
    def variance(self) -> float:
        return float(self.spread(np.zeros_like(self.stratum))[1][0])

    @cached_property
    def stratum_variance(self) -> np.ndarray:
        return self.spread(self.stratum)[1]

    @property
    def precision(self) -> np.ndarray:
        """(strata,) one over each one's variance, or 0 where the score is constant."""
        variance = self.stratum_variance
        return np.divide(1, variance, out=np.zeros_like(variance), where=variance > 0)

    @cached_property
    def strata(self) -> Curves:
        """One curve per stratum, of all its scores pooled."""
        if self.stratum[-1] or self.mass.size or self.entries.sum() < len(self.values):
            return self.pool(self.stratum)
        return Curves(
            self.values, np.zeros(1, np.int64), self.entries.sum(keepdims=True), NONE, NONE
        )

    @cached_property
    def two_values(self) -> tuple[float, float] | None:
        """The lower and the higher score, if there are exactly two."""
        curves = self.curves
        low, high = curves.values[curves.start].min(), curves.values[curves.stop - 1].max()
        above_low = curves.search(np.array([low]), inclusive=True)
        if low == high or (above_low != curves.search(np.array([high]), inclusive=False)).any():
            return None
        return float(low), float(high)

    @cached_property
    def design(self) -> Design:
        return Design(self.stratum, self.levels, self.share)


@jit
def _scatter(
    entries: tuple[np.ndarray, np.ndarray, np.ndarray],
    block: np.ndarray,
    target: np.ndarray,
    cursor: np.ndarray,
    out: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Deal sorted entries to the groups `target[block]`, which leaves each group sorted.

    It is one pass of a counting sort. Group g fills `out` from `cursor[g]`, which advances.
    """
    values, mass, square = entries
    out_values, out_mass, out_square = out
    for i in range(len(values)):
        g = target[np.uint32(block[i])]
        if g >= 0:
            at = np.uint64(cursor[g])
            cursor[g] += 1
            out_values[at] = values[i]
            if len(mass):
                out_mass[at] = mass[i]
            if len(square):
                out_square[at] = square[i]
