"""The coalition game on block means: how far apart they are, and which attributes that is due to.

Rates, means, error rates and adjusted differences are all a vector θ with a covariance Σ. Each of
the game's values is a quadratic form θ'Mθ. Noise adds tr(MΣ) to it, and what is left has the law
of a noncentral chi-square, whose test is inverted for an interval.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from jointfair._inference.estimates import Corrected, coherent
from jointfair._inference.intervals import Estimates, critical_value, invert_noncentral
from jointfair._inference.means import Means
from jointfair._inference.replicate_game import STANDARDIZED, Game
from jointfair._threads import run_batches, slices

_ONE = np.ones(1)
_AT_ONCE = 1 << 16  # draws × blocks
_MOST_ERRORS = 1 << 22  # draws × blocks. With so many blocks, 64 draws already give a mean to 1%

Errors = Callable[[int, np.random.Generator], np.ndarray]  # (draws, blocks) errors of θ


@dataclass(frozen=True)
class MeansGame:
    game: Game
    means: Means  # (blocks,)
    variance_slope: np.ndarray | None = None  # (strata,) dVar_c / dθ̄_c, if Var_c follows θ
    correlated: Errors | None = None  # if θ's errors are neither independent nor by piles

    @classmethod
    def on_rates(cls, game: Game, rates: Means) -> "MeansGame":
        """Standardized by each stratum's r(1 − r), which moves with the rates themselves."""
        rate = game.design.stratum_means(rates.value)
        variance = rate * (1 - rate)
        precision = np.divide(1, variance, out=np.zeros_like(rate), where=variance > 1e-15)
        return cls(replace(game, precision=precision), rates, 1 - 2 * rate)

    def values(self, theta: np.ndarray, shares: np.ndarray | None = None) -> np.ndarray:
        """(replicates, columns) from (replicates, blocks)."""
        game, turns = self.game, min(len(self.game.lattices), len(theta))
        shares = np.broadcast_to(game.design.share, theta.shape) if shares is None else shares
        values = np.empty((len(theta), 3 + game.design.levels.shape[1]))
        at_once = turns * max(_AT_ONCE // (turns * theta.shape[1]), 1)

        def play(some: slice) -> None:
            for turn in range(min(turns, some.stop - some.start)):
                own = slice(some.start + turn, some.stop, turns)
                values[own] = game.play(theta[own, :, None].copy(), shares[own].copy(), _ONE, turn)[
                    0
                ]

        run_batches(play, slices(len(theta), at_once), "Resampling")
        return values

    @property
    def centered(self) -> np.ndarray:
        design = self.game.design
        theta = self.means.value - self.means.value[0]
        return theta - design.stratum_means(theta)[design.stratum]

    def plug_in(self) -> np.ndarray:
        return (
            self.values(np.tile(self.centered, (len(self.game.lattices), 1))).mean(axis=0).clip(0)
        )

    def corrected(
        self, draws: int, rng: np.random.Generator, rejected: bool, confidence_level: float
    ) -> Corrected:
        theta = self.centered
        draws = min(draws, max(_MOST_ERRORS // len(theta), 64))
        plug_in, (errors, extra) = self.plug_in(), self.errors(draws, rng)
        bias = self.values(errors).mean(axis=0)
        errors += extra
        noise, linear = self.values(errors), self.linear(errors, rng)

        unit = plug_in + noise.mean(axis=0)
        unit[unit == 0] = 1.0
        t, z = plug_in / unit, critical_value(confidence_level)
        variance = linear.var(axis=0) / unit**2
        # The linear term's variance grows with the true value. A sample that shows next to nothing
        # still has the slope that the noise itself implies.
        noise_mean, noise_variance = noise.mean(axis=0) / unit, noise.var(axis=0) / unit**2
        slope = np.maximum(variance / (t + 1e-100), 2 * noise_variance / (noise_mean + 1e-100))
        ends = invert_noncentral(t, np.array([noise_mean, bias / unit]), noise_variance, slope, z)
        estimate = np.maximum(plug_in - bias, 0)
        each = Estimates(estimate, ends[0] * unit, ends[1] * unit, np.ones(len(unit)))
        return coherent(
            plug_in, each, linear + noise - noise.mean(axis=0), noise, rejected, confidence_level
        )

    def errors(self, draws: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draws with θ's estimated covariance, and others that raise it to the cautious one."""
        means, shape = self.means, (draws, len(self.means.value))
        if self.correlated is not None:
            errors = self.correlated(draws, rng)
        elif means.errors is not None:
            errors = rng.standard_normal((draws, len(means.errors))) @ means.errors
        else:
            errors = rng.standard_normal(shape)
        # Giving each block exactly its variance leaves little simulation error in the bias.
        sd = np.sqrt((errors**2).mean(axis=0))
        errors *= np.sqrt(means.variance) / np.where(sd > 0, sd, 1)
        return errors, rng.standard_normal(shape) * np.sqrt(
            np.maximum(means.cautious - means.variance, 0)
        )

    def linear(self, errors: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
        """(draws, columns) first-order changes in the values. With `rng`, the shares vary too."""
        design, theta, units = self.game.design, self.centered, self.means.units
        shares = (
            None if rng is None else design.share * rng.standard_gamma(units, errors.shape) / units
        )
        linear = self.values(theta + errors, shares) - self.values(errors, shares)
        if self.variance_slope is not None:
            explained = design.stratum_means(theta**2) * self.game.precision
            slope = (explained * self.game.precision * self.variance_slope)[design.stratum]
            linear[:, STANDARDIZED] -= errors @ (design.share * slope)
        return linear - linear.mean(axis=0)

    def detectable(self, confidence_level: float, power: float) -> float:
        """The smallest Σ p (θ − θ̄)² that a chi-square test would find with this `power`."""
        design = self.game.design
        freedom = max(len(design.share) - len(design.stratum_share), 1)
        needed = special.chdtri(freedom, 1 - confidence_level)
        each = (design.share * self.means.cautious).mean()
        return float(special.chndtrinc(needed, freedom, 1 - power) * each)
