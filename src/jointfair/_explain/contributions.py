"""Each row's contributions, in the memory layout that they came in."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from jointfair._data.numbers import to_numbers
from jointfair._errors import InputError
from jointfair._io.frames import to_series
from jointfair._limits import MAX_SCORE
from jointfair._threads import run_batches

MAX_FEATURES = 5_000
_CHUNK = 1 << 17  # entries that stay in a core's cache
_BATCH = 1 << 21
_PROBED = 1_000  # rows, to see how large the terms are
_TIE = 2.0**-46  # sums this close, relative to their terms, differ only by rounding


def check_width(features: int) -> None:
    if not 1 <= features <= MAX_FEATURES:
        raise InputError(
            f"There must be from 1 to {MAX_FEATURES:,} features, not {features:,}. Contributions "
            "that belong together can be added into one column."
        )


@dataclass(frozen=True)
class Contributions:
    """A rows × features table. Its rows add up to the score, perhaps on another scale."""

    names: tuple[str, ...]
    values: np.ndarray | list[np.ndarray]  # a matrix, or its columns; NaN where missing
    method: str = "given"  # or what computed them

    def __post_init__(self) -> None:
        check_width(len(self.names))
        for name, uses in Counter(self.names).items():
            if uses > 1:
                raise InputError(f"More than one feature is named {name!r}. Rename all but one.")

    @classmethod
    def of_columns(cls, columns: list[tuple[str, Any]]) -> "Contributions":
        """Columns of floats are not copied."""
        values = [
            np.asarray(column)
            if getattr(column, "dtype", None) is np.dtype(float) and np.ndim(column) == 1
            else to_numbers(to_series(name, column), role="Contribution")
            for name, column in columns
        ]
        if len(set(map(len, values))) > 1:
            raise InputError("The columns of contributions differ in length.")
        return cls(tuple(name for name, _ in columns), values)

    def __len__(self) -> int:
        return len(self.values[0] if isinstance(self.values, list) else self.values)

    def take(self, rows: np.ndarray) -> "Contributions":
        values = self.values
        return replace(
            self, values=[c[rows] for c in values] if isinstance(values, list) else values[rows]
        )

    def rows(self, chosen: slice) -> np.ndarray:
        """(rows, features) in either memory order."""
        if isinstance(self.values, list):
            return np.array([column[chosen] for column in self.values]).T
        return self.values[chosen]

    def batches(self, most: int) -> list[slice]:
        """Ranges of rows for threads to share."""
        count = min(len(self) * len(self.names) // _BATCH + 1, most)
        return [slice(len(self) * b // count, len(self) * (b + 1) // count) for b in range(count)]

    def chunks(self, batch: slice) -> Iterator[slice]:
        step = max(_CHUNK // len(self.names), 512) | 8  # a power of two would crowd a cache's sets
        return (
            slice(at, min(at + step, batch.stop)) for at in range(batch.start, batch.stop, step)
        )

    def dot(self, factors: np.ndarray | None = None) -> np.ndarray:
        """(rows,) Σ_k factor_k φ_ik. The factors are 1 unless given."""
        out, each = np.zeros(len(self)), np.ones(len(self.names)) if factors is None else factors

        def fill(batch: slice) -> None:
            with np.errstate(invalid="ignore", over="ignore"):
                if isinstance(self.values, list):
                    for column, factor in zip(self.values, each, strict=True):
                        out[batch] += column[batch] if factors is None else column[batch] * factor
                else:
                    for chunk in self.chunks(batch):
                        out[chunk] = self.rows(chunk) @ each

        run_batches(fill, self.batches(64), "Adding up")
        return out

    def totals(self) -> np.ndarray:
        """(rows,) each row's sum, or NaN if it lacks a contribution.

        Rounding parts 0.1 + 0.2 from 0.3. Left apart, such ties would be ranked by which features
        they came from, so they are joined again.
        """
        totals = self.dot()
        odd = np.flatnonzero(~(np.abs(totals) <= MAX_SCORE))
        for row, k in np.argwhere(
            np.abs(self.take(odd).rows(slice(None)), dtype=float) > MAX_SCORE
        )[:1]:
            raise InputError(
                f"The contribution of {self.names[k]!r} is infinite or beyond {MAX_SCORE:g} in "
                f"row {odd[row]} (counting from 0)."
            )
        ordered = np.sort(totals)[: len(totals) - len(odd)]
        steps = np.diff(ordered)
        terms = np.nansum(np.abs(self.rows(slice(_PROBED)), dtype=float), axis=1).max(initial=0)
        apart = steps > _TIE * np.abs(ordered).max(initial=terms)
        moved = ordered[1:][(steps > 0) & ~apart]
        if not moved.size:
            return totals
        lowest = ordered[np.append(True, apart)]
        at = np.searchsorted(moved[:-1], totals)  # they are few, so this stays in the cache
        target = lowest[np.searchsorted(lowest, moved, "right") - 1]
        return np.where(moved[at] == totals, target[at], totals)
