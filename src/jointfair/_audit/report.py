"""An audit's report: its first page, then the figures and tables behind that."""

from collections.abc import Iterator

from jointfair._audit import caveats, finding, provenance
from jointfair._audit import records as r
from jointfair._audit.charts import charts
from jointfair._audit.group_words import GroupWords, ranked
from jointfair._audit.result import AuditFigure, AuditResult
from jointfair._audit.summary import attribute_rows, overview
from jointfair._report.blocks import (
    MOST_ROWS,
    Block,
    Bullets,
    Chart,
    Figure,
    Figures,
    Heading,
    Report,
    Section,
    Table,
    Text,
    first_rows,
)
from jointfair._report.text import aligned, listing, number, percent, span, without_empty_columns

Charts = dict[AuditFigure, Chart]

_READINGS = {
    "interaction": "Interaction: how scores vary with {0} depends on {1}.",
    "redundancy": "Redundancy: {0} and {1} overlap, so each carries part of the other's disparity.",
    "suppression": "Suppression: {0} and {1} mask each other, so each looks smaller alone.",
}


def report(audit: AuditResult) -> Report:
    figures, words = charts(audit), GroupWords(audit)
    return Report(
        f"Fairness audit of “{audit.settings.score}”",
        audit._about(("Groups by", listing(audit.settings.sensitive, 12))),
        overview(audit),
        [
            Section("Who bears it?", list(_who(audit, words, figures))),
            Section("Rates and impact ratios", list(_ratios(audit, words))),
            Section("Which attributes is it due to?", list(_due_to(audit, figures))),
            Section("How large and how sure is the gap?", list(_whether(audit, figures))),
            Section("What was audited?", list(provenance.blocks(audit))),
        ],
    )


def _who(audit: AuditResult, words: GroupWords, figures: Charts) -> Iterator[Block]:
    several, differing = (
        len(audit.attribute_records) > 1,
        sum(cell.differs for cell in audit.cell_records),
    )
    lead = (
        f"{differing or 'None'} of the {len(audit.cell_records):,} cells "
        f"{'differ' if differing > 1 else 'differs'}"
    )
    lead += " beyond chance, allowing for the number of groups searched."
    yield Text.of(
        "A cell is one "
        f"{'combination of the attributes' if several else 'level of the attribute'}.",
        "No test was run, so any difference here may be chance." if audit.p_value is None else lead,
        "Each cell is compared, rank by rank, with the average of all cells (the barycenter)"
        + " among people alike in the controls" * bool(audit.settings.control)
        + ".",
    )
    what = "Rate, in points," if words.rates else "Mean score,"
    even = (
        "Equal bars would mean the same gap for low and high scorers. Sampling noise is included."
    )
    colours = (
        "Orange is the unfavourable side, and blue the favourable one. A cell on grey may differ "
        "by chance alone, or is too small to show."
    )
    yield Figures(
        [
            Figure(figures.get("cells"), "The cells that rank first"),
            Figure(figures.get("heat_map"), f"{what} less the average", colours),
            Figure(figures.get("curves"), "The first cells, rank by rank"),
            Figure(figures.get("profile"), "Where in the score range", even),
        ]
    )
    if several:
        yield Heading("Levels")
        yield first_rows(
            words.rows("Level", audit.level_records[:MOST_ROWS], detail=True),
            len(audit.level_records),
        )
    cells = ranked(audit.cell_records)
    rows = words.rows("Cell", cells[:MOST_ROWS], detail=True)
    yield Heading("Cells, the worse off first")
    yield first_rows(rows, len(cells))
    yield Text.of(
        f"The {finding.confidence(audit)} intervals hold for all the groups at once.",
        words.by_rank(words.all()),
        "“Std. gap” is the group's distance from the barycenter in standard deviations, with noise "
        "removed." * ("Std. gap" in rows[0]),
        "“Most at rank” is the part of the group, from lowest to highest scorer, that differs most."
        * ("Most at rank" in rows[0]),
        "† Too small to count in the overall gap." * any(not cell.retained for cell in cells),
        "A group with too few people shows no scores." * any(cell.shift is None for cell in cells),
        style="note",
    )


def _ratios(audit: AuditResult, words: GroupWords) -> Iterator[Block]:
    rule, lower, values = (
        audit.impact_rule,
        audit.settings.lower_is_better,
        audit.data.two_values or (0, 1),
    )
    rate = f"the share with a score of {values[not lower]:g}"
    if rule.rule != "selection":
        side = f"{'at or' if rule.inclusive else 'strictly'} {'below' if lower else 'above'}"
        rate = (
            f"the share scoring {side} the {'median' if rule.rule == 'median' else 'threshold'} of "
            f"{rule.cutoff:,.7g}"
        )
    yield Text(
        f"The rate is {rate}. The impact ratio divides it by the reference's, which is the highest "
        "among the sizeable groups unless one was named. The mean difference is from that same "
        "group, in standard deviations."
    )
    yield Text(
        "▼ Shown to be under four-fifths. ▽ Measured under it, which may be chance. * Under 2% "
        "of the people. These cover all rows with a "
        f"score{', and ignore the controls' * bool(audit.settings.control)}. Groups of unknowns "
        "have no ratio.",
        "note",
    )
    tables: dict[tuple[str, ...], list[r.ImpactRatio]] = {}
    for ratio in audit.impact_records:
        tables.setdefault(tuple(ratio.levels), []).append(ratio)
    for names, ratios in tables.items():
        if len(names) > 1 or len(ratios) > 16:
            ratios.sort(
                key=lambda each: (
                    not each.reference,
                    each.ratio is None,
                    each.ratio_high or each.ratio or 0,
                )
            )
        title = names[0] if len(names) == 1 else "Cell, most clearly low first"
        yield first_rows(words.ratio_rows(title, ratios[:MOST_ROWS]), len(ratios))


def _due_to(audit: AuditResult, figures: Charts) -> Iterator[Block]:
    joint, corrected = audit.joint_record, audit.gap.estimate is not None
    if not audit.data.sd or len(audit.attribute_records) == 1:
        only = (
            f"Only {audit.attribute_records[0].name} was audited, so there is nothing to share out."
        )
        yield Text(only if audit.data.sd else "The gap is 0, so there is nothing to share out.")
        return
    yield Text.of(
        "Shapley values share the disparity among the attributes. They describe it, and do not "
        "explain its causes.",
        finding.withheld_shares(audit),
        "These are not corrected for noise, which evens shares out."
        * (finding.has_shares(audit) and not corrected),
    )
    yield Table(attribute_rows(audit))
    lines = f"Lines are {finding.confidence(audit)} intervals." * corrected
    yield Figures(
        [
            Figure(figures.get("shapley"), "Each attribute's part", lines),
            Figure(
                figures.get("orders"),
                "What it adds, by its place in the order",
                "A Shapley value is the average over all orders.",
            ),
        ]
    )
    if not finding.has_shares(audit):
        return
    points = []
    if audit.intersectional_share:
        points.append(
            f"{finding.intersectional(audit)} is intersectional: no sum of "
            "single-attribute effects gives it."
        )
    elif corrected and audit.p_value is not None and audit.coverage is not None:
        points.append(
            "No interaction between the attributes is both clear and large enough to name."
        )
    pairs = [pair for pair in audit.coalition_records if pair.reading and len(pair.attributes) == 2]
    points += [
        _READINGS[pair.reading].format(*pair.attributes)
        for pair in pairs
        if pair.reading and audit.coverage
    ]
    if not audit.in_rates and joint.plug_in:
        points.append(
            f"Differences in mean make up {percent(round(joint.mean_shift / joint.plug_in, 6))} "
            "of the measured disparity. Any rest is spread, shape and sampling noise."
        )
    yield Bullets(points)
    if "orders" in figures:
        names = [attribute.name for attribute in finding.by_share(audit)]
        rows = [["Order", *names]]
        for order in audit.order_records:
            added = dict(zip(order.order, order.increments, strict=True))
            rows.append(
                [
                    " → ".join(order.order),
                    *aligned([joint.plug_in, *(added[name] for name in names)])[1:],
                ]
            )
        yield Heading("What each attribute adds along each order")
        yield Table(
            rows,
            note=f"Measured values in squared units. Every row sums to {number(joint.plug_in)}.",
        )


def _whether(audit: AuditResult, figures: Charts) -> Iterator[Block]:
    joint = audit.joint_record
    what = (
        "rate would have to move for every cell to have the same"
        if audit.in_rates
        else "score would have to move for every cell to have the same distribution of scores"
    )
    yield Text.of(
        f"The gap is how far a typical {what}. “Typical” is the root mean square.",
        "The standardized gap is in standard deviations of the score",
        "within each stratum." if audit.data.strata > 1 else f"({number(audit.data.sd)}).",
        finding.detectable(audit),
    )
    rows = [["Measure", "Estimate", f"{finding.confidence(audit)} interval", "Measured"]]
    for name, interval, measured in (
        (
            "Gap, in rates from 0 to 1" if audit.in_rates else "Gap, in score units",
            audit.gap,
            audit.gap.measured,
        ),
        ("Standardized gap, 0 to 1", audit.standardized_gap, audit.standardized_gap.measured),
        ("Joint Wasserstein disparity, in squared units", joint, joint.plug_in),
    ):
        rows.append([name, number(interval.estimate), span(interval), number(measured)])
    note = "Measured values include sampling noise" + "; estimates have it removed" * (
        joint.estimate is not None
    )
    if audit.in_rates:
        note += ". The Wasserstein disparity is of the scores, so it is not the gap squared"
    yield Table(without_empty_columns(rows), note=f"{note}.")
    shuffled = "Grey: the gaps that chance alone gives. A real disparity lies to their right."
    yield Figures(
        [
            Figure(figures.get("null"), "The gap against chance", shuffled),
            Figure(
                figures.get("marginals"),
                "Together, and one attribute at a time",
                "A dot beyond the dashed line is more than chance usually gives.",
            ),
        ]
    )
    if audit.silos:
        yield Heading("Each silo alone")
        yield Table(caveats.silo_rows(audit))
        yield Text.of(
            caveats.silo_split(audit),
            "Heterogeneity is what averaging each cell's silos rank by rank would show; mixing is "
            "what pooling their people changes.",
            "A silo without figures cannot be audited alone."
            * any(silo.plug_in is None for silo in audit.silos),
            style="note",
        )
