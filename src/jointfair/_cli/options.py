"""The flags that commands share. Each is the Python keyword of the same name."""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Argument, Option

from jointfair._errors import InputError

COLUMNS, METHOD, FILE, OUTPUT = "Columns", "Method", "Reading the file", "Output"
_PLAINLY_BANDS = 12  # a larger number alone, as in age=40, may well mean a cut point


def flag(help: str, panel: str, metavar: str | None = None, *names: str) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel=panel)


Data = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="CSV, TSV, Parquet, Excel, Stata, SAS or SPSS; - for standard input.",
        show_default=False,
    ),
]
Score = Annotated[str, flag("The column of scores.", COLUMNS, "COLUMN", "--score")]
Sensitive = Annotated[
    list[str],
    flag("A sensitive attribute. Repeat for each.", COLUMNS, "COLUMN", "--sensitive", "-s"),
]
Bins = Annotated[
    list[str] | None,
    flag(
        "Bands for a numeric column: age=30,45,60 (cut points), age=4 (equal-size bands) or "
        "zip=codes (keep the values).",
        COLUMNS,
        "COLUMN=CUTS",
    ),
]
Control = Annotated[
    list[str] | None,
    flag("Compare only people who agree on this column. Repeatable.", COLUMNS, "COLUMN"),
]
Weight = Annotated[str | None, flag("A column of sampling weights.", COLUMNS, "COLUMN")]

Tolerance = Annotated[
    float | None,
    flag(
        "The largest acceptable standardized gap, such as 0.1. Exits with 0 for pass, 3 for fail "
        "and 4 for inconclusive.",
        METHOD,
        "GAP",
    ),
]
MinCell = Annotated[int, flag("Smaller cells are left out of the estimates.", METHOD, "N")]
Grid = Annotated[
    int | None, flag("Use the paper's grid of K quantile levels, not exact integrals.", METHOD, "K")
]
NPermutations = Annotated[int, flag("0 skips the tests.", METHOD, "N")]
NBootstrap = Annotated[int, flag("0 skips the corrected estimates and intervals.", METHOD, "N")]
ConfidenceLevel = Annotated[float, flag("Of the intervals and tests.", METHOD, "LEVEL")]
Threshold = Annotated[
    float | None, flag("Impact ratios count scores above this, not the median.", METHOD, "SCORE")
]
LowerIsBetter = Annotated[
    bool,
    flag(
        "Impact ratios count low scores, as for risks and prices.",
        METHOD,
        None,
        "--lower-is-better",
    ),
]
Seed = Annotated[int, flag("The same data and seed give the same result.", METHOD, "N")]

Separator = Annotated[str | None, flag("Between fields: one character, or tab.", FILE, "CHAR")]
Encoding = Annotated[str | None, flag("Such as utf-8 or cp1252.", FILE, "NAME")]
Decimal = Annotated[str | None, flag("The decimal mark: . or ,", FILE, "MARK")]
Sheet = Annotated[str | None, flag("A workbook's sheet, by name or from 1.", FILE, "NAME")]

Html = Annotated[str | None, flag("Write the report as one page.", OUTPUT, "PATH", "--html")]
Json = Annotated[
    str | None,
    flag("Save the result; - writes only JSON to standard output.", OUTPUT, "PATH", "--json"),
]


def keywords(flags: Mapping[str, Any], *, without: tuple[str, ...] = ()) -> dict[str, Any]:
    """A command's flags as the keywords of its Python function. Output flags are left out."""
    given = {k: v for k, v in flags.items() if k not in ("html", "json", "output", *without)}
    if "seed" in given:
        given["rng"] = given.pop("seed")
    if "bins" in given:
        given["bins"] = _parse_bins(given["bins"] or [])
    return given


def _parse_bins(entries: list[str]) -> dict[str, Any]:
    bins: dict[str, Any] = {}
    for entry in entries:
        name, _, text = (part.strip() for part in entry.rpartition("="))
        if name in bins:
            raise InputError(f"--bins is given twice for {name!r}. List its cut points once.")
        try:
            if not name:
                raise ValueError
            if text == "codes":
                bins[name] = text
            elif text.removesuffix("bands").isdecimal():
                bins[name] = int(text.removesuffix("bands"))
            else:
                bins[name] = [float(cut) for cut in text.removesuffix(",").split(",")]
        except ValueError:
            raise InputError(
                f"Cannot read --bins {entry!r}. Write age=30,45,60 for cut points (age=40.0 for "
                "just one), age=4 for equal-size bands, or zip=codes to keep the values."
            ) from None
        if text.isdecimal() and int(text) > _PLAINLY_BANDS:
            raise InputError(
                f"--bins {entry} could be a cut point or a number of bands. "
                f"Write {name}={text}.0 to cut there, or {name}={text}bands."
            )
    return bins
