"""A table written back with one more column, in the format that the file's ending names."""

import codecs
import csv
import gzip
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from jointfair._errors import InputError
from jointfair._io.engines import engine_errors
from jointfair._io.frames import to_series
from jointfair._io.output import StrPath, atomic_path
from jointfair._io.source import Dialect, Origin, Source
from jointfair._repair.whole import as_text, batches_of, with_types
from jointfair._report.escaping import FORMULA

_TYPED = (".parquet", ".pq", ".feather", ".arrow", ".jsonl", ".ndjson")
_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": None, ".dat": None, "": None}


def format_of(path: StrPath) -> tuple[str, bool]:
    """The ending that names it, and whether it is gzipped."""
    name = Path(path).name.lower()
    ending, zipped = Path(name.removesuffix(".gz")).suffix, name.endswith(".gz")
    if ending not in _SEPARATORS and (zipped or ending not in _TYPED):
        raise InputError(
            f"Cannot write {path}: use .csv, .tsv, .csv.gz, .parquet, .feather or .jsonl."
        )
    return ending, zipped


def write_table(
    path: StrPath,
    source: Source,
    added: pl.Series,
    origin: Origin,
    numeric: Sequence[int],
    codes: Sequence[int],
) -> None:
    """`numeric` and `codes` are the positions of columns that are known to be one or the other."""
    (ending, zipped), start = format_of(path), 0

    def extended() -> Iterator[pa.Table]:
        nonlocal start
        for table in batches_of(source):
            if ending in _TYPED and source.dialect:
                table = with_types(table, numeric, codes, origin)
            if ending not in _TYPED[:4]:
                table = _with_index(table, start)
            own, start = added.slice(start, len(table)), start + len(table)
            if ending not in _TYPED and not origin.plain_numbers:
                own = own.cast(pl.String).str.replace(".", ",", literal=True)
            yield table.append_column(added.name, own.to_arrow())

    with atomic_path(path) as temporary, ExitStack() as stack, engine_errors():
        file: Any = stack.enter_context(temporary.open("wb"))
        file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, 0)) if zipped else file
        if ending in _TYPED:
            _write_typed(file, ending, extended())
        else:
            _write_text(file, _dialect(source.dialect, ending), extended(), not source.dialect)
        if start != len(added):
            raise InputError("The table changed while it was being read, so nothing was written.")


def _with_index(table: pa.Table, start: int) -> pa.Table:
    """pandas saves consecutive IDs as a note, which only Parquet and Feather can pass on."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and (index["name"], index["start"], index["step"]) != (
            None,
            0,
            1,
        ):
            values = index["start"] + index["step"] * np.arange(start, start + len(table))
            table = table.add_column(0, str(index["name"] or "index"), pa.array(values))
    return table


def _write_typed(file: Any, ending: str, tables: Iterator[pa.Table]) -> None:
    from pyarrow import parquet

    first = next(tables)
    names = _numbered(first.column_names)
    if names != first.column_names:
        warnings.warn("The output cannot hold a name twice, so repeats are numbered.", stacklevel=2)
    renamed = (
        t if names == t.column_names else t.rename_columns(names) for t in chain([first], tables)
    )
    if ending in (".jsonl", ".ndjson"):
        for table in renamed:
            pl.DataFrame(
                [_writable(*each) for each in zip(names, table.columns, strict=True)]
            ).write_ndjson(file)
        return
    if ending in (".feather", ".arrow"):  # it holds one dictionary for each column
        whole = pa.concat_tables(renamed).unify_dictionaries()
        with pa.ipc.new_file(file, whole.schema) as writer:
            writer.write_table(whole)
        return
    first = next(renamed)
    # Floats seldom repeat, and trying a dictionary on them takes longer than the writing.
    coded = [field.name for field in first.schema if not pa.types.is_floating(field.type)]
    with parquet.ParquetWriter(
        file, first.schema, compression="zstd", use_dictionary=coded
    ) as writer:
        for table in chain([first], renamed):
            writer.write_table(table)


def _numbered(names: Sequence[str]) -> list[str]:
    """note, note#2, ..."""
    unique: dict[str, None] = {}
    for name in names:
        key, nth = name, 1
        while key in unique:
            key = f"{name}#{(nth := nth + 1)}"
        unique[key] = None
    return list(unique)


def _dialect(given: Dialect | None, ending: str) -> Dialect:
    """A text file keeps its own, but for a separator that the ending rules out."""
    given, wanted = given or Dialect(), _SEPARATORS[ending]
    fits = wanted is None or (wanted == "\t") == (given.separator == "\t")
    return given if fits or wanted is None else Dialect(wanted, given.encoding, given.newline)


def _writable(name: str, column: pa.ChunkedArray) -> pl.Series:
    if pa.types.is_duration(column.type) or pa.types.is_time(column.type):
        return to_series(name, [as_text(value) for value in column.to_pylist()])
    series = pl.Series(name, column)
    return to_series(name, series) if isinstance(series.dtype, pl.BaseExtension) else series


def _write_text(file: Any, dialect: Dialect, tables: Iterator[pa.Table], inert: bool) -> None:
    """With `inert`, the text could not run where it was, so a spreadsheet must not run it."""
    encoder, guarded = codecs.getincrementalencoder(dialect.encoding)(), set()

    def safe(name: str, column: pl.Series) -> pl.Series:
        if inert and column.dtype in (pl.String, pl.Categorical, pl.Enum):
            text = column.cast(pl.String)
            risky = text.str.contains(FORMULA) & text.cast(pl.Float64, strict=False).is_null()
            if risky.any():
                guarded.add(name)
                return ("'" + text).zip_with(risky.fill_null(False), text).alias(column.name)
        return column

    try:
        for k, table in enumerate(tables):
            header = io.StringIO()
            if k == 0:
                titles = safe("the header", pl.Series(table.column_names))
                csv.writer(
                    header, delimiter=dialect.separator, lineterminator=dialect.newline
                ).writerow(titles)
            pairs = enumerate(zip(table.column_names, table.columns, strict=True))
            frame = pl.DataFrame(
                [safe(name, _writable(f"c{i}", column)) for i, (name, column) in pairs]
            )
            file.write(encoder.encode(header.getvalue()))
            for part in frame.iter_slices(max(2_000_000 // frame.width, 1)):
                rows = part.write_csv(
                    include_header=False,
                    separator=dialect.separator,
                    line_terminator=dialect.newline,
                )
                file.write(encoder.encode(rows))
    except (pl.exceptions.PolarsError, UnicodeError) as error:
        raise InputError(f"The table cannot be saved as text ({error}). Use .parquet.") from None
    if guarded:
        warnings.warn(
            f"Text in {', '.join(sorted(guarded))} would run as a formula in a spreadsheet, so it "
            "has a leading apostrophe. Parquet would hold it as it is.",
            stacklevel=2,
        )
