"""A dataset's rows counted in blocks, with a reason for each one that cannot be used."""

from dataclasses import dataclass
from functools import cached_property

import narwhals as nw
import numpy as np
import polars as pl

from jointfair._core.codes import combine, counted, totals_by
from jointfair._core.piles import PARTS, WHOLE_SQUARE, Tally
from jointfair._data.clusters import TALLIES, tallies
from jointfair._data.dataset import Coding, Dataset
from jointfair._report.names import Names
from jointfair._schema.records import ColumnCoding
from jointfair._schema.source import DataSource


@dataclass(frozen=True)
class Census:
    """A block is one cell within one control stratum. Every block that has a row is here."""

    attributes: tuple[Coding, ...]
    controls: tuple[Coding, ...]
    block: np.ndarray  # (entries,) each entry's block
    codes: np.ndarray  # (blocks, controls + attributes), in lexical order
    usable: np.ndarray  # (entries,) has a score and some weight
    scored: np.ndarray  # (blocks,) usable rows
    missing_score: np.ndarray  # (blocks,)
    zero_weight: np.ndarray  # (blocks,) scored rows without weight
    mass: np.ndarray  # (blocks,) the weight of all its rows
    scored_mass: np.ndarray  # (blocks,) and of those with a score
    source: DataSource
    tally: Tally | None  # of the usable rows, if some cluster has several
    usable_weight: float  # in the dataset's own unit

    @classmethod
    def of(cls, dataset: Dataset) -> "Census":
        usable = dataset.usable
        columns = [column.codes for column in dataset.grouping] or [np.zeros(len(usable), np.int8)]
        block, codes = combine(columns)

        def rows(chosen: np.ndarray | slice) -> np.ndarray:
            if dataset.count is None:
                return counted(block[chosen], len(codes))[1].sum(axis=0)
            return np.bincount(block[chosen], dataset.count[chosen], len(codes)).astype(np.int64)

        unusable = np.flatnonzero(~usable)
        unscored = unusable[np.isnan(dataset.score[unusable])]
        total, missing = rows(slice(None)), rows(unscored)
        mass, unscored_mass = total.astype(float), missing.astype(float)
        if (weight := dataset.weight) is not None:
            # Whole multiples of a small unit add up exactly, whatever the order of the rows.
            top, most = weight.max() or 1, 2**52 // len(weight)

            def units(chosen: np.ndarray | slice) -> np.ndarray:
                return np.rint(weight[chosen] / top * most)

            mass = totals_by(block, len(codes), lambda some: [units(some)])[0]
            unscored_mass = np.bincount(block[unscored], units(unscored), len(codes))
        return cls(
            attributes=tuple(column.coding for column in dataset.attributes),
            controls=tuple(column.coding for column in dataset.controls),
            block=block,
            codes=codes,
            usable=usable,
            scored=total - rows(unusable),
            missing_score=missing,
            zero_weight=rows(unusable) - missing,
            source=dataset.source,
            usable_weight=float(
                (total - missing).sum() if weight is None else weight.sum(where=usable)
            ),
            tally=tally_of(dataset, block, len(codes)),
            mass=mass,
            scored_mass=mass - unscored_mass,
        )

    @property
    def levels(self) -> np.ndarray:
        """(blocks, attributes) codes."""
        return self.codes[:, len(self.controls) :]

    @property
    def stratum(self) -> np.ndarray:
        """(blocks,) 0, 1, 2, ... ascending."""
        return combine([np.zeros(len(self.codes), int), *self.codes.T[: len(self.controls)]])[0]

    @property
    def left_out(self) -> dict[str, int]:
        """The rows that no analysis can use, under the names of `Rows`."""
        return {
            "missing_score": int(self.missing_score.sum()),
            "zero_weight": int(self.zero_weight.sum()),
        } | self.source.left_out

    @property
    def clusters(self) -> int | None:
        return None if self.tally is None else round(self.tally.totals[PARTS].sum())

    @property
    def effective_clusters(self) -> float:
        """Kish's number, which is lower where a few are large."""
        assert self.tally is not None
        return self.usable_weight**2 / float(self.tally.totals[WHOLE_SQUARE].sum()) + 1e-6

    @property
    def cuts(self) -> dict[str, tuple[float, ...]]:
        """The `bins` that were used."""
        return {c.name: c.cuts for c in self.attributes + self.controls if c.cuts}

    @cached_property
    def names(self) -> Names:
        return Names({coding.name: coding.labels for coding in self.attributes + self.controls})

    def coding_records(self) -> tuple[ColumnCoding, ...]:
        columns = np.roll(self.codes.T, -len(self.controls), axis=0)
        return tuple(
            ColumnCoding(
                coding.name,
                "sensitive" if j < len(self.attributes) else "control",
                coding.labels,
                None if coding.missing is None else coding.labels[coding.missing],
                coding.merged,
                float(self.mass[codes == coding.missing].sum() / (self.mass.sum() or 1)),
            )
            for j, (coding, codes) in enumerate(
                zip(self.attributes + self.controls, columns, strict=True)
            )
        )

    def labels(self, attributes: list[int], codes: list[int]) -> dict[str, str]:
        """A group's name, from its codes for the attributes at these positions."""
        pairs = zip((self.attributes[j] for j in attributes), codes, strict=True)
        return {coding.name: coding.labels[code] for coding, code in pairs}


def tally_of(dataset: Dataset, block: np.ndarray, size: int) -> Tally | None:
    """None if every usable row is a cluster of its own, as if there were no clusters."""
    if dataset.tally is None and dataset.identity is None:
        return None
    usable, totals = dataset.usable, np.zeros((len(TALLIES), size))
    if dataset.tally is not None:
        totals = np.array([np.bincount(block, part * usable, size) for part in dataset.tally.T])
    else:
        count = pl.lit(1) if dataset.count is None else pl.Series(dataset.count)
        mass = pl.col("rows").cast(float) if dataset.weight is None else pl.Series(dataset.weight)
        frame = pl.LazyFrame({"identity": dataset.identity, "block": block}).with_columns(
            rows=count
        )
        found = tallies(nw.from_native(frame.with_columns(mass=mass).filter(usable)), ["block"])
        totals[:, found["block"].to_numpy()] = found.select(TALLIES).to_numpy().T
    rows = usable.sum() if dataset.count is None else dataset.count[usable].sum()
    return Tally(totals) if totals[PARTS].sum() < rows - 0.4 else None
