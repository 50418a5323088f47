"""Columns as numbers, however people wrote them.

The rules for text are Narwhals expressions, so they run unchanged inside an engine. Their patterns
keep to the syntax that Rust, RE2 and Java share.
"""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from jointfair._errors import InputError, flag, option
from jointfair._io.source import IN_MEMORY, Origin
from jointfair._limits import MAX_COUNT, MAX_SCORE

_ERRORS = (  # a spreadsheet's, in English, German, French, Dutch, Italian, Spanish and Portuguese
    "n/a div/0! value! ref! name? num! null! spill! calc!",
    "nv wert! bezug! zahl!",
    "valeur! nom? nombre! nul!",
    "n/b deel/0! waarde! verw! naam? getal! leeg!",
    "n/d valore! rif! nome?",
    "¡div/0! ¡valor! ¡ref! ¿nombre? ¡num! ¡nulo!",
    "valor! núm! nulo!",
)
ERROR_WORDS = tuple(f"#{word}" for language in _ERRORS for word in language.split())
MISSING_WORDS = ("", "na", "n/a", "<na>", "nan", "null", "none", ".", *ERROR_WORDS)

SCORE, OUTCOME = "Score column", "Outcome column"
WEIGHT, BINNED, FACTOR = "Weight column", "Binned column", "Column"
NOT_A_NUMBER = "not a number"
NOT_FINITE = f"infinite or beyond {MAX_SCORE:g}"
COUNT, NOT_A_COUNT = "Count column", f"fractional or beyond {MAX_COUNT:g}"
NOT_A_WEIGHT = "negative or missing"

_CURRENCY = "([$€£¥₹]|eur|usd|gbp|chf|sek|nok|dkk|kr[.]?|pln|zł|czk|kč|huf|ft|ron|lei)"
_SIGNS = {"€": "eur", "[$]": "usd", "£": "gbp", "zł": "pln", "kč": "czk", "ft": "huf", "lei": "ron"}
_POINTED = "[$£]|usd|gbp"  # currencies that are written with a decimal point
_CONTINENTAL = "€|eur|sek|nok|dkk|kr|pln|zł|czk|kč|huf|ft|ron|lei"  # and often with a comma
_PLAIN = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"


def to_numbers(
    column: pl.Series, origin: Origin = IN_MEMORY, role: str = FACTOR, marks: Sequence[float] = ()
) -> np.ndarray:
    """The column as float64: NaN where missing, otherwise finite. It may share memory.

    `marks` are the thresholds or cut points that it will be compared with.
    """
    check_numeric_type(column.name, column.dtype, role)
    numbers, unreadable = parse_numbers(column, origin)
    if unreadable is not None and unreadable.any():
        raise _refusal(column, unreadable, origin, role, NOT_A_NUMBER)
    if max(map(abs, span_of(numbers))) > MAX_SCORE:
        raise _refusal(column, np.abs(numbers) > MAX_SCORE, origin, role, NOT_FINITE)
    if marks and column.dtype == pl.Float32:
        frame = nw.from_native(pl.DataFrame({"x": numbers}))
        return frame.select(x=at_marks(nw.col("x"), marks))["x"].to_numpy()
    return numbers


def span_of(numbers: np.ndarray) -> tuple[float, float]:
    """The least and the greatest value, or NaN."""
    return float(np.fmin.reduce(numbers, initial=np.nan)), float(
        np.fmax.reduce(numbers, initial=np.nan)
    )


def at_marks(number: nw.Expr, marks: Sequence[float]) -> nw.Expr:
    """A float32 that was written as 0.3 is a little more than 0.3.

    This puts it back on the mark.
    """
    moved = number
    for mark in marks:
        moved = nw.when(number == float(np.float32(mark))).then(mark).otherwise(moved)
    return moved


def to_weights(column: pl.Series, origin: Origin = IN_MEMORY, role: str = WEIGHT) -> np.ndarray:
    """Or counts, by their `role`."""
    weights = to_numbers(column, origin, role)
    if weights.size and not weights.min() >= 0:
        raise _refusal(column, ~(weights >= 0), origin, role, NOT_A_WEIGHT)
    if role == COUNT and (bad := (weights % 1 != 0) | (weights > MAX_COUNT)).any():
        raise _refusal(column, bad, origin, role, NOT_A_COUNT)
    return weights


def weight_unit(largest: float) -> float:
    """What to divide weights by. Their scale means nothing, and extreme ones cannot be squared."""
    return largest if 0 < largest < 1e-50 else 1.0


def unit_weights(weights: np.ndarray) -> np.ndarray:
    unit = weight_unit(weights.max(initial=0))
    return weights if unit == 1 else weights / unit


def bad_values(
    role: str, name: str, problem: str, count: int, rows: int, value: Any, row: str = ""
) -> str:
    """`count` of the column's `rows` have the problem."""
    shown = "an empty value" if value is None else repr(value)[:60]
    if count == 1:
        amount = f"a value that is {problem}:"
    else:
        amount = f"{count:,} values that are {problem.replace('a number', 'numbers')}, such as"
    text = f"{role} {name!r} has {amount} {shown}{row and ' in '}{row}."
    if problem != NOT_A_NUMBER or role not in (SCORE, OUTCOME, BINNED, FACTOR):
        return text
    word = str(value).strip()[:60]
    typed = f'"{word}"' if "," in word else word
    text += (
        f" If that means missing, add missing={{{name!r}: [{word!r}]}} "
        f"({flag('missing', name, typed)})."
    )
    if role in (SCORE, OUTCOME) and 10 * count > rows:
        text += (
            " If the column holds decisions, list those that count as 1, such as "
            f"positive={{{name!r}: [{word!r}]}} ({flag('positive', name, typed)})."
        )
    return text


def check_numeric_type(name: str, dtype: Any, role: str) -> None:
    if dtype.is_temporal() or dtype.is_nested() or dtype in (pl.Binary, nw.Binary):
        raise InputError(f"{role} {name!r} must hold numbers, but its type is {dtype}.")


def parse_numbers(
    column: pl.Series, origin: Origin = IN_MEMORY
) -> tuple[np.ndarray, np.ndarray | None]:
    """The values as float64, and which are text that is neither a number nor missing."""
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
        return (column if column.dtype == pl.Float64 else column.cast(pl.Float64)).to_numpy(), None
    text = column.cast(pl.String)
    if origin.plain_numbers:
        plain = text.cast(pl.Float64, strict=False)
        unread = text.filter(plain.is_null()).drop_nulls()
        if unread.str.strip_chars().str.to_lowercase().is_in(MISSING_WORDS).all():
            return plain.to_numpy(), None

    frame = nw.from_native(text.to_frame("text").lazy())
    number, unreadable = text_as_number(frame, "text", column.name, origin)
    parsed = frame.select(number=number, unreadable=unreadable).to_native().collect()
    return parsed["number"].to_numpy(), parsed["unreadable"].to_numpy()


def text_as_number(
    frame: nw.LazyFrame[Any], column: str, name: str, origin: Origin
) -> tuple[nw.Expr, nw.Expr]:
    """Expressions for a text column's number (or null), and for whether the text is unreadable."""
    raw = nw.col(column).cast(nw.String).fill_null("")
    text = raw.str.replace_all("[\u00a0\u202f\u2009\t\r\n]", " ").str.strip_chars(" ")
    present = ~text.str.to_lowercase().is_in(MISSING_WORDS)
    if origin.plain_numbers:
        plain = raw.str.contains(_PLAIN)
        if frame.filter(~plain).filter(present).head(1).collect().is_empty():
            return nw.when(plain).then(raw).cast(nw.Float64), ~plain & present

    bare = (
        text.str.to_lowercase()
        .str.replace_all(f"[0-9] *{_CURRENCY} *[0-9]", "?")  # 5$50 is not 550
        .str.replace_all(f"^(- *{_CURRENCY}|{_CURRENCY} *-)$", "0")  # an accountant's zero
        .str.replace_all(f" *{_CURRENCY} *", "")
        .str.replace_all("^[,.][-–]$", "?")
        .str.replace_all(",[-–]$", ",0")
        .str.replace_all("[.][-–]$", ".0")
        .str.replace_all("−", "-")
        .str.replace_all("^(true|yes)$", "1")
        .str.replace_all("^(false|no)$", "0")
    )
    mark = origin.decimal or _decimal_mark(frame, text, bare, name, origin)
    readable = bare.str.contains(_pattern(mark))
    _refuse_currencies(frame.select(text=text, readable=readable), name)
    digits = (
        bare.str.replace_all(f"[^-+0-9e(%{mark}]", "")
        .str.replace_all("[(]", "-")
        .str.replace_all(",", ".")
        .str.replace_all("%", "e-2")  # exact, where dividing by 100 would not be
    )
    return nw.when(readable).then(digits).cast(nw.Float64), present & ~readable


def _refuse_currencies(frame: nw.LazyFrame[Any], name: str) -> None:
    """Amounts in different currencies are on different scales."""
    text = nw.col("text").str.to_lowercase()
    unit = text.str.replace_all("[0-9]e[-+]?[0-9]|[-+−–0-9 .,'’()%]", "")
    for sign, code in _SIGNS.items():
        unit = unit.str.replace_all(sign, code)
    units = frame.filter(nw.col("readable") & text.str.contains(_CURRENCY)).select(unit=unit)
    first, last = units.select(a=nw.col("unit").min(), b=nw.col("unit").max()).collect().row(0)
    if first != last:
        raise InputError(
            f"Column {name!r} has amounts in different currencies, such as {first.upper()} and "
            f"{last.upper()}. Convert them to one."
        )


def _pattern(mark: str) -> str:
    """A number with this decimal mark. Brackets mean a negative amount."""
    gap = f"[ '’{',' if mark == '.' else '.'}]"
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}({gap}[0-9]{{2,3}})*{gap}[0-9]{{3}})"
    size = f"({whole}([{mark}][0-9]*)?|[{mark}][0-9]+)(e[-+]?[0-9]+| ?%)?"
    return f"^([-+]?{size}|[(]{size}[)])$"


def _decimal_mark(
    frame: nw.LazyFrame[Any], text: nw.Expr, bare: nw.Expr, name: str, origin: Origin
) -> str:
    """The mark that the column's own values show."""
    frame = frame.select(text=text, bare=bare).with_columns(
        point=nw.col("bare").str.contains(_pattern(".")),
        comma=nw.col("bare").str.contains(_pattern(",")),
    )
    text, point, comma = nw.col("text"), nw.col("point"), nw.col("comma")
    # 1.234 is an ordinary number unless the file or the currency uses decimal commas; $1,234 is
    # never a fraction.
    lower, marked = text.str.to_lowercase(), nw.col("bare").str.contains
    doubtful = (marked("[,.]" if origin.commas else ",") & ~lower.str.contains(_POINTED)) | (
        marked("[.]") & lower.str.contains(_CONTINENTAL)
    )
    points, commas, example = (
        frame.select(
            points=(point & ~comma).cast(nw.Int64).sum(),
            commas=(comma & ~point).cast(nw.Int64).sum(),
            example=nw.when(point & comma & doubtful).then(text).min(),
        )
        .collect()
        .row(0)
    )
    if example is not None and not points and not commas:
        raise InputError(
            f"Column {name!r} is ambiguous: the mark in values such as {example!r} could separate "
            f"thousands or decimals. Give the decimal mark as {option('decimal')}: '.' or ','."
        )
    return "," if (commas or 0) > (points or 0) else "."


def _refusal(
    column: pl.Series, bad: np.ndarray, origin: Origin, role: str, problem: str
) -> InputError:
    first = int(bad.argmax())
    count, row = int(bad.sum()), origin.row(first)
    return InputError(
        bad_values(role, column.name, problem, count, len(column), column[first], row)
    )
