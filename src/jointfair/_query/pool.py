"""A caller's table as a pool of rows to hand back to their model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from jointfair._core.codes import combine
from jointfair._errors import InputError
from jointfair._io.frames import is_a
from jointfair._io.source import Source


def rank_by_content(source: Source, n: int) -> np.ndarray:
    """Ranks by the rows' values, so that a seed picks the same people in any row order."""
    rank = np.zeros(n, np.int64)
    for position in np.argsort(source.header):
        try:
            (column,), _ = source.fetch([position], ())
        except InputError:  # images, embeddings and the like are only for the model
            continue
        if len(column) != n:
            raise InputError(f"Pool column {column.name!r} has {len(column):,} rows, not {n:,}.")
        numeric = column.dtype.is_numeric()
        column = column.cast(pl.Float64).fill_nan(None) if numeric else column.cast(pl.String)
        rank, distinct = combine([rank, column.rank("dense").fill_null(0).to_numpy()], limit=None)
        if len(distinct) == n:
            break
    return rank.astype(np.int64)  # saved audits hold a hash of these bytes


def check_order(outputs: Any, pool: Any, rows: np.ndarray) -> None:
    """Refuse pandas outputs that are labelled as the pool's `rows`, but in another order."""
    if not (is_a(outputs, "pandas", "Series", "DataFrame") and is_a(pool, "pandas", "DataFrame")):
        return
    given, asked = outputs.index, pool.index[rows]
    numbered = is_a(given, "pandas", "RangeIndex")  # afresh, so its labels say nothing
    if not numbered and not given.equals(asked) and set(given) == set(asked):
        raise InputError(
            "By their pandas index, the model's outputs are in another order than its rows. "
            "Return `outputs.loc[rows.index]`."
        )


def take(pool: Any, rows: np.ndarray) -> Any:
    """The rows at these positions, in the pool's own kind of container."""
    if isinstance(pool, Mapping):
        return {name: take(column, rows) for name, column in pool.items()}
    if isinstance(pool, Sequence):
        return [pool[row] for row in rows]
    arrow = is_a(pool, "pyarrow", "Table", "RecordBatch", "Array", "ChunkedArray")
    return pool.take(rows) if arrow or is_a(pool, "pandas", "DataFrame", "Series") else pool[rows]
