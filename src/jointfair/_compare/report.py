"""A comparison's report."""

from collections.abc import Iterator

from jointfair._audit import caveats, finding
from jointfair._compare.charts import MOST_DRAWN, charts
from jointfair._compare.result import Comparison
from jointfair._compare.summary import ComparisonWords
from jointfair._report.blocks import (
    MOST_ROWS,
    Block,
    Bullets,
    Facts,
    Figure,
    Figures,
    Finding,
    Heading,
    Report,
    Ruling,
    Section,
    Table,
    Text,
    first_rows,
)
from jointfair._report.text import NO_CAUSES, listing, number, span
from jointfair._schema.source import provenance
from jointfair._schema.verdicts import rule_lines


def report(comparison: Comparison) -> Report:
    words, figures, settings = ComparisonWords(comparison), charts(comparison), comparison.settings
    title = f"Fairness of {listing(f'“{score}”' for score in settings.score)}"
    groups = words.group_rows()
    overview: list[Block] = [
        comparison._ruling(),
        Text.of(*words.cautions(), style="caution"),
        Finding(words.opening()),
        Heading(f"The gap, in {words.unit}"),
        Table(
            words.audit_rows(),
            note="The gap is how far the groups' scores typically lie from the average.",
        ),
        Table(
            groups[:9],
            note=f"Each group's mean less the average, in {words.unit}."
            + " More follow below." * (len(groups) > 9),
        ),
        Heading("What this does and does not cover"),
        Bullets(
            [
                *words.notes(),
                words.assumption(),
                NO_CAUSES,
            ]
        ),
    ]
    changes: list[Block] = [
        Text(
            "Each change is the later less the earlier. It is unclear if its interval includes "
            "zero."
        ),
        Table(words.change_rows()),
        Table(words.accuracy_rows()),
        Figures(
            [
                Figure(figures.get("gaps"), f"Each {words.measure}"),
                Figure(figures.get("differences"), f"Changes in the {words.measure}"),
                Figure(
                    figures.get("null"),
                    "The evidence of a disparity",
                    "A dot beyond the dashed line is more than chance usually gives.",
                ),
                Figure(
                    figures.get("shares"),
                    "Each attribute's share",
                    "Shares are withheld where the disparity may be noise.",
                ),
            ]
        ),
        Text(
            f"The figures show the last {MOST_DRAWN}." * (len(comparison.audits) > MOST_DRAWN),
            "note",
        ),
        first_rows(
            groups[: (MOST_ROWS + 1) * (len(groups) > 9) or 1],
            (len(groups) - 1) * (len(groups) > 9),
        ),
        *_shapley_changes(comparison, words),
    ]
    version = [("jointfair version", comparison.version)]
    return Report(
        f"{title} by {comparison.by}" if comparison.by else f"{title}, compared",
        comparison._about(("Groups by", listing(settings.sensitive, 12))),
        overview,
        [
            Section("What changed?", changes),
            Section("What does each audit say?", list(_each(comparison))),
            Section(
                "What was audited?",
                list(provenance(comparison.source, words.first.coding, settings, version)),
            ),
        ],
    )


def _shapley_changes(comparison: Comparison, words: ComparisonWords) -> list[Block]:
    rows = [
        [words.pair(each), part.name, number(part.estimate, sign=True), span(part, sign=True)]
        for each in words.changes
        for part in each.shapley
        if len(each.shapley) > 1 and part.estimate is not None and not words.first.in_rates
    ]
    table = first_rows(
        [["Change", "Attribute", "Estimate", "Interval"], *rows[:MOST_ROWS]], len(rows), 2
    )
    scale = ", so they also move with the scale of the score" * (comparison.lead != "gap")
    blocks: list[Block] = [
        Heading("Changes in each attribute's Shapley value"),
        table,
        Text(f"In squared score units{scale}.", "note"),
    ]
    return blocks * bool(rows)


def _each(comparison: Comparison) -> Iterator[Block]:
    chance = 100 * (1 - comparison.settings.confidence_level)
    yield Text(
        f"These findings take each audit by itself. Each of its tests has a {chance:g}% chance of "
        "a false alarm, so among many some are to be expected.",
        "note",
    )
    for label, audit in comparison.audits.items():
        standing = comparison.standings[label]
        yield Heading(label)
        yield Text.of(*caveats.cautions(audit), *finding.opening(audit))
        yield Ruling(standing.verdict, rule_lines(standing.rules))
        yield Text.of(*caveats.notes(audit), audit.data.hash, style="note")
    if comparison.skipped:
        yield from (Heading("Not audited"), Facts(list(comparison.skipped.items())))
