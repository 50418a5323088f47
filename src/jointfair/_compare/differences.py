"""What changed from one audit to another. It needs only their results, so saved ones serve too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec.structs import asdict, replace

from jointfair._audit.records import Group
from jointfair._audit.result import AuditResult
from jointfair._compare.paired import Correlations, Key
from jointfair._compare.result import Difference, GroupChange, ShapleyDifference
from jointfair._inference.intervals import critical_value
from jointfair._inference.replicate_game import JOINT, SHAPLEY
from jointfair._inference.rules import Status, status_of
from jointfair._limits import MIN_GROUP
from jointfair._report.text import number, span
from jointfair._schema.records import Interval
from jointfair._schema.verdicts import Rule, covered, overall

Lead = Literal["gap", "standardized_gap"]
_SAME_SCALE = 1.1  # standard deviations within this ratio count as one scale


@dataclass(frozen=True)
class Pair:
    labels: tuple[str, str]
    earlier: AuditResult
    later: AuditResult
    correlations: Correlations = field(default_factory=Correlations)


def lead_of(audits: Sequence[AuditResult]) -> Lead:
    """The gap in score units misleads if the scales differ: shrinking a score is no gain."""
    alike = len({audit.in_rates for audit in audits}) == 1
    return (
        "gap" if alike and same_scale([audit.data.sd for audit in audits]) else "standardized_gap"
    )


def same_scale(sds: Sequence[float]) -> bool:
    return max(sds) <= _SAME_SCALE * min(sds)


def differences_of(pairs: Sequence[Pair], lead: Lead, confidence_level: float) -> list[Difference]:
    """The intervals of the gaps hold for all the pairs at once, and so do those of the groups."""
    alpha, z = 1 - confidence_level, critical_value(confidence_level)
    groups = [_matched(pair) for pair in pairs]
    stretch = critical_value(1 - alpha / max(len(pairs), 1)) / z
    for_groups = critical_value(1 - alpha / max(sum(map(len, groups)), 1))
    return [
        _difference(pair, stretch, lead, tuple(_changes(pair, own, lead, for_groups)))
        for pair, own in zip(pairs, groups, strict=True)
    ]


def _difference(
    pair: Pair, stretch: float, lead: Lead, groups: tuple[GroupChange, ...]
) -> Difference:
    before, after, rho = pair.earlier, pair.later, pair.correlations
    columns = (
        [0.0] * (SHAPLEY.start + len(after.attribute_records))
        if rho.disparity is None
        else rho.disparity.tolist()
    )
    gaps = {
        "gap": _change(before.gap, after.gap, rho.gap, stretch),
        "standardized_gap": _change(
            before.standardized_gap, after.standardized_gap, rho.standardized_gap, stretch
        ),
    }
    low, high = gaps[lead].low or 0, gaps[lead].high or 0
    shapley = zip(before.attribute_records, after.attribute_records, columns[SHAPLEY], strict=True)
    return Difference(
        earlier=pair.labels[0],
        later=pair.labels[1],
        plug_in=after.joint_record.plug_in - before.joint_record.plug_in,
        **asdict(_change(before.joint_record, after.joint_record, columns[JOINT], stretch)),
        gap=gaps["gap"],
        standardized_gap=gaps["standardized_gap"],
        shapley=tuple(
            ShapleyDifference(
                new.name,
                new.shapley.plug_in - old.shapley.plug_in,
                **asdict(_change(old.shapley, new.shapley, r, stretch)),
            )
            for old, new, r in shapley
        ),
        same_cells=_counted(before) == _counted(after),
        change="larger" if low > 0 else "smaller" if high < 0 else None,
        groups=groups,
    )


def _counted(audit: AuditResult) -> tuple[int, list[dict[str, str]]]:
    return audit.data.strata, [cell.levels for cell in audit.cell_records if cell.retained]


def _change(earlier: Any, later: Any, correlation: float, stretch: float) -> Interval:
    """Later less earlier, from two estimates with their intervals.

    The longer arm of each interval stands for its standard error. That keeps the allowance for
    bias, and errs wide where an interval is cut off at zero.
    """
    if earlier.estimate is None or later.estimate is None:
        return Interval()
    a, b = (max(one.estimate - one.low, one.high - one.estimate) for one in (earlier, later))
    change, reach = later.estimate - earlier.estimate, stretch * _combined(a, b, correlation)
    return Interval(change, change - reach, change + reach)


def _combined(a: float, b: float, correlation: float) -> float:
    return max(a * a + b * b - 2 * correlation * a * b, 0) ** 0.5


def measured(audit: AuditResult) -> dict[Key, Group]:
    """The groups whose distance from the average can be set against another audit's."""
    return {
        tuple(g.levels.items()): g
        for g in audit.level_records + audit.cell_records
        if g.shift is not None and g.shift_error and g.n >= MIN_GROUP
    }


def _matched(pair: Pair) -> list[tuple[Group, Group]]:
    before = measured(pair.earlier)
    return [(before[key], group) for key, group in measured(pair.later).items() if key in before]


def _changes(
    pair: Pair, groups: list[tuple[Group, Group]], lead: Lead, z: float
) -> list[GroupChange]:
    """The groups whose distance above or below the average changed beyond chance, surest first."""

    def unit(audit: AuditResult) -> float:
        values = audit.data.two_values
        return (
            audit.data.sd or 1.0
            if lead != "gap"
            else values[1] - values[0]
            if values and audit.in_rates
            else 1.0
        )

    units, changes = (unit(pair.earlier), unit(pair.later)), []
    for old, new in groups:
        (before, a), (after, b) = (
            ((g.shift or 0) / u, (g.shift_error or 0) / u)
            for g, u in zip((old, new), units, strict=True)
        )
        reach = z * _combined(
            a, b, (pair.correlations.shifts or {}).get(tuple(new.levels.items()), 0.0)
        )
        if abs(change := after - before) > reach:
            turned = before * after < 0 and {old.worse_off, new.worse_off} == {True, False}
            worse = (change > 0) == pair.later.settings.lower_is_better
            changes.append(
                GroupChange(
                    new.levels,
                    new.n,
                    before,
                    after,
                    change,
                    change - reach,
                    change + reach,
                    worse,
                    turned,
                )
            )
    return sorted(changes, key=lambda each: (not each.worse, -min(abs(each.low), abs(each.high))))


def increase_rule(
    differences: Sequence[Difference], limit: float, audits: Mapping[str, AuditResult]
) -> Rule:
    """No standardized gap may have grown by more than `limit`. `audits` are by their labels."""
    rule = found = _increase(differences, limit)
    for label in (label for each in differences for label in (each.earlier, each.later)):
        audit = audits[label]
        if audit.coverage and (own := covered(found, audit.coverage, audit._names())) is not found:
            rule = replace(own, reason=f"{own.reason} That is in {label}.")
    return rule


def _increase(differences: Sequence[Difference], limit: float) -> Rule:
    gaps = [each.standardized_gap for each in differences]
    statuses: list[Status] = [
        "inconclusive"
        if gap.low is None or gap.high is None
        else status_of(gap.low, gap.high, limit)
        for gap in gaps
    ]
    status = overall(statuses)
    if status is None:
        return Rule("max_increase", limit, "inconclusive", "There is nothing to compare with.")
    worst = max(
        (d for d, s in zip(differences, statuses, strict=True) if s == status),
        key=lambda d: d.standardized_gap.high or 0,
    )
    gap = worst.standardized_gap
    reason = (
        f"From {worst.earlier} to {worst.later}, the standardized gap changed by "
        f"{number(gap.estimate, sign=True)} ({span(gap, sign=True)})."
    )
    others = " No other change's interval reaches higher." * (status == "pass" and len(gaps) > 1)
    return Rule("max_increase", limit, status, reason + others)
