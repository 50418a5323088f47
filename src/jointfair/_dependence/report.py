"""A dependence test as text, figures and a page."""

from functools import partial
from typing import TYPE_CHECKING

from jointfair._dependence.result import LEVEL, AttributeTest, DependenceResult, ProfileGroup
from jointfair._limits import FEWEST_CLUSTERS, rejects
from jointfair._report import style
from jointfair._report.blocks import (
    Block,
    Bullets,
    Chart,
    Figure,
    Figures,
    Finding,
    Heading,
    Report,
    Section,
    Table,
    Text,
)
from jointfair._report.names import abbreviate
from jointfair._report.text import figure_text, fixed, listing, number, p_equals, p_value
from jointfair._schema.source import independence, provenance

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COARSE = 0.95  # features that hold less of a kernel than this deserve a warning
SCALE = (
    "The effect size runs from 0 to 1. By chance is its mean when the scores are shuffled. "
    "Each p-value stands alone, without a correction for the others."
)


def summary(result: DependenceResult) -> list[Block]:
    return [
        Finding([_headline(result)]),
        Table(_tests(result)),
        Text(SCALE),
        Text.of(*_notes(result)),
    ]


def report(result: DependenceResult) -> Report:
    figures = Figures([Figure(chart, name) for name, chart in charts(result).items()])
    overview: list[Block] = [
        Finding([_headline(result)]),
        Table(_tests(result), note=SCALE),
        figures,
        Heading("What this does and does not cover"),
        Bullets(_notes(result)),
    ]
    version = [("jointfair version", result.version)]
    return Report(
        f"Dependence of “{result.settings.score}”",
        result._about(("On", listing(result.settings.sensitive, 12))),
        overview,
        [
            Section(
                "What was tested?",
                [result.rows.table(), *provenance(result.source, (), result.settings, version)],
            )
        ],
    )


def charts(result: DependenceResult) -> dict[str, Chart]:
    """A figure for each attribute that has groups large enough to show."""
    score, figures = result.settings.score, {}
    for attribute in result.attribute_records:
        name = attribute.name
        groups = [group for group in attribute.profile if group.median is not None]
        bands = [group for group in groups if group.position is not None]
        description = f"Quantiles of {score} by {name}"
        if len(bands) > 2:
            figures[name] = Chart(partial(_along, score, name, bands), description)
        elif groups:
            draw = partial(_across, score, groups)
            figures[name] = Chart(draw, description, style.rows_size(len(groups)))
    return figures


def _headline(result: DependenceResult) -> str:
    score, names = result.settings.score, listing(result.settings.sensitive)
    p = result.p_value
    if p is None:
        return f"The dependence of {score} on {names} was measured, but not tested."
    together = " together" if len(result.attribute_records) > 1 else ""
    evidence = f"{together} ({p_equals(p, result.settings.n_permutations)})"
    if result.dependent:
        return f"The test found a dependence of {score} on {names}{evidence}."
    if alone := [attribute.name for attribute in result.attribute_records if attribute.dependent]:
        return (
            f"{score} depends on {listing(alone)}, although the test of {names}{evidence} does not "
            "show it."
        )
    if result.effect_size is None:
        return f"The dependence of {score} on {names} cannot be measured."
    if not rejects(1 / (result.settings.n_permutations + 1), LEVEL):
        return (
            f"The test of {score} on {names}{evidence} has too few permutations to detect any "
            "dependence."
        )
    return (
        f"No dependence of {score} on {names} was detected{evidence}. A weak one may have been "
        "missed."
    )


def _tests(result: DependenceResult) -> list[list[str]]:
    tests: list[tuple[str, AttributeTest | DependenceResult]]
    tests = [(attribute.name, attribute) for attribute in result.attribute_records]
    if len(tests) > 1:
        tests.insert(0, ("(all together)", result))
    return [["Attribute", "Effect size", "By chance", "HSIC", "p-value"]] + [
        [
            name,
            fixed(test.effect_size, 4),
            fixed(test.chance_effect_size, 4),
            number(test.statistic),
            p_value(test.p_value, result.settings.n_permutations),
        ]
        for name, test in tests
    ]


def _notes(result: DependenceResult) -> list[str]:
    rows, attributes = result.rows, result.attribute_records
    notes = list(
        filter(
            None,
            [
                rows.sentence(counted=bool(result.settings.count)),
                result.source.sentence(),
                independence(result.settings, result.clusters),
            ],
        )
    )
    if result.clusters and result.clusters < FEWEST_CLUSTERS:
        notes.append("That is too few for the tests to be relied on.")
    if result.clusters:
        notes.append("By chance takes the rows to be independent, so it may be too low.")
    if gaps := [f"{a.name} ({a.n_missing:,})" for a in attributes if a.n_missing]:
        notes.append(f"Missing values form a category of their own in {listing(gaps)}.")
    if numbers := [a.name for a in attributes if a.type == "number"]:
        notes.append(f"Treated as numbers, not codes: {listing(numbers, len(numbers))}.")
    if result.effect_size is None:
        notes.append("The score or every attribute is constant, so there is nothing to find.")
    if min(result.kernel_share, *(test.kernel_share for test in attributes)) < COARSE:
        notes.append(
            "Many attributes or long tails made the kernels' approximation coarse. The p-values "
            "hold, but could miss a fine pattern."
        )
        if not result.exact:
            notes.append("The effect sizes are rough.")
    if any(group.median is None for a in attributes for group in a.profile):
        notes.append(f"The figures omit groups of fewer than {result.settings.min_shown} people.")
    if many := [a.name for a in attributes if a.n_groups > len(a.profile)]:
        notes.append(f"The figures show only the largest categories of {listing(many)}.")
    return notes


_RANGES = (("q25", "q75", 0.4, "middle 50%"), ("q10", "q90", 0.16, "middle 80%"))


def _drawn(group: ProfileGroup, key: str) -> float:
    """A small group lacks its outer quantiles."""
    value = getattr(group, key)
    return float("nan") if value is None else value


def _along(score: str, name: str, bands: list[ProfileGroup], ax: "Axes") -> None:
    def column(key: str) -> list[float]:
        return [_drawn(band, key) for band in bands]

    x = column("position")
    ax.plot(x, column("median"), ".-", color=style.BLUE, label="median")
    for low, high, alpha, label in _RANGES:
        ax.fill_between(
            x, column(low), column(high), color=style.BLUE, alpha=alpha, lw=0, label=label
        )
    ax.set(xlabel=figure_text(name, 45), ylabel=figure_text(score, 28))
    style.legend(ax)


def _across(score: str, groups: list[ProfileGroup], ax: "Axes") -> None:
    rows = range(len(groups))
    ax.plot(
        [group.median or 0.0 for group in groups], rows, "o", color=style.BLUE, ms=4, label="median"
    )
    for low, high, alpha, label in _RANGES:
        starts, ends = ([_drawn(group, key) for group in groups] for key in (low, high))
        ax.hlines(rows, starts, ends, color=style.BLUE, alpha=alpha, lw=8, label=label)
    style.label_rows(ax, list(map(figure_text, abbreviate([group.label for group in groups], 14))))
    ax.set_xlabel(figure_text(score, 40))
    style.legend(ax)
