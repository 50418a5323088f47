"""Groups of scores cut into slices of several people each: all that a stored file may keep."""

from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np

from jointfair._core.disclosure import blurred
from jointfair._core.quantiles import NONE
from jointfair._core.sample import Sample
from jointfair._threads import run_batches

_AT_ONCE = 1 << 15  # ties; so many stay in a core's cache
_TAPER = 5  # a tail slice is at most this many times the next; see `benchmarks/silos.py`


@dataclass(frozen=True)
class Slices:
    """Runs of people with neighboring scores, by group and then by score."""

    group: np.ndarray  # ascending
    rows: np.ndarray
    weight: np.ndarray  # equal to `rows` without weights
    square: np.ndarray  # sum of squared weights
    mean: np.ndarray
    sd: np.ndarray  # exactly 0 if the slice is one tie
    touched: np.ndarray  # rows whose scores were changed, to keep them from being worked out
    change: np.ndarray  # the mean squared change that that made

    def __getitem__(self, chosen: np.ndarray) -> "Slices":
        return Slices(*(getattr(self, field.name)[chosen] for field in fields(self)))


def starts(group: np.ndarray) -> np.ndarray:
    """Where each group begins."""
    return np.flatnonzero(np.diff(group, prepend=-1))


def running(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Cumulative sums that start again with each group."""
    total = np.cumsum(values)
    first = starts(group)
    return total - np.repeat((total - values)[first], np.diff(first, append=len(group)))


def prob_spans(weight: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities at which each slice starts and ends within its group."""
    high = np.minimum(running(weight / np.bincount(group, weight)[group], group), 1.0)
    high[np.diff(group, append=-1) != 0] = 1.0
    return np.where(np.diff(group, prepend=-1) != 0, 0.0, np.roll(high, 1)), high


def to_angle(prob: np.ndarray) -> np.ndarray:
    """Probabilities on a scale, also from 0 to 1, along which a rank's sampling noise is even."""
    return np.arcsin(np.sqrt(np.clip(prob, 0, 1))) * (2 / np.pi)


def from_angle(angle: np.ndarray) -> np.ndarray:
    return np.sin(np.minimum(angle, 1) * (np.pi / 2)) ** 2


def slice_scores(
    sample: Sample, group: np.ndarray, least: int, most: int, min_shown: int, unit: float = 1.0
) -> Slices:
    """Slice the scores pooled by `group`, which numbers the blocks 0, 1, 2, ...

    Each group must have `least` rows, and so will each slice. A group gets about `most` slices at
    most: a few more in the tails of a large one, and up to twice as many between large ties.
    No slice's moments give away the scores of fewer than `min_shown` people. `unit` is the weight
    that has a mass of 1 in the sample.
    """
    heads = sample.count.astype(float) if sample.count.size else np.ones(len(sample.values))
    ties = replace(sample, mass=heads, square=NONE).pool(group)
    weighted = sample.pool(group) if sample.square.size else None
    sizes, before = ties.mass.astype(np.int64), np.cumsum(ties.mass) - ties.mass
    spans = zip(ties.start.tolist(), ties.stop.tolist(), before.tolist(), strict=True)
    edges = np.concatenate([[0], *(ties.cumulative[a:b] + rows for a, b, rows in spans)])
    cuts = _cuts(edges, sizes, least, most)
    opens, owner = np.append(0, cuts[:-1]), np.searchsorted(np.cumsum(sizes), cuts)
    first, last = np.searchsorted(edges, opens, "right") - 1, np.searchsorted(edges, cuts) - 1
    gaps = ties.stop - np.cumsum(ties.stop - ties.start)  # ties leave some between the curves

    def moments(chosen: np.ndarray, blur: bool = False) -> np.ndarray:
        """(6, chosen) the last fields of `Slices`. A tie that a cut divides counts in part."""
        lengths = last[chosen] + 1 - first[chosen]
        begin, each = np.cumsum(lengths) - lengths, partial(np.repeat, repeats=lengths)
        tie = np.arange(lengths.sum()) + each(first[chosen] - begin)
        low, high, at = edges[tie], edges[tie + 1], tie + each(gaps[owner[chosen]])
        rows = np.minimum(high, each(cuts[chosen])) - np.maximum(low, each(opens[chosen]))
        weight = square = rows
        if weighted is not None:
            later, part = at > each(ties.start[owner[chosen]]), rows / (high - low)
            weight, square = (  # a weight that rounding has swallowed still has to be positive
                np.maximum(total[at] - np.where(later, total[at - 1], 0), floor) * part
                for total, floor in (
                    (weighted.cumulative, 1e-100),
                    (weighted.cumulative_square, 1e-200),
                )
            )
        values = original = ties.values[at]
        if blur:
            kept = sample.position[sample.block] >= 0
            pool = sample.values[kept], heads[kept]
            values = blurred(values, rows, each(chosen), pool, min_shown)

        def add_up(terms: np.ndarray) -> np.ndarray:
            return np.add.reduceat(terms, begin)

        # Measured from each slice's lowest score, so that a tie comes out exact.
        total, excess = add_up(weight), values - each(values[begin])
        shift = add_up(weight * excess) / total
        mean = np.minimum(values[begin] + shift, np.maximum.reduceat(values, begin))
        sd = np.sqrt(add_up(weight * (excess - each(shift)) ** 2) / total)
        touched = change = np.zeros(len(chosen))
        if blur:
            touched = add_up(rows * (values != original))
            change = add_up(weight * (values - original) ** 2) / total
        return np.array([total, add_up(square), mean, sd, touched, change])

    # Only a slice of few different scores can be nearly all ties, and it needs a tie to be.
    few = (last - first < min_shown + 20) & (last > first)
    few &= min_shown > 1 and len(edges) - 1 < sizes.sum()
    others, out = np.flatnonzero(~few), np.empty((6, len(cuts)))
    if few.any():
        out[:, few] = moments(np.flatnonzero(few), blur=True)
    if others.size:
        batches = np.split(others, np.flatnonzero(np.diff(last[others] // _AT_ONCE)) + 1)
        out[:, others] = np.hstack(run_batches(moments, batches, "Slicing"))
    weight, square, mean, sd, touched, change = out
    for k in np.flatnonzero(touched).tolist():  # a group's slices stay in order
        lower, upper = (
            mean[j] if 0 <= j < len(mean) and owner[j] == owner[k] else end
            for j, end in ((k - 1, -np.inf), (k + 1, np.inf))
        )
        mean[k] = min(max(mean[k], lower), upper)
    return Slices(owner, cuts - opens, weight * unit, square * unit**2, mean, sd, touched, change)


def _cuts(edges: np.ndarray, sizes: np.ndarray, least: int, most: int) -> np.ndarray:
    """Where slices end, given the edges of the ties, in rows counted across all the groups."""
    begins, ends = edges[:-1], edges[1:]
    stop = np.cumsum(sizes)
    start = at = stop - sizes
    cuts = []
    while len(at):
        earliest, size = at + least, stop - start
        angle = np.ceil(to_angle((earliest - start - 0.5) / size) * most) / most
        aim = start + np.rint(size * from_angle(angle)).astype(np.int64)
        # The tails decide the tests, so there the slices taper, down to the fewest rows allowed.
        tapered = np.minimum(start + _TAPER * (at - start), stop - (stop - at) // _TAPER)
        aim = np.maximum(np.minimum(aim, tapered), earliest)
        tie = np.searchsorted(ends, aim)
        # A large tie gets a slice to itself, less any rows that the slice before it lacks.
        entry = np.maximum(begins[tie], earliest)
        cut = np.where((begins[tie] > at) & (ends[tie] - entry >= least), entry, ends[tie])
        short = (cut < stop) & (cut > stop - least)
        cut = np.where(short, np.where(stop - least >= earliest, stop - least, stop), cut)
        cuts.append(cut)
        start, stop, at = start[cut < stop], stop[cut < stop], cut[cut < stop]
    return np.sort(np.concatenate(cuts)).astype(np.int64)
