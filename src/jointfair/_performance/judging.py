"""A limit on one metric's differences: its status, and the reason in words."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from msgspec import structs

from jointfair._groups.benchmarks import group_rule
from jointfair._groups.groupings import coverage_of
from jointfair._inference.rules import Harm
from jointfair._limits import MIN_GROUP
from jointfair._performance.analysis import Analysis
from jointfair._performance.comparing import comparable, compare, references
from jointfair._performance.metrics import METRICS, MetricName
from jointfair._performance.wording import amount
from jointfair._schema.verdicts import Rule, covered

_ENDS: tuple[Literal["higher", "lower"], ...] = ("higher", "lower")
_FROM_NAMED = "That is from the `reference` where one is named, and not between any two groups."


def judge(
    name: MetricName, analysis: Analysis, named: Mapping[int, int], limit: float, alpha: float
) -> Rule:
    """Some group wrongly fails it with chance `alpha`.

    Any sizeable group may be the best served, however small its denominator. Passing over such a
    group could clear one that is served far worse. Where a metric has no better end, a group
    is set against both the highest and the lowest: from everyone else, two groups could each be
    within the limit and yet be twice as far apart.
    """
    metric, groupings = METRICS[name], list(analysis.benchmarks.groupings)
    level, names = analysis.benchmarks.confidence_level, groupings[0].census.names
    ends = [metric] if metric.better else [replace(metric, better=end) for end in _ENDS]
    sides = [compare(end, analysis.measured, groupings, named, level, MIN_GROUP) for end in ends]
    harms = [each.harm("difference", alpha / len(sides)) for each in sides]
    harm = _larger(harms[0], harms[-1])

    def group(g: int) -> str:
        benchmarks = sides[int(harms[-1].measured[g] > harms[0].measured[g])]
        reference, labels = references(benchmarks)[g], benchmarks.labels
        if np.isnan(harm.measured[g]):
            return names.of(labels[g])
        other = "everyone else" if reference < 0 else names.of(labels[reference])
        return f"{names.of(labels[g])}, against {'the others' if reference == g else other}"

    side = {"higher": "shortfall", "lower": "excess", None: "difference"}[metric.better]
    quantity, written = f"{side} in {metric.words}", partial(amount, metric)
    rule = group_rule(f"max_difference {name}", limit, harm, group, quantity, written)[0]
    if named and rule.status == "pass":
        rule = structs.replace(rule, reason=f"{rule.reason} {_FROM_NAMED}")
    cells = groupings[-1]
    compared = cells.census.scored_mass * comparable(analysis.measured.tables[-1])[cells.of_block]
    return covered(rule, coverage_of(groupings, compared, sides[0].uncompared), names)


def _larger(a: Harm, b: Harm) -> Harm:
    measured, shown, cleared = (
        np.maximum(getattr(a, part), getattr(b, part)) for part in ("measured", "shown", "cleared")
    )
    return Harm(measured, shown, cleared, a.differs | b.differs, a.sizeable)
