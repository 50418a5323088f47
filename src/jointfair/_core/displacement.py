"""How far a full repair would move each row.

A row's displacement r is its score z less the barycenter's mean over the ranks that z occupies in
its block. With w the rows' shares of the weight, the joint disparity is exactly Σ w r z, and its
gradient in a row's score is 2 w r. Tied rows move together.
"""

from dataclasses import dataclass

import numpy as np

from jointfair._core.codes import by_code
from jointfair._core.sorting import ascending, gather
from jointfair._kernels import jit


@dataclass(frozen=True)
class Steps:
    """The steps of the blocks' quantile functions, by block and then by score. A tie is one."""

    block: np.ndarray  # (steps,) ascending; a block without rows has none
    value: np.ndarray  # (steps,)
    share: np.ndarray  # (steps,) of all the weight
    low: np.ndarray  # (steps,) the rank, from 0 to 1 within the block, at which the step starts
    high: np.ndarray  # (steps,) and ends

    @classmethod
    def of(cls, block: np.ndarray, value: np.ndarray, weight: np.ndarray) -> "Steps":
        """From distinct (block, value) pairs in ascending order, with positive weights."""
        block = block.astype(np.int64, copy=False)
        ranks = np.zeros((2, len(block)))
        _rank(block, weight, np.bincount(block, weight), ranks)
        return cls(block, value, weight / weight.sum(), ranks[0], ranks[1])

    def barycenter(self, family: np.ndarray | None = None) -> np.ndarray:
        """(steps,) the mean, over each step's ranks, of the barycenter of its block's family.

        `family` (blocks,) has whole numbers from 0, in any order. Without it all blocks are one.
        """
        mass = np.bincount(self.block, self.share)
        kin = (
            np.zeros(len(mass), np.int64)
            if family is None
            else family[: len(mass)].astype(np.int64)
        )
        total = np.bincount(kin, mass)
        order = ascending(self.low)
        steps, part = (self.block, self.value, self.low, self.high), mass / (total[kin] + 1e-300)
        means, opened = np.empty(len(order)), np.empty((len(mass), 2))
        _sweep(steps, order, kin, part, np.zeros((len(total), 4)), opened, means)
        return means


def steps_of(
    scores: np.ndarray, block: np.ndarray, weight: np.ndarray | None = None
) -> tuple[Steps, np.ndarray]:
    """The steps, and (rows,) each row's step. Scores are finite, and weights positive."""
    order = ascending(scores)
    order = gather(order, by_code(gather(block, order)))
    value, owner = gather(scores, order).astype(float, copy=False), gather(block, order)
    new = np.append(True, (value[1:] != value[:-1]) | (owner[1:] != owner[:-1]))
    step = np.empty(len(order), np.int64)
    step[order] = np.cumsum(new) - 1
    mass = np.bincount(step, weight).astype(float, copy=False)
    return Steps.of(owner[new], value[new], mass), step


def displacement(
    scores: np.ndarray,
    block: np.ndarray,
    stratum: np.ndarray | None = None,
    weight: np.ndarray | None = None,
) -> np.ndarray:
    """(rows,) each score less the mean of its stratum's barycenter over the score's ranks.

    `block` (rows,) numbers the cells within strata from 0, and `stratum` (blocks,) their strata.
    A row of block -1 or of weight 0 takes no part, and gets 0.
    """
    used = block >= 0 if weight is None else (block >= 0) & (weight > 0)
    moved = np.zeros(len(scores))
    if used.any():
        steps, step = steps_of(scores[used], block[used], None if weight is None else weight[used])
        moved[used] = (steps.value - steps.barycenter(stratum))[step]
    return moved


@jit
def _rank(block: np.ndarray, weight: np.ndarray, total: np.ndarray, ranks: np.ndarray) -> None:
    """Fill `ranks` (2, steps), which starts as zeros, with where each step starts and ends."""
    reached = 0.0
    for s in range(len(block)):
        reached += weight[s]
        if s + 1 < len(block) and block[s + 1] == block[s]:
            rank = reached / total[block[s]]
            ranks[1, s] = ranks[0, s + 1] = rank if rank < 1.0 else 1.0
        else:
            ranks[1, s], reached = 1.0, 0.0


@jit
def _sweep(
    steps: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    order: np.ndarray,
    family: np.ndarray,
    part: np.ndarray,
    state: np.ndarray,
    opened: np.ndarray,
    means: np.ndarray,
) -> None:
    """Walk up the ranks. A barycenter jumps by a block's `part` of each jump in that block.

    A row of `state` is a family's lowest score, its barycenter's height above that, the area under
    the height, and the rank reached. `opened` has the height and area where a block's step began.
    """
    block, value, low, high = steps
    for s in range(len(block)):
        if s == 0 or block[s - 1] != block[s]:
            state[family[block[s]], 0] += part[block[s]] * value[s]
            opened[block[s], 0] = opened[block[s], 1] = 0.0
    for turn in range(2 * len(block)):  # each step's end, and then that of each block's last
        closing = turn >= len(block)
        s = turn - len(block) if closing else order[turn] - 1
        if s < 0 or (s + 1 == len(block) or block[s + 1] != block[s]) != closing:
            continue
        b, f = block[s], family[block[s]]
        state[f, 2] += state[f, 1] * (high[s] - state[f, 3])
        state[f, 3] = high[s]
        mean = (state[f, 2] - opened[b, 1]) / (high[s] - low[s]) if high[s] > low[s] else 0.0
        # Clipping undoes what rounding does to a very light step.
        mean = opened[b, 0] if mean < opened[b, 0] else state[f, 1] if mean > state[f, 1] else mean
        means[s] = state[f, 0] + mean
        if not closing:
            state[f, 1] += part[b] * (value[s + 1] - value[s])
            opened[b, 0], opened[b, 1] = state[f, 1], state[f, 2]
