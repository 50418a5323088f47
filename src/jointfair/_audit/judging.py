"""An audit's rules: each one's status, and the reason in words."""

from dataclasses import dataclass, replace

import numpy as np

from jointfair._audit import records as r
from jointfair._audit.group_analysis import GroupAnalysis
from jointfair._audit.impact_ratios import ImpactRatios
from jointfair._audit.settings import AuditMethod
from jointfair._groups.benchmarks import group_rule, ratio_rule
from jointfair._inference.estimates import Corrected
from jointfair._inference.intervals import critical_value
from jointfair._inference.replicate_game import STANDARDIZED
from jointfair._inference.rules import Cause, Harm, growth_to_settle, status_of
from jointfair._limits import SIZEABLE
from jointfair._report.names import Names
from jointfair._report.text import listing, number, percent
from jointfair._schema.records import Levels
from jointfair._schema.verdicts import Coverage, Rule, covered, overall, with_hidden_groups

_GROUP_REASONS: dict[Cause, r.VerdictReason] = {
    "shown_beyond": "group_above",
    "measured_beyond": "group_unclear",
    "not_cleared": "group_unclear",
    "within": "groups_below",
}


@dataclass(frozen=True)
class Judgement:
    rules: tuple[Rule, ...] = ()
    reason: r.VerdictReason | None = None  # of the first rule that has the overall status
    rows_needed: int | None = None


@dataclass(frozen=True)
class Judge:
    """All that the rules of one audit rest on."""

    settings: AuditMethod
    lead: Corrected | None
    groups: GroupAnalysis
    ratios: ImpactRatios
    coverage: Coverage
    ratio_coverage: Coverage  # ratios take every scored row, whatever its cell or stratum
    names: Names
    rows: int
    controlled: bool
    unseen: "Judge | None"  # with the groups that a high `min_shown` hides from this one

    def judge(self, audits: int = 1) -> Judgement:
        """A fail allows for the rules, the groups, and this being one of several `audits`."""
        if self.unseen is None:
            return self._judge(audits)
        real = self.unseen.judge(audits)
        return replace(real, rules=with_hidden_groups(self._judge(audits).rules, real.rules))

    def _judge(self, audits: int) -> Judgement:
        settings, alpha = self.settings, (1 - self.settings.confidence_level) / 2 / audits
        gaps = settings.tolerance is not None or settings.group_tolerance is not None
        # The joint interval has one half of the chance of a wrong fail. The groups share the other.
        each = alpha / (gaps + (settings.min_ratio is not None) or 1)
        judged: list[tuple[Rule, r.VerdictReason]] = []
        needed = None
        harm = self.gap_harm(each) if gaps else None
        if settings.tolerance is not None and harm is not None:
            rule, reason, needed = self._tolerance(settings.tolerance, harm, alpha)
            judged.append((rule, reason))
        if settings.group_tolerance is not None and harm is not None:
            rule, cause = group_rule(
                "group_tolerance",
                settings.group_tolerance,
                harm,
                self._name,
                "standardized gap",
                number,
            )
            judged.append((rule, _GROUP_REASONS[cause]))
        if settings.min_ratio is not None:
            quantity = "impact ratio" + ", which ignores the controls," * self.controlled
            harm = self.ratios.benchmarks.harm("ratio", each)
            rule, cause = ratio_rule(
                self.ratios.benchmarks, harm, settings.min_ratio, self.names, quantity
            )
            if rule.status == "pass" and (lacking := self.ratios.benchmarks.uncompared):
                rule = Rule(
                    rule.rule,
                    rule.limit,
                    "inconclusive",
                    f"{listing(lacking)} has under two known levels to compare.",
                )
            elif rule.status == "pass" and self.ratios.separates_nobody:
                why = "Every group's rate is 100%, so the `threshold` separates nobody."
                rule = Rule(rule.rule, rule.limit, "inconclusive", why)
            judged.append(
                (
                    rule,
                    "ratio_below"
                    if rule.status == "fail"
                    else "ratios_above"
                    if rule.status == "pass"
                    else "group_unclear",
                )
            )
        coverages = [
            self.ratio_coverage if rule.rule == "min_ratio" else self.coverage for rule, _ in judged
        ]
        rules = tuple(
            covered(rule, own, self.names) for (rule, _), own in zip(judged, coverages, strict=True)
        )
        verdict = overall(rule.status for rule in rules)
        if verdict == "inconclusive" and not all(own.enough for own in coverages):
            return Judgement(rules, "rows_left_out")
        reasons = (reason for rule, reason in judged if rule.status == verdict)
        return Judgement(rules, next(reasons, None), needed)

    def gap_harm(self, alpha: float) -> Harm:
        return Harm.join([self.groups.harm(table, alpha) for table in self.groups.tables])

    def _labels(self, g: int) -> Levels:
        for table in self.groups.tables:
            if g < len(table.place):
                break
            g -= len(table.place)
        return table.listed.labels[table.place[g]]

    def _name(self, g: int) -> str:
        return self.names.of(self._labels(g))

    def _tolerance(
        self, limit: float, harm: Harm, alpha: float
    ) -> tuple[Rule, r.VerdictReason, int | None]:
        assert self.lead is not None
        gap = estimate, low, high = np.sqrt(self.lead.values[STANDARDIZED])
        told = (
            f"The overall standardized gap is {number(estimate)} ({number(low)} to {number(high)})"
        )
        stretch = critical_value(1 - 2 * alpha) / critical_value(self.settings.confidence_level)
        status = status_of(estimate - stretch * (estimate - low), high, limit)
        if status == "fail":
            return (
                Rule("tolerance", limit, status, f"{told}, which is above it."),
                "joint_above",
                None,
            )
        with_groups = self.settings.group_tolerance is None
        if with_groups and (cause := harm.judge(limit, clear_sizeable=False)[1]) != "within":
            rule = group_rule("tolerance", limit, harm, self._name, "standardized gap", number)[0]
            if rule.status == "fail" or status == "pass":
                return rule, _GROUP_REASONS[cause], None
        if status == "pass":
            return (
                Rule(
                    "tolerance", limit, status, f"{told}.{self._scope(limit, harm) * with_groups}"
                ),
                "joint_below",
                None,
            )
        growth = growth_to_settle(gap, self.lead.exponent, limit)
        needed = (
            None
            if growth is None or low > limit
            else int(float(f"{max(growth, 1.1) * self.rows:.2g}"))
        )
        more = "It is too close for more rows to be likely to settle it."
        if low > limit:
            more = "That could be chance among so many audits."
        elif needed:
            unit = "people" if getattr(self.settings, "count", None) else "rows"
            more = f"About {needed:,} {unit} in all could settle it."
        side = "" if low > limit else ", which may be on either side of it"
        return (
            Rule("tolerance", limit, status, f"{told}{side}. {more}"),
            "interval_too_wide",
            needed,
        )

    def _scope(self, limit: float, harm: Harm) -> str:
        """What a pass on the joint gap does and does not say of single groups."""
        scope = " No group is shown above it."
        if not harm.sizeable.any():
            return f"{scope} No single group is cleared."
        order = np.argsort(-np.where(harm.sizeable, harm.cleared, -1), kind="stable")
        scope += (
            f" Groups of {percent(SIZEABLE)} of the people or more are cleared to "
            f"{number(harm.cleared[order[0]], 2)}"
        )
        if open_ := [g for g in order.tolist() if harm.sizeable[g] and harm.cleared[g] > limit]:
            scope += (
                f", so this pass does not cover {listing((f'“{self._name(g)}”' for g in open_), 3)}"
            )
        smaller = (~harm.sizeable & ~np.isnan(harm.measured)).any()
        return f"{scope}.{' Smaller groups are not cleared.' * bool(smaller)}"
