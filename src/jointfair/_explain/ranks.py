"""Where each compared row stands: its block, its ranks there, its rank bin and its pile."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jointfair._core.displacement import Steps, steps_of
from jointfair._core.piles import Piles
from jointfair._core.sample import Sample
from jointfair._core.slices import to_angle
from jointfair._core.sorting import gather
from jointfair._data.clusters import pile_count, piles_of
from jointfair._data.cohort import Cohort
from jointfair._explain.reading import Inputs
from jointfair._limits import MAX_PILED_CELLS

_MOST_BINS = 32
_MOST_SLOTS = 1 << 16  # blocks × bins, unless each block has its fewest


@dataclass(frozen=True)
class Ranks:
    """All but `chosen` are about the rows that the joint disparity counts, in their own order."""

    chosen: np.ndarray | slice  # those rows, among all
    sample: Sample
    steps: Steps
    step: np.ndarray  # (rows,)
    share: np.ndarray  # (rows,) of the weight
    bins: int  # for each block. A small one leaves some empty
    step_slot: np.ndarray  # (steps,) block × bins + rank bin
    piles: Piles

    @classmethod
    def of(cls, inputs: Inputs, cohort: Cohort, rng: np.random.Generator) -> "Ranks":
        dataset, sample, block = inputs.dataset, cohort.retained, cohort.retained_block
        chosen = slice(None) if block.min() >= 0 else np.flatnonzero(block >= 0)
        weight = np.ones(len(block)) if dataset.weight is None else dataset.weight
        share, blocks = weight[chosen] / weight[chosen].sum(), len(sample.rows)
        uneven = None if dataset.weight is None else share
        steps, step = steps_of(dataset.score[chosen], block[chosen], uneven)

        # Bins narrow toward the ends, as the sampling error of a rank does.
        most = int(np.clip(_MOST_SLOTS // blocks, 4, _MOST_BINS))
        bins = np.clip(np.sqrt(sample.independent_rows), 2, most).astype(np.int32)
        angle = to_angle((steps.low + steps.high) / 2) * (1 - 1e-9)
        slot = (steps.block * bins.max()).astype(np.int32)
        slot += (angle * bins[steps.block]).astype(np.int32)

        if sample.tally is not None and dataset.identity is not None:
            piles = piles_of(dataset.identity, len(cohort.census.codes))[chosen]
        else:
            place = step
            if len(steps.value) < len(step):  # tied rows go by their content, not by their order
                key = inputs.contributions.dot(rng.normal(size=len(inputs.contributions.names)))
                place = _places(step, key[chosen], share)
            count = pile_count(min(blocks, MAX_PILED_CELLS))
            piles = Piles(rng.integers(count, size=len(step), dtype=np.int16)[place], count)
        return cls(chosen, sample, steps, step, share, int(bins.max()), slot, piles)

    @cached_property
    def slot(self) -> np.ndarray:
        """(rows,) each one's slot."""
        return gather(self.step_slot, self.step)

    @property
    def slots(self) -> int:
        return len(self.sample.rows) * self.bins


def _places(step: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """(rows,) each one's place in an order by `step`, then by a blend of the `keys`."""
    blend = sum(key / (np.abs(key).max() or 1) for key in keys) / (2 * len(keys) + 1)
    place = np.empty(len(step), np.int64)
    place[np.argsort(step + blend)] = np.arange(len(step))
    return place
