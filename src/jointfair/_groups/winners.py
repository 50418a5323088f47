"""Each level's and cell's change in mean score and in error, when one score replaces another."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from jointfair._core.accuracy import Accuracy
from jointfair._core.codes import combine, counted, totals_by
from jointfair._core.disclosure import blurred
from jointfair._core.piles import Tally, people_in
from jointfair._core.sorting import ascending, gather, sort
from jointfair._data.census import Census, tally_of
from jointfair._data.dataset import Dataset
from jointfair._groups.groupings import Grouping, groupings_of
from jointfair._inference.means import Means, Sums
from jointfair._limits import MIN_GROUP
from jointfair._schema.records import finite
from jointfair._schema.winners import GroupShift, Winners


def winners_of(
    dataset: Dataset,
    after: np.ndarray,
    error: Callable[..., Accuracy],
    min_shown: int,
    confidence_level: float,
) -> Winners | None:
    """From the dataset's scores to those `after`. None if too few people have a score.

    Figures are sums over whole blocks of `min_shown` people or more, so that no subtraction
    singles out fewer. The other rows count in the total if together they are enough.
    """
    if not dataset.usable.any():
        return None
    census = Census.of(dataset)
    order = _by_score(dataset, census)
    dataset = replace(dataset, attributes=(), controls=()).take(order)
    before, after, size = dataset.score, gather(after, order), len(census.codes)
    block = gather(census.block, order).astype(np.intp)

    def private(part: np.ndarray, parts: int) -> np.ndarray:
        """(parts,) whether a part's mean would tell of fewer than `min_shown` people."""
        people = people_in(counted(part, parts)[1].sum(axis=0), tally_of(dataset, part, parts))
        return (people < min_shown) | _nearly_tied(before, part, parts, min_shown)

    hidden = gather(private(block, size), block)
    totalled = ~hidden if hidden.any() and private(hidden.astype(np.int64), 2)[1] else slice(None)
    if not len(before[totalled]):
        return None
    weight = dataset.weight
    totals = [float((s if weight is None else weight * s)[totalled].sum()) for s in (before, after)]
    groups: list[GroupShift] = []
    if not hidden.all():
        shown = ~hidden if hidden.any() else slice(None)
        rows = _Rows(dataset.take(shown), block[shown], size)  # type: ignore[arg-type]
        groups = _groups(
            rows, after[shown], groupings_of(census), error, min_shown, confidence_level
        )
    return Winners(
        rows=len(before[totalled]),
        withheld=int(hidden.sum()),
        total_before=totals[0],
        total_after=totals[1],
        total_change=finite(totals[1] / totals[0] - 1) if before[0] >= 0 and totals[0] else None,
        groups=tuple(groups),
    )


def _by_score(dataset: Dataset, census: Census) -> np.ndarray:
    """The usable rows in ascending order of score, whatever order they came in."""
    rows = slice(None) if census.usable.all() else np.flatnonzero(census.usable)
    values, order = sort(dataset.score[rows])
    if (values[1:] == values[:-1]).any():
        order = ascending(census.block[rows].astype(float))
        for key in (dataset.outcome, dataset.weight, dataset.score):
            if key is not None:
                order = ascending(np.nan_to_num(key[rows], nan=-1e300), order)
    return order if isinstance(rows, slice) else rows[order]


def _nearly_tied(scores: np.ndarray, part: np.ndarray, parts: int, least: int) -> np.ndarray:
    """(parts,) whether all but a few of its ascending `scores` are at values that anyone knows."""
    repeats = scores[1:] == scores[:-1]
    if least < 2 or not repeats.any():
        return np.zeros(parts, bool)
    alone = ~(np.append(repeats, False) | np.append(False, repeats))
    if not (suspect := (np.bincount(part, alone, parts) < least)[part]).any():
        return np.zeros(parts, bool)
    ones, own = np.ones(len(scores)), scores[suspect]
    moved = blurred(own, ones[suspect], part[suspect], (scores, ones), least) != own
    return np.bincount(part[suspect], moved, parts) > 0


@dataclass(frozen=True)
class _Rows:
    dataset: Dataset
    block: np.ndarray
    blocks: int

    @cached_property
    def sizes(self) -> np.ndarray:
        return counted(self.block, self.blocks)[1].sum(axis=0)

    @cached_property
    def _tally(self) -> Tally | None:
        return tally_of(self.dataset, self.block, self.blocks)

    def people(self, group: np.ndarray | None = None) -> np.ndarray:
        return people_in(self.sizes, self._tally, group)

    def means(self, values: np.ndarray, groupings: list[Grouping]) -> np.ndarray:
        """(groups,) over all the groupings in turn."""
        weight = self.dataset.weight
        mass = self.sizes if weight is None else np.bincount(self.block, weight, self.blocks)
        total = totals_by(
            self.block,
            self.blocks,
            lambda rows: [values[rows] * (1 if weight is None else weight[rows])],
        )[0]
        return np.concatenate(
            [g.total(total) / np.maximum(g.total(mass), 1e-300) for g in groupings]
        )

    def estimates(self, values: np.ndarray, groupings: list[Grouping]) -> list[Means]:
        """The same with sampling errors, for each grouping."""
        dataset, clusters = self.dataset, None
        weight = None if dataset.weight is None else dataset.weight / dataset.weight.max()
        if dataset.identity is not None and dataset.piles is not None:
            mass = np.ones(len(values)) if weight is None else weight
            cluster = np.unique(dataset.identity, return_inverse=True)[1]
            share = combine([cluster, self.block], limit=None)[0]
            clusters = dataset.piles.of_entry, mass * np.bincount(share, mass)[share]
        sums = Sums.of_entries(
            values,
            self.block,
            np.zeros(self.blocks, np.int64),
            rate=False,
            mass=weight,
            square=None if weight is None else weight**2,
            clusters=clusters,
        )
        return [sums.pool(g.of_block, len(g.codes)).means() for g in groupings]


def _groups(
    rows: _Rows,
    after: np.ndarray,
    groupings: list[Grouping],
    error: Callable[..., Accuracy],
    least: int,
    confidence_level: float,
) -> list[GroupShift]:
    def each(of: Callable[[Grouping], np.ndarray]) -> np.ndarray:
        return np.concatenate([of(grouping) for grouping in groupings])

    def bounds(own: _Rows, values: np.ndarray) -> np.ndarray:
        """(3, groups) the mean and its interval, which a group of very few does not get."""
        people = each(lambda g: own.people(g.of_block))
        alpha = (1 - confidence_level) / 2 / max((people >= MIN_GROUP).sum(), 1)
        with np.errstate(all="ignore"):
            parts = [(m.value, *m.limits(alpha)) for m in own.estimates(values, groupings)]
        ends = np.concatenate(parts, axis=1)
        ends[1:, people < MIN_GROUP] = np.nan
        return ends

    before, outcome = rows.dataset.score, rows.dataset.outcome
    n = each(lambda g: g.total(rows.sizes))
    change, dust = after - before, 1e-12 * np.abs(before[[0, -1]]).max()
    change[(-dust <= change) & (change <= dust)] = 0.0
    means = [rows.means(v, groupings) for v in (before, after, change > 0, change < 0)]
    shift, errors = bounds(rows, change), np.full((4, len(n)), np.nan)
    if outcome is not None:
        known = ~np.isnan(outcome)
        if not known.all() and known.any():
            some = _Rows(rows.dataset.take(known), rows.block[known], rows.blocks)
            known &= (some.people() >= least)[rows.block]
        if known.any():
            some = _Rows(rows.dataset.take(known), rows.block[known], rows.blocks)
            singly = np.arange(known.sum())
            old, new = (
                error(s[known], outcome[known], None, singly).values for s in (before, after)
            )
            errors = np.vstack([some.means(old, groupings), bounds(some, new - old)])
            errors[0, np.isnan(errors[1])] = np.nan
    labels, groups = [labels for g in groupings for labels in g.labels], []
    for g in np.flatnonzero(n):
        mean_before, mean_after, up, down = (float(own[g]) for own in means)
        value, low, high = shift[:, g]
        direction: Literal["up", "down"] | None = (
            "up" if low > dust else "down" if high < -dust else None
        )
        groups.append(
            GroupShift(
                labels[g],
                int(n[g]),
                mean_before,
                mean_after,
                float(value),
                finite(low),
                finite(high),
                direction,
                up,
                down,
                *map(finite, errors[:, g]),
            )
        )
    return groups
