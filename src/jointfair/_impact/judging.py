"""The rules of an adverse impact analysis: their statuses, and each group's."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from msgspec import structs

from jointfair._groups.benchmarks import group_rule, ratio_rule
from jointfair._groups.groupings import coverage_of
from jointfair._impact.analysis import Analysis
from jointfair._impact.settings import ImpactSettings
from jointfair._impact.tables import Stage
from jointfair._inference.rules import Harm
from jointfair._report.text import number, percent
from jointfair._schema.records import Verdict
from jointfair._schema.verdicts import Coverage, Rule, covered, overall

_UNADJUSTED = " Some groups could not be adjusted for the factors."
_RIVALS = " With no `reference` named, a pass must hold against whichever group is best off."
_BOTH = " With a proxy, a bound must hold for the weighted estimate too."


@dataclass(frozen=True)
class Judgement:
    rules: tuple[Rule, ...]
    statuses: list[Verdict | None]  # by group
    coverage: Coverage


def judge(analysis: Analysis, settings: ImpactSettings, rate: bool) -> Judgement:
    stage = analysis.lead
    benchmarks, cells = stage.benchmarks, stage.groupings[-1]
    names, compared = cells.census.names, stage.measured[-len(cells.codes) :][cells.of_block]
    coverage = coverage_of(
        list(stage.groupings),
        cells.census.scored_mass * compared,
        analysis.raw.benchmarks.uncompared,
    )
    given = sum(limit is not None for limit in (settings.min_ratio, settings.max_difference))
    alpha = (1 - settings.confidence_level) / 2 / max(given, 1)
    kind, judged = "adjusted " * bool(settings.adjust), []
    if (limit := settings.min_ratio) is not None:
        harm = stage.harm("ratio", alpha)
        top, bottom = ("reference", "group") if stage.lower_is_better else ("group", "reference")
        means = f", the {top}'s mean over the {bottom}'s," * (not rate)
        rule = ratio_rule(benchmarks, harm, limit, names, f"{kind}impact ratio{means}")[0]
        judged.append((rule, harm.statuses(-limit)))
    if (limit := settings.max_difference) is not None:
        harm = _relative(stage, alpha) if settings.relative else stage.harm("difference", alpha)
        rule = group_rule(
            "max_difference",
            limit,
            harm,
            partial(benchmarks.versus, names=names),
            kind + ("excess" if stage.lower_is_better else "shortfall"),
            _points if rate else _percent if settings.relative else number,
        )[0]
        judged.append((rule, harm.statuses(limit)))
    rivals = any(table.rivals for table in stage.tables)
    rules = tuple(
        covered(
            structs.replace(
                rule,
                reason=rule.reason
                + _RIVALS * (rivals and rule.status == "inconclusive")
                + _BOTH * bool(settings.proxy),
            ),
            coverage,
            names,
        )
        for rule, _ in judged
    )
    if (analysis.raw.measured & ~stage.measured).any():
        rules = tuple(
            structs.replace(
                rule, reason=rule.reason + _UNADJUSTED * (rule.status == "inconclusive")
            )
            for rule in rules
        )
    by_group = [overall(own[g] for _, own in judged) for g in range(len(stage.measured))]
    return Judgement(rules, by_group, coverage)


def _relative(stage: Stage, alpha: float) -> Harm:
    """As a share of the reference's mean."""
    harm = stage.harm("ratio", alpha)

    def share(part: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return (
                np.where(part < 0, -1 / part - 1, part + np.inf)
                if stage.lower_is_better
                else 1 + part
            )

    return replace(
        harm, measured=share(harm.measured), shown=share(harm.shown), cleared=share(harm.cleared)
    )


def _points(rate: float) -> str:
    return f"{100 * rate:.1f} points"


def _percent(share: float) -> str:
    return percent(share, 1)
