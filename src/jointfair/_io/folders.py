"""Tables that are kept in several files. They are read whole, or refused."""

import glob
import os
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from jointfair._errors import InputError, did_you_mean
from jointfair._io.columnar import open_scan
from jointfair._io.engines import engine_errors
from jointfair._io.source import Source

# Formats whose folder also holds rows that were deleted or replaced, by a part that gives it away.
_LOGGED = {
    "_delta_log": "a Delta Lake",
    ".hoodie": "an Apache Hudi",
    "metadata/*.metadata.json": "an Apache Iceberg",
    "snapshot/snapshot-*": "an Apache Paimon",
    "_spark_metadata": "a Spark streaming",
}
_NOTES = (".html", ".md", ".pdf", ".png", ".svg", ".toml", ".log", ".crc")


def open_folder(path: Path) -> Source:
    return (
        _open_delta(path) if (path / "_delta_log").is_dir() else open_parts(_walk(path), str(path))
    )


def expand(pattern: Path, written: str) -> list[Path]:
    """The files that match. The folders that exist are taken by name, whatever is in it."""
    root = next(parent for parent in pattern.parents if parent.is_dir())
    found = glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    if not found:
        nearby = [other.name for other in pattern.parent.glob("*")]
        raise InputError(f"There is no file {written}.{did_you_mean(pattern.name, nearby)}")
    return [root / name for name in found]


def open_parts(paths: Sequence[Path], written: str) -> Source:
    """Parquet files, or folders of them. A folder such as state=CA gives a column."""
    files = sorted({file for path in paths for file in (_walk(path) if path.is_dir() else [path])})
    for folder in {parent for file in files for parent in file.parents}:
        _refuse_logged(folder)
    tables = [file for file in files if _is_parquet(file)]
    if not tables:
        raise InputError(
            f"There are no Parquet files in {written}. Other kinds are read one file at a time: "
            "stack them in one table, with a column that tells them apart."
        )
    for file in sorted(set(files) - set(tables)):
        if not _is_note(file):
            raise InputError(
                f"{written} mixes Parquet files with others, such as {file.name}, whose rows would "
                "be left out. Move those away, or name the files with a glob such as *.parquet."
            )
    if len({file.resolve() for file in tables}) < len(tables):
        raise InputError(
            f"A link in {written} leads to a file twice, so its rows would count twice."
        )
    with engine_errors():
        scans = [_scan(list(own), keys) for keys, own in groupby(tables, _partition)]
        columns = scans[0].collect_schema().names()
        if any(set(scan.collect_schema()) != set(columns) for scan in scans):
            raise InputError(f"The files in {written} do not all have the same columns.")
        return open_scan(
            pl.concat([scan.select(pl.selectors.by_name(columns)) for scan in scans]), tables
        )


def _walk(folder: Path) -> list[Path]:
    """Every file, through links too.

    Spark and its kin leave _SUCCESS and _temporary beside them.
    """

    def fail(error: OSError) -> None:
        raise error

    files, seen = [], set()
    for place, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        if (real := os.path.realpath(place)) in seen:
            raise InputError(f"A link leads to {real} twice, so its rows would count twice.")
        seen.add(real)
        _refuse_logged(Path(place))
        folders[:] = [name for name in folders if not _hidden(name)]
        files += [Path(place, name) for name in names if not _hidden(name)]
    return files


def _hidden(name: str) -> bool:
    return re.match(r"[._][^=]*$", name) is not None


def _refuse_logged(folder: Path) -> None:
    for part, kind in _LOGGED.items():
        if next(folder.glob(part), None):
            remedy = (
                "Name its own folder." if "Delta" in kind else "Pass it in from DuckDB or Spark."
            )
            raise InputError(
                f"{folder} is {kind} table, whose files may hold rows that were replaced. {remedy}"
            )


def _is_parquet(file: Path) -> bool:
    with file.open("rb") as opened:
        return file.suffix.lower() in (".parquet", ".pq") or opened.read(4) == b"PAR1"


def _is_note(file: Path) -> bool:
    with file.open("rb") as opened:
        ours = file.suffix == ".json" and b'"schema_version"' in opened.read(200)
    return ours or file.suffix.lower() in _NOTES or file.name.lower().startswith("readme")


def _partition(file: Path) -> dict[str, str | None]:
    steps = (step.partition("=") for step in file.parent.parts)
    return {
        unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, sign, value in steps
        if sign
    }


def _scan(files: list[Path], partition: dict[str, str | None]) -> pl.LazyFrame:
    """A file's own column outranks a folder's name. That stays text, so zip=01 stays 01."""
    scan = pl.scan_parquet(files, glob=False, hive_partitioning=False)
    own = scan.collect_schema()
    return scan.with_columns(
        pl.lit(v, pl.String).alias(k) for k, v in partition.items() if k not in own
    )


def _open_delta(path: Path) -> Source:
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError:
        raise InputError(
            "Reading a Delta Lake table needs an extra: pip install 'jointfair[delta]'."
        ) from None
    try:
        with engine_errors():
            return open_scan(pl.scan_delta(DeltaTable(path)))
    except DeltaError as error:
        raise InputError(f"The Delta Lake table {path} cannot be read: {error}.") from error
