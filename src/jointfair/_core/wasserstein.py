"""Exact 2-Wasserstein distances to a barycenter.

In one dimension W₂²(a, b) = ∫ (Q_a − Q_b)² du, and the barycenter of curves Q_s with shares p_s is
their weighted mean. For step functions these integrals are finite sums over the merged jumps.

Curves come in families, each with its own barycenter: the cells of a stratum, or the levels of one
attribute among people who agree on the others. A tile is one of several equal intervals of
probability, such as a decile. A long sweep is cut into spans of probability, which run in parallel.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointfair._core.quantiles import Curves
from jointfair._core.sweep import sweep, sweep_scratch
from jointfair._threads import batches_of, run_batches

# A long sweep's unit of work. It changes speed and no result beyond rounding.
_SPAN_STEPS = 1 << 15
_ROUNDING = 1e-14  # a difference this small, relative to its terms, is zero


@dataclass(frozen=True)
class Integrals:
    """What a sweep finds. Energies are summed over families, weighted by the curves' shares."""

    distance: np.ndarray  # (curves, tiles): squared distance to the barycenter, from each tile
    difference: np.ndarray  # (curves, tiles): mean of curve less barycenter in each tile
    barycenter: np.ndarray  # (curves, tiles): mean of the curve's barycenter in each tile
    between: np.ndarray  # (partitions,): energy of the groups' mean curves about the barycenter
    projected: np.ndarray  # (directions,): energy along each column of the basis


def integrate(
    curves: Curves,
    share: np.ndarray,
    family: np.ndarray,
    *,
    tiles: int = 1,
    partitions: Sequence[np.ndarray] = (),
    basis: np.ndarray | None = None,
) -> Integrals:
    """Sweep each family of curves over `tiles` equal intervals of probability.

    `family` numbers the curves 0, 1, 2, ... in ascending order. Each of the `partitions` numbers
    them by groups that lie within families, family by family. The columns of `basis` are, within
    each family, of unit length under `share` and orthogonal to a constant.
    """
    size, members = len(curves), np.bincount(family)
    eldest = np.cumsum(members) - members
    steps = np.bincount(family, curves.stop - curves.start).astype(np.int64)
    cuts = tiles * (1 + steps // (tiles * np.maximum(_SPAN_STEPS, 16 * members)))
    owner = np.repeat(np.arange(len(members)), cuts)
    piece = np.arange(len(owner)) - np.repeat(np.cumsum(cuts) - cuts, cuts)
    ahead = np.cumsum(members[owner]) - members[owner]
    spans = np.column_stack([eldest[owner], members[owner], piece, cuts[owner], ahead])
    per_span = np.empty((4, members[owner].sum()))

    along = np.empty((size, 0)) if basis is None else np.multiply(basis, share[:, None], order="C")
    groups, directions, most = len(partitions), along.shape[1], int(members.max())
    slot, factor, n_slots = _slots(partitions, share, family, eldest, directions)
    steps_of = (curves.values, curves.cumulative, curves.start, curves.stop)
    part = share / np.bincount(family, share)[family]

    def measure(some: slice) -> np.ndarray:
        energies, scratch = np.zeros(directions + groups), sweep_scratch(most, n_slots)
        sweep(steps_of, part, spans[some], (slot, factor, along), scratch, per_span, energies)
        return energies

    work = (steps / cuts + members)[owner] * (1 + groups / 8)
    energies = sum(
        run_batches(measure, batches_of(work), "Measuring"), np.zeros(directions + groups)
    )

    first = (eldest[owner] - ahead) * tiles + piece * tiles // cuts[owner]
    place = np.repeat(first, members[owner]) + tiles * np.arange(per_span.shape[1])
    distance, difference, barycenter, common = (
        np.bincount(place, layer).reshape(size, tiles) for layer in per_span
    )
    distance[distance <= _ROUNDING * common] = 0.0
    shared = disparity(share, common)
    between = energies[directions:] - shared
    between[between <= _ROUNDING * (shared + disparity(share, distance))] = 0.0
    return Integrals(
        distance, difference * tiles, barycenter * tiles, between, energies[:directions]
    )


def _slots(
    partitions: Sequence[np.ndarray],
    share: np.ndarray,
    family: np.ndarray,
    eldest: np.ndarray,
    used: int,
) -> tuple[np.ndarray, np.ndarray, int]:
    """(curves, partitions) where each group's sum is kept, and a curve's factor in that sum.

    The slots follow the first `used` ones, and their new number comes last. Families take turns, so
    they share them. `eldest` is each family's first curve.
    """
    shape = len(share), len(partitions)
    slot, factor = np.empty(shape, np.uint32), np.empty(shape)
    for p, group in enumerate(partitions):
        slot[:, p] = group - np.minimum.reduceat(group, eldest)[family] + used
        factor[:, p] = share / np.sqrt(np.bincount(group, share))[group]
        used = int(slot[:, p].max()) + 1
    return slot, factor, used


def disparity(share: np.ndarray, distance: np.ndarray) -> float:
    """The share-weighted sum of the curves' distances."""
    return float((share * distance.sum(axis=1)).sum())
