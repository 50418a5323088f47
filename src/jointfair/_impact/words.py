"""A result's groups as people read them: in points, in percent or in the score's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from jointfair._impact import records as r
from jointfair._impact.result import ImpactResult
from jointfair._limits import rejects
from jointfair._report.blocks import Flagged
from jointfair._report.names import Names
from jointfair._report.text import (
    NOT_SHOWN,
    fixed,
    number,
    p_value,
    percent,
    resolution,
    without_empty_columns,
)
from jointfair._schema.source import counted_as_one

Figure = tuple[float | None, ...]  # value, low, high


@dataclass(frozen=True)
class Words:
    result: ImpactResult

    @cached_property
    def names(self) -> Names:
        return self.result._names()

    @property
    def adjusted(self) -> bool:
        return bool(self.result.settings.adjust)

    @cached_property
    def _references(self) -> dict[tuple[str, ...], r.Group]:
        return {tuple(g.levels): g for g in self.result.group_records if g.reference}

    def reference(self, group: r.Group) -> r.Group:
        return self._references[tuple(group.levels)]

    def name(self, group: r.Group) -> str:
        return f"“{self.names.of(group.levels)}”"

    @property
    def quantity(self) -> str:
        """What a group's `mean` is."""
        rate, score = self.result.rate, self.result.settings.score
        if rate is None:
            return f"mean {score}"
        return f"rate of {self._favourable(rate)}"

    @property
    def direction(self) -> str:
        """The assumption that decides who is called worse off."""
        settings, rate = self.result.settings, self.result.rate
        if rate is not None and rate.values:
            return f"The favourable result is taken to be {self._favourable(rate)}."
        return f"{'Lower' if settings.lower_is_better else 'Higher'} scores are taken to be better."

    def _favourable(self, rate: r.Rate) -> str:
        """In the file's own values, which `positive` may have turned into 0 and 1."""
        score = self.result.settings.score
        if listed := counted_as_one(self.result.settings):
            return f"{score} {'other than' if rate.below else '='} {listed}"
        if rate.values:
            return f"{score} = {rate.values[not rate.below]:g}"
        side = f"{'at or ' * rate.inclusive}{'below' if rate.below else 'above'}"
        return f"{score} {side} {'the median of ' * (rate.rule == 'median')}{rate.cutoff:,.7g}"

    @property
    def harmful(self) -> int:
        """The sign of a difference that is bad for the group."""
        return 1 if self.result.settings.lower_is_better and self.result.rate is None else -1

    @property
    def unit(self) -> str:
        return " points" if self.result.rate else "%" if self.result.settings.relative else ""

    @cached_property
    def _decimals(self) -> int:
        """Of a mean or a difference in its own units. Rare events need more."""
        if self.result.rate is None:
            return resolution(self.result.sd)
        return max(resolution(100 * self.result.sd**2) - 1, 1)

    def mean(self, value: float | None) -> str:
        if self.result.rate is None:
            return fixed(value, self._decimals)
        return NOT_SHOWN if value is None else f"{fixed(100 * value, self._decimals)}%"

    def amount(self, value: float | None, *, sign: bool = False) -> str:
        """A difference, in points or in the score's units."""
        scale = 100 if self.result.rate else 1
        return fixed(value and scale * value, self._decimals, sign=sign)

    def gap(self, group: r.Group, adjusted: bool) -> Figure:
        """The group's difference in `unit`."""
        if self.result.settings.relative:
            return tuple(
                None if x is None else 100 * (x - 1) for x in group.figure("ratio", adjusted)
            )
        scale = 100 if self.result.rate else 1
        return tuple(x and scale * x for x in group.figure("difference", adjusted))

    def written(self, value: float | None, *, sign: bool = False) -> str:
        return fixed(value, 1 if self.result.settings.relative else self._decimals, sign=sign)

    def spoken(self, group: r.Group, adjusted: bool) -> str:
        """Such as "13.1 points lower (7.8 to 18.6)"."""
        value, low, high = self.gap(group, adjusted)
        if value is None:  # a percentage of nothing
            difference = group.figure("difference", adjusted)[0]
            return f"a difference of {self.amount(difference, sign=True)}"
        lower = value < 0 or (value == 0 and high == 0)
        said = f"{self.written(abs(value))}{self.unit} {'lower' if lower else 'higher'}"
        if low is None or high is None:
            return said
        if low * high < 0:
            return f"{said} (from {self.written(-low)} lower to {self.written(high)} higher)"
        return f"{said} ({' to '.join(map(self.written, sorted([abs(low), abs(high)])))})"

    def differs(self, group: r.Group, adjusted: bool) -> bool:
        p = group.p(adjusted)
        return p is not None and bool(rejects(p, self.result.settings.confidence_level))

    def is_worse(self, group: r.Group, adjusted: bool) -> bool:
        difference = group.figure("difference", adjusted)[0] or 0
        return self.differs(group, adjusted) and self.harmful * difference > 0

    def reaches_past_a_limit(self, group: r.Group) -> bool:
        """Whether an interval that is shown for the group does."""
        settings = self.result.settings
        end = 2 if self.harmful > 0 else 1
        ratio, gap = group.figure("ratio", self.adjusted)[end], self.gap(group, self.adjusted)[end]
        least, most = settings.min_ratio, settings.max_difference
        if least is not None and (
            ratio is None or (ratio * least > 1 if end == 2 else ratio < least)
        ):
            return True
        scale = 100 if self.unit else 1
        return most is not None and (gap is None or self.harmful * gap > scale * most)

    def least_harm(self, group: r.Group, adjusted: bool) -> float:
        ends = [self.harmful * x for x in self.gap(group, adjusted) if x is not None]
        return min(ends, default=-float("inf"))

    def ranked(self, groups: Sequence[r.Group], adjusted: bool) -> list[r.Group]:
        """Those that are most surely far worse off come first."""
        return sorted(
            groups, key=lambda g: (not self.is_worse(g, adjusted), -self.least_harm(g, adjusted))
        )

    def compared(self, adjusted: bool) -> list[r.Group]:
        """The known groups that were set against a reference, `ranked`."""
        groups = self.result.group_records
        return self.ranked(
            [g for g in groups if g.p(adjusted) is not None and not g.unknown], adjusted
        )

    def _label(self, group: r.Group) -> str:
        return self.names.of(group.levels) + " (reference)" * group.reference

    def _gap_entry(self, group: r.Group, adjusted: bool, interval: bool = True) -> str:
        value, low, high = (self.written(x, sign=True) for x in self.gap(group, adjusted))
        if group.reference or value == NOT_SHOWN:
            return NOT_SHOWN
        text = f"{value} ({low} to {high})" if interval else value
        return (
            Flagged(f"▼ {text}") if self.is_worse(group, adjusted) and not group.unknown else text
        )

    def brief_rows(self, groups: Sequence[r.Group]) -> list[list[str]]:
        """Narrow enough for a terminal."""
        unit = f", {self.unit.strip()}" * bool(self.unit)
        lead = "Adjusted" if self.adjusted else "Difference"
        rows = [
            [
                "Group",
                "n",
                "Rate" if self.result.rate else "Mean",
                "Raw",
                lead + unit,
                "Ratio",
                "Status",
            ]
        ]
        for g in groups:
            rows.append(
                [
                    self._label(g),
                    _size(g),
                    self.mean(g.mean),
                    self._gap_entry(g, False, interval=False) if self.adjusted else NOT_SHOWN,
                    self._gap_entry(g, self.adjusted),
                    NOT_SHOWN
                    if g.reference or self.result.settings.relative
                    else fixed(g.figure("ratio", self.adjusted)[0]),
                    g.status or NOT_SHOWN,
                ]
            )
        return without_empty_columns(rows)

    def rows(self, title: str, groups: Sequence[r.Group], adjusted: bool) -> list[list[str]]:
        unit, relative = f", {self.unit.strip()}" * bool(self.unit), self.result.settings.relative
        rows = [
            [
                *(title, "n", "Rate" if self.result.rate else "Mean", f"Difference{unit}"),
                *("In score units", "Weighted", "Ratio", "Odds ratio", "In sd", "p", "Status"),
            ]
        ]
        for g in groups:
            figures = [
                self.amount(g.figure("difference", adjusted)[0] if relative else None, sign=True),
                self.amount(g.figure("weighted_difference", adjusted)[0], sign=True),
                NOT_SHOWN if relative else ratio_text(g.figure("ratio", adjusted)),
                ratio_text(g.figure("odds_ratio", adjusted)),
                fixed(g.figure("standardized_mean_difference", adjusted)[0], sign=True),
            ]
            rows.append(
                [
                    self._label(g),
                    _size(g),
                    NOT_SHOWN if adjusted else self.mean(g.mean),
                    self._gap_entry(g, adjusted),
                    *([NOT_SHOWN] * len(figures) if g.reference else figures),
                    p_value(g.p(adjusted)),
                    g.status if g.status and adjusted == self.adjusted else NOT_SHOWN,
                ]
            )
        return without_empty_columns(rows)


def ratio_text(figure: Figure) -> str:
    value, low, high = figure
    if low is None or (value is None and not low):
        return fixed(value)
    said = [fixed(x) if x is None or 0.1 <= x < 10 else number(x, 2) for x in figure]
    ends = f"{said[1]} or more" if high is None else f"{said[1]} to {said[2]}"
    return ends if value is None else f"{said[0]} ({ends})"


def share_text(share: r.Share) -> str:
    return f"{percent(share.share)} ({percent(share.low)} to {percent(share.high)})"


def _size(group: r.Group) -> str:
    return f"{group.used:,} of " * (0 < group.used < group.n) + f"{group.n:,}"
