"""Every sum over the rows that `explain` needs, from one pass over the contributions.

Here w is a row's share of the weight, r its displacement, and φ its contributions: centred, and on
the scale of the score.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointfair._core.parts import add_rows
from jointfair._data.cohort import Cohort
from jointfair._explain.contributions import Contributions
from jointfair._explain.link import Link
from jointfair._explain.ranks import Ranks
from jointfair._explain.reading import Inputs
from jointfair._threads import run_batches

_MOST_ENTRIES = 1 << 24  # in the batches' tables together


@dataclass(frozen=True)
class Sums:
    """The last axis of each is the features."""

    plain: np.ndarray  # (factors,) Σ factor × φ over the compared rows
    by_pile: np.ndarray  # (piles,) Σ w r φ
    by_slot: np.ndarray  # (slots,) Σ w φ
    by_block: np.ndarray  # (the census's blocks,) Σ w φ, small cells included
    block_share: np.ndarray  # (the census's blocks,) Σ w, without that last axis


def feature_sums(
    inputs: Inputs, cohort: Cohort, ranks: Ranks, moved: np.ndarray, factors: np.ndarray
) -> Sums:
    """`moved` is (compared rows,) w r, and `factors` is (compared rows, factors)."""
    census, chosen, given = cohort.census, ranks.chosen, inputs.dataset.weight
    weight = np.ones(len(census.block)) if given is None else given
    share = weight = weight / weight[chosen].sum()

    def among_all(values: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
        if isinstance(chosen, slice):
            return values
        out = np.zeros(len(share), values.dtype) if others is None else others
        out[chosen] = values
        return out

    # The table's rows: the means, the factors, the piles, the slots, and the blocks left out.
    edges = np.cumsum([1, factors.shape[1], ranks.piles.count, ranks.slots, len(census.codes)])
    slots = (
        among_all(edges[2] + ranks.slot, np.where(census.usable, edges[3] + census.block, -1)),
        edges[1] + among_all(ranks.piles.of_entry),
    )
    scaled = [among_all(moved), *map(among_all, factors.T)]
    if inputs.link != Link():
        slopes = inputs.link.slopes(inputs.totals, ranks.share @ inputs.totals[chosen])
        scaled, weight = [factor * slopes for factor in scaled], share * slopes
    table = _table(
        inputs.contributions,
        slots,
        [weight, scaled[0], among_all(ranks.share), *scaled[1:]],
        edges[-1],
    )
    centred = table[:, :-1] - table[:, -1:] * table[0, :-1]

    _, plain, by_pile, by_slot, by_block = np.split(centred, edges[:-1])
    inside = ranks.sample.position >= 0
    by_block[inside] = by_slot.reshape(inside.sum(), ranks.bins, -1).sum(axis=1)
    block_share = (
        census.scored if given is None else np.bincount(census.block, given * census.usable)
    )
    return Sums(plain, by_pile, by_slot, by_block, block_share / block_share[inside].sum())


def adding_up(parts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Rounded contributions miss the score a little. Each row of parts takes that up pro rata."""
    sizes = np.abs(parts).sum(axis=1)
    missed = np.divide(totals - parts.sum(axis=1), sizes, out=np.zeros(len(sizes)), where=sizes > 0)
    return parts + np.abs(parts) * missed[:, None] + 0.0


def _table(
    contributions: Contributions,
    slots: Sequence[np.ndarray],
    factors: Sequence[np.ndarray],
    size: int,
) -> np.ndarray:
    """`add_rows` over all the rows. They count from one of them, so a constant adds exactly 0."""
    first, width = int(np.argmax(slots[0] >= 0)), len(contributions.names) + 1
    origin = contributions.rows(slice(first, first + 1))[0].astype(float)

    def add(batch: slice) -> np.ndarray:
        out, row = np.zeros((size, width)), np.empty(width)
        for chunk in contributions.chunks(batch):
            values = np.asarray(contributions.rows(chunk), float).view()
            values.flags.writeable = False  # as the caller's may be; Numba would compile both kinds
            slot, factor = (np.array([x[chunk] for x in each]) for each in (slots, factors))
            add_rows(values, origin, slot.T, factor.T, row, out)
        return out

    most = int(np.clip(_MOST_ENTRIES // (size * width), 1, 16))
    return np.sum(run_batches(add, contributions.batches(most), "Features"), axis=0)
