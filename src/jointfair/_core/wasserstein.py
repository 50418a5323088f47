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

from jointfair._core.jumps import NEVER, ONE, WHOLE, enter, next_jump
from jointfair._core.quantiles import Curves, locate
from jointfair._kernels import jit
from jointfair._threads import batches_of, run_batches

# A long sweep's unit of work. It changes speed and no result beyond rounding.
_SPAN_STEPS = 1 << 15
_ROUNDING = 1e-14  # a difference this small, relative to its terms, is zero

# A curve's state in a sweep: its height and integrals; the probability, ∫Q̄ and ∫Q̄² at its last
# jump; and what turns its running mass into spans.
_HEIGHT, _DISTANCE, _AREA, _REACHED, _MEAN_AREA, _MEAN_ENERGY, _UNIT = range(7)
# Its cursor: its first step, its last in the span, where its jump in the tree leads, and the next.
_FIRST, _LAST, _STEP, _NEXT_STEP, _NEXT_KEY = range(5)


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
    spans = np.column_stack([eldest[owner], members[owner], piece, cuts[owner]])

    along = np.empty((size, 0)) if basis is None else np.multiply(basis, share[:, None], order="C")
    groups, directions, most = len(partitions), along.shape[1], int(members.max())
    slot, factor, n_slots = _slots(partitions, share, family, eldest, directions)
    steps_of = (curves.values, curves.cumulative, curves.start, curves.stop)
    part = share / np.bincount(family, share)[family]

    def sweep(batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        per_curve = np.zeros((4, batch[-1, 0] + batch[-1, 1] - batch[0, 0], tiles))
        energies = np.zeros(directions + groups)
        scratch = (
            np.empty((most, _UNIT + 1)),
            np.empty((most, _NEXT_KEY + 1), np.uint64),
            np.empty(4 * most, np.uint64),
            np.empty(n_slots),
            np.empty(2),
            np.empty(2, np.int64),
        )
        _sweep(steps_of, part, batch, (slot, factor, along), scratch, per_curve, energies)
        return per_curve, energies

    work = (steps / cuts + members)[owner] * (1 + groups / 8)
    batches = [spans[some] for some in batches_of(work)]
    per_curve, energies = np.zeros((4, size, tiles)), np.zeros(directions + groups)
    for batch, found in zip(batches, run_batches(sweep, batches, "Measuring"), strict=True):
        per_curve[:, batch[0, 0] : batch[-1, 0] + batch[-1, 1]] += found[0]
        energies += found[1]

    distance, difference, barycenter, common = per_curve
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


@jit
def _sweep(
    curves: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    part: np.ndarray,
    spans: np.ndarray,
    combinations: tuple[np.ndarray, np.ndarray, np.ndarray],
    scratch: tuple[np.ndarray, ...],
    per_curve: np.ndarray,
    energies: np.ndarray,
) -> None:
    """Add each span's integrals to `per_curve` (4, curves, tiles) and `energies`.

    A row of `spans` is (first curve, curves, piece, pieces): one family, on the probabilities
    from piece / pieces to (piece + 1) / pieces. `part` is each curve's share of its family.

    Heights count from the barycenter Q̄ at the span's start, or large scores would swamp a small
    disparity. Each curve jumps there from 0 to its own height, and makes an empty jump at the end.
    Between two jumps every curve is flat, so each integral costs one step a jump:

    - While Q_s stays at q, ∫(q − Q̄)² = q²Δu − 2qΔ∫Q̄ + Δ∫Q̄². So running totals of ∫Q̄ and ∫Q̄² let
      each curve be settled at its own jumps only. The last layer of `per_curve` is ∫Q̄².
    - An energy is ∫S² for linear combinations S of the curves: along a direction, or of each group
      in a partition. A jump of S by δ raises S² by δ(2S + δ) for the rest of the span.
    """
    values, cumulative, start, stop = curves
    slot, factor, along = combinations
    state, cursor, tree, sums, ends, steps = scratch
    directions = along.shape[1]
    for t in range(len(spans)):
        first, size, piece, pieces = spans[t, 0], spans[t, 1], spans[t, 2], spans[t, 3]
        low, high, leaves = piece / pieces, (piece + 1) / pieces, ONE
        width = high - low
        while leaves < np.uint64(size):
            leaves += leaves
        whose = leaves - ONE
        for node in range(leaves + leaves):
            tree[node] = NEVER
        for k in range(directions):
            sums[k] = 0.0

        center = offset = 0.0
        for i in range(size):
            a, b = start[first + i], stop[first + i]
            ends[0], ends[1] = low, high
            locate(cumulative, a, b, ends, steps)
            center = center if i else values[steps[0]]
            offset += part[first + i] * (values[steps[0]] - center)
            for p in range(slot.shape[1]):
                sums[slot[first + i, p]] = 0.0
            for k in range(_UNIT):
                state[i, k] = 0.0
            state[i, _UNIT] = pieces / (cumulative[b - 1] if len(cumulative) else b - a)
            cursor[i, _FIRST], cursor[i, _STEP], cursor[i, _LAST] = a, steps[0], steps[1]
            cursor[i, _NEXT_STEP], cursor[i, _NEXT_KEY] = next_jump(
                values,
                cumulative,
                cursor[i, _STEP],
                cursor[i, _LAST],
                cursor[i, _FIRST],
                state[i, _UNIT],
                piece,
            )
        center += offset

        key, opened, closed = NEVER, 0, 0
        mean = mean_area = mean_energy = reached = 0.0
        while closed < size:
            if opened < size:
                s, u, opened = np.uint64(opened), 0.0, opened + 1
            elif key < NEVER:
                s, u = key & whose, np.int64(key & ~whose) * (width / WHOLE)
            else:
                s, u, closed = np.uint64(closed), width, closed + 1
            q = height = state[s, _HEIGHT]
            if not closed:
                # Keys are worked out one jump ahead, so that the tree never waits for them.
                key = enter(tree, leaves + s, cursor[s, _NEXT_KEY] & ~whose | s)
                height = values[cursor[s, _STEP]] - center
                cursor[s, _STEP] = cursor[s, _NEXT_STEP]
                cursor[s, _NEXT_STEP], cursor[s, _NEXT_KEY] = next_jump(
                    values,
                    cumulative,
                    cursor[s, _STEP],
                    cursor[s, _LAST],
                    cursor[s, _FIRST],
                    state[s, _UNIT],
                    piece,
                )

            mean_area += mean * (u - reached)
            mean_energy += mean * mean * (u - reached)
            area = q * (u - state[s, _REACHED])
            state[s, _DISTANCE] += q * (area - 2 * (mean_area - state[s, _MEAN_AREA])) + (
                mean_energy - state[s, _MEAN_ENERGY]
            )
            state[s, _AREA] += area
            state[s, _HEIGHT], state[s, _REACHED] = height, u
            state[s, _MEAN_AREA], state[s, _MEAN_ENERGY] = mean_area, mean_energy
            curve, jump, reached = np.uint64(first) + s, height - q, u
            mean += jump * part[curve]
            for k in range(directions):
                delta = jump * along[curve, k]
                energies[k] += delta * (2 * sums[k] + delta) * (width - u)
                sums[k] += delta
            for p in range(slot.shape[1]):
                g, delta = slot[curve, p], jump * factor[curve, p]
                energies[directions + p] += delta * (2 * sums[g] + delta) * (width - u)
                sums[g] += delta

        tile = piece * per_curve.shape[2] // pieces
        for i in range(size):
            row = first - spans[0, 0] + i
            per_curve[0, row, tile] += state[i, _DISTANCE]
            per_curve[1, row, tile] += state[i, _AREA] - mean_area
            per_curve[2, row, tile] += mean_area + center * width
            per_curve[3, row, tile] += mean_energy
