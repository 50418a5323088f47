"""P-values from draws under the null hypothesis. The first row is always the sample's own."""

import numpy as np


def p_value(statistics: np.ndarray, observed: np.ndarray | None = None) -> np.ndarray:
    """The share of `statistics` at least as large as `observed`, by default the first of them.

    The sample counts as one draw, and so do ties that rounding has split.
    """
    observed = statistics[0] if observed is None else observed
    smaller = np.searchsorted(np.sort(statistics), observed - 1e-6 * np.abs(observed))
    return (len(statistics) - smaller) / len(statistics)


def best_of(statistics: np.ndarray) -> np.ndarray:
    """(1 + draws,) one statistic from (1 + draws, k): −log of the smallest of their p-values.

    Taking the best of each draw as well pays for the choice exactly (Tippett's method). The
    statistics' own sizes break ties, so the least possible p-value is still 1 / (1 + draws).
    """
    columns = np.ascontiguousarray(statistics.T)
    least = np.ones(len(statistics))
    for column in columns:
        order = column.argsort()  # searches in ascending order are the quickest
        least[order] = np.minimum(least[order], p_value(column[order], column[order]))
    roots = np.sqrt(columns[1:])  # not the first, which one outlier can dominate
    roots -= roots.mean(axis=1, keepdims=True)
    sd = np.sqrt((roots**2).mean(axis=1, keepdims=True))
    z = (roots / np.where(sd > 0, sd, 1)).max(axis=0)
    # The next rank is about 1 / (rank + 1) away, and a tie-break must not reach it.
    return -np.log(least) + (z / (1 + np.abs(z)) + 1) / (2 * (least * len(least) + 1))
