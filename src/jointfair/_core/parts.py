"""The displacement split over the attributes, and sums of it against a model's contributions.

A coalition's value is Σ w r z with r, in place of the displacement, the mean over a row's ranks of
its group's barycenter less its stratum's. A Shapley value is a weighted sum of coalition values, so
each attribute has a displacement of its own, and those add up to the whole.
"""

from itertools import islice

import numpy as np

from jointfair._core.design import Design
from jointfair._core.displacement import Steps
from jointfair._core.lattice import Lattice
from jointfair._core.sorting import ascending
from jointfair._kernels import jit
from jointfair._threads import tracked

_NODES_AT_ONCE = 32


def attribute_displacements(steps: Steps, design: Design, lattice: Lattice) -> np.ndarray:
    """(steps, attributes) each one's part of a step's displacement, times the step's share."""
    first = np.searchsorted(steps.block, np.arange(len(design.share)))
    # Heights count from a typical score of the stratum, or large scores would swamp them.
    typical = steps.value[(first + np.append(first[1:], len(steps.value))) // 2]
    bottom = design.share * (steps.value[first] - design.stratum_means(typical)[design.stratum])
    order = ascending(steps.high)
    out, pending = np.zeros((len(order), len(lattice.to_shapley))), lattice.partitions()
    starts = range(0, len(lattice.size), _NODES_AT_ONCE)
    for at in tracked(starts, len(starts), "Attributes"):
        size = lattice.size[at : at + _NODES_AT_ONCE]
        group = np.column_stack(list(islice(pending, len(size)))) + (np.cumsum(size) - size)
        groups = np.zeros((size.sum(), 3))
        groups[:, 0] = 1 / np.bincount(group.ravel(), np.repeat(design.share, len(size)))
        groups[:, 1] = np.bincount(group.ravel(), np.repeat(bottom, len(size)))
        _sweep(
            (order, steps.block, steps.value, steps.high),
            design.share,
            group,
            groups,
            lattice.to_shapley[:, at : at + len(size)].copy(),
            (np.zeros((len(first), out.shape[1])), np.empty(len(size))),
            out,
        )
    return out


@jit
def _sweep(
    steps: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    share: np.ndarray,
    group: np.ndarray,
    groups: np.ndarray,
    to_shapley: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray],
    out: np.ndarray,
) -> None:
    """`Steps.barycenter` for several nodes of the lattice in one pass, by ascending rank u.

    `group` (blocks, nodes) points to the rows of `groups`: one over the group's share p, then
    S = Σ p_s Q_s(u), then C = Σ (jump in S) × (its rank). The area under the group's barycenter up
    to u is (u S − C) / p.
    """
    order, block, value, high = steps
    reached, area = scratch
    for i in order:
        s, u = block[i], high[i]
        more = i + 1 < len(block) and block[i + 1] == s
        jump = share[s] * (value[i + 1] - value[i]) if more else 0.0
        for n in range(len(area)):
            g = group[s, n]
            area[n] = (u * groups[g, 1] - groups[g, 2]) * groups[g, 0]
            groups[g, 1] += jump
            groups[g, 2] += jump * u
        for j in range(len(to_shapley)):
            total = 0.0
            for n in range(len(area)):
                total += to_shapley[j, n] * area[n]
            out[i, j] += share[s] * (total - reached[s, j])
            reached[s, j] = total


@jit
def add_rows(
    values: np.ndarray,
    origin: np.ndarray,
    slot: np.ndarray,
    factor: np.ndarray,
    row: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add multiples of each row of `values` (rows, k), less `origin`, to several rows of `out`.

    Row i goes `factor[i, t]` times to `out[slot[i, t]]`. Further factors, without a slot, go to
    `out[0]`, `out[1]`, ... The last column of `out` sums the factors alone. A row whose first slot
    is negative is skipped. `row` is room for k + 1 numbers.
    """
    row[-1] = 1.0
    for i in range(len(values)):
        if slot[i, 0] < 0:
            continue
        for k in range(len(origin)):
            row[k] = values[i, k] - origin[k]
        for t in range(factor.shape[1]):
            target, times = slot[i, t] if t < slot.shape[1] else t - slot.shape[1], factor[i, t]
            for k in range(len(row)):
                out[target, k] += times * row[k]
