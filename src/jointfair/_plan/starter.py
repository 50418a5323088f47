"""A first plan for a table, guessed from its columns' names and kinds.

It holds none of the data.
"""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl

from jointfair._data import repeats
from jointfair._data.coding import holds_numbers
from jointfair._errors import InputError
from jointfair._io.columns import open_source
from jointfair._io.engines import collect, engine_errors
from jointfair._io.output import StrPath, check_output, write_text
from jointfair._io.source import NO_ROWS, Source
from jointfair._limits import MAX_UNBINNED
from jointfair._report.text import shorten
from jointfair._settings import checks
from jointfair._settings.fields import Setting, setting
from jointfair._settings.keywords import takes
from jointfair._settings.naming import ADVERSE, LOW_IS_GOOD, has_word, spaced
from jointfair._settings.shared import FileFormat

_MOST_COLUMNS, _MOST_ROWS = 200, 100_000
_SENSITIVE = (
    r"sex|gender|female|race|racial|ethnic\w*|age|religion|nationality|disab\w+|marital|married"
)
_OF_A_THING = r"veh\w*|car|account|loan|policy|property|building|credit"  # whose age is no person's
_ABOUT_A_SCORE = r"type|model|version|date|id|reasons?"
_SCORE = (  # the likeliest first
    r"score",
    r"prob\w*|pred\w*|risk|premium",
    rf"approv\w+|decision|selected|hired|{ADVERSE}",
    r"price|apr|spread|limit|wage|salary",
)
_OUTCOME = r"outcome|label|target|actual|y|default\w*|repaid|\w*recid\w*|claims?|observed"
_WEIGHT = r"weights?|wgt|wt|exposure"


class InitSettings(FileFormat):
    """The keywords of `init`."""

    output: Setting[StrPath | None, StrPath | None] = setting(
        checks.anything,
        "Where to write the plan. A file that is already there is not replaced.",
        default=None,
    )


@dataclass(frozen=True)
class _Column:
    name: str
    numeric: bool
    distinct: int
    filled: int

    def named(self, pattern: str) -> bool:
        return has_word(self.name, pattern)


@takes(InitSettings)
def init(data: object, settings: InitSettings) -> str:
    """The text of a commented plan for `run`, guessed from the columns of a table.

    Parameters
    ----------
    data : path, dataframe or dict of columns
    {settings}

    Examples
    --------
    >>> import jointfair as jf
    >>> print(jf.init({"sex": ["F", "M"], "score": [0.2, 0.4]}))  # doctest: +ELLIPSIS
    # ...
    score = "score"
    sensitive = ["sex"]
    ...
    """
    target = None if settings.output is None else Path(os.path.expanduser(settings.output))  # noqa: PTH111
    if target is not None:
        check_output(target, inputs=[data])
        if target.is_file() and target.stat().st_size:
            raise InputError(
                f"{settings.output} is there already. Move it, or choose another name."
            )
    source = open_source(data, [], settings)
    folder = Path() if target is None else target.parent
    given = {name: vars(settings)[name] for name in FileFormat.fields() if name in settings.given}
    text = _text(source, _paths(data, folder), given)
    if target is not None:
        write_text(target, text)
    return text


def _paths(data: object, folder: Path) -> str | list[str] | None:
    """As the plan names them: from its own folder."""
    listed: Any = data if isinstance(data, list | tuple) else [data]
    if not all(isinstance(one, str | os.PathLike) and one != "-" for one in listed):
        return None
    paths = [Path(one).expanduser().resolve() for one in listed]
    named = [Path(os.path.relpath(path, folder.resolve())).as_posix() for path in paths]
    return named[0] if len(named) == 1 else named


def _columns(source: Source) -> list[_Column]:
    header = source.header[:_MOST_COLUMNS]
    positions = [i for i, name in enumerate(header) if name.strip() and source.is_plain(i)]
    with engine_errors():
        if streamed := source.stream and source.stream(positions):
            frame, origin = streamed
            series: list[pl.Series] = list(collect(nw.from_native(frame).head(_MOST_ROWS)))
        else:
            series, origin = source.fetch(positions, ())
    if not series or series[0].is_empty():
        raise InputError(NO_ROWS)
    first = [column.head(_MOST_ROWS) for column in series]
    return [
        _Column(
            header[i].strip(),
            holds_numbers(column, origin),
            column.drop_nulls().n_unique(),
            column.count(),
        )
        for i, column in zip(positions, first, strict=True)
    ]


def _toml(value: object) -> str:
    """JSON's strings and lists are TOML's, but for one control character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _line(key: str, value: object, otherwise: str) -> str:
    return f"{key} = {_toml(value)}" if value else f"# {key} = {otherwise}"


def _text(source: Source, data: str | list[str] | None, given: dict[str, object]) -> str:
    columns = _columns(source)
    varying = [column for column in columns if column.distinct > 1]
    numeric = [column for column in varying if column.numeric and not column.named(_ABOUT_A_SCORE)]
    score = next((c for pattern in _SCORE for c in numeric if c.named(pattern)), None)
    others = [column for column in varying if column is not score]
    sensitive = dict[str, _Column]()  # one column for each word, so not both age and its bands
    for column in sorted(others, key=lambda column: len(column.name)):
        word = re.search(rf"\b({_SENSITIVE})\b", spaced(column.name))
        if (
            word
            and not column.named(_OF_A_THING)
            and (column.numeric or column.distinct <= MAX_UNBINNED)
        ):
            sensitive.setdefault(word[0], column)
    attributes = [column for column in others if column in sensitive.values()]
    banded = [column.name for column in attributes if column.distinct > MAX_UNBINNED]
    outcomes = (c for c in others if c.named(_OUTCOME) and c not in attributes and c.numeric)
    outcome = min(outcomes, key=lambda column: column.distinct, default=None)
    weight = next((c.name for c in others if c.named(_WEIGHT) and c.numeric), "COLUMN")
    identifiers = (columns[i] for i in repeats.candidates([c.name for c in columns], []))
    repeating = next((c.name for c in identifiers if MAX_UNBINNED < c.distinct < c.filled), None)
    off = "" if outcome else "# "
    lines = [
        "# A plan for `jointfair run`. The choices below are guesses from the columns' names, and",
        "# the limits are examples: check each one, and take the limits from your own policy.",
        "#",
        *(
            f"#   {shorten(c.name, 40):<40} {'numbers' if c.numeric else 'text':<8}"
            f"{c.distinct:>7,} distinct"
            for c in columns
        ),
        "",
        'title = "Fairness review"',
        _line("data", data, '"scores.csv"') + "  # from the folder of this file",
        *(f"{name} = {_toml(value)}" for name, value in given.items() if value),
        _line("score", score and score.name, '"COLUMN"  # name the column of scores'),
        _line("sensitive", [c.name for c in attributes], '["COLUMN"]  # name the attributes'),
        *[
            f"bins = {{ {', '.join(f'{_toml(name)} = 4' for name in banded)} }}"
            "  # equal-size bands, or cut points as in [30, 45, 60]"
        ]
        * bool(banded),
        f"lower_is_better = {_toml(bool(score and score.named(LOW_IS_GOOD)))}"
        "  # true for a risk or a price; it decides who is called worse off",
        '# positive = { COLUMN = ["VALUE"] }  # for a decision in words or codes: which count as 1',
        "# threshold = 0.5  # scores beyond this are favourable",
        '# where = ["COLUMN=VALUE"]  # keep only these rows',
        _line("cluster", repeating, '"COLUMN"')
        + "  # whose rows belong together; false if none do",
        f"# weight = {_toml(weight)}",
        "",
        "[about]  # free text for the first page",
        '# model = "name and version"',
        "",
        "[[audit]]  # do the scores differ across combinations of the attributes?",
        "# tolerance = 0.1  # the largest acceptable gap, in standard deviations",
        "# max_increase = 0.02  # the most that it may have grown since the --baseline run",
        "",
        "[[impact]]  # how does each group fare against a reference?",
        '# reference = { COLUMN = "LEVEL" }',
        '# adjust = ["COLUMN"]  # legitimate factors',
        "# min_ratio = 0.8",
        "",
        f"{off}[[performance]]  # does the model work equally well for everyone?",
        _line("outcome", outcome and outcome.name, '"COLUMN"  # what really happened'),
        "# max_difference = { false_positive_rate = 0.05 }",
    ]
    return "\n".join(lines) + "\n"
