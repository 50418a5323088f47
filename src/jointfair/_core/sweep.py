"""The kernel behind `wasserstein.integrate`: one walk along the merged jumps of some curves."""

import numpy as np

from jointfair._core.jumps import NEVER, ONE, WHOLE, enter, next_jump
from jointfair._core.quantiles import locate
from jointfair._kernels import jit

# A curve's state in a sweep: its height and integrals; the probability, ∫Q̄ and ∫Q̄² at its last
# jump; and what turns its running mass into spans.
_HEIGHT, _DISTANCE, _AREA, _REACHED, _MEAN_AREA, _MEAN_ENERGY, _UNIT = range(7)
# Its cursor: its first step, its last in the span, where its jump in the tree leads, and the next.
_FIRST, _LAST, _STEP, _NEXT_STEP, _NEXT_KEY = range(5)


def sweep_scratch(curves: int, sums: int) -> tuple[np.ndarray, ...]:
    """Room for a family of so many `curves`, and for so many linear combinations of them."""
    return (
        np.empty((curves, _UNIT + 1)),
        np.empty((curves, _NEXT_KEY + 1), np.uint64),
        np.empty(4 * curves, np.uint64),
        np.empty(sums),
        np.empty(2),
        np.empty(2, np.int64),
    )


@jit
def sweep(
    curves: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    part: np.ndarray,
    spans: np.ndarray,
    combinations: tuple[np.ndarray, np.ndarray, np.ndarray],
    scratch: tuple[np.ndarray, ...],
    per_span: np.ndarray,
    energies: np.ndarray,
) -> None:
    """Write each curve's integrals over each span to a column of `per_span`, and add to `energies`.

    A row of `spans` is (first curve, curves, piece, pieces, first column): one family, on the
    probabilities from piece / pieces to (piece + 1) / pieces. `part` is each curve's share of its
    family. `combinations` has each curve's slot and factor in each partition, and its factor along
    each direction.

    Heights count from the barycenter Q̄ at the span's start, or large scores would swamp a small
    disparity. Each curve jumps there from 0 to its own height, and makes an empty jump at the end.
    Between two jumps every curve is flat, so each integral costs one step a jump:

    - While Q_s stays at q, ∫(q − Q̄)² = q²Δu − 2qΔ∫Q̄ + Δ∫Q̄². So running totals of ∫Q̄ and ∫Q̄² let
      each curve be settled at its own jumps only. `per_span` gets that, ∫(Q_s − Q̄), ∫Q̄ and ∫Q̄².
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

        for i in range(size):
            row = spans[t, 4] + i
            per_span[0, row] = state[i, _DISTANCE]
            per_span[1, row] = state[i, _AREA] - mean_area
            per_span[2, row] = mean_area + center * width
            per_span[3, row] = mean_energy
