"""What kind of prediction a table holds, and so which metrics it has."""

from dataclasses import dataclass, replace

import numpy as np

from jointfair._data.dataset import Dataset, Numeric
from jointfair._errors import InputError, flag, option
from jointfair._performance.metrics import METRICS, MetricName
from jointfair._performance.settings import PerformanceSettings


@dataclass(frozen=True)
class Task:
    binary: bool  # the outcome is 0 or 1
    threshold: float | None
    decisions: bool  # the score has at most two values
    inclusive: bool  # a score at the threshold predicts 1

    @classmethod
    def of(cls, scores: np.ndarray, outcome: np.ndarray, settings: PerformanceSettings) -> "Task":
        """From the rows that have both. A setting that does not suit them is refused."""
        outcomes, values = _two_values(outcome), _two_values(scores)
        binary = bool(outcomes) and outcomes <= {0, 1} and not settings.exposure
        threshold = settings.threshold
        if not binary:
            _refuse_classes(outcomes, settings)
        elif threshold is None and values and values <= {0, 1}:
            threshold = 0.5
        task = cls(binary, threshold, bool(values), settings.lower_is_better)
        if settings.threshold is not None:
            task._refuse_one_prediction(scores, settings.score)
        for name in settings.max_difference:
            if name not in task.metrics:
                raise InputError(task._why_not(name, settings))
        return task

    @property
    def metrics(self) -> list[MetricName]:
        return [
            name
            for name, metric in METRICS.items()
            if metric.binary == self.binary and (self.threshold is not None or not metric.decided)
        ]

    def cuts(self, thresholds: np.ndarray) -> np.ndarray:
        """For each threshold, the highest score that predicts 0."""
        return np.nextafter(thresholds, -np.inf) if self.inclusive else thresholds

    @property
    def cut(self) -> float | None:
        return None if self.threshold is None else float(self.cuts(np.array(self.threshold)))

    def _refuse_one_prediction(self, scores: np.ndarray, name: str) -> None:
        """Error rates would be the same in every group, and would pass any limit."""
        ones = np.count_nonzero(scores > self.cut)
        if ones in (0, len(scores)):
            raise InputError(
                f"With {option('threshold')} at {self.threshold:,.15g}, {name!r} predicts "
                f"{int(ones > 0)} for everyone, so there are no error rates to compare. Give a "
                "threshold that has scores on both sides, or leave it out."
            )

    def _why_not(self, name: str, settings: PerformanceSettings) -> str:
        opening = f"{option('max_difference')} names {name!r}"
        if self.binary and any(m.decided for key, m in METRICS.items() if key == name):
            return (
                f"{opening}, which needs predictions of 0 or 1. Give the score above which one is "
                f"1 as {option('threshold')}."
            )
        kind = "0s and 1s" if self.binary else "amounts"
        return (
            f"{opening}, but {settings.outcome!r} holds {kind}, for which the metrics are "
            f"{', '.join(self.metrics)}."
        )


def _two_values(values: np.ndarray) -> set[float]:
    """The distinct values, or none if there are more than two."""
    if len(np.unique(values[:256])) > 2:
        return set()
    low, high = float(values.min()), float(values.max())
    return {low, high} if ((values == low) | (values == high)).all() else set()


def _refuse_classes(outcomes: set[float], settings: PerformanceSettings) -> None:
    """Codes such as 1 and 2 must not be averaged as if they were amounts."""
    name, coded = settings.outcome, len(outcomes) == 2 and 0 not in outcomes
    if settings.exposure and settings.threshold is not None:
        raise InputError(
            f"With {option('exposure')} the outcome is an amount, so {option('threshold')} has no "
            "meaning. Leave one of them out."
        )
    if settings.threshold is None and (settings.exposure or not coded):
        return
    example = f"{max(outcomes, default=2):g}"
    holds = "only " + " and ".join(f"{value:g}" for value in sorted(outcomes))
    raise InputError(
        f"Outcome column {name!r} holds {holds if outcomes else 'more than 0s and 1s'}. If those "
        f"are classes, list the ones that count as 1, such as positive={{{name!r}: [{example}]}} "
        f"({flag('positive', name, example)})."
        + f" If they are amounts, leave out {option('threshold')}."
        * (not coded)
    )


def per_exposure(dataset: Dataset, name: str | None) -> Dataset:
    """The dataset with outcomes for one unit of exposure, and rows weighted by theirs."""
    if name is None:
        return dataset
    column = next(each for each in dataset.covariates if each.name == name)
    opening = f"{option('exposure')} names {name!r}, which"
    if not isinstance(column, Numeric):
        raise InputError(f"{opening} must hold numbers, and have no {option('bins')}.")
    exposure, outcome = column.values, dataset.outcome
    assert outcome is not None
    if bad := int((~(exposure >= 0) | ((exposure == 0) & (np.abs(outcome) > 0))).sum()):
        raise InputError(
            f"{opening} is missing, negative, or 0 beside an outcome in {bad:,} rows. Correct "
            f"them, or leave them out with where={name + '>0'!r}."
        )
    weight, square = dataset.weight, dataset.square
    if weight is None and dataset.count is not None:
        weight = square = dataset.count.astype(float)
    return replace(
        dataset,
        outcome=outcome / np.where(exposure > 0, exposure, 1),
        weight=exposure if weight is None else weight * exposure,
        square=None if square is None else square * exposure**2,
    )
