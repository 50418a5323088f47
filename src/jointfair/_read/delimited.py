"""CSV and its kin: find the header, then read the rows under it."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from jointfair._errors import InputError
from jointfair._limits import option
from jointfair._read.options import FileOptions
from jointfair._read.records import count_regular, open_bytes, read_records
from jointfair._read.source import (
    HEADER_SEARCH_ROWS,
    STREAM_ROWS,
    Dialect,
    Fetched,
    Origin,
    Source,
    header_fit,
    is_blank,
    refuse_total_row,
)

_HEAD = 1 << 20
_SEPARATORS = ",;\t|"
# Left to choose among all code pages, the library misreads short Western files.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_DECIMAL_COMMA = re.compile(r"\D{0,2}(0,\d+|[\d. ]*\d,(\d{1,2}|\d{4,}))\D{0,2}")


def open_delimited(content: Path | bytes, names: Sequence[str], options: FileOptions) -> Source:
    with open_bytes(content) as file:
        start = file.read(_HEAD)
    head = start.decode("utf-8-sig", "replace")
    encoding = "utf-8-sig" if start.startswith(codecs.BOM_UTF8) else "utf-8"
    # Polars can read a file in place only if it is UTF-8 with line feeds.
    if options.get("encoding", "utf-8") != "utf-8" or re.search("[\0\ufffd].|\r[^\n]", head):
        head, encoding = _decode(content, options.get("encoding"))
        content = (
            re.sub(r"\r+\n|\r", "\n", head).encode()
            if re.search("\r[^\n]", head)
            else head.encode()
        )
        head, options = (
            content[:_HEAD].decode(errors="ignore"),
            {
                "separator": options.get("separator"),
                "decimal": options.get("decimal"),
                "encoding": "utf-8",
            },
        )
    if not head.strip():
        raise InputError("The file is empty.")
    if "\0" in head[:1000]:
        raise InputError(
            "The file is not text, Parquet or a workbook. If it is compressed, unpack it; "
            f"if it is text, give its {option('encoding')}."
        )
    text = _find_header(content, head, names, options)
    dialect = Dialect(text.separator, encoding, "\r\n" if "\r\n" in head else "\n")
    return Source(text.header, text.fetch, text.stream, dialect)


def _decode(content: Path | bytes, encoding: str | None) -> tuple[str, str]:
    """The whole text, and the name of its encoding."""
    import charset_normalizer

    raw = content.read_bytes() if isinstance(content, Path) else content
    if encoding is None:
        match = charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS, threshold=1.0).best()
        encoding = "utf-8" if match is None else match.encoding
    try:
        return raw.decode(encoding).removeprefix("\ufeff"), encoding
    except UnicodeError as error:
        raise InputError(
            f"The file is not {encoding} text ({error}). If it is a CSV file, give its "
            f"{option('encoding')}, such as 'cp1250' or 'shift_jis'."
        ) from None


def _find_header(
    content: Path | bytes, head: str, names: Sequence[str], options: FileOptions
) -> "_Text":
    """The separator and the row under which the requested names appear."""
    lines = list(islice(io.StringIO(head), HEADER_SEARCH_ROWS))
    best: tuple[tuple[int, int], str, list[str], int] = ((-1, 0), ",", [], 0)
    for number in range(len(lines)):
        for separator in options.get("separator") or _SEPARATORS:
            # Each line starts afresh, so a stray quote in a title cannot swallow the header.
            reader = csv.reader(lines[number:], delimiter=separator, skipinitialspace=True)
            try:
                row = next(reader)
            except csv.Error:
                continue
            if (fit := header_fit(row, names)) > best[0]:
                best = fit, separator, row, number + reader.line_num
        if best[0] == (len(names), 2) or (not names and best[0][1] > 1 and number > 20):
            break
    _, separator, header, skip = best
    below = (field for line in lines[skip:] for field in line.strip().split(separator))
    commas = separator != "," and any("," in f and _DECIMAL_COMMA.fullmatch(f) for f in below)
    return _Text(content, separator, header, skip, commas, options)


@dataclass(frozen=True)
class _Text:
    """The rows under a header. Polars reads them if they are regular, the csv module if not."""

    content: Path | bytes
    separator: str
    header: list[str]
    skip: int  # lines, to the end of the header
    commas: bool
    options: FileOptions

    @cached_property
    def rows(self) -> int | None:
        """The number of rows, if they are regular."""
        return count_regular(self.content, self.separator, len(self.header), self.skip)

    def fetch(self, positions: Sequence[int], numeric: Collection[int]) -> Fetched:
        origin = Origin(self.skip + 1, commas=self.commas)
        plain = numeric and not self.commas and self.options.get("decimal") != ","
        for parsed in ([numeric, ()] if plain else [()]) if self.rows else []:
            frame = self._read_regular(positions, parsed)
            if frame is not None:
                self._check_last_row()
                return frame.get_columns(), origin
        text = _decode(self.content, self.options.get("encoding"))[0]
        columns, rows = read_records(text, self.separator, self.header, self.skip, positions)
        return columns, Origin(rows, commas=self.commas)

    def stream(self, positions: Sequence[int]) -> tuple[Any, Origin] | None:
        if not self.rows or self.rows <= STREAM_ROWS:
            return None
        self._check_last_row()
        scan, used = self._scan(()), pl.col(f"c{i}" for i in positions)
        last = pl.col(f"c{len(self.header) - 1}")
        try:
            survey = scan.select(pl.all_horizontal(is_blank(used)).any().alias("blank"), last.max())
            has_blanks = survey.collect(engine="streaming")["blank"].item()
        except pl.exceptions.PolarsError:
            return None
        if has_blanks:
            scan = scan.filter(~pl.all_horizontal(is_blank(pl.all())))
        return scan.select(used), Origin(commas=self.commas)

    def _scan(self, numeric: Collection[int]) -> pl.LazyFrame:
        kinds = [pl.Float64 if i in numeric else pl.String for i in range(len(self.header))]
        return pl.scan_csv(
            self.content,
            has_header=False,
            separator=self.separator,
            skip_lines=self.skip,
            schema={f"c{i}": kind for i, kind in enumerate(kinds)},
            glob=False,
        ).head(self.rows or 0)

    def _read_regular(
        self, positions: Sequence[int], numeric: Collection[int]
    ) -> pl.DataFrame | None:
        # Polars notices a row that is too long only when it reads the last column. With none too
        # long, the count of separators proves that none is too short.
        wanted = dict.fromkeys([*positions, len(self.header) - 1])
        try:
            frame = self._scan(numeric).select(f"c{i}" for i in wanted).collect()
        except pl.exceptions.PolarsError:
            return None
        if frame.height != self.rows:
            return None
        if all(frame[f"c{i}"].has_nulls() for i in numeric):  # otherwise, no row can be blank
            suspects = (
                frame.filter(pl.col(f"c{i}").is_null() for i in numeric) if numeric else frame
            )
            for name in frame.columns:
                suspects = suspects.filter(is_blank(pl.col(name)))
            if suspects.height:
                return None
        return frame.select(f"c{i}" for i in positions)

    def _check_last_row(self) -> None:
        with open_bytes(self.content) as file:
            file.seek(max(file.seek(0, io.SEEK_END) - 4096, 0))
            line = file.read().decode(errors="replace").rstrip("\r\n").rpartition("\n")[2]
        fields = [field.strip('"') for field in line.split(self.separator)]
        refuse_total_row(fields, f"row {self.skip + (self.rows or 0)}")
