"""Curves of each attribute's largest levels: outcomes by score, and error rates by threshold."""

from collections.abc import Iterator

import numpy as np

from jointfair._core.disclosure import vague
from jointfair._groups.groupings import Grouping
from jointfair._inference.means import add_up
from jointfair._performance.entries import Entries, times
from jointfair._performance.estimates import over
from jointfair._performance.protecting import Protected
from jointfair._performance.result import Curve, Curves
from jointfair._performance.task import Task
from jointfair._schema.records import finite

_STEPS = 20  # of the threshold. Two make one point of a calibration curve
_RATING = 12  # so many scores each get a point of their own
_MOST_LEVELS = 6
_FEWEST = 20  # people behind a point
_DECIMALS = 3


def curves(data: Protected, task: Task, groupings: list[Grouping], least: int) -> Curves | None:
    """None for a score of two values, whose curves would only repeat the tables."""
    entries = data.entries
    least, rating = max(least, _FEWEST), entries.distinct(_RATING)
    if task.decisions or entries.rows < 2 * least:
        return None
    quantiles = entries.quantiles(_STEPS) if rating is None else rating
    spread = float(quantiles[-1] - quantiles[0] or entries.score[-1] - entries.score[0]) / 4
    # Rounded, a cut or a band's mean is nobody's own score.
    cuts = (
        vague(quantiles, least, spread, least)
        if rating is None
        else _common(entries, rating, least)
    )
    cuts = np.unique([*cuts, *([] if task.threshold is None else [task.threshold])])
    edges = np.append(0, np.searchsorted(entries.score, task.cuts(cuts), "right"))
    key = entries.spread(np.arange(len(edges)) * entries.blocks, edges) + entries.block

    def table(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(key, values, len(edges) * entries.blocks).reshape(len(edges), -1)

    rows = table(entries.count)
    mass = rows if entries.mass is entries.count else table(entries.mass)
    actual = table(times(entries.mass, entries.outcome))
    # A cluster's rows count together as one person.
    people = rows * np.nan_to_num(over(entries.everyone.people(), entries.everyone.rows))
    band = np.arange(len(edges)) // (1 if rating is not None else 2)
    weighted = times(entries.mass, entries.score)
    total = [part.sum() for part in np.split(weighted, edges[1:])]
    scores = over(np.bincount(band, total), np.bincount(band, mass.sum(axis=1)))
    enough = np.bincount(band, people.sum(axis=1)) >= least
    scores = vague(scores, least, spread, least)

    def of_levels(grouping: Grouping, of_block: np.ndarray) -> Iterator[Curve]:
        size = len(grouping.codes)
        heads, weight, ones = (add_up(x, of_block)[:, :size] for x in (people, mass, actual))
        largest = np.argsort(-heads.sum(axis=0), kind="stable")[:_MOST_LEVELS]
        for g in np.sort(largest[heads.sum(axis=0)[largest] >= 2 * least]).tolist():
            mean = over(np.bincount(band, ones[:, g]), np.bincount(band, weight[:, g]))
            mean[np.bincount(band, heads[:, g]) < least] = np.nan
            each = heads[:, g].sum() / weight[:, g].sum()
            sides = (weight[:, g] - ones[:, g], ones[:, g]) if task.binary else ()
            above = [_above(side) if side.sum() * each >= least else () for side in sides]
            yield Curve(grouping.labels[g], tuple(map(finite, mean[enough])), *above)

    tables = zip(groupings[: data.levels.shape[1]], data.groupings, strict=False)
    levels = [curve for one, own in tables for curve in of_levels(one, own.of_block)]
    thresholds = tuple(cuts.tolist()) if task.binary else ()
    return Curves(tuple(scores[enough].tolist()), thresholds, tuple(levels))


def _above(mass: np.ndarray) -> tuple[float, ...]:
    """The share above each cut, from the mass between the cuts."""
    return tuple((1 - np.cumsum(mass)[:-1] / mass.sum()).clip(0, 1).round(_DECIMALS).tolist())


def _common(entries: Entries, rating: np.ndarray, least: int) -> np.ndarray:
    """The ratings that at least so many rows have."""
    rows = np.ones(len(entries.score)) if entries.count is None else entries.count
    return rating[np.add.reduceat(rows, entries.runs(rating)) >= least]
