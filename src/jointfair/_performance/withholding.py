"""Every metric as `min_shown` lets it be shown: from protected rows, and without small groups."""

from dataclasses import dataclass

import numpy as np

from jointfair._groups.groupings import Grouping
from jointfair._performance import measuring
from jointfair._performance.entries import Entries, times
from jointfair._performance.estimates import Measured
from jointfair._performance.metrics import MetricName
from jointfair._performance.protecting import Protected, with_outcomes_hidden, with_ties_hidden
from jointfair._performance.task import Task

_MOST_LOST = 0.05  # of a group's rows with one outcome; beyond, what is left misstates its mix
# The metrics that rest on the scores of both outcomes.
_MIXED = ("selection_rate", "precision", "accuracy", "auc", "calibration", "mean_absolute_error")


@dataclass(frozen=True)
class Visible:
    """One metric. The arrays run over the groups of all the tables in turn."""

    measured: Measured  # without the values that are withheld
    withheld: np.ndarray
    n: np.ndarray  # the rows in the denominator; NaN where even that is withheld
    left_out: np.ndarray  # the group's rows that its value does not count


@dataclass(frozen=True)
class Shown:
    data: Protected
    metrics: dict[MetricName, Visible]
    protected: int  # rows that are left out of some figure, or blurred in it


def shown(
    whole: Entries, task: Task, groupings: list[Grouping], least: int, alpha: float
) -> Shown | None:
    """None if so few people are left that nothing can be shown."""
    mostly_zero = not task.binary and 2 * whole.by_outcome[0].rows.sum() >= whole.rows
    by_outcome = least > 1 and task.binary and task.threshold is not None
    data = (Protected.by_outcome if by_outcome else Protected.by_cell)(whole, groupings, least)
    entries, protected = data.entries, data.rows
    if protected == whole.rows:
        return None
    if task.binary:
        metrics = measuring.of_classes(entries, task.cut, data.groupings, alpha)
    else:
        scores = with_ties_hidden(entries, least)
        blurred = with_outcomes_hidden(data, scores, least) if mostly_zero else scores
        metrics = measuring.of_amounts(entries, scores, blurred, data.groupings, alpha)
        if blurred is not entries.score:
            protected += round(times(entries.count, blurred != entries.score).sum())

    def thin(group: np.ndarray) -> np.ndarray:
        """Whether each group has few people with one of the outcomes, or has lost many."""
        found = np.zeros(group.max() + 1, bool)
        for side, who in enumerate(whole.by_outcome if by_outcome or mostly_zero else ()):
            rows = np.bincount(group, who.rows)
            found |= (rows > 0) & (who.people(group) < least)
            found |= by_outcome and np.bincount(group, data.lost[side]) > _MOST_LOST * rows
        return found

    small = np.concatenate([(one.rows > 0) & (one.people < least) for one in groupings])
    mixed = np.concatenate([thin(one.of_block) for one in groupings])
    all_mixed = thin(np.zeros(whole.blocks, np.int64))[0]
    rows, kept = np.concatenate([one.rows for one in groupings]), entries.everyone.rows
    left_out = rows - np.concatenate(
        [
            own.total(kept)[: len(one.codes)]
            for own, one in zip(data.groupings, groupings, strict=True)
        ]
    )
    visible = {}
    for name, measured in metrics.items():
        lacking = left_out
        if name == "base_rate" and by_outcome and protected:  # it tells nothing of the scores
            measured, lacking = measuring.base_rate(whole, groupings, alpha), 0 * left_out
        tables = [t[: len(one.codes)] for t, one in zip(measured.tables, groupings, strict=True)]
        used, people = np.hstack([[table.rows, table.people] for table in tables])
        full = _denominators(name, whole, groupings, rows)
        few = (people < least) & (np.fmax(full, used + np.isnan(full) * lacking) > 0)
        withheld = small | few | (mixed & (name in _MIXED))
        ends = np.cumsum([len(one.codes) for one in groupings])
        tables = [t.only(~own) for t, own in zip(tables, np.split(withheld, ends), strict=False)]
        hide = measured.tables[0].people.sum() < least or (name in _MIXED and all_mixed)
        visible[name] = Visible(
            Measured(np.nan if hide else measured.overall, tables),
            withheld,
            np.where(withheld, np.where(small, np.nan, full), used),
            np.where(withheld, 0, lacking),
        )
    return Shown(data, visible, protected)


def _denominators(
    name: MetricName, whole: Entries, groupings: list[Grouping], rows: np.ndarray
) -> np.ndarray:
    """In rows, before any are left out. That of precision is itself a sum of predictions."""
    if name == "precision":
        return np.full(len(rows), np.nan)
    if name not in ("false_positive_rate", "true_positive_rate", "auc"):
        return rows
    ones = np.concatenate([one.total(whole.by_outcome[1].rows) for one in groupings])
    if name == "auc":
        return np.minimum(ones, rows - ones)
    return ones if name == "true_positive_rate" else rows - ones
