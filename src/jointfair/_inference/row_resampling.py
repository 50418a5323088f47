"""Resamples of independent rows, at a cost that does not grow with their number.

The order statistics of a resample are the sample's quantiles at random probabilities, and those are
running sums of independent gamma variables over their total. So a draw needs one gamma variable a
node, not one pick a row. The totals are the resample's block shares.
"""

from dataclasses import dataclass

import numpy as np

from jointfair._core.quantiles import Curves, locate
from jointfair._core.sample import Sample
from jointfair._inference.random import NORMAL_KNOTS, fill_gamma, stream_seed
from jointfair._kernels import jit


@dataclass(frozen=True)
class RowResampler:
    sample: Sample

    def at(self, nodes: np.ndarray) -> "Spacings":
        return Spacings.of(self.sample.curves, self.sample.share, nodes)


@dataclass(frozen=True)
class Spacings:
    """A gamma variable for each gap between a block's nodes, with its weight's mean and variance.

    Without weights their shapes are differences of ranks, which makes the bootstrap exact.
    """

    curves: Curves
    share: np.ndarray  # (blocks,) over the expected total of the block's variables
    shape: np.ndarray  # (2, variables), as `fill_gamma` takes it
    scale: np.ndarray  # (variables,)
    reached: np.ndarray  # (blocks, nodes + 1) how many variables lie up to each node, and in all

    @classmethod
    def of(cls, curves: Curves, share: np.ndarray, nodes: np.ndarray) -> "Spacings":
        mass, square = curves.up_to(nodes, whole_rows=True)
        total = curves.mass[:, None]
        row = total / curves.effective_rows[:, None]  # n rows leave n + 1 gaps
        mean = np.diff(mass, prepend=0, append=total + row)
        variance = np.diff(square, prepend=0, append=(total + row) * row)
        filled = (mean > 0) & (variance > 0)
        shape = np.maximum(mean[filled] ** 2 / variance[filled], 1)
        return cls(
            curves,
            share / (mean * filled).sum(axis=1),
            np.array([shape - 1 / 3, (9 * shape - 3) ** -0.5]),
            mean[filled] / shape,
            np.cumsum(filled).reshape(filled.shape),
        )

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """(count, blocks, nodes) quantiles and (count, blocks) shares of some resamples."""
        blocks, nodes, curves = len(self.share), self.reached.shape[1] - 1, self.curves
        quantiles, totals = np.empty((count, blocks, nodes)), np.empty((count, blocks))
        _draw(
            (curves.values, curves.cumulative, curves.start, curves.stop),
            (self.shape, self.scale, self.reached),
            (NORMAL_KNOTS, stream_seed(rng)),
            (np.empty(len(self.scale)), np.empty(nodes), np.empty(nodes, np.int64)),
            quantiles,
            totals,
        )
        return quantiles, totals * self.share


@jit
def _draw(
    curves: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    spacings: tuple[np.ndarray, np.ndarray, np.ndarray],
    random: tuple[np.ndarray, np.ndarray],
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
    quantiles: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Fill `quantiles` (draws, blocks, nodes) with Q_s(G_k / G), and `totals` with G.

    G_k is the sum of block s's gamma variables up to node k. With n unweighted rows G_k / G has the
    law of a uniform order statistic, so Q_s of it has the law of a resample's.
    """
    values, cumulative, start, stop = curves
    shape, scale, reached = spacings
    knots, seed = random
    gamma, probs, index = scratch
    nodes = len(probs)
    for draw in range(len(totals)):
        fill_gamma(shape, knots, seed, gamma)
        for i in range(len(gamma)):
            gamma[i] *= scale[i]
        first = 0
        for s in range(len(start)):
            end, total = reached[s, nodes], 0.0
            for i in range(first, end):
                total += gamma[i]
                gamma[i] = total
            unit = 1 / total
            for k in range(nodes):
                probs[k] = gamma[reached[s, k] - 1] * unit if reached[s, k] > first else 0.0
            locate(cumulative, start[s], stop[s], probs, index)
            for k in range(nodes):
                quantiles[draw, s, k] = values[np.uint64(index[k])]
            totals[draw, s], first = total, end
