"""Every metric of a task, in every table of groups."""

import math
from dataclasses import replace

import numpy as np

from jointfair._groups.groupings import Grouping
from jointfair._limits import MAX_UNBINNED
from jointfair._performance.auc import auc
from jointfair._performance.entries import Entries, Headcount, times
from jointfair._performance.estimates import Measured
from jointfair._performance.metrics import MetricName
from jointfair._performance.rates import rate, rate_sums
from jointfair._performance.residuals import Residuals, calibration, mean_error

_FEWEST_ALIKE = 20  # rows in a band of scores that count as the same
_VARIANCE_ROWS, _VARIANCE_BANDS = 500, 10  # a variance needs wide bands
_ROUNDING = 1e-14  # relative
_MOST_NEGATIVE = 0.1  # of the scores' absolute total, for that total to be an expected amount


def same_scores(entries: Entries) -> np.ndarray:
    """Where each run of scores that count as the same starts. It goes by ranks alone.

    A rating's values stay apart. Otherwise n rows make 2√n bands, so that what groups' scores
    differ by within a band, and a row's effect on its own band, both vanish against the noise.
    """
    if (values := entries.distinct(MAX_UNBINNED)) is not None:
        return entries.runs(values)
    bands = int(min(2 * math.sqrt(entries.rows), entries.rows / _FEWEST_ALIKE, len(entries.score)))
    cuts = entries.quantiles(max(bands, 1))
    before, after = (np.searchsorted(entries.score, cuts, side) for side in ("left", "right"))
    reached = None if entries.count is None else np.append(0, np.cumsum(entries.count))
    tied = after - before if reached is None else reached[after] - reached[before]
    # A score that many share has a band to itself.
    return np.union1d(entries.runs(cuts, "left"), entries.runs(cuts[tied >= _FEWEST_ALIKE]))


def base_rate(entries: Entries, groupings: list[Grouping], alpha: float) -> Measured:
    sums = rate_sums(entries, entries.outcome, None, entries.everyone)
    return rate(sums, entries.everyone, groupings, alpha)


def of_classes(
    entries: Entries, cut: float | None, groupings: list[Grouping], alpha: float
) -> dict[MetricName, Measured]:
    """For a 0/1 outcome, which a score above `cut` predicts to be 1.

    Each end of an interval is wrong with chance `alpha`.
    """
    starts = same_scores(entries)
    cuts = np.array([] if cut is None else [cut])
    merged = entries.merged(np.union1d(starts, entries.runs(cuts)))
    starts = np.searchsorted(merged.score, entries.score[starts])
    actual, everyone = merged.outcome, merged.everyone
    base = rate_sums(merged, actual, None, everyone)
    found: dict[MetricName, Measured] = {"base_rate": rate(base, everyone, groupings, alpha)}
    if cut is not None:
        predicted, (zeros, ones) = merged.score > cut, merged.by_outcome
        shares: dict[MetricName, tuple[np.ndarray, np.ndarray | None, Headcount]] = {
            "selection_rate": (predicted, None, everyone),
            "true_positive_rate": (predicted, actual, ones),
            "false_positive_rate": (predicted, ~actual, zeros),
            "precision": (actual, predicted, merged.headcount(predicted)),
            "accuracy": (predicted == actual, None, everyone),
        }
        for name, (hit, among, who) in shares.items():
            found[name] = rate(rate_sums(merged, hit, among, who), who, groupings, alpha)
    found["auc"] = auc(entries, merged, groupings, alpha)
    found["calibration"] = calibration(merged, starts, base, groupings, alpha)
    return found


def of_amounts(
    entries: Entries,
    score: np.ndarray,
    blurred: np.ndarray,
    groupings: list[Grouping],
    alpha: float,
) -> dict[MetricName, Measured]:
    """From each entry's `score`, or for absolute errors the `blurred` one."""
    bands = int(np.clip(entries.rows // _VARIANCE_ROWS, 1, _VARIANCE_BANDS))
    starts, outcome = entries.runs(entries.quantiles(bands), "left"), entries.outcome
    error = score - outcome
    absolute = np.abs(error if blurred is score else blurred - outcome)
    least = 0.0 if outcome.min() >= 0 else -np.inf
    fine = _ROUNDING * max(abs(entries.score[0]), abs(entries.score[-1]))
    totals = Residuals.of(entries, starts, outcome, score)
    ratio = mean_error(totals, groupings, alpha, _ROUNDING * abs(totals.center), least)
    weighted, zero = times(entries.mass, score), np.searchsorted(entries.score, 0.0)
    if -weighted[:zero].sum() > _MOST_NEGATIVE * (weighted[zero:].sum() - weighted[:zero].sum()):
        tables = [table.only(np.zeros(len(table.low), bool)) for table in ratio.tables]
        ratio = replace(ratio, overall=math.nan, tables=tables)
    return {
        "bias": mean_error(Residuals.of(entries, starts, error), groupings, alpha, fine),
        "mean_absolute_error": mean_error(
            Residuals.of(entries, starts, absolute), groupings, alpha, fine, 0
        ),
        "actual_to_expected": ratio,
    }
