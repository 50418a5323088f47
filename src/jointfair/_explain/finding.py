"""What `explain` found, in sentences that the terminal and the page share."""

from collections.abc import Sequence

from jointfair._audit import caveats, finding
from jointfair._audit.group_words import GroupWords, ranked
from jointfair._audit.records import Cell
from jointfair._explain.result import CellShifts, ExplainResult, Feature
from jointfair._report.names import abbreviate
from jointfair._report.text import NOT_SHOWN, count, fixed, listing, number, percent

_MOST_NAMED = 3
_LEAST = 0.01  # the smallest share that is worth a clause
_THIN = 0.05  # if no share is this large, none leads
_MOSTLY_SIGNAL = 0.8  # of an attribute's measured value, for its split to be put in words
_SCALES = {"logit": "log-odds", "log": "logarithm"}
_METHODS = {
    "LightGBM": "LightGBM's own tree SHAP values",
    "XGBoost": "XGBoost's own tree SHAP values",
    "linear": "each input times its coefficient",
    "shap": "SHAP values from the shap library",
}
DESCRIBES = (
    "The parts describe this model, not causes. Dropping a feature does not remove its part, "
    "because others can stand in for it."
)


def has_shares(result: ExplainResult) -> bool:
    return any(feature.share is not None for feature in result.feature_records)


def labels(result: ExplainResult, width: int = 40) -> dict[str, str]:
    """The features' names, short and still different."""
    names = [feature.name for feature in result.feature_records]
    return dict(zip(names, abbreviate(names, width), strict=True))


def share_text(share: float | None, decimals: int = 0) -> str:
    """A share can be negative, or above 100%."""
    return NOT_SHOWN if share is None else f"{fixed(100 * share, decimals)}%"


def share_span(feature: Feature, decimals: int = 0) -> str:
    if feature.share_low is None:
        return NOT_SHOWN
    return " to ".join(share_text(s, decimals) for s in (feature.share_low, feature.share_high))


def opening(result: ExplainResult) -> list[str]:
    """Paragraphs: the disparity, the features that carry it, and who bears it through which."""
    scored = f"The score is for the class “{result.positive_class}”." * bool(result.positive_class)
    paragraphs = (
        [scored, finding.whether(result.audit), finding.size(result.audit)],
        [_carriers(result), *_by_attribute(result)],
        [_worst_cell(result)],
    )
    return [" ".join(filter(None, sentences)) for sentences in paragraphs if any(sentences)]


def _carriers(result: ExplainResult) -> str:
    audit, short = result.audit, labels(result)
    if not audit.data.sd:
        return ""
    if not has_shares(result):
        return (
            "No feature is named, as the size of the disparity cannot be told from noise. That "
            "does not clear any of them."
        )
    if audit.joint_record.estimate is None:
        shares = (f"{short[f.name]} ({share_text(f.share)})" for f in result.feature_records[:3])
        return f"The largest parts, with sampling noise and no intervals, are {listing(shares)}."
    named = [feature for feature in result.feature_records if feature.named]
    adding, offsetting = ([f for f in named if ((f.share or 0) > 0) is up] for up in (True, False))
    if not named:
        return "The sample is too small to show which features carry it."
    if (most := max(abs(f.share or 0) for f in result.feature_records)) < _THIN:
        return f"It is spread over many features: the largest share is {share_text(most, 1)}."
    said = []
    if adding:
        first, others = adding[0], [f for f in adding[1:_MOST_NAMED] if (f.share or 0) >= _LEAST]
        said.append(
            f"Of the disparity, {short[first.name]} carries {share_text(first.share)} "
            f"({finding.confidence(audit)} interval {share_span(first)})"
            + "".join(f", {short[f.name]} {share_text(f.share)}" for f in others[:-1])
            + "".join(f" and {short[f.name]} {share_text(f.share)}" for f in others[-1:])
            + "."
        )
    if narrowing := [f for f in offsetting[:_MOST_NAMED] if (f.share or 0) <= -_LEAST]:
        shares = (f"{short[f.name]} ({share_text(f.share)})" for f in narrowing)
        said.append(f"Part of it is offset by {listing(shares)}.")
    return " ".join(said)


def _by_attribute(result: ExplainResult) -> list[str]:
    """For an attribute that matters, and whose measured value has little noise in it."""
    attributes, short, said = result.audit.attribute_records, labels(result), []
    for j in sorted(range(len(attributes)), key=lambda j: -attributes[j].shapley.plug_in):
        value = attributes[j].shapley
        first = max(result.feature_records, key=lambda feature: feature.attributes[j])
        clear = value.low and (value.estimate or 0) >= _MOSTLY_SIGNAL * value.plug_in > 0
        if (
            len(attributes) > 1
            and clear
            and first.named
            and first.attributes[j] >= _THIN * value.plug_in
        ):
            said.append(
                f"{short[first.name]} carries {share_text(first.attributes[j] / value.plug_in)} of "
                f"what is due to {finding.columns([attributes[j].name])}"
            )
    return [f"As measured, {listing(said[:_MOST_NAMED])}."] * bool(said)


def ranked_cells(result: ExplainResult) -> list[tuple[Cell, CellShifts]]:
    """The cells whose shifts are split, in the audit's order: the worse off first."""
    split = {tuple(sorted(cell.levels.items())): cell for cell in result.cell_records}
    keyed = (
        (cell, tuple(sorted(cell.levels.items()))) for cell in ranked(result.audit.cell_records)
    )
    return [(cell, split[key]) for cell, key in keyed if key in split]


def _worst_cell(result: ExplainResult) -> str:
    audit, words = result.audit, GroupWords(result.audit)
    for cell, split in ranked_cells(result)[:1]:
        if not cell.worse_off:
            break
        side = "lower" if audit.settings.lower_is_better else "higher"
        said = (
            f"Among the cells, most clearly worse off ({side} is better): {words.describe(cell)}."
        )
        if cell.strata or not (cell.shift_low or 0) * (cell.shift_high or 0) > 0:
            return said
        sign = 1 if sum(split.shifts) > 0 else -1
        shift, k = max((sign * shift, k) for k, shift in enumerate(split.shifts))
        feature = result.feature_records[k]
        if not feature.named or shift < _THIN * abs(sum(split.shifts)):
            return said
        amount = words.amount(shift) + " points" * words.rates
        return (
            f"{said} The largest measured part of that, {amount}, comes from "
            f"{labels(result)[feature.name]}."
        )
    return ""


def contributions(result: ExplainResult) -> Sequence[str]:
    """What was split, and how."""
    said, features = [], count(len(result.feature_records), "feature")
    if result.method in _METHODS:
        said.append(f"The contributions of {features} are {_METHODS[result.method]}.")
    elif result.settings.score is None:
        said.append(
            f"The score is the sum of the contributions of {features}. If those are log-odds, give "
            "the probability as `score` (--score) to explain that."
        )
    if result.link in _SCALES:
        subject = "They" if said else f"The contributions of {features}"
        said.append(
            f"{subject} add up to the score's {_SCALES[result.link]}, so each row's were scaled to "
            "add up to its score."
        )
    if result.misfit >= 0.001:
        said.append(
            f"The contributions miss the score by {percent(result.misfit, 1)} of its standard "
            "deviation, and the parts take that up in proportion."
        )
    if result.audit.in_rates:
        said.append(
            "The score has two values. The parts are of its Wasserstein disparity, "
            f"{number(result.audit.joint_record.plug_in)} as measured, not of the gap in rates."
        )
    return said


def notes(result: ExplainResult) -> list[str]:
    return [*caveats.notes(result.audit), *filter(None, [" ".join(contributions(result))])]
