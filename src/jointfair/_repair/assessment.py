"""What a repair does to some rows: whom it covers, what disparity remains, and at what cost."""

from dataclasses import replace

import numpy as np

from jointfair._core import accuracy
from jointfair._data.cohort import Cohort
from jointfair._data.dataset import ARRAY_SCORE, Categorical, Dataset
from jointfair._errors import InputError
from jointfair._groups.winners import winners_of
from jointfair._repair.fitted import Fitted, blend
from jointfair._repair.result import (
    FittedOn,
    Measured,
    Point,
    RepairResult,
    Tradeoff,
    Treatment,
    off_scale,
)
from jointfair._repair.settings import Policy, RepairRecord
from jointfair._settings.shared import Confidence

_CONFIDENCE = Confidence.confidence_level.default
_UNSEEN = "(unseen)"
_AMOUNTS = [tenths / 10 for tenths in range(11)]


def assess(
    fitted: Fitted,
    policy: Policy,
    dataset: Dataset,
    cell: np.ndarray,
    repaired: np.ndarray,
    tradeoff: Tradeoff | None,
) -> RepairResult:
    """The dataset is under the fitted coding, with -1 for an unseen level.

    `cell` is each row's map.
    """
    scores, scored = dataset.score, ~np.isnan(dataset.score)
    pooled = scored & (cell < 0) & (cell != fitted.no_map)
    unseen = np.any([column.codes[pooled] < 0 for column in dataset.grouping], axis=0).sum()
    settings = RepairRecord.of(
        policy,
        sensitive=fitted.sensitive,
        control=fitted.control,
        min_cell=fitted.min_cell,
        min_shown=fitted.min_shown,
        bins=fitted.bins,
    )
    return RepairResult(
        settings=settings.as_saved(),
        source=dataset.source,
        fitted=FittedOn(fitted.rows, len(fitted.cells), fitted.protected),
        rows=Treatment(
            read=len(scores),
            own_map=int((scored & (cell >= 0)).sum()),
            small_cell=int(pooled.sum() - unseen),
            unseen_level=int(unseen),
            unseen_stratum=int((scored & (cell == fitted.no_map)).sum()),
            missing_score=int((~scored).sum()),
        ),
        out_of_range=fitted.count_outside(scores, cell),
        before=_measured(dataset, scores, fitted),
        after=_measured(dataset, repaired, fitted),
        left_by_ties=0.0 if policy.split_ties else fitted.tie_disparity,
        mean_squared_change=_change(dataset, repaired),
        tradeoff_record=tradeoff,
        winners=winners_of(
            _with_unseen(_on_scale(dataset)),
            repaired,
            accuracy.squared_error,
            fitted.min_shown,
            _CONFIDENCE,
        ),
    )


def tradeoff_on(fitted: Fitted, policy: Policy, dataset: Dataset, halved: bool = False) -> Tradeoff:
    """Accuracy and disparity at each amount, on rows that the repair was not fitted to."""
    assert dataset.outcome is not None
    dataset = _in_order(dataset.take(dataset.usable & ~np.isnan(dataset.outcome)), fitted)
    scores, outcome = dataset.score, dataset.outcome
    if outcome is None or not len(scores):
        raise InputError("No held-out row has both a score and an outcome to judge it by.")
    full = fitted.apply(scores, fitted.cell_of(dataset), Policy.of(policy, amount=1.0))
    weight = np.ones(len(scores)) if dataset.weight is None else dataset.weight
    probabilities = bool(scores.min() >= 0 and scores.max() <= 1)
    points = []
    for amount in _AMOUNTS:
        repaired = blend(scores, full, amount)
        left, change = _measured(dataset, repaired, fitted), _change(dataset, repaired)
        measures = _accuracy(repaired, outcome, weight, probabilities=probabilities)
        points.append(Point(amount, left.disparity, left.standardized_gap, change, *measures))
    return Tradeoff(len(scores), halved, tuple(points))


def tradeoff_within(like: Fitted, policy: Policy, dataset: Dataset) -> Tradeoff:
    """The same with no other rows to hand: fit on a random half, and judge on the other."""
    dataset = _in_order(dataset, like)
    first = np.random.default_rng(policy.rng).permutation(len(dataset.score)) % 2 == 0
    try:
        fitted = Fitted.of(dataset.take(first), like.names, like.min_cell, like.min_shown)
    except InputError as error:
        raise InputError(f"Judging accuracy fits on half of the rows. In those: {error}") from None
    return tradeoff_on(fitted, policy, dataset.take(~first), halved=True)


def _in_order(dataset: Dataset, fitted: Fitted) -> Dataset:
    """So that neither random draws nor rounding depend on the order of the rows."""
    numbers = [
        part for part in (dataset.weight, dataset.score, dataset.outcome) if part is not None
    ]
    return dataset.take(np.lexsort([*numbers, *fitted.codes_of(dataset)]))


def _on_scale(dataset: Dataset) -> Dataset:
    """Without an outcome that the scores do not estimate."""
    if dataset.outcome is None or not (known := dataset.usable & ~np.isnan(dataset.outcome)).any():
        return dataset
    outcome = dataset.outcome[known]
    weight = None if dataset.weight is None else dataset.weight[known]
    error = float(np.average((dataset.score[known] - outcome) ** 2, weights=weight))
    binary = bool(((outcome == 0) | (outcome == 1)).all())
    return replace(dataset, outcome=None) if off_scale(binary, error) else dataset


def _with_unseen(dataset: Dataset) -> Dataset:
    """The levels that the fitted coding lacks become one more level, the first."""

    def widened(column: Categorical) -> Categorical:
        if column.codes.min(initial=0) >= 0:
            return column
        coding = replace(column.coding, labels=(_UNSEEN, *column.coding.labels), missing=None)
        return Categorical(coding, column.codes.astype(np.int32) + 1)

    return replace(
        dataset,
        attributes=tuple(map(widened, dataset.attributes)),
        controls=tuple(map(widened, dataset.controls)),
    )


def _measured(dataset: Dataset, scores: np.ndarray, fitted: Fitted) -> Measured:
    changed = _with_unseen(dataset.with_score(ARRAY_SCORE, scores))
    try:
        return Measured(*Cohort.of(changed, fitted.min_cell).plug_in())
    except InputError:  # too few rows to compare, which is no reason not to repair them
        return Measured()


def _change(dataset: Dataset, repaired: np.ndarray) -> float | None:
    """The mean squared change. Its terms are sorted, so that the rows' order does not round it."""
    if not (kept := dataset.usable).any():
        return None
    squares = (repaired - dataset.score)[slice(None) if kept.all() else kept]
    squares *= squares
    if dataset.weight is None:
        squares.sort()
        return float(squares.mean())
    return float(
        np.sort(squares * dataset.weight[kept]).sum() / np.sort(dataset.weight[kept]).sum()
    )


def _accuracy(
    scores: np.ndarray, outcome: np.ndarray, weight: np.ndarray, *, probabilities: bool
) -> tuple[float, float | None, float | None]:
    """The mean squared error and, for an outcome of 0s and 1s, the AUC and the accuracy at 0.5."""
    error = accuracy.squared_error(scores, outcome, weight).value
    if not ((outcome == 0) | (outcome == 1)).all():
        return error, None, None
    right = accuracy.mean((scores > 0.5) == outcome, weight).value if probabilities else None
    area = accuracy.auc(scores, outcome, weight).value
    return error, None if np.isnan(area) else area, right
