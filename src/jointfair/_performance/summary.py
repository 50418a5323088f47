"""A result on one screen, and on the first page of its report."""

from jointfair._limits import LEAST_COMPARED
from jointfair._performance.metrics import METRICS, MetricName
from jointfair._performance.result import GroupMetric, MetricSummary, PerformanceResult
from jointfair._performance.wording import amount, between, change, level
from jointfair._report.blocks import Block, Bullets, Finding, Flagged, Heading, Table, Text
from jointfair._report.text import NO_CAUSES, NOT_SHOWN, count, listing, number, p_value, percent

TRADE_OFF = (
    "When base rates differ, equal error rates and equal calibration cannot both hold, short of "
    "near-perfect predictions. If two groups have the same error rates, a prediction of 1 is right "
    "more often in the one with the higher base rate. Which to aim for depends on how the score is "
    "used."
)
_SERVED = (
    "Worst served means that the score errs most for them, judged with small groups steadied. "
    "Whether an error helps or harms a person depends on what the score is used for."
)


def summary(result: PerformanceResult) -> list[Block]:
    rows = [[row[0], *row[1:3], row[-1]] for row in metric_rows(result)]
    return [
        Text.of(*_cautions(result), style="caution"),
        Finding([_opening(result)]),
        result._ruling(),
        Table(rows),
        Table(_worst_rows(result), elastic=True),
        Text.of(*_notes(result)),
    ]


def overview(result: PerformanceResult) -> list[Block]:
    worst = [each for each in result.summary_records if each.worst]
    who: list[Block] = [
        Bullets([_told(result, m) for m in worst]),
        Text(_SERVED, "note"),
    ]
    gap = (
        "The gap is how far a typical person's cell is from the average of the cells, with chance "
        "variation taken out. A cell is one combination of the attributes."
    )
    return [
        result._ruling(),
        Text.of(*_cautions(result), style="caution"),
        Finding([_opening(result) + " The worst served are:" * bool(worst)]),
        *(who if worst else []),
        Table(metric_rows(result), note=gap),
        Heading("What this does and does not cover"),
        Bullets(
            [
                *[TRADE_OFF] * unequal_base_rates(result),
                *_notes(result),
                *result._assumptions(),
                "Outcomes are taken as recorded, with any bias in how they came about.",
                NO_CAUSES,
            ]
        ),
    ]


def unequal_base_rates(result: PerformanceResult) -> bool:
    return any(each.metric == "base_rate" and each.differs for each in result.summary_records)


def shown_unequal(result: PerformanceResult, each: MetricSummary) -> bool:
    """A rule looks at fewer metrics than the search does, so it can fail on less evidence."""
    failed = {rule.rule for rule in result.rule_records if rule.status == "fail"}
    return each.differs or f"max_difference {each.metric}" in failed


def _opening(result: PerformanceResult) -> str:
    errors = [each for each in result.summary_records if not METRICS[each.metric].describes]
    score, outcome = result.settings.score, result.settings.outcome

    def words(chosen: list[MetricSummary]) -> str:
        return listing((METRICS[each.metric].words for each in chosen), 8)

    untested = [each for each in errors if each.p_value is None and not shown_unequal(result, each)]
    if len(untested) == len(errors):
        return f"How well “{score}” predicts “{outcome}” could not be compared between any groups."
    differing = [each for each in errors if shown_unequal(result, each)]
    if [each.metric for each in differing] == ["mean_absolute_error"] and not untested:
        said = (  # which a score that is right on average can have too
            f"The errors of “{score}” in predicting “{outcome}” are larger for some groups than "
            "for others. No group is shown to differ in how far it is too high or too low on "
            "average."
        )
    elif differing:
        said = (
            f"“{score}” does not predict “{outcome}” equally well for everyone: groups differ in "
            f"{words(differing)}."
        )
    else:
        said = (
            f"No group is shown to differ in how well “{score}” predicts “{outcome}”. That does "
            "not show them to be alike: the intervals give what is ruled out."
        )
    return said + f" Not compared: {words(untested)}." * bool(untested)


def metric_rows(result: PerformanceResult) -> list[list[str]]:
    rows = [["Metric", "Overall", f"Gap ({confidence(result)} interval)", "p", "Groups differ?"]]
    for each in result.summary_records:
        metric = METRICS[each.metric]
        ends = between(*(change(metric, x, sign=False) for x in (each.gap_low, each.gap_high)))
        gap = NOT_SHOWN if each.gap is None else f"{amount(metric, each.gap)} ({ends})"
        found = Flagged("yes") if each.differs else "nothing found"
        overall = NOT_SHOWN if each.metric == "calibration" else level(metric, each.overall)
        if each.overall and abs(each.overall) < 1e-9 * (each.gap_high or 0):
            overall = level(metric, 0.0)  # a fitted model's bias, but for rounding
        found = "not compared" if each.p_value is None else found
        if not each.differs and shown_unequal(result, each):
            found = Flagged("fails its rule")
        rows.append([metric.title, overall, gap, p_value(each.p_value), found])
    return rows


def confidence(result: PerformanceResult) -> str:
    return f"{100 * result.settings.confidence_level:g}%"


def groups_of(result: PerformanceResult, metric: MetricName) -> list[GroupMetric]:
    return [group for group in result.group_records if group.metric == metric]


def _worst(
    result: PerformanceResult, each: MetricSummary
) -> tuple[GroupMetric, GroupMetric | None]:
    """The group, and its reference if it has one."""
    table = [g for g in groups_of(result, each.metric) if list(g.levels) == list(each.worst or ())]
    worst = {tuple(g.levels.items()): g for g in table}[tuple((each.worst or {}).items())]
    return worst, next((g for g in table if g.reference), None)


def _worst_rows(result: PerformanceResult) -> list[list[str]]:
    rows = [["Worst served", "Value", "Against", "Difference"]]
    for each in result.summary_records:
        if each.worst:
            metric, (group, reference) = METRICS[each.metric], _worst(result, each)
            other = "the rest" if reference is None else level(metric, reference.value)
            figures = level(metric, group.value), other, amount(metric, group.difference, sign=True)
            rows.append([f"{metric.title}: {result._names().of(group.levels)}", *figures])
    return rows


def _told(result: PerformanceResult, each: MetricSummary) -> str:
    metric, names, (group, reference) = METRICS[each.metric], result._names(), _worst(result, each)
    other = "everyone else"
    if reference is not None:
        other = f"{level(metric, reference.value)} for {names.of(reference.levels)}"
    ends = between(change(metric, group.difference_low), change(metric, group.difference_high))
    return (
        f"{metric.title}: {level(metric, group.value)} for {names.of(group.levels)} "
        f"(n = {group.n or 0:,}), against {other}. The difference is "
        f"{amount(metric, group.difference, sign=True)} ({ends})."
    )


def _backward(result: PerformanceResult) -> float | None:
    """The AUC, if it is under a half, and beyond chance so in the largest group."""
    area = next((each.overall for each in result.summary_records if each.metric == "auc"), None)
    ends = [(g.n or 0, g.high) for g in groups_of(result, "auc") if g.high is not None]
    return area if area is not None and ends and max(area, max(ends)[1]) < 0.5 else None


def _cautions(result: PerformanceResult) -> list[str]:
    said, names, coverage = result._data_cautions(), result._names(), result.coverage
    if uneven := [each for each in result.unknown_records if each.differs]:
        first = [e for e in result.unknown_records if list(e.levels) == [result.coding[0].name]]
        usual = sum(each.unknown for each in first) / sum(each.n for each in first)
        furthest = max(uneven, key=lambda each: (each.share > usual, abs(each.share - usual)))
        said.append(
            f"The outcome is unknown for {percent(furthest.share, 1)} of "
            f"{names.of(furthest.levels)}, against {percent(usual, 1)} overall. The metrics "
            "describe only those whose outcome is known, so groups may not be comparable."
        )
    if (area := _backward(result)) is not None:
        said.append(
            f"The AUC is {level(METRICS['auc'], area)}, so higher scores go with an outcome of 0, "
            "while every metric takes them to predict 1. If the score is meant to run that way, "
            "list the other outcome in `positive`."
        )
    if coverage and coverage.attributes:
        said.append(f"Not compared, with under two levels left: {listing(coverage.attributes)}.")
    if coverage and coverage.compared < LEAST_COMPARED:
        said.append(f"Only {percent(coverage.compared, 1)} of the people were compared in cells.")
    return [f"Caution: {' '.join(said)}"] * bool(said)


def _notes(result: PerformanceResult) -> list[str]:
    settings, metrics = result.settings, {each.metric: each for each in result.summary_records}
    said = [result.rows.sentence(settings.weight, bool(settings.count)), *result._data_notes()]
    if settings.threshold is not None:
        side = "of {} or more" if settings.lower_is_better else "above {}"
        said.append(f"A score {side.format(f'{settings.threshold:,.15g}')} predicts 1.")
    elif result.threshold is None and "auc" in metrics:
        said.append("Error rates need a `threshold`, and none was given.")
    if result.rounding:
        said.append(
            f"The rows were summarized, which moved a typical score by {number(result.rounding)}. "
            "That can affect only the AUC, calibration and the curves."
        )
    if settings.exposure:
        said.append(f"Amounts are for one unit of {settings.exposure}.")
    if "mean_absolute_error" in metrics and metrics["mean_absolute_error"].differs:
        said.append(
            f"A group with larger amounts{', or less exposure a row,' * bool(settings.exposure)} "
            "can have larger absolute errors even if its scores are right."
        )
    if "actual_to_expected" in metrics and metrics["actual_to_expected"].overall is None:
        said.append("Actual to expected needs scores that are amounts above 0.")
    if hidden := {tuple(g.levels.items()) for g in result.group_records if g.withheld}:
        said.append(
            f"Some figures of {count(len(hidden), 'group')} are withheld: they rest on, or would "
            f"reveal, under {settings.min_shown:,} people (`min_shown`)."
        )
    return said
