"""Views of a search: what each strength gains and costs, and for whom."""

from collections.abc import Iterator

from jointfair._alternatives import findings
from jointfair._alternatives.charts import charts
from jointfair._alternatives.result import Alternatives, Candidate
from jointfair._report.blocks import (
    Block,
    Bullets,
    Facts,
    Figure,
    Figures,
    Finding,
    Heading,
    Report,
    Section,
    Table,
    Text,
)
from jointfair._report.text import (
    NOT_SHOWN,
    fixed,
    percent,
    resolution,
    span,
    without_empty_columns,
)
from jointfair._schema.source import independence, provenance

_MOST_GROUPS = 60  # at each strength
_GAP = (
    "The standardized gap is how far the scores of a typical person's group lie from everyone's, "
    "in standard deviations of the score, so shrinking a score does not lower it."
)
_SCALE = ", with no credit for merely shrinking the scores"
_LOSSES = {"binary": "log loss", "squared_error": "squared error", "poisson": "Poisson loss"}


def summary(result: Alternatives) -> list[Block]:
    example = findings.featured(result)
    return [
        Text(findings.heading(result)),
        Text.of(*findings.headline(result)),
        Text.of(*findings.cautions(result), style="caution"),
        _overview(result),
        Text.of(*_who(result, example)),
    ]


def report(result: Alternatives) -> Report:
    example, drawn = findings.featured(result), charts(result)
    bars = "Upright bars are intervals for the change in accuracy."
    overview: list[Block] = [
        Finding(findings.headline(result)),
        Text.of(findings.heading(result), _GAP, findings.ratio_sentence(result, example)),
        Text.of(*findings.cautions(result), style="caution"),
        _overview(result),
        Figures(
            [
                Figure(drawn.get("gap"), "Accuracy against the gap", f"Left is fairer. {bars}"),
                Figure(
                    drawn.get("ratio"),
                    "Accuracy against the worst ratio",
                    "Right is fairer. The dashed line is four fifths.",
                ),
            ]
        ),
        Text.of(*_who(result, example)),
        Heading("What this does not cover"),
        Bullets(findings.LIMITS),
    ]
    sections = [
        Section("Each measure, with its intervals", list(_measures(result))),
        Section("Who gains and who loses", list(_groups(result, example))),
        Section("Method and data", list(_method(result))),
    ]
    about = result._about(("Estimator", result.trained.estimator))
    return Report("Search for a less discriminatory model", about, overview, sections)


def _who(result: Alternatives, example: Candidate | None) -> list[str]:
    if example is None or example.winners is None:
        return []
    said = example.winners.sentences(result.settings.lower_is_better)
    return [f"At strength {example.strength:g}:", *said] if said else []


def _overview(result: Alternatives) -> Table:
    name, places = findings.merit_name(result), findings.merit_decimals(result)
    rows = [
        [
            "Strength",
            "Gap",
            "Worst ratio",
            name[0].upper() + name[1:],
            "Its change",
            "Skill kept",
            "Right",
        ]
    ]
    for each in result.candidates:
        change = fixed(each.merit.change, places, sign=True)
        rows.append(
            [
                f"{each.strength:g}",
                fixed(each.standardized_gap.estimate, 3),
                fixed(each.ratio.estimate if each.ratio else None),
                fixed(each.merit.estimate, places),
                f"{change} ({findings.change_span(each.merit, places)})" * bool(each.strength),
                percent(each.skill_kept),
                percent(each.accuracy.estimate if each.accuracy else None, 1),
            ]
        )
    note = (
        f"Skill is how far the {findings.error_name(result).lower()} falls below that of one score "
        "for everyone."
    )
    plain = result.candidates[0]
    notes = [note] * bool(plain.skill_kept)
    if plain.accuracy:
        notes.append(
            f"Right is the share of decisions at {result.settings.threshold:g} that match the "
            "outcome."
        )
    return Table(without_empty_columns(rows), note=" ".join(notes))


def _measures(result: Alternatives) -> Iterator[Block]:
    level, names = percent(result.settings.confidence_level), findings.names_of(result)
    yield Text(
        f"Each interval holds by itself with {level} confidence. A change is from the unpenalized "
        "model on the same people, so its interval can be narrower than either model's own."
    )
    titles = {
        "standardized_gap": "Standardized gap",
        "ratio": "Worst impact ratio",
        "auc": "AUC",
        "accuracy": "Share of decisions that are right",
        "deviance": findings.error_name(result),
    }
    for key, title in titles.items():
        size = result.candidates[0].deviance.estimate
        places = resolution(size) + 1 if key == "deviance" else 3
        rows = [["Strength", "Group", "Estimate", "Interval", "Change", "Its interval"]]
        for each in result.candidates:
            if measure := getattr(each, key):
                who = NOT_SHOWN
                if key == "ratio" and each.ratio_group and each.ratio_reference:
                    who = f"{names.of(each.ratio_group)} against {names.of(each.ratio_reference)}"
                changes = [
                    fixed(measure.change, places, sign=True),
                    findings.change_span(measure, places),
                ]
                own = [fixed(measure.estimate, places), span(measure, decimals=places)]
                rows.append(
                    [f"{each.strength:g}", who, *own, *(changes if each.strength else ["", ""])]
                )
        if len(rows) > 1:
            yield Heading(title)
            yield Table(without_empty_columns(rows), labels=1 + (key == "ratio"))


def _groups(result: Alternatives, example: Candidate | None) -> Iterator[Block]:
    lower = result.settings.lower_is_better
    yield Text(
        f"Each strength is set against the unpenalized model. {'Lower' if lower else 'Higher'} "
        "scores are taken to be the favourable ones."
    )
    for each in result.candidates:
        if winners := each.winners:
            yield Heading(f"Strength {each.strength:g}")
            yield Text.of(
                *winners.sentences(lower),
                winners.total_sentence("weight" if result.weighted else None),
            )
            if each is example:
                yield Figures([Figure(winners.chart(), f"At strength {each.strength:g}")])
            if winners.groups:
                yield winners.table(findings.error_name(result), _MOST_GROUPS)


def _method(result: Alternatives) -> Iterator[Block]:
    model, settings = result.trained, result.settings
    yield Text(
        f"Each model is trained on the {_LOSSES[model.loss]} and a penalty: the strength times the "
        f"joint disparity over {result.cells:,} cells{'' if model.loss == 'binary' else _SCALE}. "
        "A penalized model is then shifted so that its scores average the outcome on its training "
        f"rows. The rows were dealt into {settings.folds} folds, each scored by models trained on "
        "the others. Gaps are taken within folds, with sampling noise removed. The worst impact "
        "ratio is over the levels and cells that hold 2% of the people or more, each against the "
        "best-off, without "
        "regard to any controls. " + independence(settings, result.clusters)
    )
    facts = [
        ("Estimator", f"{model.estimator}, from {model.library}"),
        (
            "Its parameters",
            "; ".join(f"{k}={v}" for k, v in model.parameters.items()) or "defaults",
        ),
        ("Inputs", f"{model.inputs:,}"),
        (
            "Score",
            f"the probability of {model.positive_class}" if model.positive_class else "a mean",
        ),
        ("Sample weights", "yes" if result.weighted else "no"),
    ]
    yield from (Facts(facts), result.rows.table())
    yield from provenance(result.source, result.coding, settings, [("jointfair", result.version)])
