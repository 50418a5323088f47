"""The one pass over the rows that gives an attribute's HSIC, and all that its test needs."""

from functools import partial

import numpy as np

from jointfair._core.codes import members
from jointfair._dependence.features import CHUNK, Features, Size
from jointfair._dependence.shuffles import Unshuffled
from jointfair._threads import run_batches


def add_up_cells(other: Features, null: Unshuffled) -> tuple[float, Size]:
    """HSIC between the scores that `null` holds and `other`, and the size of `other`'s kernel.

    `null` is given each cell's sums on the way.
    """
    n, pile = len(null.scores), null.pile_of_rows()
    statistic = diagonal = mean = row_means = squares = 0.0  # the kernel has a block for each cell
    for cell in filter(len, members(other.variable.cells)):
        parts = [cell[rows] for rows in members(pile[cell]) if rows.size]
        piles, work = pile[[part[0] for part in parts]], partial(_sums, other, null)
        each = run_batches(work, parts, "Testing") if len(cell) > 8 * CHUNK else map(work, parts)
        moments, totals, crosses, pairs = map(np.array, zip(*each, strict=True))
        moment, total = moments.sum(axis=0) / n, totals.sum(axis=0) / n
        null.add(piles, crosses, pairs, total)
        statistic += float(((crosses.sum(axis=0) / n) ** 2).sum())
        diagonal += float(moment.trace())
        mean += float(total @ total)
        row_means += float(total @ moment @ total)
        squares += float(np.vdot(moment, moment))
    return statistic, Size.of(diagonal, mean, row_means, squares)


def _sums(other: Features, null: Unshuffled, rows: np.ndarray) -> list[np.ndarray]:
    """Σ g gᵀ, Σ g and Σ g fᵀ over some rows, then the last for every score they could be dealt."""
    sums = [np.zeros(())] * 4
    for first in range(0, len(rows), CHUNK):
        part = rows[first : first + CHUNK]
        g, dealt = other.at(part), null.dealt(part)
        own = g @ g.T, g.sum(axis=1), g @ null.scores.take(part, 0), g.astype(dealt.dtype) @ dealt
        sums = [total + each.astype(float) for total, each in zip(sums, own, strict=True)]
    return sums
