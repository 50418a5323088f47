"""Stated limits and thresholds. Past a limit, jointfair refuses before it allocates anything."""

import numbers
from typing import Any

from jointfair._errors import InputError

MAX_ATTRIBUTES = 30
MAX_EXACT_ATTRIBUTES = 12  # beyond, Shapley values come from sampled orders
MAX_CELLS = 100_000  # occupied (stratum, cell) pairs
MAX_LEVELS = 500  # over all attributes but the one with most
MAX_SLICES = 500
MAX_GRID = 10_000
MAX_RESAMPLES = 100_000
MAX_CELLS_BY_GRID = 5_000_000
MAX_CELLS_BY_PERMUTATIONS = 200_000_000

MIN_SHOWN = 5  # a group of fewer people shows no score statistics


def rejects(p: Any, confidence_level: float) -> Any:
    """Whether a p-value, or each in an array, is significant. The tests and the views share it."""
    return p <= 1 - confidence_level + 1e-12


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """`value` as an int, if it is a whole number within the bounds."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
    span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise InputError(f"{option(name)} must be a whole number {span}, not {value!r}.")


def number_between(name: str, value: object, low: float, high: float) -> float:
    """`value` as a float, if it lies strictly between the bounds."""
    if isinstance(value, numbers.Real) and low < float(value) < high:
        return float(value)
    raise InputError(
        f"{option(name)} must be a number above {low:g} and below {high:g}, not {value!r}."
    )


def per_cell(name: str, value: int, cells: int, limit: int) -> None:
    """Refuse a setting whose memory, which every cell needs, would pass its limit."""
    if value * cells > limit:
        raise InputError(f"With {cells:,} cells, {option(name)} can be at most {limit // cells:,}.")


def option(name: str) -> str:
    """A setting as both kinds of user know it: `min_cell` (--min-cell)."""
    return f"`{name}` (--{'seed' if name == 'rng' else name.replace('_', '-')})"
