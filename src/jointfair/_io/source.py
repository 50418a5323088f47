"""What all containers have in common: a header, and columns found in it by name."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from jointfair._errors import InputError, did_you_mean

STREAM_ROWS = 20_000_000  # a file of more rows is summarized where that is allowed
HEADER_SEARCH_ROWS = 200
NO_ROWS = "The table has no rows."
_TOTAL = (
    r"(?i)((grand |eind)?tota(ls?|le|al|lt|ux)( g[eé]n[eé]rale?| geral| complessivo)?|"
    r"(gesamt)?(summe|ergebnis)|gesamt):?"
)


@dataclass(frozen=True)
class Origin:
    """What the values alone do not say: where a user finds them, and how numbers are written."""

    # A file's number for the first row, or for each.
    rows: int | Sequence[int] | np.ndarray | None = None
    decimal: str | None = None  # the decimal mark, if the user stated it
    commas: bool = False  # the file seems to be written with decimal commas
    kept: np.ndarray | None = None  # the rows that a filter kept

    @property
    def plain_numbers(self) -> bool:
        """Whether 1.234 can be taken at face value."""
        return self.decimal == "." or (self.decimal is None and not self.commas)

    def row(self, index: int) -> str:
        index = index if self.kept is None else int(self.kept[index])
        if self.rows is None:
            return f"row {index} (counting from 0)"
        return f"row {self.rows + index if isinstance(self.rows, int) else self.rows[index]}"


IN_MEMORY = Origin()


@dataclass(frozen=True)
class Dialect:
    """How a text file was saved."""

    separator: str = ","
    encoding: str = "utf-8"
    newline: str = "\n"


@dataclass(frozen=True)
class Declared:
    """What a container says of one column, beyond its values."""

    order: Sequence[str] = ()  # of its categories
    labels: Mapping[Any, str] = field(default_factory=dict)  # by code


Fetched = tuple[list[pl.Series], Origin]


@dataclass(frozen=True)
class Source:
    """A table that is open, but not yet read."""

    header: Sequence[str]
    # (positions, those of them that are wanted as numbers) -> one series for each position
    fetch: Callable[[Sequence[int], Collection[int]], Fetched]
    # positions -> a lazy frame of just those columns, or None if they are better fetched
    stream: Callable[[Sequence[int]], tuple[Any, Origin] | None] | None = None
    declared: Callable[[int], Declared] = lambda position: Declared()
    is_plain: Callable[[int], bool] = lambda position: True  # whether it holds single values
    dialect: Dialect | None = None  # of a text file
    origin: Origin = IN_MEMORY  # likewise
    stored: Callable[[], list[Any]] | None = None  # every column, with codes for labels
    sheet: tuple[Any, str, pl.Series] | None = None  # a workbook's `Sheets`, the one, and its rows
    parquet: Sequence[Any] = ()  # the files, if they are of that kind
    table: Any = None  # the container itself, if it is in memory
    scan: pl.LazyFrame | None = None  # all the columns, if they can be passed on without loading
    name: str | None = None  # a file's, without its folder


def locate(header: Sequence[str], names: Iterable[str]) -> dict[str, list[int]]:
    """The positions of the columns that answer to each name."""
    located: dict[str, list[int]] = {}
    for name in names:
        positions = matches(header, name)
        if not positions:
            titles = [title.strip() for title in header if title.strip()]
            listed = ", ".join(repr(title[:40]) for title in titles[:20])
            more = f" and {len(titles) - 20:,} more" if len(titles) > 20 else ""
            raise InputError(
                f"No column named {name!r}.{did_you_mean(name, titles)} "
                + (f"The columns are {listed}{more}." if titles else "The table is empty.")
            )
        for other, taken in located.items():
            if set(taken) & set(positions):
                raise InputError(f"{other!r} and {name!r} are the same column. Name it once.")
        located[name] = positions
    return located


def repeated_name(name: str, positions: Sequence[int]) -> InputError:
    places = " and ".join(str(position + 1) for position in positions)
    return InputError(
        f"Different columns ({places}) are named {name!r}. Say which you mean, "
        f"as '{name}#1' or '{name}#2' (for a score, --score '{name}#2'), or rename one."
    )


def refuse_total_row(last: Sequence[str], where: str) -> None:
    """A spreadsheet's closing total would otherwise be audited as a person."""
    filled = [value.strip() for value in last if value.strip()]
    if filled and re.fullmatch(_TOTAL, filled[0]):
        raise InputError(f"The table ends with a {filled[0]!r} line, in {where}. Delete that row.")


def is_blank(column: pl.Expr) -> pl.Expr:
    return column.cast(pl.String).str.strip_chars().fill_null("") == ""


def matches(header: Sequence[str], name: str) -> list[int]:
    """An exact name is preferred. Failing that, case and what joins the words do not count."""
    for simplify in (str.strip, _without_case, _without_joiners):
        wanted = simplify(name)
        if positions := [i for i, title in enumerate(header) if simplify(title) == wanted]:
            return positions
    if numbered := re.fullmatch(r"(.+)#([1-9][0-9]{0,3})", name):
        nth = int(numbered[2])
        return matches(header, numbered[1])[nth - 1 : nth]
    return []


def _without_case(title: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", title).casefold().split())


def _without_joiners(title: str) -> str:
    return re.sub(r"[ _-]", "", _without_case(title)) or title
