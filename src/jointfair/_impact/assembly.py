"""An adverse impact analysis as a labelled result."""

from collections.abc import Iterator, Sequence

import numpy as np

from jointfair._data.dataset import Dataset
from jointfair._groups.groupings import Grouping, groupings_of, named_references
from jointfair._impact import records as r
from jointfair._impact.adjusting import check_size
from jointfair._impact.analysis import Analysis, analyze
from jointfair._impact.joint import joint_gap
from jointfair._impact.judging import judge
from jointfair._impact.ll144 import publication
from jointfair._impact.membership import Membership
from jointfair._impact.people import People, measured
from jointfair._impact.result import ImpactResult
from jointfair._impact.settings import ImpactSettings
from jointfair._impact.tables import Stage
from jointfair._inference.contrasts import Measure
from jointfair._limits import MIN_GROUP
from jointfair._schema.records import Verdict, finite
from jointfair._schema.rows import Rows
from jointfair._schema.verdicts import overall, with_hidden_groups
from jointfair._threads import serial_blas

_MEASURES: tuple[Measure, ...] = ("difference", "ratio", "odds_ratio")


def impact_dataset(dataset: Dataset, settings: ImpactSettings) -> ImpactResult:
    """The dataset has one score, the observed attributes, and the other columns as covariates."""
    with serial_blas():
        return _impact(dataset, settings)


def _impact(dataset: Dataset, settings: ImpactSettings) -> ImpactResult:
    membership, unlabelled = None, 0
    if settings.proxy:
        membership = Membership.of(dataset, settings)
        lost = membership.absent & ~np.isnan(dataset.score)
        unlabelled = int(lost.sum() if dataset.count is None else dataset.count[lost].sum())
        dataset = dataset.with_score(settings.score, np.where(lost, np.nan, dataset.score))
    dataset, cohort, rate = measured(dataset, settings)
    census = cohort.census if membership is None else membership.census(dataset, cohort.census)
    groupings = groupings_of(census)
    named = named_references(groupings, settings.reference)
    if settings.adjust or settings.proxy:
        check_size(groupings)

    def analysis_of(least: int) -> tuple[Analysis, float, int]:
        sample, protected = cohort.shown(least)
        people = People(dataset, cohort, sample, least, rate is not None)
        people = people if membership is None else people.with_proxy_at(membership.position)
        analysis = analyze(people, groupings, named, membership, settings)
        # A rate's variance gives the rate away, so it too is only of the rows that are shown.
        return analysis, sample.variance**0.5, protected + analysis.moved

    analysis, sd, protected = analysis_of(settings.min_shown)
    judgement = judge(analysis, settings, rate is not None)
    rules, hides = judgement.rules, protected or groupings[-1].people.min() < settings.min_shown
    if rules and hides and settings.min_shown > MIN_GROUP:
        real = judge(analysis_of(MIN_GROUP)[0], settings, rate is not None)
        rules = with_hidden_groups(rules, real.rules)

    everyone, left_out = cohort.everyone, cohort.census.left_out
    signed = bool(everyone.values[0] < 0)
    if unlabelled:
        left_out["missing_score"] -= unlabelled
        left_out["missing_label"] = unlabelled
    measures = _MEASURES[: 1 if signed else 3 if rate else 2]
    groups = tuple(_groups(analysis, measures, sd, judgement.statuses, membership is not None))
    joint, adjusted_joint = (
        joint_gap(groupings[-1], stage.tables[-1].means, sd, settings, raw=stage is analysis.raw)
        if stage
        else None
        for stage in (analysis.raw, analysis.adjusted)
    )
    return ImpactResult(
        settings=settings.as_saved(bins=settings.bins | census.cuts),
        source=census.source,
        rows=Rows.of(int(everyone.rows.sum()), **left_out),
        coding=census.coding_records(),
        coverage=judgement.coverage,
        clusters=cohort.census.clusters,
        protected=protected,
        verdict=overall(rule.status for rule in rules),
        rule_records=rules,
        rate=rate,
        sd=sd,
        rounding=None if rate else dataset.rounding or None,
        group_records=groups,
        explained_records=tuple(_explained(analysis.adjusted, settings.adjust)),
        joint=joint,
        adjusted_joint=adjusted_joint,
        adjustment=analysis.adjustment,
        publication=publication(groups, settings) if settings.preset else None,
    )


def _groups(
    analysis: Analysis,
    measures: Sequence[Measure],
    sd: float,
    statuses: Sequence[Verdict | None],
    proxied: bool,
) -> Iterator[r.Group]:
    raw, listed = analysis.raw.benchmarks, analysis.raw.groupings
    mean = np.concatenate([table.means.value for table in analysis.raw.tables])
    columns = {"mean": mean, "p_adjusted": raw.p_adjusted}
    columns |= _figures(analysis.raw, measures, sd, proxied)
    if analysis.adjusted is not None:
        adjusted = _figures(analysis.adjusted, measures, sd, proxied)
        columns |= {f"adjusted_{name}": values for name, values in adjusted.items()}
        columns["adjusted_p"] = analysis.adjusted.benchmarks.p_adjusted
    rows = np.concatenate([_rows(grouping) for grouping in listed]).tolist()
    sizeable = np.concatenate([grouping.sizeable for grouping in listed]).tolist()
    for g, figures in enumerate(np.transpose(list(columns.values())).tolist()):
        if rows[g] or sizeable[g]:
            yield r.Group(
                raw.labels[g],
                rows[g],
                round(analysis.used[g]) if np.isfinite(mean[g]) else 0,
                bool(raw.reference[g] == g),
                sizeable[g],
                not raw.known[g],
                status=statuses[g],
                **dict(zip(columns, map(finite, figures), strict=True)),
            )


def _rows(grouping: Grouping) -> np.ndarray:
    return np.asarray(np.rint(grouping.total(grouping.census.scored)), np.int64)


def _figures(
    stage: Stage, measures: Sequence[Measure], sd: float, proxied: bool
) -> dict[str, np.ndarray]:
    """(groups,) values and bounds, under the names of `Group`."""
    bounds: dict[str, np.ndarray] = {m: np.array(stage.benchmarks.bounds(m)) for m in measures}
    bounds["standardized_mean_difference"] = bounds["difference"] / (sd or np.nan)
    if proxied:
        bounds["weighted_difference"] = np.array(stage.weighted.bounds("difference"))
    return {
        name + end: np.where(stage.measured, part, np.nan)
        for name, parts in bounds.items()
        for end, part in zip(("", "_low", "_high"), parts, strict=True)
    }


def _explained(stage: Stage | None, factors: Sequence[str]) -> Iterator[r.Explained]:
    if stage is None:
        return
    for grouping, table in zip(stage.groupings, stage.tables, strict=True):
        if table.explained is not None and table.compared is not None:
            for g, amounts in enumerate(table.explained.tolist()):
                if g != table.compared.reference and np.isfinite(amounts).all():
                    labels = grouping.labels[g]
                    yield from (
                        r.Explained(labels, *each) for each in zip(factors, amounts, strict=True)
                    )
