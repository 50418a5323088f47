"""Monotone maps that carry each cell's scores onto the barycenter of all the cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jointfair._core.codes import members
from jointfair._core.slices import prob_spans, starts
from jointfair._threads import batches_of, run_batches


@dataclass(frozen=True)
class Transport:
    """One knot for each slice of each cell, in order. All else follows from these."""

    cell: np.ndarray  # 0, 1, 2, ...
    share: np.ndarray  # of everyone's weight
    score: np.ndarray  # the slice's mean
    tied: np.ndarray  # whether everyone in the slice has that score

    def carry(self, scores: np.ndarray, cell: np.ndarray, draws: np.ndarray | None) -> np.ndarray:
        """The repaired scores. Cell -1 has no map of its own, and takes that of the pooled scores.

        Without `draws`, a tie goes to the mean of the barycenter over the ranks that it spans.
        With them, uniform on (0, 1), each row of a tie takes one of those probabilities.
        """
        knots, target = self._with_pool, self._targets
        first = np.append(starts(knots.cell), len(knots.cell))
        lowest, highest = self.score.min(), self.score.max()
        repaired = np.empty(len(scores))
        groups = members(cell + 1, len(first) - 1)
        sizes = np.array([len(rows) for rows in groups])

        def move(c: int) -> None:
            rows, own = groups[c], slice(first[c], first[c + 1])
            given, x, y = scores[rows], knots.score[own], target[own]
            # Past its own knots, a map heads for the outermost knot of any cell, which stays put.
            # Past that it has slope 1. So a probability stays a probability.
            left, right = [lowest] * int(lowest < x[0]), [highest] * int(highest > x[-1])
            moved = np.interp(given, np.r_[left, x, right], np.r_[left, y, right])
            moved += given - np.clip(given, lowest, highest)
            if draws is not None:
                knot = np.minimum(np.searchsorted(x, given), len(x) - 1) + own.start
                split = knots.tied[knot] & (knots.score[knot] == given)
                low, high = (ends[knot[split]] for ends in knots._spans)
                moved[split] = self._at(low + (high - low) * draws[rows[split]])
            repaired[rows] = moved

        present = np.flatnonzero(sizes)
        batches = [present[some] for some in batches_of(sizes[present])]
        run_batches(lambda cells: list(map(move, cells)), batches, "Repairing")
        return repaired

    def outside(self, scores: np.ndarray, cell: np.ndarray) -> np.ndarray:
        """Which scores lie beyond the outermost knots of their map."""
        knots = self._with_pool
        first = starts(knots.cell)
        lowest, highest = knots.score[first], knots.score[np.roll(first, -1) - 1]
        return (scores < lowest[cell + 1]) | (scores > highest[cell + 1])

    @property
    def tie_disparity(self) -> float:
        """The joint disparity that a full repair leaves by keeping equal scores equal."""
        edges, height = self._barycenter
        low, high = (np.searchsorted(edges, ends[self.tied]) for ends in self._spans)
        share = np.bincount(self.cell, self.share)[self.cell][self.tied]
        target = self._targets[-len(self.cell) :][self.tied] - height[0]

        def moment(power: int) -> np.ndarray:
            """At each step of the barycenter: Σ share × target^power, over the ties there."""
            opened, closed = (
                np.bincount(i, share * target**power, len(edges)) for i in (low, high)
            )
            return np.cumsum(opened - closed)[:-1]

        above, tied, first, second = height - height[0], moment(0), moment(1), moment(2)
        variance = second - 2 * first * above + tied * above**2 - (first - tied * above) ** 2
        left = float((np.diff(edges) * variance).sum())
        return left if left > 1e-14 * above[-1] ** 2 else 0.0

    @cached_property
    def _spans(self) -> tuple[np.ndarray, np.ndarray]:
        return prob_spans(self.share, self.cell)

    @cached_property
    def _barycenter(self) -> tuple[np.ndarray, np.ndarray]:
        """A step function: the probabilities at which it steps, and its height in between."""
        low, first = self._spans[0], starts(self.cell)
        jump = np.diff(self.score, prepend=0.0)
        jump[first] = self.score[first] - self.score.min()
        edges, step = np.unique(np.append(low, 1.0), return_inverse=True)
        share = np.bincount(self.cell, self.share)[self.cell]
        height = np.cumsum(np.bincount(step[:-1], share * jump, len(edges)))[:-1]
        return edges, np.minimum(self.score.min() + height, self.score.max())

    def _at(self, probs: np.ndarray, side: str = "right") -> np.ndarray:
        edges, height = self._barycenter
        return height[np.searchsorted(edges[1:-1], probs, side)]  # type: ignore[call-overload]

    @cached_property
    def _with_pool(self) -> "Transport":
        """The mixture of all the cells as cell 0, ahead of the others."""
        score, knot = np.unique(self.score, return_inverse=True)
        return Transport(
            np.append(np.zeros(len(score), np.int64), self.cell + 1),
            np.append(np.bincount(knot, self.share), self.share),
            np.append(score, self.score),
            np.append(np.bincount(knot, self.tied) > 0, self.tied),
        )

    @cached_property
    def _targets(self) -> np.ndarray:
        """The mean of the barycenter over the probabilities of each knot of `_with_pool`."""
        (edges, height), (low, high) = self._barycenter, self._with_pool._spans
        area = np.append(0.0, np.cumsum(np.diff(edges) * (height - height[0])))
        under = np.interp(high, edges, area) - np.interp(low, edges, area)
        mean = height[0] + under / np.maximum(high - low, 1e-300)
        # Clipping keeps the targets in order, whatever rounding does to a very light slice.
        return np.clip(mean, np.minimum(self._at(low), top := self._at(high, "left")), top)
