"""The yardstick for speed: the published fixed-grid audit in plain NumPy.

It runs one test and percentile intervals on 100 levels, which is less than a default audit does.
Its time is linear in the number of resamples.
"""

from math import comb

import numpy as np


def audit(scores, codes, resamples=999):
    """The joint disparity, its p-value and the Shapley intervals. `codes` is (rows, attributes)."""
    rng, d = np.random.default_rng(0), codes.shape[1]
    key = np.ravel_multi_index(codes.T, codes.max(axis=0) + 1)
    order, counts = np.argsort(key, kind="stable"), np.bincount(key)
    counts = counts[counts > 0]
    starts = np.cumsum(counts) - counts
    scores, levels, share = scores[order], codes[order[starts]], counts / len(key)
    cells = [slice(start, start + count) for start, count in zip(starts, counts, strict=True)]
    ranks = (counts[:, None] * (np.arange(100) + 0.5) / 100).astype(int)

    # One matrix gives every group's scaled mean curve; another turns their energies into φ.
    to_groups, to_shapley = [], []
    for mask in range(1, 1 << d):
        inside = (mask >> np.arange(d) & 1).astype(bool)
        weight = np.where(inside, 1, -1) / [
            d * comb(d - 1, int(inside.sum() - own)) for own in inside
        ]
        for group in np.unique(levels[:, inside], axis=0):
            member = share * (levels[:, inside] == group).all(axis=1)
            to_groups.append(member / np.sqrt(member.sum()))
            to_shapley.append(weight)
    to_groups, to_shapley = np.array(to_groups), np.array(to_shapley)

    def centered(parts):
        curves = np.array([np.sort(part)[rank] for part, rank in zip(parts, ranks, strict=True)])
        return curves - share @ curves

    def joint(values):
        return share @ (centered(values[cell] for cell in cells) ** 2).mean(axis=1)

    def resampled_shapley():
        parts = (scores[rng.integers(c.start, c.stop, c.stop - c.start)] for c in cells)
        return ((to_groups @ centered(parts)) ** 2).mean(axis=1) @ to_shapley

    observed = joint(scores)
    larger = sum(joint(rng.permutation(scores)) >= observed for _ in range(resamples))
    draws = [resampled_shapley() for _ in range(resamples)]
    return observed, (1 + larger) / (1 + resamples), np.quantile(draws, [0.025, 0.975], axis=0)
