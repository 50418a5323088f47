"""What a search found, in sentences."""

from jointfair._alternatives.result import Alternatives, Candidate, Measure
from jointfair._report.names import Names
from jointfair._report.text import count, fixed, listing, percent, resolution, span
from jointfair._schema.records import Interval


def merit_name(result: Alternatives) -> str:
    return "AUC" if result.trained.loss == "binary" else error_name(result).lower()


def error_name(result: Alternatives) -> str:
    return "Squared error" if result.trained.loss == "squared_error" else "Deviance"


def names_of(result: Alternatives) -> Names:
    return Names({column.name: column.labels for column in result.coding})


def change_span(measure: Measure, decimals: int) -> str:
    ends = Interval(measure.change, measure.change_low, measure.change_high)
    return span(ends, sign=True, decimals=decimals)


def merit_decimals(result: Alternatives) -> int:
    plain = result.candidates[0]
    return 3 if plain.auc else resolution(plain.deviance.estimate) + 1


def fairer(result: Alternatives) -> list[Candidate]:
    """Those whose gap is shown to be smaller, allowing for how many were tried."""
    from jointfair._inference.intervals import critical_value

    level, tried = result.settings.confidence_level, result.candidates[1:]
    stretch = critical_value(1 - (1 - level) / max(len(tried), 1)) / critical_value(level)
    return [
        each
        for each in tried
        if (change := each.standardized_gap.change or 0)
        + stretch * ((each.standardized_gap.change_high or 0) - change)
        < 0
    ]


def featured(result: Alternatives) -> Candidate | None:
    """The one that the report describes: of the fairer, that with a gap nearest two thirds."""
    aim = result.candidates[0].standardized_gap.estimate * 2 / 3
    return min(fairer(result), key=lambda c: abs(c.standardized_gap.estimate - aim), default=None)


def heading(result: Alternatives) -> str:
    controls = [column.name for column in result.coding if column.role == "control"]
    within = f" within {listing(controls)}" * bool(controls)
    label, end = (
        result.trained.positive_class,
        "lower" if result.settings.lower_is_better else "higher",
    )
    score = f"the chance of “{label}”" if label else "the predicted mean"
    return (
        f"Trained {result.trained.estimator} at {count(len(result.candidates) - 1, 'strength')} of "
        f"penalty on the disparity by {listing(result.attributes)}{within}, and scored each of "
        f"{count(result.rows.read, 'row')} with models that were not trained on it. The score "
        f"is {score}, and {end} is better."
    )


def headline(result: Alternatives) -> list[str]:
    plain, name, places = result.candidates[0], merit_name(result), merit_decimals(result)
    gap, example = plain.standardized_gap, featured(result)
    said = [
        f"Without a penalty, the standardized gap is {fixed(gap.estimate, 3)} "
        f"({span(gap, decimals=3)}) and the {name} is {fixed(plain.merit.estimate, places)}."
    ]
    if example is None:
        return [*said, "No strength that was tried is shown to give a smaller gap."]

    def described(each: Candidate) -> str:
        return (
            f"{fixed(each.standardized_gap.estimate, 3)}, and the {name} changes by "
            f"{fixed(each.merit.change, places, sign=True)} ({change_span(each.merit, places)})."
        )

    smaller = fairer(result)
    least = min(smaller, key=lambda each: each.standardized_gap.estimate)
    said.append(
        f"The gap is shown to be smaller at {count(len(smaller), 'strength')}. "
        f"At strength {example.strength:g}, for example, it is {described(example)}"
        + f" The smallest, at strength {least.strength:g}, is {described(least)}"
        * (least is not example)
    )
    return said


def ratio_sentence(result: Alternatives, example: Candidate | None) -> str:
    plain, settings, names = result.candidates[0], result.settings, names_of(result)
    if not (plain.ratio and plain.ratio_group and plain.ratio_reference):
        return "No impact ratio of the unpenalized model could be measured."
    cutoff = "the median" if settings.threshold is None else f"{settings.threshold:g}"
    said = (
        f"Without a penalty, {names.of(plain.ratio_group)} score "
        f"{'below' if settings.lower_is_better else 'above'} {cutoff} at "
        f"{fixed(plain.ratio.estimate)} times the rate of {names.of(plain.ratio_reference)}: the "
        "worst impact ratio as measured."
    )
    if example and example.ratio:
        said += f" At strength {example.strength:g} the worst is {fixed(example.ratio.estimate)}."
    return said


def inputs_caution(attributes: tuple[str, ...]) -> str:
    return (
        f"The model's inputs include {listing(attributes)}, by name or as a copy, so these models "
        f"can use {'it' if len(attributes) == 1 else 'them'} to predict."
    )


def cautions(result: Alternatives) -> list[str]:
    seen = result.trained.attributes_among_inputs
    said = [inputs_caution(seen)] if seen else []
    if result.candidates[0].skill_kept is None:
        said.append(
            f"Even without a penalty, the {error_name(result).lower()} is no lower than that of "
            "one score for everyone."
        )
    if small := result.rows.small_cells:
        said.append(
            f"The penalty and the gap leave out {count(small, 'row')} "
            f"({percent(small / result.rows.read, 1)}) in cells of under "
            f"{result.settings.min_cell:,} people."
        )
    return said


LIMITS = (
    "Only the penalty was varied. Other inputs, outcomes or kinds of model may do better.",
    "Training on other rows gives a somewhat different model. Audit the chosen one on fresh rows.",
    "A penalized score keeps the outcome's overall level, but not each group's.",
    "Whether attributes may be used in training is a question of law.",
)
