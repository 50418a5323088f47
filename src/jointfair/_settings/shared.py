"""The settings that several features share. A feature's own class inherits those it honours."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from jointfair._errors import InputError, did_you_mean, option
from jointfair._limits import MAX_RESAMPLES, MIN_SHOWN
from jointfair._settings import checks, conditions, flag_text
from jointfair._settings.checks import Bins, optional
from jointfair._settings.fields import (
    COLUMNS,
    FILE,
    METHOD,
    OUTPUT,
    RULES,
    Flag,
    Setting,
    Settings,
    setting,
)
from jointfair._settings.naming import LOW_IS_GOOD, has_word

if TYPE_CHECKING:
    import numpy as np

Names = str | Sequence[str]
SENSITIVE_FLAG = Flag(
    COLUMNS, list[str], "COLUMN", ("--sensitive", "-s"), help="A sensitive attribute. Repeatable."
)


class Score(Settings):
    score: Setting[str, str] = setting(
        checks.column,
        "The column of scores.",
        Flag(COLUMNS, str, "COLUMN", ("--score",)),
        kw_only=False,
    )


class Sensitive(Settings):
    sensitive: Setting[Names, tuple[str, ...]] = setting(
        checks.attributes,
        "The column of a sensitive attribute, or a list of up to 30.",
        SENSITIVE_FLAG,
        kw_only=False,
    )


class Banding(Settings):
    bins: Setting[Mapping[str, Any] | None, dict[str, Bins]] = setting(
        checks.by_name(checks.bands, "{'age': [30, 45, 60]}"),
        'For each numeric column: cut points, a number of equal-size bands, or "codes".',
        Flag(
            COLUMNS,
            list[str],
            "COLUMN=CUTS",
            parse=flag_text.bins,
            help="Bands for a numeric column: age=30,45,60 (cut points), age=4 (equal-size "
            "bands) or zip=codes (keep the values).",
        ),
        default=None,
    )


class Control(Settings):
    control: Setting[Names | None, tuple[str, ...]] = setting(
        checks.columns,
        "Compare people only with others who agree on these columns.",
        Flag(COLUMNS, list[str], "COLUMN"),
        default=None,
    )


class Weight(Settings):
    weight: Setting[str | None, str | None] = setting(
        optional(checks.column),
        "A column of sampling weights.",
        Flag(COLUMNS, str, "COLUMN"),
        default=None,
    )


class Repeats(Settings):
    """For a table in which a row is not simply one person."""

    cluster: Setting[str | Literal[False] | None, str | Literal[False] | None] = setting(
        lambda name, value: (
            value if value is None or value is False else checks.column(name, value)
        ),
        "Rows that share this column's value are one person, household or policy. False says that "
        "rows are independent.",
        Flag(
            COLUMNS,
            str,
            "COLUMN",
            help="Rows that share this column's value are one person, household or policy.",
            off="Rows are independent, whatever the columns suggest.",
        ),
        default=None,
    )
    count: Setting[str | None, str | None] = setting(
        optional(checks.column),
        "A column that says how many people each row stands for.",
        Flag(COLUMNS, str, "COLUMN"),
        default=None,
    )


class MinShown(Settings):
    min_shown: Setting[int, int] = setting(
        checks.whole(1, 10**6),
        "The fewest people whose scores an output may reveal. 1 hides nothing.",
        Flag(OUTPUT, int, "N"),
        default=MIN_SHOWN,
    )


class MinCell(Settings):
    min_cell: Setting[int, int] = setting(
        checks.whole(1),
        "Cells of fewer people are left out of the estimates, and counted.",
        Flag(METHOD, int, "N"),
        default=20,
    )


class Confidence(Settings):
    confidence_level: Setting[float, float] = setting(
        checks.number(0, 1),
        "Of the intervals. Tests and verdicts err at most one less this.",
        Flag(METHOD, float, "LEVEL"),
        default=0.95,
    )


class Direction(Settings):
    lower_is_better: Setting[bool, bool] = setting(
        checks.boolean,
        "Low scores are the favourable ones, as for risks and prices.",
        Flag(RULES, bool, off="High scores are the favourable ones, whatever the column's name."),
        default=False,
    )

    def _require_direction(self, rule: str) -> None:
        """Against a named reference, a rule read the wrong way round passes the worst off."""
        values = vars(self)
        if values[rule] is None or not values["reference"] or "lower_is_better" in self.given:
            return
        scores = values.get("score") or ()  # a merge has none
        for score in [scores] if isinstance(scores, str) else scores:
            listed = values.get("positive", {}).get(score)
            for title in listed or [score]:
                if has_word(title, LOW_IS_GOOD):
                    raise InputError(
                        f"{title!r} sounds unfavourable, but high scores count as favourable "
                        f"unless you say otherwise, and {option(rule)} depends on that. Add "
                        "lower_is_better=True (--lower-is-better), or lower_is_better=False "
                        "(--no-lower-is-better)."
                    )


class Reference(Settings):
    reference: Setting[Mapping[str, object] | None, dict[str, str]] = setting(
        checks.by_name(lambda name, level: str(level), "{'race': 'White'}"),
        "For some attributes, the level to compare with. By default, the best-off sizeable one.",
        Flag(RULES, list[str], "COLUMN=LEVEL", parse=flag_text.pairs("--reference race=White")),
        default=None,
    )

    def _check_together(self) -> None:
        super()._check_together()
        known = getattr(self, "sensitive", self.reference)  # a merge learns them from its sketches
        for name in self.reference.keys() - set(known):
            raise InputError(
                f"{option('reference')} names {name!r}, which is not a sensitive attribute."
                f"{did_you_mean(name, known)}"
            )


class MinRatio(Direction):
    min_ratio: Setting[float | None, float | None] = setting(
        optional(checks.number(0, 1)),
        "The lowest acceptable impact ratio against the reference, such as 0.8.",
        Flag(RULES, float, "RATIO"),
        default=None,
    )

    def _check_together(self) -> None:
        super()._check_together()
        self._require_direction("min_ratio")


class MaxIncrease(Settings):
    max_increase: Setting[float | None, float | None] = setting(
        optional(checks.number(-1, 1)),
        "The most by which the standardized gap may exceed the baseline's, such as 0.02.",
        Flag(RULES, float, "GAP"),
        default=None,
    )


class Permutations(Settings):
    n_permutations: Setting[int, int] = setting(
        checks.whole(0, MAX_RESAMPLES),
        "Draws for the tests. 0 skips them.",
        Flag(METHOD, int, "N"),
        default=999,
    )


class Seed(Settings):
    rng: Setting["int | np.random.Generator | None", int] = setting(
        checks.seed,
        "The same data and seed give the same result. None draws one, which the result records.",
        Flag(METHOD, int, "N", ("--seed",), help="The same data and seed give the same result."),
        default=0,
    )


class FileFormat(Settings):
    """How a file was saved. Each is worked out from the file if it is not given."""

    separator: Setting[str | None, str | None] = setting(
        optional(checks.separator),
        "Between a file's fields: one character, or tab.",
        Flag(FILE, str, "CHAR"),
        default=None,
        saved=False,
    )
    encoding: Setting[str | None, str | None] = setting(
        optional(checks.encoding),
        "A file's encoding, such as utf-8 or cp1252.",
        Flag(FILE, str, "NAME"),
        default=None,
        saved=False,
    )
    decimal: Setting[str | None, str | None] = setting(
        optional(checks.one_of(".", ",")),
        "The decimal mark: . or ,",
        Flag(FILE, str, "MARK"),
        default=None,
        saved=False,
    )
    sheet: Setting[str | int | None, str | int | None] = setting(
        checks.anything,
        "A workbook's sheet, by name or by position from 1.",
        Flag(FILE, str, "NAME"),
        default=None,
        saved=False,
    )
    columns: Setting[Names | None, tuple[str, ...]] = setting(
        checks.columns,
        "The names of all the columns, for a file without a header.",
        Flag(FILE, str, "A,B,...", parse=conditions.split_values),
        default=None,
        saved=False,
    )


class Selecting(Settings):
    where: Setting[Names | None, tuple[str, ...]] = setting(
        conditions.conditions,
        "Keep the rows that meet all these conditions, such as lien=1, purpose=1,31, age>=18 or "
        "race!=Joint.",
        Flag(COLUMNS, list[str], "CONDITION"),
        default=None,
    )
    missing: Setting[Mapping[str, Any] | None, dict[str, tuple[str, ...]]] = setting(
        checks.by_name(conditions.values, "{'rate': ['Exempt', 999]}"),
        "For some columns, the values that mean missing. None listed says that all are real.",
        Flag(
            COLUMNS,
            list[str],
            "COLUMN=VALUES",
            parse=flag_text.pairs("--missing rate=Exempt,999", conditions.split_values),
        ),
        default=None,
    )
    positive: Setting[Mapping[str, Any] | None, dict[str, tuple[str, ...]]] = setting(
        checks.by_name(conditions.values, "{'action': ['Approved', 2]}"),
        "For some columns, the values that become 1. The others become 0.",
        Flag(
            COLUMNS,
            list[str],
            "COLUMN=VALUES",
            parse=flag_text.pairs("--positive action=Approved,2", conditions.split_values),
        ),
        default=None,
    )


class About(Settings):
    about: Setting[Mapping[str, object] | None, dict[str, str]] = setting(
        checks.by_name(lambda name, text: str(text), "{'model': 'limit-v7'}"),
        "Free text for the head of the report, such as the model's name.",
        Flag(OUTPUT, list[str], "NAME=TEXT", parse=flag_text.pairs("--about model=limit-v7")),
        default=None,
    )


class Reading(Banding, Selecting, FileFormat):
    """What every function on a table takes."""

    def without(self, column: str | None) -> "Reading":
        """For a table that lacks one of the columns."""
        missing, positive = (
            {k: v for k, v in d.items() if k != column} for d in (self.missing, self.positive)
        )
        return Reading.of(self, missing=missing, positive=positive)


class ArraySettings(Banding, MinCell):
    """What the functions on separate arrays take."""
