"""Dataframes, dicts and arrays as Polars series, sharing their memory where possible."""

import sys
from collections.abc import Collection, Mapping, Sequence, Sized
from typing import Any

import numpy as np
import polars as pl

from jointfair._errors import InputError
from jointfair._io.source import IN_MEMORY, Declared, Fetched, Source


def is_a(value: object, module: str, *classes: str) -> bool:
    """`isinstance`, without importing a library that the caller does not use."""
    library = sys.modules.get(module)
    return any(isinstance(value, getattr(library, name, ())) for name in classes)


def open_frame(data: Any) -> Source | None:
    """The source for a table in memory; None if `data` is no such thing."""
    pairs = named_columns(data)
    if pairs is None:
        return None

    def fetch(positions: Sequence[int], numeric: Collection[int]) -> Fetched:
        return to_columns([pairs[i] for i in positions]), IN_MEMORY

    def declared(position: int) -> Declared:
        return Declared(declared_order(pairs[position][1]))

    def is_plain(position: int) -> bool:
        values, longest = pairs[position][1], max(len(v) for _, v in pairs if isinstance(v, Sized))
        try:
            return len(values) == longest and to_series("", values[:100]).dtype != pl.Null
        except (InputError, TypeError, KeyError):
            return False

    return Source([name for name, _ in pairs], fetch, None, declared, is_plain, table=data)


def declared_order(values: Any) -> list[str]:
    """The categories of an ordered categorical, as text. Any other column has none."""
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, pl.Enum):
        return dtype.categories.to_list()
    if is_a(dtype, "pandas", "CategoricalDtype"):
        return [str(level) for level in dtype.categories] * bool(dtype.ordered)  # type: ignore[union-attr]
    if is_a(values, "pyarrow", "Array", "ChunkedArray") and getattr(values.type, "ordered", False):
        chunks = getattr(values, "chunks", [values])
        return [str(level) for chunk in chunks for level in chunk.dictionary.to_pylist()]
    return []


def feature_columns(features: Any) -> list[tuple[str, Any]]:
    """`sensitive_features` as named columns. Those without a name are x0, x1, ..."""
    if isinstance(features, pl.LazyFrame):
        features = features.collect()
    if is_a(features, "pandas", "DataFrame"):  # without its index, which is no feature
        return [(str(name), column) for name, column in features.items()]
    if (pairs := named_columns(features)) is not None:
        return pairs
    if isinstance(features, list | tuple) and features and np.ndim(features[0]) == 1:
        if len({len(row) if np.ndim(row) == 1 else -1 for row in features}) > 1:
            raise InputError("The rows of `sensitive_features` differ in length.")
        return [(f"x{i}", column) for i, column in enumerate(zip(*features, strict=True))]
    name = getattr(features, "name", None)
    return [("x0" if name is None or name == "" else str(name), features)]


def to_columns(pairs: Sequence[tuple[str, Any]]) -> list[pl.Series]:
    """Separate columns as series, if their rows correspond."""
    columns = [to_series(name, values) for name, values in pairs]
    for column in columns[1:]:
        if len(column) != len(columns[0]):
            raise InputError(
                f"{columns[0].name!r} has {len(columns[0]):,} rows, "
                f"but {column.name!r} has {len(column):,}."
            )
    check_indexes(pairs)
    return columns


def check_indexes(pairs: Sequence[tuple[str, Any]]) -> None:
    """Those of the named values that are pandas objects must have one index."""
    indexes = [(name, v.index) for name, v in pairs if is_a(v, "pandas", "Series", "DataFrame")]
    for name, index in indexes[1:]:
        if not index.equals(indexes[0][1]):
            raise InputError(
                f"{indexes[0][0]!r} and {name!r} have different pandas indexes, so their rows may "
                "not be the same people. Align them with .loc or .reindex, or pass .to_numpy() "
                "if they do match by position."
            )


def to_series(name: str, values: Any) -> pl.Series:
    """One column, from anything that holds one."""
    if isinstance(values, pl.Series):
        series = values
    elif is_a(values, "pandas", "Series", "Index", "Categorical"):
        series = _from_pandas(name, values)
    elif is_a(values, "pyarrow", "Array", "ChunkedArray"):
        series = pl.Series(values)
    elif isinstance(values, list | tuple | range):
        nested = len(values) > 0 and isinstance(values[0], list | np.ndarray)
        series = _from_numpy(name, np.array(values, object)) if nested else _from_list(name, values)
    else:
        series = _from_numpy(name, np.asanyarray(values))
    if isinstance(series.dtype, pl.BaseExtension):
        series = _from_extension(name, series)
    if series.dtype == pl.Object:
        series = _as_text(name, series.to_list())
    if series.dtype.is_nested():
        raise _not_single_values(name)
    return series.alias(name)


def named_columns(data: Any) -> list[tuple[str, Any]] | None:
    if isinstance(data, np.ndarray):
        if data.dtype.names:
            return [(name, data[name]) for name in data.dtype.names]
        return [(f"x{i}", column) for i, column in enumerate(data.T)] if data.ndim == 2 else None
    if isinstance(data, Mapping):
        return [(str(name), column) for name, column in data.items()]
    if is_a(data, "pandas", "DataFrame"):
        levels = [name for name in data.index.names if name is not None and name not in data]
        pairs = [*data.items(), *((name, data.index.get_level_values(name)) for name in levels)]
        return [(str(name), column) for name, column in pairs]
    if is_a(data, "pyarrow", "Table", "RecordBatch"):
        return list(zip(data.column_names, data.columns, strict=True))
    if is_a(data, "narwhals", "DataFrame"):
        return named_columns(data.to_native())
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return [(str(name), [row.get(name) for row in data]) for name in names]
    if isinstance(data, pl.DataFrame):
        return [(column.name, column) for column in data]
    return None


def _from_pandas(name: str, values: Any) -> pl.Series:
    dtype, array = values.dtype, getattr(values, "array", values)
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_numpy(name, values.to_numpy())
    if is_a(array, "pandas.arrays", "ArrowExtensionArray"):
        return pl.Series(array.__arrow_array__())
    if dtype.kind == "f":
        return _from_numpy(
            name, values.to_numpy(getattr(dtype, "numpy_dtype", float), na_value=np.nan)
        )
    if dtype.name == "category":
        codes, distinct = array.codes, array.categories
    else:
        try:
            codes, distinct = values.factorize()
        except TypeError:
            raise _not_single_values(name) from None
    zoned = getattr(distinct, "tz", None) is not None
    levels = (_as_text if zoned else _from_list)(name, distinct.tolist())
    if levels.dtype == pl.String:
        kind = pl.Enum(levels.drop_nulls().unique(maintain_order=True))
        if len(kind.categories) == len(levels) and codes.min(initial=0) >= 0:
            physical = pl.Series(dtype=kind).to_physical().dtype
            return pl.Series(codes).cast(physical).cat.to(kind)
        levels = levels.cast(kind)
    return levels.extend_constant(None, 1).gather(codes)  # pandas codes a missing value as -1


def _from_extension(name: str, series: pl.Series) -> pl.Series:
    """Periods and intervals that pandas saved, as pandas writes them."""
    import pandas.core.arrays.arrow.extension_types  # noqa: F401 (it registers them with Arrow)

    return _as_text(name, series.to_frame().to_arrow().column(0).to_pandas().tolist())


def _from_numpy(name: str, array: np.ndarray) -> pl.Series:
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim == 2:
        raise InputError(
            f"{name!r} has {array.shape[1]} columns, and must have one. If it comes from "
            "predict_proba, pass the positive class's column: probabilities[:, 1]."
        )
    if array.ndim != 1:
        raise InputError(f"{name!r} must be a column of values, one for each row.")
    kind = array.dtype.kind
    if kind in "Mm":
        return pl.Series(array.astype(f"{kind}8[us]"))
    if kind not in "biuf" or np.ma.is_masked(array):
        return _from_list(name, array.tolist())
    odd_float = kind == "f" and array.itemsize not in (4, 8)
    return pl.Series(np.asarray(array, np.float64 if odd_float else array.dtype.newbyteorder("=")))


def _from_list(name: str, values: Sequence[Any]) -> pl.Series:
    first = next((value for value in values if value is not None), None)
    # Polars would bend later values to the type of the first: 2 to True, or a time to its date.
    if isinstance(first, str | float) or type(first) is int:
        try:
            return pl.Series(values)
        except (TypeError, OverflowError, ValueError):
            pass
    return _as_text(name, values)


def _as_text(name: str, values: Sequence[Any]) -> pl.Series:
    """Values of mixed or unusual types, as a CSV file would hold them."""

    def text(value: Any) -> str | None:
        if isinstance(value, str):
            return value.encode(errors="backslashreplace").decode()  # Polars refuses surrogates
        if isinstance(value, list | dict | set | np.ndarray):
            raise _not_single_values(name)
        written = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
        return None if written in ("None", "nan", "NaN", "NaT", "<NA>") else written

    return pl.Series([text(value) for value in values], dtype=pl.String)


def _not_single_values(name: str) -> InputError:
    return InputError(f"Column {name!r} holds lists or records. It needs one value in each row.")
