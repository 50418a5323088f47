"""The settings of `impact`."""

from collections.abc import Mapping

from jointfair._errors import InputError, option
from jointfair._settings import checks, conditions, flag_text, shared
from jointfair._settings.checks import optional
from jointfair._settings.fields import COLUMNS, METHOD, OUTPUT, RULES, Flag, Setting, setting

_PUBLISHED = ("audit_date", "distribution_date", "data_source", "exclude_small")
_NOT_PUBLISHED = ("adjust", "proxy", "reference", "relative", "weight")


def _published(help: str, metavar: str) -> Setting[object, str | None]:
    """Text for the preset's summary. A plan file may give a date as a date."""
    check = optional(lambda name, value: checks.text(name, _as_text(value)).strip() or None)
    field: Setting[object, str | None] = setting(
        check, f"For the preset: {help}", Flag(OUTPUT, str, metavar), default=None
    )
    return field


def _as_text(value: object) -> object:
    return value.isoformat() if hasattr(value, "isoformat") else value


class ImpactSettings(
    shared.Sensitive,
    shared.Score,
    shared.Weight,
    shared.Repeats,
    shared.MinRatio,
    shared.Reference,
    shared.Direction,
    shared.MinCell,
    shared.Confidence,
    shared.Seed,
    shared.MinShown,
    shared.About,
    shared.Reading,
):
    """The keywords of `impact`."""

    adjust: Setting[shared.Names | None, tuple[str, ...]] = setting(
        checks.columns,
        "Legitimate factors to allow for, by regression. Numbers need no bands.",
        Flag(COLUMNS, list[str], "COLUMN", help="A legitimate factor to allow for. Repeatable."),
        default=None,
    )
    proxy: Setting[Mapping[str, shared.Names] | None, dict[str, tuple[str, ...]]] = setting(
        checks.by_name(
            lambda name, value: checks.columns("proxy", value), "{'race': ['p_white', 'p_black']}"
        ),
        "For one attribute that was not recorded, the columns with the chance of each level.",
        Flag(
            COLUMNS,
            list[str],
            "NAME=COLUMNS",
            parse=flag_text.pairs("--proxy race=p_white,p_black", conditions.split_values),
        ),
        default=None,
    )
    linear: Setting[bool, bool] = setting(
        checks.boolean,
        "Numeric factors enter as straight lines, not as splines.",
        Flag(METHOD, bool),
        default=False,
    )
    relative: Setting[bool, bool] = setting(
        checks.boolean,
        "Speak in percent, as for pay and premiums. Factors then multiply the score.",
        Flag(METHOD, bool),
        default=False,
    )
    threshold: Setting[float | None, float | None] = setting(
        optional(checks.number()),
        "Compare the rates of scores strictly beyond this, not the mean scores.",
        Flag(METHOD, float, "SCORE"),
        default=None,
    )
    max_difference: Setting[float | None, float | None] = setting(
        optional(checks.number(0)),
        "The most by which a group may be worse off than the reference, in score units. For a "
        "rate 0.05 is 5 points, and if relative it is 5%.",
        Flag(RULES, float, "AMOUNT"),
        default=None,
    )
    preset: Setting[str | None, str | None] = setting(
        optional(checks.one_of("ll144")),
        "ll144 lays the report out as the summary that New York City asks employers to publish.",
        Flag(OUTPUT, str, "NAME"),
        default=None,
    )
    audit_date: Setting[object, str | None] = _published("the date of the bias audit.", "DATE")
    distribution_date: Setting[object, str | None] = _published(
        "the date on which the employer began to use the tool.", "DATE"
    )
    data_source: Setting[object, str | None] = _published(
        "the source and explanation of the data.", "TEXT"
    )
    exclude_small: Setting[object, str | None] = _published(
        "the auditor's reason to give no impact ratio for categories under 2%.", "REASON"
    )

    @property
    def observed(self) -> tuple[str, ...]:
        """The attributes that are columns."""
        return tuple(name for name in self.sensitive if name not in self.proxy)

    @property
    def probabilities(self) -> tuple[str, ...]:
        """The proxy's columns."""
        return next(iter(self.proxy.values()), ())

    def _check_together(self) -> None:
        super()._check_together()
        if self.linear and not self.adjust:
            raise InputError(f"{option('linear')} needs some factors in {option('adjust')}.")
        if self.relative and self.threshold is not None:
            raise InputError(
                f"{option('relative')} is for amounts, and {option('threshold')} makes a rate. "
                "Give one of them."
            )
        self._check_proxy()
        self._check_preset()
        self._require_direction("max_difference")

    def _check_proxy(self) -> None:
        if len(self.proxy) > 1:
            raise InputError(f"{option('proxy')} can stand for one attribute only.")
        for name, columns in self.proxy.items():
            if name not in self.sensitive:
                raise InputError(
                    f"{option('proxy')} names {name!r}, so list that in {option('sensitive')} too."
                )
            if len(columns) < 2:
                raise InputError(
                    f"{option('proxy')} needs a column for every level of {name!r}, so at least "
                    "two. In each row they must sum to 1."
                )
            for column in self.bins.keys() & set(columns):
                raise InputError(f"{option('bins')} cannot band {column!r}, a probability.")
            if self.relative and self.adjust:
                raise InputError(
                    f"With {option('proxy')}, factors can only add to the score. Leave out "
                    f"{option('relative')}; the ratios are given all the same."
                )

    def _check_preset(self) -> None:
        for name in _NOT_PUBLISHED if self.preset else _PUBLISHED:
            if getattr(self, name):
                raise InputError(
                    f"The ll144 summary has plain counts and ratios to the most selected "
                    f"category, so it cannot honour {option(name)}. Leave one of them out."
                    if self.preset
                    else f"{option(name)} is for the summary that preset='ll144' (--preset ll144) "
                    "writes. Add that, or leave it out."
                )
        if self.preset and len(self.sensitive) != 2:
            raise InputError(
                f"The ll144 summary needs two columns in {option('sensitive')}: one for sex, and "
                "one for race and ethnicity together."
            )
