"""How sampling moves each feature's part, by a Bayesian bootstrap over piles of rows.

Within a block, a contribution is a function m(z) of the score z plus a residual. A replicate
redraws the blocks' quantile functions Q and plays the game with m(Q) beside them, and the residuals
add a sum over the same piles. So a replicate costs nothing more for having many rows.
"""

from dataclasses import dataclass

import numpy as np

from jointfair._core.quadrature import Quadrature, node_count
from jointfair._core.sample import Sample
from jointfair._core.sorting import gather
from jointfair._explain.ranks import Ranks
from jointfair._explain.sums import Sums
from jointfair._inference.piles import PileResampler, multipliers
from jointfair._inference.random import split_draws
from jointfair._threads import run_batches

_DRAWS = 100, 400  # the fewest that give a variance, and the most that the piles are worth
_MOST_NODES = 64
_AT_ONCE = 1 << 18  # quantiles


@dataclass(frozen=True)
class Noise:
    deviation: np.ndarray  # (draws, features) replicate less the mean replicate
    fraction: np.ndarray  # (features,) of the disparity that noise alone adds; they sum to 1


@dataclass(frozen=True)
class Regression:
    """m(z) in each block: a common slope times z, plus a broken line through the bins' means."""

    slope: np.ndarray  # (features,)
    rest: np.ndarray  # (knots, features) the broken lines' heights
    used: np.ndarray  # (slots,) whether a slot has rows, and so is a knot
    keys: np.ndarray  # (knots,) ascending: 2 × block + the place between its outermost knots
    ends: np.ndarray  # (2, blocks, 1) the scores at those

    @classmethod
    def of(cls, ranks: Ranks, sums: Sums) -> "Regression":
        steps, sample = ranks.steps, ranks.sample
        share = np.bincount(ranks.step_slot, steps.share, ranks.slots)
        used = share > 0
        block, share = np.flatnonzero(used) // ranks.bins, share[used]
        totals = np.bincount(ranks.step_slot, steps.share * (steps.value - sample.center))
        score, means = totals[np.flatnonzero(used)] / share, sums.by_slot[used] / share[:, None]
        spread = score - (np.bincount(block, share * score) / sample.share)[block]
        if share @ spread**2 <= 1e-20 * sample.variance:  # each block has one score
            spread = score - share @ score
        slope = (share * spread) @ means / (share @ spread**2)
        first = np.searchsorted(block, np.arange(len(sample.rows) + 1))
        low, high = score[first[:-1]], score[first[1:] - 1]
        keys = 2 * block + (score - low[block]) / (high - low + 1e-300)[block]
        rest = means - np.outer(score, slope)
        return cls(slope, rest, used, keys, np.array([low, high])[:, :, None])

    def against(self, weights: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """(draws, features) Σ weight × m(score), from two (draws, blocks, nodes) arrays."""
        (low, high), knots, draws = self.ends, len(self.keys), len(scores)
        keys = (scores.clip(low, high) - low) / (high - low + 1e-300)
        keys += 2 * np.arange(len(low))[:, None]
        place = np.interp(keys, self.keys, np.arange(knots))
        below = place.astype(np.int64)
        above = (weights * (place - below)).ravel()
        below = (below + knots * np.arange(draws)[:, None, None]).ravel()
        on_knots = np.bincount(below, weights.ravel() - above, draws * knots)
        on_knots[1:] += np.bincount(below, above, draws * knots)[:-1]
        along = np.outer((weights * scores).sum(axis=(1, 2)), self.slope)
        return along + on_knots.reshape(draws, knots) @ self.rest

    def explained(
        self, ranks: Ranks, factor: np.ndarray, group: np.ndarray, size: int
    ) -> np.ndarray:
        """(size, features) Σ factor × m(z) over each `group` of rows, with m flat within bins."""
        scores = gather(ranks.steps.value, ranks.step) - ranks.sample.center
        at = group.astype(np.int64) * ranks.slots + ranks.slot
        on_knots = np.bincount(at, factor, size * ranks.slots).reshape(size, -1)[:, self.used]
        return (
            np.outer(np.bincount(group, factor * scores, size), self.slope) + on_knots @ self.rest
        )


class Bootstrap:
    def __init__(self, ranks: Ranks) -> None:
        sample, piles = ranks.sample, ranks.piles
        at = piles.of_entry * np.int64(ranks.slots) + ranks.slot
        table = np.bincount(at, ranks.share, piles.count * ranks.slots).reshape(piles.count, -1)
        total = table.sum(axis=0).reshape(-1, ranks.bins)
        self.ranks, self.resampler = (
            ranks,
            PileResampler(sample.curves, total, table.astype(np.float32)),
        )
        nodes = min(node_count(sample.rows.sum(), len(sample.rows)), _MOST_NODES)
        self.quadrature = Quadrature.for_noise(
            sample.curves, sample.share, sample.independent_rows, nodes
        )

    def own_pull(self) -> np.ndarray:
        """(rows,) w times what a row's own pile adds to its displacement.

        The residuals of a cluster's rows can go with one another's scores, and then bias the parts.
        Those of independent rows cannot.
        """
        ranks, steps, sample = self.ranks, self.ranks.steps, self.ranks.sample
        resampler, one = self.resampler.at(self.quadrature.nodes()), np.eye(ranks.piles.count)
        change = (resampler.reweighted(one)[0] - resampler.reweighted(-one)[0]) / 2
        change = _from_barycenter(sample, change, np.tile(sample.share, (len(one), 1)))
        node = np.searchsorted(self.quadrature.edges[1:-1], (steps.low + steps.high) / 2)
        return ranks.share * change[ranks.piles.of_entry, steps.block[ranks.step], node[ranks.step]]

    def noise(
        self,
        sums: Sums,
        moved: np.ndarray,
        pull: np.ndarray | None,
        draws: int,
        rng: np.random.Generator,
    ) -> Noise:
        """`moved` is (rows,) w r. With a `pull`, the last of `sums.plain` is of that."""
        ranks, sample, piles = self.ranks, self.ranks.sample, self.ranks.piles
        fit, widths = Regression.of(ranks, sums), self.quadrature.widths
        residuals = sums.by_pile - fit.explained(ranks, moved, piles.of_entry, piles.count)
        at_once = int(np.clip(_AT_ONCE // (len(sample.rows) * len(widths)), 8, 50))
        batches = split_draws(int(np.clip(draws, *_DRAWS)), rng, at_once)

        def batch(turn: int) -> tuple[np.ndarray, np.ndarray]:
            (count, stream), nodes = batches[turn], self.quadrature.nodes(turn, len(batches))
            changes = multipliers(count, piles.count, stream)
            quantiles, shares = self.resampler.at(nodes).reweighted(changes)
            quantiles -= sample.center
            own = sample.curves.at(nodes)[None] - sample.center
            shares /= shares.sum(axis=1, keepdims=True)
            mass = shares[:, :, None] * widths
            values = fit.against(mass * _from_barycenter(sample, quantiles, shares), quantiles)
            values += changes @ residuals
            errors = mass * _from_barycenter(sample, quantiles - own, shares)
            noise = fit.against(errors, quantiles).mean(axis=0)
            noise -= fit.against(errors.mean(axis=0, keepdims=True), own)[0]
            return (values - values.mean(axis=0)) * np.sqrt(count / (count - 1)), noise

        deviations, noises = zip(*run_batches(batch, range(len(batches)), "Bootstrap"), strict=True)
        noise = np.mean(noises, axis=0)
        if pull is not None:
            noise += sums.plain[-1] - fit.explained(ranks, pull, np.zeros(len(pull), int), 1)[0]
        fraction = noise / noise.sum() if noise.sum() > 1e-20 * sample.variance else fit.slope
        return Noise(np.concatenate(deviations), fraction)


def _from_barycenter(sample: Sample, curves: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(draws, blocks, nodes) `curves`, each less its stratum's mean under the `shares`."""
    first = np.flatnonzero(np.diff(sample.stratum, prepend=-1))
    total = np.add.reduceat(curves * shares[:, :, None], first, axis=1)
    return curves - (total / np.add.reduceat(shares, first, axis=1)[:, :, None])[:, sample.stratum]
