"""Audits of one attribute at a time, on pooled scores, given other attributes."""

from collections.abc import Mapping

import numpy as np

from jointfair._core import game
from jointfair._core.codes import combine
from jointfair._core.sample import Sample
from jointfair._core.wasserstein import integrate
from jointfair._threads import tracked


def conditional_audits(
    sample: Sample, coalitions: Mapping[int, float], grid: int | None
) -> dict[tuple[int, int], float]:
    """U of attribute j within each group of a non-empty coalition, keyed by (coalition, j).

    Given all the others, the pools are the cells themselves, so it is what j adds to `coalitions`.
    """
    whole = (1 << sample.levels.shape[1]) - 1
    masks = [mask for mask in range(whole) if mask.bit_count() > 1]
    audits = {
        (mask ^ 1 << j, j): float(audit)
        for mask in tracked(masks, len(masks), "Conditional audits")
        for j, audit in zip(
            game.members(mask), _each_given_the_rest(sample, mask, grid), strict=True
        )
    }
    for j in game.members(whole) if whole > 1 else ():
        added = coalitions[whole] - coalitions[whole ^ 1 << j]
        audits[whole ^ 1 << j, j] = added if added > 1e-12 * coalitions[whole] else 0.0
    return audits


def _each_given_the_rest(sample: Sample, mask: int, grid: int | None) -> np.ndarray:
    """One sweep serves every attribute: the same curves, gathered into families differently."""
    group, codes = combine([sample.stratum, *sample.levels.T[game.members(mask)]])
    pooled = sample.curves[np.argsort(group)] if len(codes) == len(group) else sample.pool(group)
    columns = list(codes.T)
    families, count = [], 0
    for without in range(1, len(columns)):
        family, distinct = combine(columns[:without] + columns[without + 1 :])
        families.append(family + count)
        count += len(distinct)
    family = np.concatenate(families)
    order = np.argsort(family, kind="stable")
    attribute, curve = np.divmod(order, len(codes))
    share = np.bincount(group, sample.share)[curve]
    integrals = integrate(pooled.on_grid(grid)[curve], share, family[order])
    return np.bincount(attribute, share * integrals.distance[:, 0])
