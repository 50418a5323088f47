"""Audits of one attribute at a time, on pooled scores, given other attributes."""

import numpy as np

from jointfair._measure import game
from jointfair._measure.geometry import integrate
from jointfair._measure.sample import Sample, combine
from jointfair._runtime import tracked


def conditional_audits(sample: Sample, grid: int | None) -> dict[tuple[int, int], float]:
    """U of attribute j within each group of a non-empty coalition, keyed by (coalition, j)."""
    d = sample.levels.shape[1]
    audits: dict[tuple[int, int], float] = {}
    masks = [mask for mask in range(1 << d) if mask.bit_count() > 1]
    for mask in tracked(masks, len(masks), "Conditional audits"):
        attributes = game.members(mask)
        group, codes = combine([sample.stratum, *sample.levels.T[attributes]])
        pooled = sample.curves if len(codes) == len(group) else sample.pool(group)
        share = np.bincount(group, sample.share)
        if len(codes) == len(group):
            pooled = pooled[np.argsort(group)]

        # One sweep serves every j: the same curves, gathered into families in a different way.
        columns = list(codes.T)
        families, count = [], 0
        for without in range(1, len(columns)):
            family, distinct = combine(columns[:without] + columns[without + 1 :])
            families.append(family + count)
            count += len(distinct)
        family = np.concatenate(families)
        order = np.argsort(family, kind="stable")
        which, curve = np.divmod(order, len(codes))
        found = integrate(pooled.on_grid(grid)[curve], share[curve], family[order])
        totals = np.bincount(which, share[curve] * found.distance[:, 0])
        audits |= {(mask ^ 1 << j, j): float(u) for j, u in zip(attributes, totals, strict=True)}
    return audits
