"""What the AUC is made of: the weight of the other outcome that each row outscores in its group.

That is the row's placement, U. Ties count as half. One pass over sorted scores gives each row's
for one partition, or their sums for many overlapping groups.
"""

import numpy as np

from jointfair._core.piles import Piles
from jointfair._core.quantiles import NONE
from jointfair._core.sorting import ascending
from jointfair._kernels import jit


def placements(
    scores: np.ndarray, positive: np.ndarray, group: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """(rows,) each one's U. The rows are in any order, and `group` numbers them from 0."""
    order, placed = ascending(scores), np.empty(len(scores))
    groups, weights = np.arange(group.max() + 1)[:, None], (weight[order].astype(float), None)
    ranked, each = scores[order].astype(float, copy=False), np.empty(len(scores))
    placement_sums(ranked, positive[order], group[order], groups, weights, None, each)
    placed[order] = each
    return placed


def placement_sums(
    scores: np.ndarray,
    positive: np.ndarray,
    block: np.ndarray,
    groups: np.ndarray,
    weights: tuple[np.ndarray | None, np.ndarray | None],
    piles: Piles | None,
    each: np.ndarray = NONE,
) -> tuple[np.ndarray, np.ndarray]:
    """Sums of U in every group, with nothing kept for a row unless there is an `each` to fill.

    `scores` ascend. Row b of `groups` lists the groups that block b is in. `weights` are each
    entry's Σw and Σw². Returns (groups, outcome, 3): ΣwU, Σw²U and Σw²U²; and (piles, groups,
    outcome): ΣwU. `each` gets every entry's U in the last of its groups.
    """
    size = int(groups.max()) + 1
    sums, piled = np.zeros((size, 2, 3)), np.zeros((piles.count if piles else 0, size, 2))
    _sweep(
        (scores, positive.view(np.uint8), np.ascontiguousarray(block, np.int64)),
        (NONE if weights[0] is None else weights[0], NONE if weights[1] is None else weights[1]),
        piles.of_entry.astype(np.int16, copy=False) if piles else np.empty(0, np.int16),
        np.ascontiguousarray(groups, np.int64),
        (np.zeros((size, 2)), sums, piled, each),
    )
    return sums, piled


@jit
def _sweep(
    entries: tuple[np.ndarray, np.ndarray, np.ndarray],
    weights: tuple[np.ndarray, np.ndarray],
    pile: np.ndarray,
    groups: np.ndarray,
    out: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Half of a run of tied scores joins `below` before the run is placed, and half after."""
    scores, outcome, block = entries
    mass, square = weights
    below, sums, piled, each = out
    first = 0
    while first < len(scores):
        stop = first + 1
        while stop < len(scores) and scores[stop] == scores[first]:
            stop += 1
        tied = stop > first + 1
        for step in range(0 if tied else 1, 3 if tied else 2):
            for i in range(first, stop):
                w, y = mass[i] if mass.size else 1.0, outcome[i]
                ww = square[i] if square.size else w
                for k in range(groups.shape[1]):
                    g = groups[block[i], k]
                    if step != 1:
                        below[g, y] += w / 2
                        continue
                    beaten = below[g, 1 - y]
                    sums[g, y, 0] += w * beaten
                    sums[g, y, 1] += ww * beaten
                    sums[g, y, 2] += ww * beaten * beaten
                    if pile.size:
                        piled[pile[i], g, y] += w * beaten
                    if each.size:
                        each[i] = beaten
                    if not tied:
                        below[g, y] += w
        first = stop
