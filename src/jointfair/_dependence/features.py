"""A kernel as a few Nyström features a row, whose inner products give it back."""

from dataclasses import dataclass

import numpy as np

from jointfair._dependence.kernels import Variable, gaussian
from jointfair._threads import run_batches

LANDMARK_ROWS = 8_192  # the landmarks are chosen among this many rows
LEFT_OVER = 1e-4  # the share of the kernel's trace that the features may miss
CHUNK = 2_048  # rows whose features stay in a core's cache
SCORE_FEATURES = 32


@dataclass(frozen=True)
class Features:
    """Of a variable within one cell. They are worked out as needed, never for all rows at once."""

    variable: Variable
    landmarks: np.ndarray  # (dimensions, m)
    whiten: np.ndarray  # (m, m)

    @classmethod
    def of(cls, variable: Variable, most: int, rng: np.random.Generator) -> "Features":
        """Each landmark is drawn in proportion to what the earlier ones leave unexplained.

        That is randomly pivoted Cholesky, in which the tails get their share.
        """
        sample = variable.points(_sample(variable, rng))
        rows = sample.shape[1]
        factor, residual, chosen = np.zeros((most, rows)), np.ones(rows), list[int]()
        while len(chosen) < most and residual.mean() > LEFT_OVER:
            reached = np.cumsum(residual)
            pivot = int(np.searchsorted(reached, (1 - rng.random()) * reached[-1]))
            earlier = factor[: len(chosen)]
            column = gaussian(sample[:, [pivot]], sample)[0] - earlier[:, pivot] @ earlier
            factor[len(chosen)] = column = column / np.sqrt(column[pivot])
            residual -= column**2
            residual[residual < 1e-9] = 0  # a pivot on rounding error would divide by it
            chosen.append(pivot)
        return cls(variable, sample[:, chosen], np.linalg.inv(factor[: len(chosen), chosen]).T)

    def at(self, rows: np.ndarray | slice) -> np.ndarray:
        """(m, rows)."""
        return self.whiten @ gaussian(self.landmarks, self.variable.points(rows))


def _sample(variable: Variable, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(len(variable.cells), min(len(variable.cells), LANDMARK_ROWS), replace=False)


@dataclass(frozen=True)
class Size:
    """How large a kernel matrix L is, with H the centering matrix."""

    share: float  # tr(L) / n, which is 1 unless features miss some of it
    trace: float  # tr(HLH) / n
    norm: float  # ‖HLH‖ / n

    @classmethod
    def of(cls, diagonal: float, mean: float, row_means: float, squares: float) -> "Size":
        """From the means of its diagonal, its entries, its rows' squared means and its squares."""
        return cls(
            diagonal, max(diagonal - mean, 0), max(squares - 2 * row_means + mean**2, 0) ** 0.5
        )


def score_features(
    score: Variable, dtype: type, rng: np.random.Generator
) -> tuple[np.ndarray, Size]:
    """(n, m) centered features, along only those principal axes that hold some of the variance."""
    features, n = Features.of(score, SCORE_FEATURES, rng), len(score.cells)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(features.at(_sample(score, rng)))))
    dropped = np.cumsum(variances) < LEFT_OVER * variances.sum()
    axes, values = axes[:, ~dropped], np.empty((n, (~dropped).sum()), dtype)

    def fill(first: int) -> tuple[float, np.ndarray, np.ndarray]:
        whole = features.at(slice(first, first + 4 * CHUNK))
        values[first : first + 4 * CHUNK] = turned = whole.T @ axes
        return np.vdot(whole, whole), turned.sum(axis=0), turned.T @ turned

    parts = run_batches(fill, range(0, n, 4 * CHUNK), "Scores")
    share, mean, moment = (np.sum(each, axis=0) / n for each in zip(*parts, strict=True))
    values -= mean.astype(dtype)
    covariance = moment - np.outer(mean, mean)
    return values, Size(float(share), covariance.trace(), float(np.linalg.norm(covariance)))
