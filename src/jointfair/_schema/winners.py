"""Who gains and who loses when one score replaces another, and how a report says so."""

from collections.abc import Sequence
from typing import Literal

from jointfair._report.blocks import Chart, Flagged, Table
from jointfair._report.charts import NAME_ABOVE, Point, forest
from jointfair._report.names import Names
from jointfair._report.text import (
    NOT_SHOWN,
    aligned,
    count,
    fixed,
    number,
    percent,
    span,
    without_empty_columns,
)
from jointfair._schema.records import Count, Interval, Levels, Record

_MOST_DRAWN = 24


class GroupShift(Record, frozen=True):
    """One level or cell. Each kind of interval holds for all the groups at once."""

    levels: Levels
    n: Count
    mean_before: float
    mean_after: float
    change: float
    change_low: float | None
    change_high: float | None
    direction: Literal["up", "down"] | None  # if the interval excludes 0
    share_up: float  # of its people, by weight
    share_down: float
    error_before: float | None = None  # the mean loss, over the rows with an outcome
    error_change: float | None = None
    error_change_low: float | None = None
    error_change_high: float | None = None

    @property
    def less_accurate(self) -> bool:
        return (self.error_change_low or 0) > 0


class Winners(Record, frozen=True):
    """A total is a sum of scores, each times its weight."""

    rows: Count  # in the totals
    withheld: Count  # rows in no group's figures, which would give their scores away
    total_before: float
    total_after: float
    total_change: float | None  # as a share of the total before; None if a score is negative
    groups: tuple[GroupShift, ...]

    def total_sentence(self, weight: str | None = None) -> str:
        before, after = (
            fixed(total, 0) if 1e5 <= abs(total) < 1e15 else number(total, 5)
            for total in (self.total_before, self.total_after)
        )
        share = self.total_change
        relative = "" if share is None else f" ({fixed(100 * share, 2, sign=True)}%)"
        rows = count(self.rows, "row")
        scores = "scores" if weight is None else f"scores, each times its {weight},"
        return f"Over {rows}, the total of the {scores} goes from {before} to {after}{relative}."

    def sentences(self, lower_is_better: bool | None = None) -> list[str]:
        """The largest shown changes. Without a favourable direction, nobody is said to lose."""
        said, names = [], self._names()
        for direction, verb in (("down", "fall"), ("up", "rise")):
            moved = [g for g in self.groups if g.direction == direction]
            if moved:
                most = max(moved, key=lambda g: abs(g.change))
                loses = (direction == "up") == lower_is_better
                effect = "" if lower_is_better is None else " (a loss)" if loses else " (a gain)"
                before, after = aligned([most.mean_before, most.mean_after])
                name = names.of(most.levels)
                whom = f"{len(moved):,} groups{effect}, most for {name}"
                said.append(
                    f"The mean score is shown to {verb} for "
                    f"{whom if len(moved) > 1 else name + effect}: from {before} to {after}."
                )
        if self.groups and not said:
            said.append("No group's mean score is shown to change.")
        worse = sorted(
            (g for g in self.groups if g.less_accurate), key=lambda g: -(g.error_change or 0)
        )
        if worse:
            among = f"{len(worse):,} groups, most for " * (len(worse) > 1)
            said.append(
                f"Predictions are shown to be less accurate for {among}{names.of(worse[0].levels)}."
            )
        return said

    def table(self, error: str, most: int) -> Table:
        """The levels and the cells. If they are more than `most`, those that change most."""
        groups, names = self._largest(most), self._names()
        means = aligned(mean for g in groups for mean in (g.mean_before, g.mean_after))
        changes = aligned((g.change for g in groups), sign=True)
        errors = aligned((g.error_change for g in groups), 2, sign=True)
        rows = [["Group", "Rows", "Before", "After", "Change", "Interval", "Go down"]]
        rows[0] += [f"{error} before", "Its change"]
        for k, g in enumerate(groups):
            ends = span(Interval(g.change, g.change_low, g.change_high), sign=True)
            rows.append(
                [
                    names.of(g.levels),
                    f"{g.n:,}",
                    *means[2 * k : 2 * k + 2],
                    changes[k],
                    ends,
                    percent(g.share_down),
                    number(g.error_before),
                    Flagged(f"{errors[k]} worse") if g.less_accurate else errors[k],
                ]
            )
        notes = [
            "Mean scores. The intervals hold for all the groups at once.",
            "“Worse” marks an error that grew beyond chance." * (set(errors) != {NOT_SHOWN}),
            f"These are the {len(groups):,} of {len(self.groups):,} groups that change most."
            * (len(groups) < len(self.groups)),
            f"No group includes {count(self.withheld, 'row')} whose scores it would give away."
            * bool(self.withheld),
        ]
        return Table(without_empty_columns(rows), note=" ".join(filter(None, notes)))

    def chart(self) -> Chart | None:
        groups = self._largest(_MOST_DRAWN)
        names = self._names().fitted([g.levels for g in groups], NAME_ABOVE)
        rows = [
            (name, [Point(g.change, g.change_low, g.change_high)])
            for name, g in zip(names, groups, strict=True)
        ]
        above = max(map(len, names), default=0) > 20
        return forest(rows, "Change in mean score", names_above=above) if rows else None

    def _largest(self, most: int) -> Sequence[GroupShift]:
        """In their own order. Shown changes come before others, which may be noise."""
        groups = self.groups
        ranked = sorted(
            range(len(groups)), key=lambda k: (not groups[k].direction, -abs(groups[k].change))
        )
        return [groups[k] for k in sorted(ranked[:most])]

    def _names(self) -> Names:
        return Names.of_groups([g.levels for g in self.groups])
