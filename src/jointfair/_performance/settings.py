"""The settings of `performance`."""

from collections.abc import Mapping

from jointfair._errors import InputError, did_you_mean, option
from jointfair._performance.metrics import METRICS
from jointfair._settings import checks, flag_text, shared
from jointfair._settings.checks import optional
from jointfair._settings.fields import COLUMNS, METHOD, RULES, Flag, Setting, setting

_MADE_OF = {
    "equalized_odds": "both true_positive_rate and false_positive_rate",
    "equal_opportunity": "true_positive_rate",
    "demographic_parity": "selection_rate",
    "recall": "true_positive_rate",
    "false_negative_rate": "true_positive_rate, whose differences are the same",
    "true_negative_rate": "false_positive_rate, whose differences are the same",
}


def _limit(metric: str, value: object) -> float:
    known = {str(name): each for name, each in METRICS.items()}
    if parts := _MADE_OF.get(metric.removesuffix("_difference")):
        raise InputError(
            f"{option('max_difference')} names {metric!r}, which is not a metric. For that, limit "
            f"{parts}."
        )
    if metric not in known:
        raise InputError(
            f"{option('max_difference')} names {metric!r}, which is not a metric."
            f"{did_you_mean(metric, known)} They are {', '.join(known)}."
        )
    check = checks.number(0, 1) if known[metric].binary else checks.number(0)
    return check("max_difference", value)


class PerformanceSettings(
    shared.Sensitive,
    shared.Score,
    shared.Weight,
    shared.Repeats,
    shared.Reference,
    shared.Confidence,
    shared.Seed,
    shared.MinShown,
    shared.About,
    shared.Reading,
):
    """The keywords of `performance`."""

    outcome: Setting[str, str] = setting(
        checks.column,
        "The column of true outcomes: 0 and 1, or amounts.",
        Flag(COLUMNS, str, "COLUMN"),
    )
    exposure: Setting[str | None, str | None] = setting(
        optional(checks.column),
        "A column such as years insured. The outcome is then a total over it, and the score is "
        "for one unit of it.",
        Flag(COLUMNS, str, "COLUMN"),
        default=None,
    )
    threshold: Setting[float | None, float | None] = setting(
        optional(checks.number()),
        "A score strictly above this predicts 1. A score of 0s and 1s needs none.",
        Flag(METHOD, float, "SCORE"),
        default=None,
    )
    lower_is_better: Setting[bool, bool] = setting(
        checks.boolean,
        "Low scores are the favourable ones, as for risks. A score at the threshold then predicts "
        "1 as well, since an audit counts it as unfavourable. Nothing else changes.",
        Flag(METHOD, bool),
        default=False,
    )
    max_difference: Setting[Mapping[str, float] | None, dict[str, float]] = setting(
        checks.by_name(_limit, "{'false_positive_rate': 0.05}"),
        "For some metrics, the most by which a group may be worse served than the reference.",
        Flag(
            RULES,
            list[str],
            "METRIC=LIMIT",
            parse=flag_text.pairs("--max-difference false_positive_rate=0.05", float),
        ),
        default=None,
    )
