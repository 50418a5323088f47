"""How well scores predict an outcome, with each row's influence on the measure.

Every function takes (rows,) scores and outcomes, and optionally weights, and a `group` that numbers
the rows from 0 to measure each group apart.
"""

from dataclasses import dataclass

import numpy as np

from jointfair._core.placements import placements

_TINY = 1e-15  # a certain prediction that is wrong costs log(1 / this), not infinity


@dataclass(frozen=True)
class Accuracy:
    """To first order, a group's error of estimation is the sum of its rows' `influence`.

    So its variance is Σ influence², after summing within any clusters. Two scores of the same rows
    are compared by subtracting one from the other.
    """

    values: np.ndarray  # (groups,) NaN where undefined
    influence: np.ndarray  # (rows,) includes the row's weight; sums to 0 in each group

    @property
    def value(self) -> float:
        """The measure, if there is one group."""
        return float(self.values.item())

    def __sub__(self, other: "Accuracy") -> "Accuracy":
        return Accuracy(self.values - other.values, self.influence - other.influence)

    def errors(self, group: np.ndarray | None = None) -> np.ndarray:
        """(groups,) standard errors, for independent rows."""
        return np.sqrt(np.bincount(_or_one(group, self.influence), self.influence**2))


def mean(
    values: np.ndarray, weight: np.ndarray | None = None, group: np.ndarray | None = None
) -> Accuracy:
    """The weighted mean of any loss."""
    group, weight = _or_one(group, values), np.ones(len(values)) if weight is None else weight
    total = np.bincount(group, weight)
    share = weight / np.where(total > 0, total, 1)[group]
    means = np.bincount(group, share * values)
    return Accuracy(np.where(total > 0, means, np.nan), share * (values - means[group]))


def squared_error(
    scores: np.ndarray,
    outcome: np.ndarray,
    weight: np.ndarray | None = None,
    group: np.ndarray | None = None,
) -> Accuracy:
    """The mean squared error, which is the normal deviance."""
    return mean((scores - outcome) ** 2, weight, group)


def binomial_deviance(
    scores: np.ndarray,
    outcome: np.ndarray,
    weight: np.ndarray | None = None,
    group: np.ndarray | None = None,
) -> Accuracy:
    """Twice the log loss of probabilities, for an outcome of 0s and 1s."""
    likelihood = np.where(outcome == 1, scores, 1 - scores)
    return mean(-2 * np.log(np.maximum(likelihood, _TINY)), weight, group)


def poisson_deviance(
    scores: np.ndarray,
    outcome: np.ndarray,
    weight: np.ndarray | None = None,
    group: np.ndarray | None = None,
) -> Accuracy:
    """The mean of 2 (y log(y / μ) − y + μ), for predicted means μ and outcomes y of 0 or more."""
    ratio = np.where(outcome > 0, outcome / np.maximum(scores, _TINY), 1.0)
    return mean(2 * (outcome * np.log(ratio) - outcome + scores), weight, group)


def auc(
    scores: np.ndarray,
    outcome: np.ndarray,
    weight: np.ndarray | None = None,
    group: np.ndarray | None = None,
) -> Accuracy:
    """The chance that a 1 outscores a 0 of its group, with ties counted as half.

    The influence values are the placements of DeLong, DeLong and Clarke-Pearson (1988).
    """
    group, weight = _or_one(group, scores), np.ones(len(scores)) if weight is None else weight
    positive = outcome == 1
    zeros, ones = (np.bincount(group, weight * side) for side in (~positive, positive))
    defined = (zeros > 0) & (ones > 0)
    share = weight / np.where(defined, zeros * ones, np.inf)[group]
    beaten = placements(scores, positive, group, weight)
    area = np.bincount(group, share * beaten * positive)
    expected = np.where(positive, (area * zeros)[group], ((1 - area) * ones)[group])
    influence = share * (beaten - expected) * np.where(positive, 1, -1)
    return Accuracy(np.where(defined, np.clip(area, 0, 1), np.nan), influence)


def _or_one(group: np.ndarray | None, rows: np.ndarray) -> np.ndarray:
    return np.zeros(len(rows), np.int64) if group is None else group
