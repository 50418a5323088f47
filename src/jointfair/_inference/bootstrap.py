"""The bootstrap of the joint disparity and its parts, whatever is resampled."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from jointfair._core.quadrature import Quadrature, node_count
from jointfair._core.sample import Sample
from jointfair._inference.random import split_draws
from jointfair._inference.replicate_game import STANDARDIZED, Game
from jointfair._inference.unseen_noise import unseen_noise
from jointfair._threads import run_batches

BATCH = 64  # draws that share one set of nodes
_AT_ONCE = 1 << 17  # quantiles; so many stay in a core's cache


class Replicates(Protocol):
    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """(count, blocks, nodes) quantiles and (count, blocks) shares of some resamples."""


class Resampler(Protocol):
    """Of independent rows, or of whole clusters."""

    def at(self, nodes: np.ndarray) -> Replicates: ...


@dataclass(frozen=True)
class Draws:
    """Bootstrap replicates, in the columns of `Game.play`."""

    bias: np.ndarray  # (columns,) mean of replicate less plug-in value
    unseen: np.ndarray  # (columns,) further bias, from beyond the cells' extremes
    deviation: np.ndarray  # (draws, columns) replicate less the mean replicate
    noise: np.ndarray  # (draws, columns) the same quantities of the resampling error alone
    rescaling: np.ndarray  # (draws,) what the change in variances took off the standardized column

    @classmethod
    def gather(cls, parts: list["Draws"]) -> "Draws":
        return cls(
            np.mean([part.bias for part in parts], axis=0),
            np.mean([part.unseen for part in parts], axis=0),
            np.concatenate([part.deviation for part in parts]),
            np.concatenate([part.noise for part in parts]),
            np.concatenate([part.rescaling for part in parts]),
        )


def bootstrap(
    sample: Sample,
    resampler: Resampler,
    game: Game,
    explained: np.ndarray,
    grid: int | None,
    draws: int,
    rng: np.random.Generator,
    batch_size: int | None = None,
) -> Draws:
    """`explained` is (strata,) U_c / Var_c: how much each stratum's variance matters."""
    curves, blocks = sample.curves, len(sample.rows)
    quadrature = Quadrature.grid(grid or 1)
    if grid is None:
        size = node_count(sample.rows.sum(), blocks)
        quadrature = Quadrature.for_noise(curves, sample.share, sample.independent_rows, size)
    root_width = np.sqrt(quadrature.widths)
    unseen = np.sqrt(unseen_noise(sample, grid) / len(root_width))[:, None]
    center = (sample.center + sample.design.stratum_means(sample.means))[sample.stratum, None]
    # Both in full, as NumPy is slow to broadcast along short rows.
    center, scale = (np.zeros((blocks, len(root_width))) + x for x in (center, root_width))
    slope = sample.design.stratum_share * explained * game.precision
    # A batch of a small problem takes so little time that setting it up would count.
    small = len(game.lattices) == 1 and blocks * len(root_width) <= 2048
    batches = split_draws(draws, rng, batch_size or (2 * BATCH if small else BATCH))
    at_once = 2 * max(_AT_ONCE // (2 * blocks * len(root_width)), 1)

    # Few clusters understate their own variance, and Student's t allows for its being uncertain.
    stretch = 1.0 if sample.clusters is None else (1 + 3.4 / max(sample.clusters - 1, 1)) ** 0.5

    def batch(turn: int) -> Draws:
        (count, stream), nodes = batches[turn], quadrature.nodes(turn, len(batches))
        replicates = resampler.at(nodes)
        full, variances, noise = [], [], []
        for done in range(0, count, at_once):
            quantiles, shares = replicates.draw(min(at_once, count - done), stream)
            quantiles -= center
            quantiles *= scale
            values, variance = game.play(quantiles, shares, root_width, turn)
            full.append(values)
            variances.append(variance)
            # The difference of two replicates has twice the noise energy of one.
            errors = quantiles[:-1:2] - quantiles[1::2]
            noise.append(game.play(errors, shares[1::2].copy(), root_width, turn)[0] / 2)
        # Independent errors with the unseen energies show what those add to each quantity.
        signs = np.where(stream.random((blocks, len(nodes))) < 0.5, -1.0, 1.0)
        own = np.array([(curves.at(nodes) - center) * root_width, signs * unseen])
        plug_in, beyond = game.play(own, np.tile(sample.share, (2, 1)), root_width, turn)[0]

        # Measured from the sample's own value at these nodes, so the nodes' error drops out.
        values, variance = np.concatenate(full), np.concatenate(variances)
        deviation = values - values.mean(axis=0)
        rescaling = (variance - variance.mean(axis=0)) @ slope  # the delta method
        deviation[:, STANDARDIZED] -= rescaling
        deviation *= np.sqrt(count / (count - 1)) * stretch
        bias = values.mean(axis=0) - plug_in
        return Draws(bias, beyond, deviation, np.concatenate(noise), rescaling)

    return Draws.gather(run_batches(batch, range(len(batches)), "Bootstrap"))
