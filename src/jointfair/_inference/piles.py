"""Resampling by piles: a few hundred random heaps of whole clusters.

A pile's weight in each block and score bin is all that resampling needs, so its cost does not grow
with the rows. Two audits that reweight the same piles alike are paired.
"""

from dataclasses import dataclass

import numpy as np

from jointfair._core.quantiles import Curves, locate
from jointfair._core.sample import Sample
from jointfair._inference.null_tables import Binned
from jointfair._kernels import jit

_EVEN_BINS = 96  # noise within a bin is not resampled: about 1 / bins of all the noise


def pile_table(sample: Sample, highest: list[np.ndarray]) -> np.ndarray:
    """(piles, blocks, bins) mass. `highest` has each stratum's bins by their highest scores."""
    assert sample.piles is not None
    edges = np.full((len(highest), max(map(len, highest))), np.inf)
    for row, own in zip(edges, highest, strict=True):
        row[: len(own) - 1] = own[:-1]
    table = np.zeros((sample.piles.count, len(sample.rows), edges.shape[1]))
    entries = (sample.values, sample.mass, sample.block, sample.piles.of_entry)
    _tabulate(
        entries,
        sample.position,
        sample.stratum.astype(np.int64),
        edges,
        np.zeros(len(edges), np.int64),
        table,
    )
    return table


@jit
def _tabulate(
    entries: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    position: np.ndarray,
    stratum: np.ndarray,
    edges: np.ndarray,
    at_bin: np.ndarray,
    table: np.ndarray,
) -> None:
    """Add each entry's mass to `table`. The entries ascend, so each stratum's bin only advances."""
    values, mass, block, pile = entries
    for i in range(len(values)):
        s = position[block[i]]
        if s >= 0:
            c = stratum[s]
            while values[i] > edges[c, at_bin[c]]:
                at_bin[c] += 1
            table[pile[i], s, at_bin[c]] += mass[i] if mass.size else 1.0


def multipliers(count: int, piles: int, rng: np.random.Generator) -> np.ndarray:
    """(count, piles) changes in the piles' weights under the Bayesian bootstrap (Rubin, 1981)."""
    return rng.standard_exponential((count, piles)) - 1


@dataclass(frozen=True)
class PileResampler:
    curves: Curves
    total: np.ndarray  # (blocks, bins) mass
    piles: np.ndarray  # (piles, blocks × bins), in single precision, which is enough for noise
    nodes: np.ndarray | None = None

    @classmethod
    def of(cls, sample: Sample) -> "PileResampler":
        strata, rows = sample.strata, np.bincount(sample.stratum, sample.people)
        table = pile_table(
            sample,
            [Binned.edges(strata[c : c + 1], rows[c], _EVEN_BINS)[0] for c in range(len(rows))],
        )
        return cls(
            sample.curves, table.sum(axis=0), table.reshape(len(table), -1).astype(np.float32)
        )

    def at(self, nodes: np.ndarray) -> "PileResampler":
        return PileResampler(self.curves, self.total, self.piles, nodes)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """(count, blocks, nodes) quantiles and (count, blocks) shares of some resamples."""
        return self.reweighted(multipliers(count, len(self.piles), rng))

    def reweighted(self, changes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same, for these (count, piles) changes in the piles' weights."""
        assert self.nodes is not None
        count, curves, (blocks, bins) = len(changes), self.curves, self.total.shape
        change = changes.astype(np.float32) @ self.piles
        quantiles, masses = np.empty((count, blocks, len(self.nodes))), np.empty((count, blocks))
        _requantile(
            (curves.values, curves.cumulative, curves.start, curves.stop),
            self.total,
            change.reshape(count, blocks, bins),
            self.nodes,
            (np.empty(bins), np.empty(len(self.nodes)), np.empty(len(self.nodes), np.int64)),
            quantiles,
            masses,
        )
        return quantiles, masses / self.total.sum()


@jit
def _requantile(
    curves: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    total: np.ndarray,
    change: np.ndarray,
    nodes: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
    quantiles: np.ndarray,
    masses: np.ndarray,
) -> None:
    """Each block's quantiles at `nodes` once its bins have the masses `total` + `change`.

    A node that is some way through a bin's new mass is as far through its old mass, and there the
    sample's own quantile function gives the score.
    """
    values, cumulative, start, stop = curves
    new, probs, index = scratch
    for draw in range(len(change)):
        for s in range(len(total)):
            mass = old_mass = 0.0
            for b in range(len(new)):
                least, moved = 1e-6 * total[s, b], total[s, b] + change[draw, s, b]
                new[b] = moved if moved > least else least
                mass += new[b]
                old_mass += total[s, b]
            b, reached, old_reached = 0, 0.0, 0.0
            for k in range(len(nodes)):
                while b < len(new) - 1 and reached + new[b] <= nodes[k] * mass:
                    reached += new[b]
                    old_reached += total[s, b]
                    b += 1
                within = (nodes[k] * mass - reached) / (new[b] + 1e-300)
                probs[k] = (
                    old_reached + (within if within < 1.0 else 1.0) * total[s, b]
                ) / old_mass
            locate(cumulative, start[s], stop[s], probs, index)
            for k in range(len(nodes)):
                quantiles[draw, s, k] = values[index[k]]
            masses[draw, s] = mass
