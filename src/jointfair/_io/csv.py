"""CSV and its kin: find the header, then read the rows under it."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from jointfair._errors import InputError, option
from jointfair._io.headers import given_header, header_fit, refuse_headless
from jointfair._io.marks import uses_decimal_commas
from jointfair._io.records import read_records
from jointfair._io.source import (
    HEADER_SEARCH_ROWS,
    STREAM_ROWS,
    Dialect,
    Fetched,
    Origin,
    Source,
    is_blank,
    refuse_total_row,
)
from jointfair._settings.shared import FileFormat

_HEAD = 1 << 18
_SEPARATORS = ",;\t|"
# Judging by how the text looks, the library misreads tables with a few accents. With these
# settings it takes the encoding that a byte-order mark names, or else the one that fits.
_USUAL_ENCODINGS: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "utf_32", "cp1252"],
    "preemptive_behaviour": False,
    "steps": 1,
    "chunk_size": 1,
}


def open_delimited(content: Path | bytes, names: Sequence[str], options: FileFormat) -> Source:
    with _open(content) as file:
        start = file.read(_HEAD) + file.readline(16 * _HEAD)
    head, stated = start.decode("utf-8-sig", "replace"), options.encoding
    encoding = "utf-8-sig" if start.startswith(codecs.BOM_UTF8) else "utf-8"
    # Polars reads a file in place only if it is UTF-8 with line feeds.
    if stated not in (None, "utf-8") or re.search("[\0\ufffd].|\r[^\n]", head, re.S):
        text, encoding = _decode(content, stated)
        text = re.sub("\r+\n?", "\n", text) if re.search("\r[^\n]", text) else text
        content, head, stated = text.encode(), text[: len(start)], "utf-8"
    if not head.strip():
        raise InputError("The file is empty.")
    separator, header, skip = _find_header(head, names, options.separator or _SEPARATORS)
    if options.columns:
        separator, header, skip = _name_columns(head, options)
    if "\0" in head and header_fit(header, names)[0] < max(len(names), 1):
        raise InputError(
            "The file is of no kind that jointfair reads. If it is an archive, unpack it; "
            f"if it is text, give its {option('encoding')}."
        )
    if header_fit(header, names)[0] < len(names):
        _refuse_quoted_lines(header, names)
        refuse_headless(header, names)
    below = head.split("\n", skip + HEADER_SEARCH_ROWS)[skip:-1]
    origin = Origin(skip + 1, options.decimal, uses_decimal_commas(below, separator))
    rows = _Rows(content, stated, separator, header, skip, origin)
    dialect = Dialect(separator, encoding, "\r\n" if "\r\n" in head[:10_000] else "\n")
    return Source(header, rows.fetch, rows.stream, dialect=dialect, origin=origin)


def _open(content: Path | bytes) -> BinaryIO:
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


def _decode(content: Path | bytes, encoding: str | None) -> tuple[str, str]:
    """The whole text, and the name of its encoding."""
    from charset_normalizer import from_bytes

    raw = content.read_bytes() if isinstance(content, Path) else content
    encoding = encoding or getattr(from_bytes(raw, **_USUAL_ENCODINGS).best(), "encoding", "utf-8")
    try:
        return raw.decode(encoding).removeprefix("\ufeff"), encoding
    except UnicodeError as error:
        raise InputError(
            f"The file is not {encoding} text ({error}). If it is a CSV file, give its "
            f"{option('encoding')}, such as 'cp1250' or 'shift_jis'."
        ) from None


def _find_header(head: str, names: Sequence[str], separators: str) -> tuple[str, list[str], int]:
    """The separator and row in which the requested names appear, and the lines up to its end."""
    lines = list(islice(io.StringIO(head), HEADER_SEARCH_ROWS))
    best: tuple[tuple[int, int], str, list[str], int] = ((-1, 0), ",", [], 0)
    for number in range(len(lines)):
        for separator in separators:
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
    return best[1:]


def _name_columns(head: str, options: FileFormat) -> tuple[str, list[str], int]:
    """As `_find_header`, for a file without one. If it has those very names, they are no row."""
    separators = options.separator or _SEPARATORS
    separator, first, skip = _find_header(head, options.columns, separators)
    named = header_fit(first, options.columns)[0] == len(options.columns)
    if not named:
        line = head.strip().partition("\n")[0]
        widths = {mark: len(_find_header(line, [], mark)[1]) for mark in separators}
        separator = max(
            widths, key=lambda mark: (widths[mark] == len(options.columns), widths[mark])
        )
        first = given_header(options.columns, widths[separator])
    return separator, first, skip * named


def _refuse_quoted_lines(header: list[str], names: Sequence[str]) -> None:
    if (
        len(header) == 1
        and header_fit(_find_header(header[0], names, _SEPARATORS)[1], names)[0] > 1
    ):
        raise InputError(
            f"Each line of the file is one quoted field, such as {header[0][:60]!r}. A spreadsheet "
            "does that when all the text is in its first column: split that into columns, and "
            "save it again."
        )


@dataclass(frozen=True)
class _Rows:
    """The rows under a header.

    Polars is fast, but pads a short row and can lose rows at a stray quote. So it reads only a file
    in which each line is plainly one whole row, and the `csv` module reads any other.
    """

    content: Path | bytes
    encoding: str | None
    separator: str
    header: list[str]
    skip: int  # lines, to the end of the header
    origin: Origin

    def fetch(self, positions: Sequence[int], numeric: Collection[int]) -> Fetched:
        # Polars parses plain numbers quickest. Others are left as text for `to_numbers`.
        attempts = [numeric, ()] if numeric and self.origin.plain_numbers else [()]
        last = len(self.header) - 1
        for parsed in attempts if self._size else []:
            try:
                frame = self._scan(parsed).select(f"c{i}" for i in {*positions, last}).collect()
            except pl.exceptions.PolarsError:
                continue
            if self._plainly_whole(frame) and not _has_blank_row(frame):
                self._check_last_row(frame.height)
                return [frame[f"c{i}"] for i in positions], self.origin
            if self._lines is None or self._lines[0] != frame.height:
                break
            kept = np.delete(np.arange(frame.height), self._lines[1])
            self._check_last_row(int(kept.max(initial=0)) + 1)
            frame = frame[kept] if len(kept) < frame.height else frame
            return [frame[f"c{i}"] for i in positions], replace(
                self.origin, rows=kept + self.skip + 1
            )
        text = _decode(self.content, self.encoding)[0]
        columns, rows = read_records(text, self.separator, self.header, self.skip, positions)
        return columns, replace(self.origin, rows=rows)

    def stream(self, positions: Sequence[int]) -> tuple[Any, Origin] | None:
        if self._size <= STREAM_ROWS * len(self.header) or not self._lines:
            return None
        if (rows := self._lines[0] - len(self._lines[1])) <= STREAM_ROWS:
            return None
        self._check_last_row(rows)
        scan = self._scan(()).filter(~pl.all_horizontal(is_blank(pl.all())))
        return scan.select(f"c{i}" for i in positions), self.origin

    @cached_property
    def _size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    def _scan(self, numeric: Collection[int]) -> pl.LazyFrame:
        kinds = [pl.Float64 if i in numeric else pl.String for i in range(len(self.header))]
        return pl.scan_csv(
            self.content,
            has_header=False,
            separator=self.separator,
            skip_lines=self.skip,
            schema={f"c{i}": kind for i, kind in enumerate(kinds)},
            glob=False,
        )

    def _plainly_whole(self, frame: pl.DataFrame) -> bool:
        """A quick proof that each line gave one whole row, for a file without quotes.

        A short row would have no last value. If none is short, a count shows any long one.
        """
        if frame[f"c{len(self.header) - 1}"].has_nulls():
            return False
        with _open(self.content) as file:
            for _ in range(self.skip):
                file.readline()
            mark, separators = ord(self.separator), 0
            while (block := file.read(_HEAD)) and b'"' not in block:
                separators += int(np.count_nonzero(np.frombuffer(block, np.uint8) == mark))
        return not block and separators == frame.height * (len(self.header) - 1)

    @cached_property
    def _lines(self) -> tuple[int, list[int]] | None:
        """The number of lines and which are blank, if each other one is a row by RFC 4180."""
        mark, line = f"\\x{ord(self.separator):02x}", pl.col("line")
        field = f'(?:[^"{mark}]*|"(?:[^"]|"")*")'
        whole = line.str.contains(f"^{field}(?:{mark}{field}){{{len(self.header) - 1}}}$")
        blank = line.str.contains(f'^[\\s"{mark}]*$')
        lines = pl.scan_lines(self.content, name="line", glob=False).slice(self.skip)
        facts = lines.select(
            sound=(whole | blank).all(), lines=pl.len(), blank=blank.arg_true().implode()
        )
        try:
            sound, count, blanks = facts.collect(engine="streaming").row(0)
        except pl.exceptions.PolarsError:
            return None
        return (count, blanks) if sound else None

    def _check_last_row(self, rows: int) -> None:
        with _open(self.content) as file:
            file.seek(max(file.seek(0, io.SEEK_END) - 4096, 0))
            line = file.read().decode(errors="replace").rstrip("\r\n").rpartition("\n")[2]
        fields = [field.strip('"') for field in line.split(self.separator)]
        refuse_total_row(fields, f"row {self.skip + rows}")


def _has_blank_row(frame: pl.DataFrame) -> bool:
    """A row that is blank in these columns may be an empty line, or a person with nothing known."""
    if any(column.dtype != pl.String and not column.has_nulls() for column in frame):
        return False
    rows = None  # that are blank so far
    for column in sorted(frame, key=lambda column: column.dtype == pl.String):
        values = (column if rows is None else column.gather(rows)).to_frame("x")
        blank = values.select(is_blank(pl.col("x"))).to_series()
        if (rows := blank.arg_true() if rows is None else rows.filter(blank)).is_empty():
            return False
    return True
