"""Which groups are treated differently, allowing for having looked at all of them."""

import numpy as np

from jointfair._inference.p_values import p_value

_AT_ONCE = 2048  # groups


def search_groups(
    statistics: np.ndarray, searched: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each group's adjusted p-value, its statistic and its signed shift; NaN if not `searched`.

    `statistics` is (1 + draws, groups, 2): a distance and a signed shift. Each is studentized over
    the draws, and a group's larger one is set against the largest of every draw (Westfall and
    Young).
    """
    observed, largest = np.full(len(searched), np.nan), np.full(len(statistics), -1e9)
    shift, columns = observed.copy(), np.flatnonzero(searched)
    for first in range(0, len(columns), _AT_ONCE):
        chosen = columns[first : first + _AT_ONCE]
        part = np.ascontiguousarray(statistics[:, chosen].T, float)  # (2, groups, 1 + draws)
        part -= part.mean(axis=2, keepdims=True)
        sd = np.sqrt(np.einsum("kgd,kgd->kg", part, part) / len(statistics))
        part *= 1 / np.where(sd > 1e-7, sd, np.inf)[..., None]
        studentized = np.maximum(part[0], np.abs(part[1]))
        observed[chosen], shift[chosen] = studentized[:, 0], part[1, :, 0]
        largest = np.maximum(largest, studentized.max(axis=0))
    return np.where(searched, p_value(largest, np.nan_to_num(observed)), np.nan), observed, shift
