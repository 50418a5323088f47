"""The coalition game on many replicates at once, each given at a few common probabilities.

The exact sweep serves one sample. This serves the bootstrap, and with one probability a block it
is the game on means.
"""

from dataclasses import dataclass

import numpy as np

from jointfair._core.additive import Additive
from jointfair._core.design import Design
from jointfair._core.game import sample_orders
from jointfair._core.lattice import Lattice
from jointfair._kernels import jit

# The columns of a game's values. The third is Σ P(c) U_c / Var_c over the strata c.
JOINT, INTERSECTIONAL, STANDARDIZED = 0, 1, 2
SHAPLEY = slice(3, None)

_MOST_LATTICE_GROUPS = 600_000
_TURNS = 16  # the default bootstrap has as many batches


@dataclass(frozen=True)
class Game:
    design: Design
    lattices: list[Lattice]  # batches take turns among them
    additive: Additive
    precision: np.ndarray  # (strata,) 1 / Var_c, or 0 where the score is constant

    @classmethod
    def of(
        cls, design: Design, lattice: Lattice, orders: np.ndarray | None, precision: np.ndarray
    ) -> "Game":
        """If the whole `lattice` would make a replicate slow, each batch follows a few orders."""
        d, lattices = design.levels.shape[1], [lattice]
        if orders is not None or lattice.size.sum() > _MOST_LATTICE_GROUPS:
            orders = (
                sample_orders(d, 4 * _TURNS, np.random.default_rng(0)) if orders is None else orders
            )
            lattices = [Lattice.along(design, some) for some in np.array_split(orders, _TURNS)]
        return cls(design, lattices, Additive.of(design, range(d)), precision)

    def play(
        self, curves: np.ndarray, shares: np.ndarray, root_width: np.ndarray, turn: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """(replicates, columns) values, and (replicates, strata) variances of the score.

        `curves` is (replicates, blocks, nodes), each node scaled by the `root_width` of its
        interval so that integrals are plain sums. `shares` is (replicates, blocks), in any unit.
        """
        lattice, removal = self.lattices[turn % len(self.lattices)], self.additive.removal
        replicates, blocks, nodes = curves.shape
        values = np.zeros((replicates, len(lattice.depth) + 2))
        variances = np.empty((replicates, len(self.precision)))
        rows = max((lattice.depth.max() + 1) * blocks, removal[3].max(initial=0))
        play_replicates(
            curves,
            shares,
            root_width,
            (self.design.first_block, self.precision),
            (lattice.depth, lattice.size, lattice.all_merges),
            removal,
            (np.empty((rows, nodes)), np.empty(rows), np.empty(nodes)),
            values,
            variances,
        )
        return np.column_stack([values[:, [0, -2, -1]], lattice.shapley(values[:, :-2])]), variances


@jit
def play_replicates(
    curves: np.ndarray,
    shares: np.ndarray,
    root_width: np.ndarray,
    strata: tuple[np.ndarray, np.ndarray],
    tree: tuple[np.ndarray, np.ndarray, np.ndarray],
    removal: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
    values: np.ndarray,
    variances: np.ndarray,
) -> None:
    """Each row of `values` gets every node's V, the intersectional part and the standardized U.

    With curves centered on their stratum's barycenter, V(A) = Σ_g ‖S_g‖² / p_g, where S_g is the
    share-weighted sum of the curves in group g of coalition A. A node's sums add up its parent's.
    The intersectional part is the energy that the `removal` of the additive fit leaves. That fit
    keeps the sample's shares: to first order, refitting it would gain nothing.
    """
    first_block, precision = strata
    depth, size, merges = tree
    steps, factors, first_step, rows_used = removal
    sums, mass, center = scratch
    blocks, nodes = np.uint64(curves.shape[1]), curves.shape[2]
    for r in range(curves.shape[0]):
        total = 0.0
        for c in range(len(precision)):
            first, end, weight = first_block[c], first_block[c + 1], 0.0
            for k in range(nodes):
                center[k] = 0.0
            for s in range(first, end):
                share = shares[r, s]
                weight += share
                for k in range(nodes):
                    center[k] += share * curves[r, s, k]
            mean = square = energy = 0.0
            for k in range(nodes):
                center[k] /= weight
                mean += center[k] * root_width[k]
                square += center[k] * center[k]
            for s in range(first, end):
                share = mass[s] = shares[r, s]
                for k in range(nodes):
                    centered = curves[r, s, k] - center[k]
                    sums[s, k] = share * centered
                    energy += share * centered * centered
            variances[r, c] = energy / weight + square - mean * mean
            values[r, 0] += energy
            values[r, len(depth) + 1] += energy * precision[c]
            total += weight

        offset = blocks
        for node in range(1, len(depth)):
            parent, at = node - 1, np.uint64(depth[node]) * blocks
            while depth[parent] >= depth[node]:
                parent -= 1
            stop = at + np.uint64(size[node])
            for g in range(at, stop):
                mass[g] = 0.0
                for k in range(nodes):
                    sums[g, k] = 0.0
            for finer in range(at - blocks, at - blocks + np.uint64(size[parent])):
                g = at + merges[offset]
                offset += np.uint64(1)
                mass[g] += mass[finer]
                for k in range(nodes):
                    sums[g, k] += sums[finer, k]
            for g in range(at, stop):
                length = 0.0
                for k in range(nodes):
                    length += sums[g, k] * sums[g, k]
                values[r, node] += length / mass[g]

        for c in range(len(rows_used)):
            first, own = first_block[c], first_block[c + 1] - first_block[c]
            for s in range(own):
                for k in range(nodes):
                    sums[s, k] = curves[r, first + s, k]
            for s in range(own, rows_used[c]):
                for k in range(nodes):
                    sums[s, k] = 0.0
            for step in range(first_step[c], first_step[c + 1]):
                target, source, factor = steps[step, 0], steps[step, 1], factors[step]
                for k in range(nodes):
                    sums[target, k] += factor * sums[source, k]
            for s in range(own):
                length = 0.0
                for k in range(nodes):
                    length += sums[s, k] * sums[s, k]
                values[r, len(depth)] += shares[r, first + s] * length
        for column in range(values.shape[1]):
            values[r, column] /= total
