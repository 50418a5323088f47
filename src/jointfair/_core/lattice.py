"""How each coalition groups the blocks, as a tree of ever coarser groupings.

A node merges the groups of its parent, so sums over groups cost far less than one pass over the
blocks per coalition.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jointfair._core import game
from jointfair._core.codes import combine
from jointfair._core.design import Design
from jointfair._limits import MAX_EXACT_ATTRIBUTES

_ORDER_PAIRS = 64  # the result gives the standard error that so many leave


@dataclass(frozen=True)
class Lattice:
    """Nodes in depth-first order. Node 0 has one group per block."""

    depth: np.ndarray  # (nodes,)
    size: np.ndarray  # (nodes,) number of groups
    merges: list[np.ndarray]  # per node: its group for each of its parent's groups
    node: dict[int, int]  # coalition -> node; coalitions that group alike may share one
    to_shapley: np.ndarray  # (attributes, nodes): turns the nodes' values into Shapley values

    @classmethod
    def for_shapley(
        cls, design: Design, rng: np.random.Generator
    ) -> "tuple[Lattice, np.ndarray | None]":
        """Complete if that is affordable. Otherwise along sampled orders, which come with it."""
        d = design.levels.shape[1]
        if d <= MAX_EXACT_ATTRIBUTES:
            return cls.complete(design), None
        orders = game.sample_orders(d, _ORDER_PAIRS, rng)
        return cls.along(design, orders), orders

    @classmethod
    def complete(cls, design: Design) -> "Lattice":
        """Every coalition, for exact Shapley values."""
        d = design.levels.shape[1]

        def descend(mask: int, first: int, depth: int) -> Iterator[tuple[int, int]]:
            for j in range(first, d):
                yield mask ^ 1 << j, depth
                yield from descend(mask ^ 1 << j, j + 1, depth + 1)

        weights = dict(enumerate(game.shapley_weights(d).T))
        return cls._build(design, descend((1 << d) - 1, 0, 1), weights)

    @classmethod
    def along(cls, design: Design, orders: np.ndarray) -> "Lattice":
        """The coalitions along some orders, for Shapley values averaged over those alone."""
        d = design.levels.shape[1]
        weights: dict[int, np.ndarray] = {}
        walk: list[tuple[int, int]] = []
        for order in orders.reshape(-1, d):
            masks = game.prefixes(order)
            walk += zip(masks[-2::-1], range(1, d + 1), strict=True)
            for j, before, after in zip(order, masks, masks[1:], strict=False):
                weights.setdefault(before, np.zeros(d))[j] -= d / orders.size
                weights.setdefault(after, np.zeros(d))[j] += d / orders.size
        return cls._build(design, walk, weights)

    @classmethod
    def _build(
        cls, design: Design, walk: Iterable[tuple[int, int]], weights: dict[int, np.ndarray]
    ) -> "Lattice":
        """`walk` gives (coalition, how many attributes it lacks), depth first."""
        blocks, d = design.levels.shape
        columns = np.vstack([design.stratum, design.levels.T])
        depth, merges, node = [0], [np.arange(blocks, dtype=np.int32)], {(1 << d) - 1: 0}
        path = [(0, np.arange(blocks))]  # from the root: each node, and a block from each group
        for mask, lacking in walk:
            del path[lacking:]
            parent, examples = path[-1]
            merge, codes = combine(list(columns[game.members(mask << 1 | 1)][:, examples]))
            if len(codes) < len(examples):
                coarser = np.empty(len(codes), np.int64)
                coarser[merge] = examples
                path.append((len(depth), coarser))
                depth.append(depth[parent] + 1)
                merges.append(merge)
            else:
                path.append(path[-1])
            node[mask] = path[-1][0]
        to_shapley = np.zeros((d, len(depth)))
        for mask, column in weights.items():
            to_shapley[:, node[mask]] += column
        size = np.array([merge.max() + 1 for merge in merges], np.int64)
        return cls(np.array(depth), size, merges, node, to_shapley)

    @cached_property
    def all_merges(self) -> np.ndarray:
        return np.concatenate(self.merges).astype(np.uint32)

    def partitions(self) -> Iterator[np.ndarray]:
        """Each node's group for every block."""
        path: list[np.ndarray] = []
        for depth, merge in zip(self.depth, self.merges, strict=True):
            path[depth:] = [merge[path[depth - 1]] if depth else merge]
            yield path[-1]

    def shapley(self, values: np.ndarray) -> np.ndarray:
        """Shapley values from the nodes' values, along the last axis."""
        return np.einsum("...n,dn->...d", values, self.to_shapley)
