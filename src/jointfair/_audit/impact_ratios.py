"""Each group's rate of favourable scores, against a reference group's."""

from dataclasses import dataclass

import numpy as np

from jointfair._audit import records as r
from jointfair._audit.settings import AuditMethod
from jointfair._core.sample import Sample
from jointfair._groups.benchmarks import Benchmarks
from jointfair._groups.groupings import Grouping, named_references
from jointfair._groups.rates import cutoff_of, group_means
from jointfair._inference.sample_sums import rate_sums, score_sums
from jointfair._limits import FOUR_FIFTHS
from jointfair._schema.records import finite


@dataclass(frozen=True)
class ImpactRatios:
    rule: r.ImpactRule
    benchmarks: Benchmarks
    records: tuple[r.ImpactRatio, ...]

    @property
    def separates_nobody(self) -> bool:
        """Whether everyone is beyond a given threshold, as if it were on another scale."""
        rates = (each.rate for each in self.records if each.rate is not None)
        return self.rule.rule == "threshold" and all(rate > 1 - 1e-12 for rate in rates)


def impact_ratios(
    sample: Sample, listed: list[Grouping], settings: AuditMethod, least: int
) -> ImpactRatios:
    """A group of under `least` people in the `sample` has no figures."""
    below = settings.lower_is_better
    cutoff = cutoff_of(sample, settings.threshold, below, least)
    rates, scores = rate_sums(sample, cutoff.strict(below), below=below), score_sums(sample)
    means = [group_means(rates, sample, grouping, least) for grouping in listed]
    named = named_references(listed, settings.reference)
    benchmarks = Benchmarks.of(listed, means, named, False, settings.confidence_level)
    rate = np.concatenate([own.value for own in means])
    mean = np.concatenate(
        [group_means(scores, sample, grouping, least).value for grouping in listed]
    )
    ratio, low, high = np.array(benchmarks.bounds("ratio")) * np.where(benchmarks.known, 1, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        difference = (mean - mean[benchmarks.reference]) / np.sqrt(sample.variance)
        # A group that is too small to be judged has a ratio all the same, if it may be shown.
        ratio = np.where(np.isnan(ratio), rate / rate[benchmarks.reference], ratio)
    absent = ~benchmarks.known | (benchmarks.reference < 0)
    difference[absent] = ratio[absent] = np.nan
    rows, sizeable = (
        np.concatenate([getattr(g, key) for g in listed]).tolist() for key in ("rows", "sizeable")
    )
    records = tuple(
        r.ImpactRatio(
            levels=levels,
            n=rows[g],
            rate=finite(rate[g]),
            ratio=finite(ratio[g]),
            standardized_mean_difference=finite(difference[g]),
            under_four_fifths=bool(ratio[g] < FOUR_FIFTHS - 1e-12),
            under_two_percent=not sizeable[g],
            unknown=not benchmarks.known[g],
            ratio_low=None if np.isnan(ratio[g]) else finite(low[g]),
            ratio_high=None if np.isnan(ratio[g]) else finite(high[g]),
            shown_under_four_fifths=bool(high[g] < FOUR_FIFTHS),
            reference=bool(benchmarks.reference[g] == g),
        )
        for g, levels in enumerate(benchmarks.labels)
        if rows[g]
    )
    return ImpactRatios(r.ImpactRule(*cutoff), benchmarks, records)
