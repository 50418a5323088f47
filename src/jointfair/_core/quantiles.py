"""Quantile functions of groups of rows, stored end to end.

A group's quantile function Q(u) is its smallest score x with F(x) >= u, where F is the share of its
mass at or below x. We call Q a curve, and its argument u, from 0 to 1, a probability.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jointfair._kernels import inlined, jit
from jointfair._threads import batches_of, run_batches

NONE = np.empty(0)  # stands for an absent array, so that each kernel is compiled once


@dataclass(frozen=True)
class Curves:
    """Curve g is the step function through `values[start[g]:stop[g]]`, which ascend."""

    values: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    cumulative: np.ndarray  # running mass within each curve; NONE if every value has mass 1
    cumulative_square: np.ndarray  # running sum of squared weights; NONE without weights

    @classmethod
    def of(
        cls,
        values: np.ndarray,
        start: np.ndarray,
        stop: np.ndarray,
        mass: np.ndarray,
        square: np.ndarray,
    ) -> "Curves":
        """From each value's own mass and squared weight, or NONE. It takes over the arrays."""
        if mass.size:
            run_batches(
                lambda some: _accumulate(values, mass, square, start[some], stop[some]),
                batches_of(stop - start),
                "Pooling",
            )
        return cls(values, start, stop, mass, square)

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Curves":
        return replace(self, start=self.start[chosen].copy(), stop=self.stop[chosen].copy())

    @property
    def mass(self) -> np.ndarray:
        if self.cumulative.size:
            return self.cumulative[self.stop - 1]
        return (self.stop - self.start).astype(float)

    @property
    def effective_rows(self) -> np.ndarray:
        """Kish's effective sample size of each curve."""
        if self.cumulative_square.size:
            return self.mass**2 / self.cumulative_square[self.stop - 1]
        return self.mass

    def index(self, probs: np.ndarray) -> np.ndarray:
        """Where in `values` each curve is at `probs`, which are (k,) or (curves, k)."""
        # A probability on a step takes the lower value, whichever way rounding has moved the step.
        index = np.empty((len(self), probs.shape[-1]), np.int64)
        nudged = np.subtract(probs, 1e-13, out=np.empty(index.shape))
        _locate_all(self.cumulative, self.start, self.stop, nudged, index)
        return index

    def at(self, probs: np.ndarray) -> np.ndarray:
        return self.values[self.index(probs)]

    def before(self, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each curve's mass and squared weights ahead of `index`, which is (curves, k)."""
        ahead = index - self.start[:, None]
        if not self.cumulative.size:
            return ahead.astype(float), ahead.astype(float)
        square = self.cumulative_square if self.cumulative_square.size else self.cumulative
        return np.where(ahead, self.cumulative[index - 1], 0), np.where(ahead, square[index - 1], 0)

    def up_to(self, probs: np.ndarray, *, whole_rows: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each curve's mass and squared weights up to `probs`, or to the end of the rows there."""
        index = self.index(probs)
        (mass, square), (mass_after, square_after) = self.before(index), self.before(index + 1)
        step = mass_after - mass
        # Rounding can swallow a weight that is tiny beside the running sum.
        weight = np.where(square_after > square, square_after - square, step**2)
        weight = np.divide(weight, step, out=np.ones_like(step), where=step > 0)
        part = probs * self.mass[:, None] - mass
        if whole_rows:
            part = np.maximum(np.ceil(part / weight - 1e-6), 1) * weight
        part = np.clip(part, 0, step)
        return mass + part, square + part * weight

    def search(self, scores: np.ndarray, *, inclusive: bool) -> np.ndarray:
        """Each curve's index past its values that are below `scores`, or equal if `inclusive`."""
        bounds = scores if inclusive else np.nextafter(scores, -np.inf)
        index = np.empty((len(self), len(scores)), np.int64)
        _search_all(self.values, self.start, self.stop, np.array(bounds, float), index)
        return index

    @cached_property
    def moments(self) -> np.ndarray:
        """(6, curves) as `_moments` defines them."""
        out, arrays = (
            np.empty((len(self), 6)),
            (self.values, self.cumulative, self.cumulative_square),
        )
        run_batches(
            lambda some: _moments(*arrays, self.start[some], self.stop[some], out[some]),
            batches_of(self.stop - self.start),
            "Measuring",
        )
        return out.T

    def means(self, center: float) -> np.ndarray:
        """Each curve's mean less `center`, which keeps their precision under a large offset."""
        return (self.values[(self.start + self.stop) // 2] - center) + self.moments[0]

    def on_grid(self, grid: int | None) -> "Curves":
        """The curves as the fixed-grid estimator sees them; themselves if `grid` is None."""
        return self if grid is None else equal_steps(self.at((np.arange(grid) + 0.5) / grid))


def equal_steps(values: np.ndarray) -> Curves:
    """One curve per row of `values`, with steps of equal width."""
    start = np.arange(len(values)) * values.shape[1]
    return Curves(values.flatten(), start, start + values.shape[1], NONE, NONE)


@inlined
def past(ascending: np.ndarray, first: int, stop: int, bounds: np.ndarray, out: np.ndarray) -> None:
    """For each bound, the first index in [first, stop] whose value is above it.

    The searches advance together, so that their waits for memory overlap.
    """
    for k in range(len(bounds)):
        out[k] = first
    length = stop - first
    while length > 0:
        half = length >> 1
        for k in range(len(bounds)):
            out[k] += (length - half) * (ascending[np.uint64(out[k] + half)] <= bounds[k])
        length = half


@inlined
def locate(
    cumulative: np.ndarray, start: int, stop: int, probs: np.ndarray, out: np.ndarray
) -> None:
    """For one curve, the index in its values of Q(u) at each u of `probs`, which are overwritten.

    That is the first step whose running mass exceeds u × the curve's mass. With unit masses it is
    step ⌊u n⌋, which needs no search.
    """
    if cumulative.size:
        for k in range(len(probs)):
            probs[k] *= cumulative[stop - 1]
        past(cumulative, start, stop - 1, probs, out)
    else:
        for k in range(len(probs)):
            out[k] = min(start + int(probs[k] * (stop - start)), stop - 1)


@jit
def _locate_all(
    cumulative: np.ndarray, start: np.ndarray, stop: np.ndarray, probs: np.ndarray, out: np.ndarray
) -> None:
    """`locate` for each curve. `probs` and `out` are (curves, k)."""
    for g in range(len(start)):
        locate(cumulative, start[g], stop[g], probs[g], out[g])


@jit
def _search_all(
    values: np.ndarray, start: np.ndarray, stop: np.ndarray, bounds: np.ndarray, out: np.ndarray
) -> None:
    """`past` for each curve. `bounds` is (k,) and `out` is (curves, k)."""
    for g in range(len(start)):
        past(values, start[g], stop[g], bounds, out[g])


@jit
def _accumulate(
    values: np.ndarray, mass: np.ndarray, square: np.ndarray, start: np.ndarray, stop: np.ndarray
) -> None:
    """Turn `mass` and `square` into running sums within each curve, in place.

    Tied values become one step, so that their weights have no order, and `stop` moves back.
    """
    for g in range(len(start)):
        at, last, total, squares = start[g], values[start[g]], 0.0, 0.0
        for i in range(start[g], stop[g]):
            at += values[i] != last
            last, total = values[i], total + mass[i]
            values[at], mass[at] = last, total
            if len(square):
                squares += square[i]
                square[at] = squares
        stop[g] = at + 1


@jit
def _moments(
    values: np.ndarray,
    cumulative: np.ndarray,
    cumulative_square: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
    out: np.ndarray,
) -> None:
    """For each curve: its mean less its middle value, and its variance; then, with d the score less
    the mean, Σ w d⁴, Σ w², Σ w² d and Σ w² d².

    Sums about a value inside the curve keep their digits when all scores share a large offset.
    """
    for g in range(len(start)):
        middle = values[(start[g] + stop[g]) // 2]
        total = first = 0.0
        for i in range(start[g], stop[g]):
            mass = cumulative[i] - total if cumulative.size else 1.0
            total += mass
            first += mass * (values[i] - middle)
        mean = out[g, 0] = first / total
        reached = second = fourth = squares = square_first = square_second = 0.0
        for i in range(start[g], stop[g]):
            mass = cumulative[i] - reached if cumulative.size else 1.0
            square = cumulative_square[i] - squares if cumulative_square.size else mass
            reached += mass
            squares += square
            d = values[i] - middle - mean
            second += mass * d * d
            fourth += mass * (d * d) * (d * d)
            square_first += square * d
            square_second += square * d * d
        out[g, 1], out[g, 2], out[g, 3] = second / total, fourth, squares
        out[g, 4], out[g, 5] = square_first, square_second
