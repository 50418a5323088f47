"""An analysis as a labelled result: all that any view needs, and no row of input."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec.structs import replace

from jointfair._audit import attribution
from jointfair._audit import records as r
from jointfair._audit.analysis import Analysis, analyze
from jointfair._audit.data_facts import data_facts, data_hash
from jointfair._audit.group_analysis import GroupAnalysis, analyze_groups
from jointfair._audit.group_records import group_records
from jointfair._audit.impact_ratios import impact_ratios
from jointfair._audit.judging import Judge
from jointfair._audit.result import AuditResult
from jointfair._audit.settings import AuditSettings
from jointfair._core.sample import Sample
from jointfair._data.cohort import Cohort
from jointfair._groups.groupings import Grouping, coverage_of, groupings_of
from jointfair._inference.estimates import Corrected
from jointfair._inference.p_values import p_value
from jointfair._inference.power import POWER, detectable
from jointfair._inference.replicate_game import INTERSECTIONAL, JOINT, STANDARDIZED
from jointfair._limits import MIN_GROUP, rejects
from jointfair._schema.records import Gap, Interval
from jointfair._schema.verdicts import Coverage, overall
from jointfair._threads import alongside


@dataclass(frozen=True)
class Audit:
    """A result, with what a comparison needs beyond it."""

    result: AuditResult
    cohort: Cohort
    analysis: Analysis
    groups: GroupAnalysis
    judge: Judge


def run_audit(cohort: Cohort, settings: AuditSettings) -> Audit:
    least, census = settings.min_shown, cohort.census
    shown, protected = cohort.shown(least)
    digest = alongside(partial(data_hash, cohort, shown), len(shown.values))
    analysis, listed = analyze(cohort, shown, settings), groupings_of(census)
    sample, exact, names = cohort.retained, analysis.exact, [c.name for c in census.attributes]
    in_rates = cohort.everyone.two_values is not None and sample.two_values is not None
    lead = analysis.corrected_means if in_rates else analysis.corrected
    paired = np.append(cohort.paired, False)[sample.position]
    uncompared = [name for j, name in enumerate(names) if not sample.design.varies(j)]
    coverage = _coverage(cohort, listed, settings, paired, uncompared)
    rows = cohort.rows.read - (cohort.rows.filtered or 0)

    def judge_of(own: Sample, fewest: int, unseen: Judge | None = None) -> Judge:
        groups = analyze_groups(own, cohort, listed, analysis, settings, fewest)
        ratios, controlled = impact_ratios(own, listed, settings, fewest), bool(census.controls)
        return Judge(
            settings,
            lead,
            groups,
            ratios,
            coverage,
            _coverage(cohort, listed, settings, own.position >= 0, []),
            census.names,
            rows,
            controlled,
            unseen,
        )

    hides_more = least > MIN_GROUP and (protected or cohort.everyone.people.min() < least)
    unseen = judge_of(cohort.shown(MIN_GROUP)[0], MIN_GROUP) if hides_more else None
    judge = judge_of(shown, least, unseen)
    groups, ratios, judgement = judge.groups, judge.ratios, judge.judge()
    cells, levels, curves = group_records(cohort, analysis, groups, settings)
    joint = _joint(analysis, sample.variance, settings)
    measured = np.array([exact.joint, 0, analysis.standardized])
    smallest = joint.detectable
    if in_rates and analysis.means is not None:
        measured, smallest = analysis.means.plug_in(), _detectable_rates(analysis, settings)
    cleared = [g.standardized_gap.high for g in cells + levels if g.sizeable]
    result = AuditResult(
        settings=settings.as_saved(bins=census.cuts),
        source=census.source,
        rows=cohort.rows,
        data=data_facts(cohort, shown, analysis.tail, least, digest()),
        coding=census.coding_records(),
        coverage=coverage,
        clusters=census.clusters,
        protected=protected,
        gap=Gap.of_squares(measured[JOINT], None if lead is None else lead.values[JOINT]),
        standardized_gap=Gap.of_squares(
            min(measured[STANDARDIZED], 1), None if lead is None else lead.values[STANDARDIZED]
        ),
        in_rates=in_rates,
        detectable=smallest,
        intersectional_share=attribution.intersectional_share(analysis),
        groups_cleared_to=None if None in cleared else max(filter(None, cleared), default=None),
        joint_record=joint,
        telling=_telling(analysis, in_rates),
        worst_ratio=float(analysis.groupings[-1].distance.sum(axis=1).max() / exact.joint)
        if exact.joint
        else None,
        profile=tuple((sample.share[:, None] * exact.blocks.distance).sum(axis=0).tolist()),
        attribute_records=attribution.attributes(names, analysis, groups, lead),
        marginal_sum=attribution.marginal_sum(analysis, groups),
        sampled_orders=None
        if analysis.sampled_orders is None
        else 2 * len(analysis.sampled_orders),
        coalition_records=attribution.coalitions(names, analysis),
        order_records=attribution.orders(names, analysis),
        order_sensitivity=attribution.order_sensitivity(analysis),
        cell_records=cells,
        level_records=levels,
        curves=curves,
        impact_rule=ratios.rule,
        impact_records=ratios.records,
        verdict=overall(rule.status for rule in judgement.rules),
        rule_records=judgement.rules,
        verdict_reason=judgement.reason,
        rows_needed=judgement.rows_needed,
    )
    return Audit(replace(result, finding=_finding(result, lead)), cohort, analysis, groups, judge)


def _finding(result: AuditResult, lead: Corrected | None) -> r.FindingKind:
    """What the headline may say. It never says "nothing" while some other part shows something."""
    p, level = result.p_value, result.settings.confidence_level
    if (
        rejects(p, level)
        if p is not None
        else lead is not None and lead.values[STANDARDIZED, 1] > 0
    ):
        return "disparity"
    if any(group.differs for group in result.cell_records + result.level_records):
        return "groups"
    if (
        any(ratio.shown_under_four_fifths for ratio in result.impact_records)
        or result.verdict == "fail"
    ):
        return "rates"
    if not result.data.sd:
        return "constant"
    return "untested" if p is None and lead is None else "nothing"


def _coverage(
    cohort: Cohort,
    listed: list[Grouping],
    settings: AuditSettings,
    counted: np.ndarray,
    uncompared: list[str],
) -> Coverage:
    """`counted` marks the census's blocks that were compared."""
    census = cohort.census
    coverage = coverage_of(listed, census.scored_mass * counted, uncompared, cohort.unseen_mass)
    # So many rows that nobody saw could be a cell of their own, and no search has looked at it.
    unseen = cohort.left_out.get("withheld", 0) + cohort.left_out.get("partly_withheld", 0)
    return (
        replace(coverage, withheld=unseen, enough=False)
        if unseen >= settings.min_cell
        else coverage
    )


def _telling(analysis: Analysis, in_rates: bool) -> r.Null | None:
    """The joint test's statistic on ranks, if that says more than the one on scores."""
    if analysis.null is None:
        return None
    statistics = analysis.null.audits[:, -1].T
    best = 2 if in_rates else int(np.argmin([p_value(column) for column in statistics]))
    return attribution.null_of(statistics[best]) if best else None


def _detectable_rates(analysis: Analysis, settings: AuditSettings) -> r.Gaps:
    means = analysis.means
    if analysis.null is None or means is None:
        return r.Gaps(None, None)
    smallest = means.detectable(settings.confidence_level, POWER)
    scale = float(means.game.design.stratum_share @ means.game.precision)
    return r.Gaps(smallest**0.5, min(smallest * scale, 1.0) ** 0.5)


def _joint(analysis: Analysis, variance: float, settings: AuditSettings) -> r.Joint:
    exact, corrected, null = analysis.exact, analysis.corrected, analysis.null
    values = None if corrected is None else corrected.values
    smallest = r.Gaps(None, None)
    if null is not None:
        exponent = 2.0 if corrected is None else corrected.exponent  # 2 is the cautious choice
        draws = null.audits[1:, -1, 0]
        least = detectable(draws, exponent, settings.confidence_level)
        # The noise in standard deviations over the noise in score units turns one into the other.
        cells = analysis.groupings[-1].share
        scale = float(cells @ null.distance_mean[-len(cells) :] / draws.mean()) if least else 0.0
        smallest = r.Gaps(least**0.5, min(least * scale, 1.0) ** 0.5 if variance else None)
    joint = Interval.of(None if values is None else values[JOINT])
    return r.Joint(
        plug_in=exact.joint,
        estimate=joint.estimate,
        low=joint.low,
        high=joint.high,
        gap=exact.joint**0.5,
        standardized_gap=min(analysis.standardized, 1.0) ** 0.5 if variance else None,
        intersectional=exact.intersectional,
        mean_shift=analysis.mean_shift.joint,
        corrected=r.Corrected(
            Interval.of(None if values is None else np.sqrt(values[JOINT])),
            Interval.of(None if values is None else np.sqrt(values[STANDARDIZED])),
            Interval.of(None if values is None else values[INTERSECTIONAL]),
        ),
        detectable=smallest,
        p_value=None if analysis.evidence is None else float(p_value(analysis.evidence)),
        null=None if null is None else attribution.null_of(null.audits[:, -1, 0]),
    )
