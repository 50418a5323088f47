"""Means and rates of groups, with their sampling error.

Weights, counts and clusters all enter through a sandwich variance. Intervals use a more cautious
variance, since a small group often shows too little spread by luck.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from jointfair._core.codes import totals_by

# A group's variance is raised toward the pooled one as if by this many rows for each unit of
# kurtosis − 1, which is n times the squared relative error of a variance. With half as many, the
# skewed designs of `benchmarks/impact.py` flag too many small cells.
_PRIOR_ROWS = 10

# The rows of `Sums.totals`: w is a row's weight, x its value, and W a cluster's weight in the
# block.
W, WW, WX, WXX, WWX, WWXX, CLUSTER_WW, W_POOLED = range(8)


@dataclass(frozen=True)
class Sums:
    """Sums over each group's rows. They add, so groups can be pooled and taken from one another."""

    totals: np.ndarray  # (8, groups); x is measured from `center`
    center: float
    rate: bool  # whether x is 0 or 1
    kurtosis: float  # of x about its block's mean
    piles: np.ndarray | None = None  # (2, piles, groups): Σw and Σwx in each pile of clusters
    correlation: float = 0.0  # of x between two rows of one cluster and block

    @classmethod
    def of_blocks(
        cls,
        totals: np.ndarray,
        stratum: np.ndarray,
        *,
        center: float = 0.0,
        fourth: float | None = None,
        piles: np.ndarray | None = None,
    ) -> "Sums":
        """From the first seven rows of `totals`.

        `fourth` is Σ w (x − block mean)⁴; rates have none.
        """
        mass, square, first, second = totals[:4]
        mean = _over(first, mass)
        spread = np.maximum(second - first * mean, 0)
        freedom = np.maximum(mass - _over(square, mass), 0)
        overall = _over(spread.sum(), freedom.sum())
        pooled = _over(np.bincount(stratum, spread), np.bincount(stratum, freedom), overall)[
            stratum
        ]
        variance = _over(spread.sum(), mass.sum())
        kurtosis = (
            3.0 if fourth is None else float(_over(_over(fourth, variance), spread.sum(), 3.0))
        )
        sums = cls(
            np.vstack([totals, mass * pooled]), center, fourth is None, max(kurtosis, 3.0), piles
        )
        if piles is None:
            return sums
        # The analysis-of-variance estimate: what clusters add to the variance, over the most they
        # could.
        scale = _over(1.0, mass - _over(totals[CLUSTER_WW], mass))
        added = (((piles[1] - piles[0] * mean) ** 2).sum(axis=0) - sums._residual_squares()) * scale
        most = (totals[CLUSTER_WW] - square) * _over(spread, mass) * _over(1.0, mass)
        return replace(sums, correlation=float(np.clip(_over(added.sum(), most.sum()), 0, 1)))

    @classmethod
    def of_entries(
        cls,
        values: np.ndarray,
        block: np.ndarray,
        stratum: np.ndarray,
        *,
        rate: bool,
        mass: np.ndarray | None = None,
        square: np.ndarray | None = None,
        clusters: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> "Sums":
        """`mass` and `square` are each entry's Σw and Σw². `clusters` is its pile and its Σ w W."""
        size = len(stratum)
        center = (
            0.0 if rate or not len(values) else float(np.median(values[:: len(values) // 1000 + 1]))
        )

        def moments(weight: np.ndarray | None) -> np.ndarray:
            def terms(rows: slice) -> list[np.ndarray | None]:
                x, w = values[rows] - center, None if weight is None else weight[rows]
                weighted = x if w is None else w * x
                return [w, weighted] if rate else [w, weighted, weighted * x]

            return totals_by(block, size, terms)[[0, 1, -1]]

        plain = moments(mass)
        squared = plain if square is None else moments(square)
        fourth = piles = None
        if not rate:
            mean = center + _over(plain[1], plain[0])

            def power(rows: slice) -> list[np.ndarray]:
                each = np.square(np.square(values[rows] - mean[block[rows]]))
                return [each if mass is None else each * mass[rows]]

            fourth = float(totals_by(block, size, power).sum())
        cluster_square = squared[0]
        if clusters is not None:
            key, count = (
                clusters[0].astype(np.int64) * size + block,
                int(clusters[0].max(initial=0)) + 1,
            )
            x = values - center
            by_pile = [
                np.bincount(key, w, count * size) for w in (mass, x if mass is None else mass * x)
            ]
            piles, cluster_square = (
                np.reshape(by_pile, (2, count, size)),
                np.bincount(block, clusters[1], size),
            )
        totals = np.array([plain[0], squared[0], *plain[1:], *squared[1:], cluster_square], float)
        return cls.of_blocks(totals, stratum, center=center, fourth=fourth, piles=piles)

    def _map(self, change: Callable[[np.ndarray], np.ndarray]) -> "Sums":
        return replace(
            self,
            totals=change(self.totals),
            piles=None if self.piles is None else change(self.piles),
        )

    def __getitem__(self, chosen: np.ndarray) -> "Sums":
        return self._map(lambda part: part[..., chosen])

    def __sub__(self, other: "Sums") -> "Sums":
        piles = None if self.piles is None or other.piles is None else self.piles - other.piles
        totals = self.totals - other.totals
        return replace(self, totals=totals * (totals[W] > 1e-12 * self.totals[W]), piles=piles)

    def pool(self, group: np.ndarray, size: int = 0) -> "Sums":
        """The sums of `group` 0, 1, 2, ..., of which there are at least `size`."""
        return self._map(lambda part: add_up(part, group, size))

    def of_independent_rows(self) -> "Sums":
        """As if there were no clusters."""
        totals = self.totals.copy()
        totals[CLUSTER_WW] = totals[WW]
        return replace(self, totals=totals, piles=None, correlation=0.0)

    def _residual_squares(self) -> np.ndarray:
        """Σ w² (x − mean)²."""
        totals, mean = self.totals, _over(self.totals[WX], self.totals[W])
        return np.maximum(totals[WWXX] - 2 * mean * totals[WWX] + mean**2 * totals[WW], 0)

    def means(self) -> "Means":
        """NaN for a group that has no weight."""
        totals = self.totals
        mass = _nonzero(totals[W])
        mean = totals[WX] / mass
        units = np.maximum(mass**2 / totals[CLUSTER_WW], 1)  # Kish's effective rows, or clusters
        size = mass**2 / (totals[WW] + self.correlation * (totals[CLUSTER_WW] - totals[WW]))
        errors, sandwich = None, self._residual_squares() / mass**2
        if self.piles is not None:
            units = np.minimum(
                units, np.maximum(mass**2 / _nonzero((self.piles[0] ** 2).sum(axis=0)), 1)
            )
            errors = (self.piles[1] - self.piles[0] * mean) / mass
            sandwich = (errors**2).sum(axis=0)
        pooled = totals[W_POOLED] / mass / size
        variance = _over(sandwich * units, units - 1, pooled)
        if self.rate:
            mean = np.clip(mean, 0, 1)
            smoothed = (mean * size + 0.5) / (size + 1)
            cautious = np.maximum(
                sandwich if errors is None else variance, smoothed * (1 - smoothed) / size
            )
            return Means(mean, variance, cautious, units, smoothed, errors)
        prior = _PRIOR_ROWS * (self.kurtosis - 1)
        cautious = np.maximum(variance, (units * variance + prior * pooled) / (units + prior))
        return Means(mean + self.center, variance, cautious, units, None, errors)


@dataclass(frozen=True)
class Means:
    """Estimates of one shape. Any quantity that is close to a mean can take this form."""

    value: np.ndarray
    variance: np.ndarray  # unbiased, for taking noise out
    cautious: np.ndarray  # for intervals and tests
    units: np.ndarray  # the effective number of independent rows or clusters
    smoothed: np.ndarray | None = None  # for rates only: the value, pulled off 0 and 1
    errors: np.ndarray | None = None  # (piles, ...) what each pile of clusters adds to the value

    def __getitem__(self, chosen: np.ndarray) -> "Means":
        smoothed = None if self.smoothed is None else self.smoothed[chosen]
        errors = None if self.errors is None else self.errors[:, chosen]
        value, variance = self.value[chosen], self.variance[chosen]
        return Means(value, variance, self.cautious[chosen], self.units[chosen], smoothed, errors)

    def mix(self, factor: np.ndarray, group: np.ndarray, size: int = 0) -> "Means":
        """The `factor`-weighted mean over each `group`, of estimates from different rows."""
        counted = factor > 0
        part = _over(factor, np.bincount(group, factor)[group])
        present = np.where(add_up(part, group, size) > 0, 1, np.nan)

        def total(values: np.ndarray, power: int) -> np.ndarray:
            return add_up(np.where(counted, values * part**power, 0), group, size) * present

        variance, cautious, errors = total(self.variance, 2), total(self.cautious, 2), None
        if self.errors is not None:
            errors = total(self.errors, 1)
            beyond_piles = np.maximum(variance - total((self.errors**2).sum(axis=0), 2), 0)
            variance = (errors**2).sum(axis=0) + beyond_piles
            cautious = np.maximum(cautious, variance)
        smoothed = None if self.smoothed is None else total(self.smoothed, 1)
        return Means(
            total(self.value, 1), variance, cautious, 1 / total(1 / self.units, 2), smoothed, errors
        )

    @property
    def trials(self) -> np.ndarray:
        """For rates: the number of independent trials that would be as precise."""
        assert self.smoothed is not None
        return self.smoothed * (1 - self.smoothed) / self.cautious

    @property
    def freedom(self) -> np.ndarray:
        return np.maximum(self.units - 1, 1)

    def limits(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """A lower and an upper bound, each wrong with chance `alpha`.

        A mean's are Student's. A rate's are Clopper and Pearson's on its effective trials, as Korn
        and Graubard (1998) proposed, so that a rate of 0 in 12 still has an interval.
        """
        if self.smoothed is None:
            reach = -special.stdtrit(self.freedom, alpha) * np.sqrt(self.cautious)
            return self.value - reach, self.value + reach
        trials = self.trials
        hits, misses = self.value * trials, (1 - self.value) * trials
        low = np.where(hits == 0, 0, special.betaincinv(hits, misses + 1, alpha))
        return low, np.where(misses == 0, 1, 1 - special.betaincinv(misses, hits + 1, alpha))


def add_up(values: np.ndarray, group: np.ndarray, size: int = 0) -> np.ndarray:
    """Sums over the last axis by `group`, of which there are at least `size`."""
    size = max(size, int(group.max(initial=-1)) + 1)
    rows = (
        values.reshape(-1, len(group))
        if len(group)
        else values.reshape(int(np.prod(values.shape[:-1])), 0)
    )
    key = np.arange(len(rows))[:, None] * size + group
    return np.bincount(key.ravel(), rows.ravel(), len(rows) * size).reshape(
        *values.shape[:-1], size
    )


def _nonzero(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, np.nan)


def _over(
    top: np.ndarray | float, bottom: np.ndarray | float, otherwise: np.ndarray | float = 0.0
) -> np.ndarray:
    """A quotient, or `otherwise` where there is nothing to divide by."""
    positive = np.asarray(bottom) > 0
    return np.where(positive, top / np.where(positive, bottom, 1), otherwise)
