"""Whether a text file is written with decimal commas, so that 1.234 may be over a thousand."""

import re
from collections.abc import Sequence
from itertools import zip_longest


def uses_decimal_commas(lines: Sequence[str], separator: str) -> bool:
    """A spreadsheet separates with semicolons where the comma is the decimal mark.

    So such a file counts, even if it has only whole numbers, until it shows a decimal point.
    """
    if separator == ",":
        return False
    columns = list(zip_longest(*(line.split(separator) for line in lines), fillvalue=""))
    if any(_shows(",", column) or _groups_thousands(column) for column in columns):
        return True
    return separator == ";" and not any(_shows(".", column) for column in columns)


def _shows(mark: str, column: Sequence[str]) -> bool:
    """Whether it has a number in which this mark cannot be separating thousands."""
    other = "." if mark == "," else ","
    digits = rf"(0|\d{{4,}})[{mark}]\d+|[\d{other} ]*\d[{mark}](\d{{1,2}}|\d{{4,}})"
    return any(mark in x and re.fullmatch(rf"\W{{0,3}}({digits})\W{{0,3}}", x) for x in column)


def _groups_thousands(column: Sequence[str]) -> bool:
    """Whether it has numbers such as 980 and 1.020, and no other use of a point."""
    fields = [field.strip('" \r') for field in column]
    dotted = [field for field in fields if "." in field]
    return (
        bool(dotted)
        and all(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", field) for field in dotted)
        and any(re.fullmatch(r"-?[1-9]\d\d", field) for field in fields)
    )
