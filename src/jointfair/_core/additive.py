"""The space of additive effects, which the intersectional part is measured against."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from jointfair._core.design import Design
from jointfair._errors import InputError
from jointfair._limits import MAX_LEVELS


@dataclass(frozen=True)
class Additive:
    """Within each stratum: the level means of one attribute, plus a basis for what the rest add.

    The attribute with the most levels takes the first role, which keeps the basis small. Every
    level of the others, but for their first, has a dummy.
    """

    design: Design
    widest: int  # that attribute
    group: np.ndarray  # (blocks,) by stratum and that attribute's level
    dummies: np.ndarray  # (blocks, dummies) true at a block's own levels
    basis: np.ndarray  # (blocks, dummies), orthonormal under the shares within each stratum, or 0
    loadings: list[np.ndarray]  # by stratum: (dummies, rank) turns centered dummies into the basis

    @classmethod
    def of(cls, design: Design, attributes: Iterable[int]) -> "Additive":
        present = {j: np.flatnonzero(np.bincount(design.levels[:, j])) for j in attributes}
        widest = max(present, key=lambda j: len(present[j]))
        listed = [(j, level) for j, ls in present.items() if j != widest for level in ls[1:]]
        if len(listed) > MAX_LEVELS:
            raise InputError(
                f"Beside the one with most, the attributes have over {MAX_LEVELS} levels in all, "
                "which is the limit. Give them fewer levels."
            )
        group, share = design.groups([widest]), design.share
        dummies = np.empty((len(group), len(listed)), bool)
        basis, total = np.empty(dummies.shape), np.bincount(group, share)
        for k, (j, level) in enumerate(listed):
            dummies[:, k] = inside = design.levels[:, j] == level
            basis[:, k] = inside - (np.bincount(group, share * inside) / total)[group]

        loadings = []
        for first, end in pairwise(design.first_block.tolist()) if listed else ():
            part, root = basis[first:end], np.sqrt(share[first:end, None])
            vectors, lengths, axes = np.linalg.svd(part * root, full_matrices=False)
            rank = np.count_nonzero(lengths > 1e-10 * root.max())
            part[:] = 0.0
            part[:, :rank] = vectors[:, :rank] / root
            loadings.append(axes[:rank].T / lengths[:rank])
        return cls(design, widest, group, dummies, basis, loadings)

    @cached_property
    def removal(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Steps that take the additive fit off each stratum's curves, and leave the residuals.

        A step adds a multiple of one row to another. The first rows are the stratum's curves, and
        the rest start at 0. They hold sums by level, so a block takes two steps an attribute, where
        projecting it on the basis would take two for each level.

        Returns (steps, 2) target and source rows, (steps,) multiples, (strata + 1,) each stratum's
        first step, and (strata,) its number of rows. A single attribute has no strata here.
        """
        rows, factors, sizes = [np.empty((0, 2), np.uint32)], [np.empty(0)], []
        for own, loadings in zip(pairwise(self.design.first_block), self.loadings, strict=False):
            target, source, factor = map(
                np.concatenate, zip(*self._steps(slice(*own), loadings), strict=True)
            )
            rows.append(np.column_stack([target, source]).astype(np.uint32))
            factors.append(factor)
            sizes.append(source.max() + 1)
        first_step = np.cumsum([len(each) for each in factors])
        return np.concatenate(rows), np.concatenate(factors), first_step, np.array(sizes, np.int64)

    def _steps(self, inside: slice, loadings: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """One stratum's targets, sources and multiples, stage by stage."""
        share, group = self.design.share[inside], self.group[inside] - self.group[inside].min()
        used = self.dummies[inside].any(axis=0)
        (block, dummy), loadings = np.nonzero(self.dummies[inside][:, used]), loadings[used]
        level, axis = np.nonzero(loadings)
        own, groups = np.arange(len(share)), group.max() + 1
        means, sums, along, effects, new_means = np.cumsum(
            [len(own), groups, *loadings.shape, len(loadings)]
        )
        within = share / np.bincount(group, share)[group]

        def centering(at: int) -> Iterator[tuple[np.ndarray, ...]]:
            yield at + group, own, within
            yield own, at + group, -np.ones(len(own))

        yield from centering(means)
        yield sums + dummy, block, share[block]
        yield along + axis, sums + level, loadings[level, axis]
        yield effects + level, along + axis, loadings[level, axis]
        yield block, effects + dummy, -np.ones(len(block))
        yield from centering(new_means)
