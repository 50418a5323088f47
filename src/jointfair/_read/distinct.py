"""A column as its distinct values, so that labelling costs nothing per row."""

from dataclasses import dataclass

import numpy as np
import polars as pl

_BLOCK = 1 << 16  # NumPy widens indices to 8 bytes; in blocks, that stays in the cache


@dataclass(frozen=True)
class Distinct:
    """Row i holds `values[j]`, where `slots[j] == index[i]`."""

    values: pl.Series  # as text, with null for missing
    slots: np.ndarray
    index: np.ndarray

    def counts(self, rows: np.ndarray | None = None) -> np.ndarray:
        """How many rows hold each value, if entry i stands for `rows[i]` of them."""
        return _tally(self.index, int(self.slots.max()) + 1, rows)[self.slots]

    def spread(self, codes: np.ndarray) -> np.ndarray:
        """One code for each row, from one code for each value."""
        if codes.dtype == self.index.dtype and np.array_equal(codes, self.slots):
            return self.index
        lookup = np.zeros(int(self.slots.max(initial=0)) + 1, codes.dtype)
        lookup[self.slots] = codes
        spread = np.empty(self.index.size, codes.dtype)
        for start in range(0, spread.size, _BLOCK):
            block = slice(start, start + _BLOCK)
            lookup.take(self.index[block], out=spread[block], mode="clip")
        return spread


def distinct(column: pl.Series) -> Distinct:
    dtype = column.dtype
    if (dtype.is_integer() or dtype == pl.Boolean) and len(column) and not column.has_nulls():
        small = _small_integers(column)
        if small is not None:
            return small
    if not isinstance(dtype, pl.Categorical | pl.Enum):
        column = _as_enum(column.fill_nan(None) if dtype.is_float() else column)
    values = column.unique()
    spare = int(values.drop_nulls().to_physical().to_numpy().max(initial=0)) + 1
    kind = pl.UInt8 if spare < 1 << 8 else pl.UInt32

    def slots(series: pl.Series) -> np.ndarray:
        physical = series.to_physical()
        if series.has_nulls():
            physical = physical.cast(kind).fill_null(spare)
        return physical.to_numpy()

    return Distinct(values.cast(pl.String), slots(values), slots(column))


def _small_integers(column: pl.Series) -> Distinct | None:
    if column.dtype in (pl.Int128, pl.UInt128):
        return None
    array = column.to_numpy()
    low, high = int(array.min()), int(array.max())
    if high - low >= 1 << 16 or high >= 1 << 63:
        return None
    kind = np.min_scalar_type(high - low)
    index = array.astype(kind)  # wraps around, and the subtraction wraps back
    index -= np.array(low).astype(kind)
    slots = np.flatnonzero(_tally(index[:_BLOCK], high - low + 1))
    if slots.size <= high - low:  # the first block did not show every possible value
        slots = np.flatnonzero(_tally(index, high - low + 1))
    values = (slots + low).astype(array.dtype).tolist()
    return Distinct(pl.Series([str(value) for value in values]), slots, index)


def _as_enum(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        # The first rows usually show every value, which saves a pass over the rest.
        guess = column.cast(pl.Enum(column.head(_BLOCK).drop_nulls().unique()), strict=False)
        if guess.null_count() == column.null_count():
            return guess
    values = column.drop_nulls().unique()
    if column.dtype in (pl.Duration, pl.Binary):  # which Polars cannot always cast to text
        text = pl.Series(
            [v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values],
            dtype=pl.String,
        )
    else:
        text = values.cast(pl.String)
    kind = pl.Enum(text.unique())
    if column.dtype in (pl.String, pl.Null):
        return column.cast(kind)
    return column.replace_strict(values, text.cast(kind), default=None, return_dtype=kind)


def _tally(index: np.ndarray, size: int, rows: np.ndarray | None = None) -> np.ndarray:
    if rows is not None:
        return np.bincount(index, rows, size)
    counts = np.zeros(size, np.int64)
    for start in range(0, index.size, _BLOCK):
        counts += np.bincount(index[start : start + _BLOCK], minlength=size)
    return counts
