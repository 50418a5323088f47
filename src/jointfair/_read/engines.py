"""Lazy frames: Polars, DuckDB and Spark."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import narwhals as nw
import polars as pl

from jointfair._errors import InputError
from jointfair._read.frames import to_series
from jointfair._read.source import IN_MEMORY, Fetched, Origin, Source

_ENGINES = ("polars", "duckdb", "_duckdb", "pyspark", "py4j")


def open_engine(data: Any) -> Source | None:
    """The source for a lazy frame; None if `data` is no such thing."""
    with engine_errors():
        frame = nw.from_native(data, pass_through=True)
        if not isinstance(frame, nw.LazyFrame):
            return None
        header = frame.collect_schema().names()

    def stream(positions: Sequence[int]) -> tuple[Any, Origin]:
        return frame.select(nw.col(header[i]).alias(f"c{i}") for i in positions), IN_MEMORY

    def fetch(positions: Sequence[int], numeric: Collection[int]) -> Fetched:
        with engine_errors():
            columns = collect(stream(positions)[0])
        pairs = zip(positions, columns, strict=True)
        return [to_series(header[i], column) for i, column in pairs], IN_MEMORY

    return Source(header, fetch, stream)


def collect(frame: nw.LazyFrame[Any]) -> pl.DataFrame:
    if frame.implementation.is_polars():
        return frame.to_native().collect(engine="streaming")
    return frame.collect(backend="polars").to_native()


@contextmanager
def engine_errors() -> Iterator[None]:
    """A lazy query meets its damaged file or missing table only when it runs."""
    try:
        yield
    except Exception as error:
        ours = isinstance(error, OSError | nw.exceptions.NarwhalsError)
        if not ours and type(error).__module__.partition(".")[0] not in _ENGINES:
            raise
        reason = str(error).strip().partition("\n")[0][:300]
        raise InputError(f"The data could not be read: {reason}") from error
