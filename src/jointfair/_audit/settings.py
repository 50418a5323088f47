"""An audit's settings, checked before any data is read."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from jointfair._errors import InputError
from jointfair._limits import (
    MAX_ATTRIBUTES,
    MAX_GRID,
    MAX_RESAMPLES,
    number_between,
    option,
    whole_number,
)


def column_names(name: str, value: object) -> tuple[str, ...]:
    """One name, several, or none."""
    if value is None or isinstance(value, str):
        return () if value is None else (value,)
    if not isinstance(value, Iterable) or isinstance(value, Mapping | set):
        raise InputError(f"{option(name)} must be a column name or a list of them, not {value!r}.")
    return tuple(value)


def sensitive_names(value: object) -> tuple[str, ...]:
    names = column_names("sensitive", value)
    if not 1 <= len(names) <= MAX_ATTRIBUTES:
        raise InputError(
            f"{option('sensitive')} must name from 1 to {MAX_ATTRIBUTES} columns, not {len(names)}."
        )
    return names


def seed_of(rng: object) -> int:
    """A seed that can be recorded: the one given, or one drawn from a generator or the system."""
    if rng is None or isinstance(rng, np.random.Generator):
        return int(np.random.default_rng(rng).integers(2**32))
    return whole_number("rng", rng, 0)


@dataclass(frozen=True)
class Settings:
    """See `jointfair.audit` for the meanings and the defaults."""

    sensitive: tuple[str, ...]
    control: tuple[str, ...]
    weight: str | None
    min_cell: int
    grid: int | None
    n_permutations: int
    n_bootstrap: int
    confidence_level: float
    tolerance: float | None
    threshold: float | None
    lower_is_better: bool
    rng: int

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> "Settings":
        """From a front door's arguments. Others among them are ignored."""

        def whole(name: str, low: int, high: int | None = None) -> int:
            return whole_number(name, given[name], low, high)

        def optional(name: str, low: float, high: float) -> float | None:
            return None if given[name] is None else number_between(name, given[name], low, high)

        settings = cls(
            sensitive=sensitive_names(given["sensitive"]),
            control=column_names("control", given["control"]),
            weight=given["weight"],
            min_cell=whole("min_cell", 1),
            grid=None if given["grid"] is None else whole("grid", 1, MAX_GRID),
            n_permutations=whole("n_permutations", 0, MAX_RESAMPLES),
            n_bootstrap=whole("n_bootstrap", 0, MAX_RESAMPLES),
            confidence_level=number_between("confidence_level", given["confidence_level"], 0, 1),
            tolerance=optional("tolerance", 0, 1),
            threshold=optional("threshold", -math.inf, math.inf),
            lower_is_better=bool(given["lower_is_better"]),
            rng=seed_of(given["rng"]),
        )
        if settings.n_bootstrap == 1:
            raise InputError(
                f"{option('n_bootstrap')} must be 0, to skip the intervals, or more than 1."
            )
        fewest = math.ceil(1 / (1 - settings.confidence_level) - 1 - 1e-9)
        if settings.tolerance and min(settings.n_permutations, settings.n_bootstrap) < fewest:
            raise InputError(
                f"A verdict on {option('tolerance')} needs the tests and the intervals. Set "
                f"{option('n_permutations')} and {option('n_bootstrap')} to at least {fewest}."
            )
        return settings
