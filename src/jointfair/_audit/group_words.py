"""An audit's groups in words and in tables. A two-valued score is told in rates."""

from collections.abc import Sequence
from typing import TypeVar

from jointfair._audit import records as r
from jointfair._audit.result import AuditResult
from jointfair._report.blocks import Flagged
from jointfair._report.text import (
    NOT_SHOWN,
    fixed,
    listing,
    p_value,
    percent,
    resolution,
    span,
    without_empty_columns,
)
from jointfair._schema.records import Interval

G = TypeVar("G", bound=r.Group)


def ranked(groups: Sequence[G]) -> list[G]:
    """The worse off first, then others that differ, then the rest by the evidence."""
    return sorted((group for group in groups if group.n), key=lambda group: group.rank)


class GroupWords:
    def __init__(self, audit: AuditResult) -> None:
        self.audit, self.names = audit, audit._names()
        values = audit.data.two_values
        self.low, self.factor = (values[0], 100 / (values[1] - values[0])) if values else (0.0, 1.0)
        self.rates = values is not None
        self.partly = {tuple(g.levels.items()): g.measured for g in self.all() if g.measured}
        spread = max((abs(g.shift or 0) for g in self.all()), default=0)
        self.decimals = resolution(min(max(spread, audit.data.sd / 100), audit.data.sd))
        if self.rates:  # one decimal, unless the rates themselves are tiny
            rate = (audit.data.mean - self.low) * self.factor
            self.decimals = max(resolution(min(rate, 100 - rate)) - 1, 1)

    def all(self) -> list[r.Group]:
        """With one attribute, its levels are the cells."""
        audit = self.audit
        return ranked(
            [*audit.cell_records, *audit.level_records * (len(audit.attribute_records) > 1)]
        )

    def differing(self) -> list[r.Group]:
        return [group for group in self.all() if group.differs]

    def name(self, group: r.Group | r.ImpactRatio | r.Curve) -> str:
        return self.names.of(group.levels)

    def _of(self, group: r.Group | r.ImpactRatio) -> str:
        """ "193 of ", if the group's figures rest on only some of its rows."""
        measured = self.partly.get(tuple(group.levels.items()))
        return f"{measured:,} of " if measured else ""

    def mean(self, value: float | None) -> str:
        if value is None:
            return NOT_SHOWN
        return fixed((value - self.low) * self.factor, self.decimals) + "%" * self.rates

    def amount(self, value: float | None, *, sign: bool = False) -> str:
        """A difference: in points for rates."""
        return NOT_SHOWN if value is None else fixed(value * self.factor, self.decimals, sign=sign)

    def shift_span(self, group: r.Group) -> str:
        if group.shift_low is None:
            return NOT_SHOWN
        return (
            f"{self.amount(group.shift_low, sign=True)} to "
            f"{self.amount(group.shift_high, sign=True)}"
        )

    def kind(self, group: r.Group) -> str:
        """As a figure's legend has it."""
        if not group.differs:
            return "" if self.audit.p_value is None else "may be chance"
        return {True: "worse off", False: "better off", None: "differs"}[group.worse_off]

    def reading(self, group: r.Group) -> str:
        if not group.differs:
            return NOT_SHOWN
        mixed = "both ways" if group.strata else "differs"
        words = {"wider": "more spread", "narrower": "less spread", "mixed": mixed}
        return (
            Flagged("worse off")
            if group.worse_off
            else words.get(group.direction or "", self.kind(group))
        )

    def by_rank(self, groups: Sequence[r.Group]) -> str:
        """A note for a table, if it calls a group worse or better off that its mean would not."""
        unclear = any(
            g.worse_off is not None
            and g.shift_low is not None
            and g.shift_low <= 0 <= (g.shift_high or 0)
            for g in groups
        )
        return (
            "A group whose interval includes 0 is worse or better off by its scores as a whole; "
            "its mean alone does not show it."
        ) * (unclear and not self.rates)

    def describe(self, group: r.Group) -> str:
        """A clause such as "Female, Asian (150 people) scores 0.31 on average, 0.19 below ..."."""
        size = self._of(group) + self.audit._people(group.n)
        if isinstance(group, r.Cell) and not group.retained:
            size += ", too few to count in the gap"
        who = f"{self.name(group)} ({size})"
        if group.strata:
            verb = "has a rate of" if self.rates else "scores"
            parts = (
                f"{self.mean(part.mean)} against an average of {self.mean(part.average)} where "
                + listing(
                    f"{name} is {self.names.label(name, label)}"
                    for name, label in part.levels.items()
                )
                for part in group.strata[:4]
            )
            return f"{who} {verb} {listing(parts)}"
        if group.shift is None:
            return f"{who} differs, and is too small for its scores to be shown"
        if group.direction in ("wider", "narrower"):
            return f"{who} has a {group.direction} spread of scores"
        if group.direction not in ("higher", "lower"):
            return f"{who} differs, but in no one direction"
        average = "the average" + " of people alike in the controls" * (self.audit.data.strata > 1)
        mean = (
            ""
            if group.mean is None
            else f"{self.mean(group.mean)}{' on average' * (not self.rates)}, "
        )
        if group.shift_low is not None and group.shift_low <= 0 <= (group.shift_high or 0):
            return (
                f"{who} tends to score {group.direction}, though its mean of "
                f"{self.mean(group.mean)} is within chance of {average}"
            )
        side = "above" if group.shift > 0 else "below"
        ends = sorted(abs(end) for end in (group.shift_low, group.shift_high) if end is not None)
        interval = f" ({' to '.join(map(self.amount, ends))})" * bool(ends)
        return (
            f"{who} {'has a rate of' if self.rates else 'scores'} {mean}"
            f"{self.amount(abs(group.shift))}{' points' * self.rates} {side} {average}{interval}"
        )

    def reference_of(self, ratio: r.ImpactRatio) -> r.ImpactRatio | None:
        table = (
            other
            for other in self.audit.impact_records
            if other.levels.keys() == ratio.levels.keys()
        )
        return next((other for other in table if other.reference), None)

    def rows(
        self, title: str, groups: Sequence[r.Group], *, detail: bool = False
    ) -> list[list[str]]:
        """A header, then each group's own mean and its distance from the average."""
        less = "Less average" + ", points" * self.rates
        rows = [
            [
                title,
                self.audit._unit().capitalize(),
                "Rate" if self.rates else "Mean",
                less,
                "Interval",
                "Reading",
            ]
        ]
        rows[0] += ["Std. gap", "Adjusted p", "Most at rank"] * detail
        for group in groups:
            name = self.name(group) + "\u00a0†" * (
                detail and isinstance(group, r.Cell) and not group.retained
            )
            row = [
                name,
                f"{self._of(group)}{group.n:,}",
                self.mean(group.mean),
                self.amount(group.shift, sign=True),
                self.shift_span(group),
                self.reading(group),
            ]
            if detail:
                p = p_value(
                    None if group.shift is None else group.p_adjusted,
                    self.audit.settings.n_permutations * (not self.rates),
                )
                row += [fixed(group.standardized_gap.estimate), p, self._where(group)]
            rows.append(row)
        return without_empty_columns(rows)

    def _where(self, group: r.Group) -> str:
        """The part of the group's own range of scores in which it differs most."""
        part = group.where
        if (
            not part
            or not group.differs
            or (part.low, part.high) == (0, 1)
            or self.audit.data.binary
        ):
            return NOT_SHOWN
        return f"{100 * part.low:.0f}–{100 * part.high:.0f}%"

    def ratio_rows(self, title: str, ratios: Sequence[r.ImpactRatio]) -> list[list[str]]:
        rows = [
            [
                title,
                self.audit._unit().capitalize(),
                "Rate",
                "Impact ratio",
                "Interval",
                "Mean diff.",
            ]
        ]
        for each in ratios:
            name = (
                self.names.label(*next(iter(each.levels.items())))
                if len(each.levels) == 1
                else self.name(each)
            )
            ratio = "reference" if each.reference else fixed(each.ratio, 3)
            if each.under_four_fifths:
                ratio = (
                    Flagged(f"▼\u00a0{ratio}")
                    if each.shown_under_four_fifths
                    else f"▽\u00a0{ratio}"
                )
            interval = (
                NOT_SHOWN
                if each.reference
                else span(Interval(None, each.ratio_low, each.ratio_high), decimals=2)
            )
            rows.append(
                [
                    name + "\u00a0*" * each.under_two_percent,
                    f"{self._of(each)}{each.n:,}",
                    percent(each.rate, 1),
                    ratio,
                    interval,
                    fixed(each.standardized_mean_difference),
                ]
            )
        return without_empty_columns(rows)
