"""One metric's analysis as the records of a result."""

from typing import Any

import numpy as np

from jointfair._inference.replicate_game import JOINT
from jointfair._limits import rejects
from jointfair._performance.analysis import Analysis
from jointfair._performance.comparing import references
from jointfair._performance.gaps import Gaps
from jointfair._performance.metrics import MetricName
from jointfair._performance.result import GroupMetric, MetricSummary, Share
from jointfair._performance.withholding import Visible
from jointfair._schema.records import Interval, Levels, finite


def of_metric(
    name: MetricName, analysis: Analysis, shown: Visible, gaps: Gaps
) -> tuple[tuple[GroupMetric, ...], MetricSummary, tuple[Share, ...]]:
    groups, cells, table = (
        _groups(name, analysis, shown),
        analysis.cells,
        analysis.measured.tables[-1],
    )
    gap, shares = Interval(), None
    if len(cells) > 1:
        corrected = gaps.of(cells, table.own[cells], table.mass[cells], analysis.differs)
        gap, shares = Interval.of(np.sqrt(corrected.values[JOINT])), corrected.shares
    summary = MetricSummary(
        name,
        finite(analysis.measured.overall),
        gap.estimate,
        gap.low,
        gap.high,
        analysis.p_value,
        analysis.differs,
        len(cells),
        _worst(analysis, groups),
    )
    attributes = analysis.benchmarks.groupings[0].census.attributes
    return (
        groups,
        summary,
        tuple(
            Share(
                name,
                coding.name,
                *((None, None, None) if shares is None else map(finite, shares[j])),
            )
            for j, coding in enumerate(attributes)
        ),
    )


def _groups(name: MetricName, analysis: Analysis, shown: Visible) -> tuple[GroupMetric, ...]:
    tables, benchmarks = analysis.measured.tables, analysis.benchmarks
    own = np.hstack([[table.own.value, table.low, table.high] for table in tables])
    figures = np.vstack([own, analysis.steadied, *analysis.differences, analysis.p_adjusted])
    differs = rejects(analysis.p_adjusted, benchmarks.confidence_level)
    harmful = {"higher": -1, "lower": 1, None: 0}[analysis.metric.better]
    columns: list[list[Any]] = [
        benchmarks.labels,
        [name] * len(differs),
        [None if np.isnan(n) else round(n) for n in shown.n.tolist()],
        *([*map(finite, row)] for row in figures.tolist()),
        differs.tolist(),
        (differs & (harmful * analysis.differences[0] > 0)).tolist(),
        (references(benchmarks) == np.arange(len(differs))).tolist(),
        shown.withheld.tolist(),
        shown.left_out.astype(int).tolist(),
    ]
    return tuple(map(GroupMetric, *columns))


def _worst(analysis: Analysis, groups: tuple[GroupMetric, ...]) -> Levels | None:
    """Of those shown to be worse served, the one whose steadied value is worst.

    Where a metric has no better end, a group that differs may be the one that the score gets
    right. So it must also be further from the ideal than those it is set against.
    """
    metric, steadied = analysis.metric, analysis.steadied
    if metric.describes:
        return None
    if metric.better:
        among = np.array([group.worse_served for group in groups])
        harm = -steadied if metric.better == "higher" else steadied
    else:
        error = np.hstack([table.own.value for table in analysis.measured.tables]) - metric.ideal
        among = np.array([group.differs for group in groups])
        among &= np.abs(error) > np.abs(error - analysis.differences[0])
        harm = np.abs(steadied - metric.ideal)
    return groups[int(np.where(among, harm, -np.inf).argmax())].levels if among.any() else None
