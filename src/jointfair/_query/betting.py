"""A confidence sequence for the largest gap between cell means, by betting.

Outputs lie in [0, 1] and arrive in rounds, one from each cell that has rows left. For cells a
and b, let D be a's output minus b's. If the mean of D is g, a gambler whose capital is multiplied
each round by (1 + λD) / (1 + λg) plays a fair game, and by Ville's inequality ever reaches 1/α with
probability at most α. So every g at which the capital is that large can be ruled out, whenever
we choose to look. The capital is spread over several stakes λ, since the best one is unknown.
"""

from dataclasses import dataclass, replace

import numpy as np

from jointfair._core.codes import by_code
from jointfair._inference.rules import Status, status_of
from jointfair._limits import MIN_SHOWN

STAKES = 0.97 / 1.7 ** np.arange(12)
# Large stakes win early or not at all, and early is when a head start saves the largest share.
LOG_SHARES = np.log(np.sqrt(STAKES) / np.sqrt(STAKES).sum())


@dataclass(frozen=True)
class Schedule:
    """The order in which rows are queried. It is fixed before any output is seen."""

    rows: np.ndarray
    cells: np.ndarray
    rounds: np.ndarray  # never falls

    @classmethod
    def draw(cls, rows: np.ndarray, cells: np.ndarray, rng: np.random.Generator) -> "Schedule":
        """Shuffle each cell's rows, and deal them in rounds while two cells have some left."""
        order = rng.permutation(rows.size)
        order = order[by_code(cells[order])]
        sizes = np.bincount(cells)
        rounds = np.arange(rows.size) - np.repeat(sizes.cumsum() - sizes, sizes)
        dealt = np.argsort(rounds, kind="stable")
        dealt = dealt[rounds[dealt] < np.sort(sizes)[-2]]
        order = order[dealt]
        return cls(rows[order], cells[order], rounds[dealt])


@dataclass(frozen=True)
class Evidence:
    """All that is kept of the answers. Each batch makes a new one, so none is ever half updated."""

    counts: np.ndarray  # (cells,) answers in finished rounds
    totals: np.ndarray  # (cells,) their sums
    winnings: np.ndarray  # (cells, cells, stakes): Σ log(1 + λD)
    waiting: np.ndarray  # the answers of an unfinished round
    looks: tuple[tuple[int, float, float], ...] = ((0, 0.0, 1.0),)  # answers so far, low, high

    @classmethod
    def empty(cls, n_cells: int) -> "Evidence":
        winnings = np.zeros((n_cells, n_cells, STAKES.size))
        return cls(np.zeros(n_cells, dtype=np.int64), np.zeros(n_cells), winnings, np.empty(0))

    @property
    def n_answers(self) -> int:
        return int(self.counts.sum()) + self.waiting.size

    def verdict(self, tolerance: float) -> Status:
        return status_of(*self.looks[-1][1:], tolerance)

    def after(
        self, answers: np.ndarray, schedule: Schedule, alpha: float, least: int = MIN_SHOWN
    ) -> "Evidence":
        """The evidence once the next rows of the schedule have these answers."""
        answers = np.concatenate([self.waiting, answers])
        start = int(self.counts.sum())
        stop = seen = start + answers.size
        if seen < schedule.rounds.size:
            stop = int(np.searchsorted(schedule.rounds, schedule.rounds[seen]))
        if stop == start:
            return replace(self, waiting=answers)
        rounds = schedule.rounds[start:stop] - schedule.rounds[start]
        table = np.full((rounds[-1] + 1, self.counts.size), np.nan)
        table[rounds, schedule.cells[start:stop]] = answers[: stop - start]
        # A pair with an empty cell places no bet.
        differences = np.nan_to_num(table[:, :, None] - table[:, None, :])
        won = np.stack([np.log1p(stake * differences).sum(axis=0) for stake in STAKES], axis=-1)
        counts, winnings = self.counts + np.isfinite(table).sum(axis=0), self.winnings + won
        look = (seen, *gap_interval(winnings, counts, alpha, least))
        totals = self.totals + np.nansum(table, axis=0)
        return Evidence(counts, totals, winnings, answers[stop - start :], (*self.looks, look))


def gap_interval(
    winnings: np.ndarray, counts: np.ndarray, alpha: float, least: int
) -> tuple[float, float]:
    """Bounds on the largest gap; each is ever wrong with probability at most alpha / 2."""
    shown = counts >= least  # fewer answers could be read back from the bounds
    pairs = np.outer(shown, shown) & ~np.eye(counts.size, dtype=bool)
    if not pairs.any():
        return 0.0, 1.0
    won, rounds = winnings[pairs], np.minimum.outer(counts, counts)[pairs]
    # Any ordered pair could push the lower bound too high, so they share its error rate. The
    # upper bound is too low only if it is for the one pair that truly lies furthest apart.
    n_pairs = counts.size * (counts.size - 1)
    low = _least_difference(won, rounds, 2 * n_pairs / alpha).max()
    high = -_least_difference(won, rounds, 2 / alpha).min() if shown.all() else 1.0
    return max(float(low), 0.0), float(high)


def _least_difference(winnings: np.ndarray, rounds: np.ndarray, capital: float) -> np.ndarray:
    """For each pair, the mean difference below which the gambler holds at least `capital`."""
    lead = winnings + LOG_SHARES - np.log(capital)
    n = rounds[:, None]
    # Start where one stake alone reaches the capital. The log capital is convex and falling in
    # g, so Newton's steps approach the root from below and every one is a valid bound.
    bound = np.maximum((np.expm1(lead / n) / STAKES).max(axis=1), -1.0)
    for _ in range(4):
        odds = 1 + STAKES * bound[:, None]
        parts = np.exp(lead - n * np.log(odds))
        total = parts.sum(axis=1)
        slope = (parts * n * STAKES / odds).sum(axis=1) / total
        bound = np.maximum(bound + np.log(total) / slope, -1.0)
    return bound
