"""Settings under which any scores would pass. Each is refused, as a likely slip."""

import numpy as np

from jointfair._data.dataset import Dataset, Numeric
from jointfair._errors import InputError, option
from jointfair._impact.settings import ImpactSettings
from jointfair._limits import MAX_UNBINNED

_FEWEST = 20  # rows with each decision; with fewer, a factor may mark them by chance
_PROBED = 10_000
_NEARLY_ALL = 0.9  # a register leaves some approved loans' terms blank too


def check_threshold(settings: ImpactSettings, low: float, high: float) -> None:
    """`low` and `high` are the least and the greatest score."""
    if (cutoff := settings.threshold) is None or low == high:
        return
    below = settings.lower_is_better
    beyond = [end < cutoff if below else end > cutoff for end in (low, high)]
    if all(beyond) or not any(beyond):
        raise InputError(
            f"{'Every' if all(beyond) else 'No'} {settings.score!r} is strictly "
            f"{'below' if below else 'above'} the {option('threshold')} of {cutoff:,.7g}, so it "
            f"separates nobody. The scores run from {low:,.7g} to {high:,.7g}."
        )


def check_limit(settings: ImpactSettings, rate: bool) -> None:
    if (rate or settings.relative) and (limit := settings.max_difference or 0) >= 1:
        raise InputError(
            f"{option('max_difference')} is a share here, and must be below 1. For "
            f"{limit:g}{' points' if rate else '%'}, give {limit / 100:g}."
        )


def check_factors(dataset: Dataset, settings: ImpactSettings) -> None:
    """For a score of 0 or 1. A column that follows from the decision would explain any gap away."""
    factors = [column for column in dataset.covariates if column.name in settings.adjust]
    if not factors:
        return
    sides = [dataset.usable & (dataset.score == value) for value in (0, 1)]
    sizes = [np.count_nonzero(side) for side in sides]
    for column in factors if min(sizes) >= _FEWEST else ():
        values = column.values if isinstance(column, Numeric) else column.codes
        for own in (0, 1):
            value = values[sides[own].argmax()]
            if isinstance(column, Numeric):
                blank = bool(np.isnan(value))
            else:
                blank = bool(value == column.coding.missing)
            marked = np.isnan(values) if np.isnan(value) else values == value
            if np.count_nonzero(marked & sides[own]) < sizes[own]:
                continue
            apart = np.count_nonzero(~marked & sides[1 - own]) / sizes[1 - own]
            if apart >= (_NEARLY_ALL if blank else 1):
                raise _restating(
                    column.name,
                    f"{'is missing' if blank else 'has one value'} for everyone with one decision, "
                    f"and for {'few' if apart < 1 else 'none'} of the others",
                )
        if _decides_alone(values, sides):
            raise _restating(column.name, "has no value that occurs with both decisions")


def _decides_alone(values: np.ndarray, sides: list[np.ndarray]) -> bool:
    """Whether it has few values, such as codes, and each goes with one decision."""
    for rows in (slice(_PROBED), slice(None)):  # the first rows settle it for most factors
        first, second = (np.unique(values[rows][side[rows]]) for side in sides)
        both = np.union1d(first, second)
        if len(both) > MAX_UNBINNED or len(both) < len(first) + len(second):
            return False
    return True


def _restating(name: str, how: str) -> InputError:
    return InputError(
        f"{name!r} {how}. It restates the decision, and would explain any gap away. Leave it out "
        f"of {option('adjust')}."
    )
