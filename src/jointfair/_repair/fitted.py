"""A fitted repair: the coding of the attributes, and a map for each cell that was large enough."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from jointfair._core.codes import combine, members
from jointfair._core.disclosure import smallest_slice
from jointfair._core.slices import slice_scores
from jointfair._core.sorting import gather
from jointfair._data.cohort import Cohort
from jointfair._data.dataset import Coding, Dataset
from jointfair._repair.settings import Policy
from jointfair._repair.transport import Transport

_KNOTS = 128  # a cell's most; `benchmarks/repair.py` shows what disparity they leave


@dataclass(frozen=True)
class Fitted:
    """Each control stratum has its own barycenter.

    A row's map is its cell's number. A row in no fitted cell has -1 - its stratum's number, for the
    map of that stratum's scores pooled; past the last stratum, it has no map.
    """

    codings: tuple[Coding, ...]  # the attributes and the controls, in any order
    control: tuple[str, ...]
    cells: np.ndarray  # (cells, codings) codes, in the order of `knots`: stratum by stratum
    knots: Transport  # of all the strata, end to end
    rows: int  # in those cells
    min_cell: int
    min_shown: int
    protected: int  # rows whose scores were averaged with others', to hide them

    @classmethod
    def of(cls, dataset: Dataset, names: Sequence[str], min_cell: int, min_shown: int) -> "Fitted":
        """`names` are the attributes and the controls, in the order that new rows will have."""
        min_cell = smallest_slice(min_cell, min_shown)
        cohort = Cohort.of(dataset, min_cell)
        sample, cells = cohort.retained, cohort.census.codes[cohort.retained.position >= 0]
        order = [[column.name for column in dataset.grouping].index(name) for name in names]
        least = min(min_cell, min_shown)
        slices = slice_scores(sample, np.arange(len(cells)), least, _KNOTS, least)
        share = slices.weight / slices.weight.sum()
        return cls(
            codings=tuple(dataset.grouping[j].coding for j in order),
            control=tuple(column.name for column in dataset.controls),
            cells=cells[:, order],
            knots=Transport(slices.group, share, slices.mean, slices.sd == 0),
            rows=int(slices.rows.sum()),
            min_cell=min_cell,
            min_shown=min_shown,
            protected=int(slices.touched.sum()),
        )

    @property
    def names(self) -> list[str]:
        return [coding.name for coding in self.codings]

    @property
    def sensitive(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name not in self.control)

    @property
    def bins(self) -> dict[str, list[float]]:
        return {coding.name: list(coding.cuts) for coding in self.codings if coding.cuts}

    @property
    def no_map(self) -> int:
        return -1 - len(self._strata)

    def codes_of(self, dataset: Dataset) -> list[np.ndarray]:
        codes = {column.name: column.codes for column in dataset.grouping}
        return [codes[name] for name in self.names]

    def cell_of(self, dataset: Dataset) -> np.ndarray:
        """Each row's map. A code of -1 is a level that was not fitted."""
        codes = self.codes_of(dataset)
        if not len(codes[0]):
            return np.zeros(0, np.int32)
        block, blocks = combine([np.add(c, 1, dtype=np.int32) if c.min() < 0 else c for c in codes])
        blocks -= [column.min() < 0 for column in codes]
        own = {tuple(levels): c for c, levels in enumerate(self.cells.tolist())}
        pooled = {key: -1 - k for k, (key, _, _) in enumerate(self._strata)}
        maps = [
            own.get(tuple(levels), pooled.get(self._stratum_of(levels), self.no_map))
            for levels in blocks.tolist()
        ]
        return gather(np.array(maps, np.int32), block)

    def apply(self, scores: np.ndarray, cell: np.ndarray, policy: Policy) -> np.ndarray:
        """The repaired scores, NaN where they were missing."""
        draws = np.random.default_rng(policy.rng).random(len(scores)) if policy.split_ties else None
        repaired = scores.copy()
        for transport, rows, local in self._by_stratum(cell):
            own_draws = None if draws is None else draws[rows]
            repaired[rows] = blend(
                scores[rows], transport.carry(scores[rows], local, own_draws), policy.amount
            )
        return repaired

    def count_outside(self, scores: np.ndarray, cell: np.ndarray) -> int:
        """How many scores lie beyond the outermost knots of their map."""
        parts = self._by_stratum(cell)
        return sum(int(one.outside(scores[rows], local).sum()) for one, rows, local in parts)

    @property
    def tie_disparity(self) -> float:
        return sum(share * transport.tie_disparity for _, share, transport in self._strata)

    def _stratum_of(self, levels: list[int]) -> tuple[int, ...]:
        pairs = zip(self.codings, levels, strict=True)
        return tuple(code for coding, code in pairs if coding.name in self.control)

    @cached_property
    def _strata(self) -> list[tuple[tuple[int, ...], float, Transport]]:
        """Each one's codes, its share of the weight and its maps."""
        knots, strata, first = self.knots, [], 0
        for key, cells in groupby(map(self._stratum_of, self.cells.tolist())):
            end = first + len(list(cells))
            own = slice(*np.searchsorted(knots.cell, [first, end]))
            share = float(knots.share[own].sum())
            columns = (knots.share[own] / share, knots.score[own], knots.tied[own])
            strata.append((key, share, Transport(knots.cell[own] - first, *columns)))
            first = end
        return strata

    def _by_stratum(
        self, cell: np.ndarray
    ) -> Iterator[tuple[Transport, np.ndarray | slice, np.ndarray]]:
        """Each stratum's maps, its rows, and their cells as those maps number them."""
        transports = [transport for _, _, transport in self._strata]
        if not self.control:
            yield transports[0], slice(None), cell
            return
        first = np.cumsum([0] + [transport.cell[-1] + 1 for transport in transports])
        stratum = np.where(cell < 0, -1 - cell, np.searchsorted(first, cell, "right") - 1)
        groups = members(stratum, len(first))
        for transport, offset, rows in zip(transports, first, groups, strict=False):
            if len(rows):
                yield transport, rows, np.maximum(cell[rows] - offset, -1)


def blend(scores: np.ndarray, repaired: np.ndarray, amount: float) -> np.ndarray:
    return repaired if amount == 1 else (1 - amount) * scores + amount * repaired
