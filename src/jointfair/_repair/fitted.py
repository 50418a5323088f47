"""A fitted repair: the coding of the attributes, and a map for each cell that was large enough."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointfair._audit.cohort import Cohort
from jointfair._errors import InputError
from jointfair._limits import MIN_SHOWN, option, whole_number
from jointfair._measure.sample import combine
from jointfair._measure.slices import slice_table, usable
from jointfair._measure.transport import Transport
from jointfair._table import Coding, Table

SCORE = "score"  # the key of the scores in every table of this package
_KNOTS = 128


@dataclass(frozen=True)
class Policy:
    """How a fitted repair is applied. See `jointfair.BarycenterRepair`."""

    amount: float
    split_ties: bool
    rng: int | np.random.Generator | None

    @classmethod
    def checked(cls, amount: object, split_ties: object, rng: object) -> "Policy":
        if not isinstance(amount, numbers.Real) or not 0 <= float(amount) <= 1:
            raise InputError(f"{option('amount')} must be a number from 0 to 1, not {amount!r}.")
        if not isinstance(split_ties, bool | np.bool_):
            raise InputError(f"{option('split_ties')} must be True or False, not {split_ties!r}.")
        seed = rng if isinstance(rng, np.random.Generator | None) else whole_number("rng", rng, 0)
        return cls(float(amount), bool(split_ties), seed)


@dataclass(frozen=True)
class Fitted:
    codings: tuple[Coding, ...]
    cells: np.ndarray  # (cells, attributes) codes, in the order of `transport`
    transport: Transport
    rows: int  # in those cells
    min_cell: int

    @classmethod
    def of(cls, table: Table, min_cell: object) -> "Fitted":
        least = whole_number("min_cell", min_cell, 1)
        cohort = Cohort.of(table, SCORE, len(table.codings), least)
        cell = np.where(usable(table, SCORE), cohort.retained.position[cohort.block], -1)
        cells = cohort.retained.levels
        del cohort  # it holds a sorted copy of the scores
        knots = slice_table(table, SCORE, cell, min(least, MIN_SHOWN), _KNOTS)
        share = knots.weight / knots.weight.sum()
        transport = Transport(knots.group, share, knots.mean, knots.sd == 0)
        return cls(table.codings, cells, transport, int(knots.rows.sum()), least)

    def cell_of(self, codes: Sequence[np.ndarray]) -> np.ndarray:
        """Each row's map, or -1 if it has none. A code of -1 is a level that was not fitted."""
        if not len(codes[0]):
            return np.zeros(0, np.int32)
        block, blocks = combine([column.astype(np.int32) + 1 for column in codes])
        known = {tuple(levels): c for c, levels in enumerate((self.cells + 1).tolist())}
        return np.array([known.get(tuple(b), -1) for b in blocks.tolist()], np.int32)[block]

    def apply(self, scores: np.ndarray, cell: np.ndarray, policy: Policy) -> np.ndarray:
        """The repaired scores, NaN where they were missing."""
        draws = np.random.default_rng(policy.rng).random(len(scores)) if policy.split_ties else None
        return blend(scores, self.transport.carry(scores, cell, draws), policy.amount)


def blend(scores: np.ndarray, repaired: np.ndarray, amount: float) -> np.ndarray:
    return (1 - amount) * scores + amount * repaired
