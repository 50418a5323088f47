"""An adverse impact result on one screen, and as a report."""

from collections.abc import Iterator, Mapping

from jointfair._impact import caveats, finding, ll144_page
from jointfair._impact import records as r
from jointfair._impact.charts import MOST_GROUPS, charts
from jointfair._impact.ll144 import tables_of
from jointfair._impact.result import ImpactFigure, ImpactResult
from jointfair._impact.words import Words, share_text
from jointfair._report.blocks import (
    MOST_ROWS,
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
    first_rows,
)
from jointfair._report.text import (
    NOT_SHOWN,
    count,
    fixed,
    listing,
    p_value,
    percent,
    without_empty_columns,
)

Charts = Mapping[ImpactFigure, Chart]

_FIRST_PAGE_ROWS = 8
_EXPLAINED_GROUPS = 6
_REGRESSIONS = {"logit": "logistic", "log": "log-linear (Poisson)", "identity": "least squares"}


def summary(result: ImpactResult) -> list[Block]:
    words = Words(result)
    if result.publication is not None:
        return list(ll144_page.blocks(words, result.publication))
    groups = _first(words)
    return [
        Text.of(*caveats.cautions(words), style="caution"),
        Finding([*finding.opening(words), finding.joint(words)]),
        result._ruling(),
        Table(words.brief_rows(groups[: _FIRST_PAGE_ROWS + 1]), elastic=True, total=len(groups)),
        Text.of(_references(words), _brief_key(words), *caveats.notes(words)),
    ]


def report(result: ImpactResult) -> Report:
    words, settings = Words(result), result.settings
    examined = Section("What was examined?", [result.rows.table(), *result._provenance()])
    if result.publication is not None:
        title = f"Summary of the bias audit of “{settings.score}”"
        return Report(title, result._about(), summary(result), [])
    figures = charts(result)
    return Report(
        f"Adverse impact of “{settings.score}”",
        result._about(
            ("Groups by", listing(settings.sensitive, 12)),
            ("Factors", listing(settings.adjust, 20)),
        ),
        list(_overview(words, figures)),
        [
            Section("Each group, after adjusting", list(_tables(words, True))),
            Section("What do the factors account for?", list(_factors(words, figures))),
            Section("Each group, as measured", list(_tables(words, False))),
            Section("All the cells together", list(_joint(words))),
            examined,
        ],
    )


def _first(words: Words) -> list[r.Group]:
    return words.ranked(words.compared(False), words.adjusted)


def _references(words: Words) -> str:
    chosen = [words.name(group) for group in words.result.group_records if group.reference]
    return f"{'References' if len(chosen) > 1 else 'Reference'}: {listing(chosen)}." * bool(chosen)


def _unnamed(words: Words) -> str:
    settings = words.result.settings
    return (
        "A reference that was not named is the best-off known group of 2% of the people or more"
        + (
            "."
            if words.adjusted
            else ", and intervals are for the contrast with whichever such group is truly best off."
        )
    ) * (len(settings.reference) < len(settings.sensitive) and bool(words.compared(False)))


def _unmarked(words: Words) -> str:
    """An interval allows for every candidate, while a p-value is for the reference alone."""
    clear = any(
        words.least_harm(g, False) > 0 and not words.is_worse(g, False)
        for g in words.compared(False)
    )
    return (
        "So an interval can exclude 0 without a ▼, which needs the group to be shown worse off "
        "than the reference itself."
    ) * (clear and not words.adjusted and bool(_unnamed(words)))


def _brief_key(words: Words) -> str:
    """How to read the first table."""
    adjusted = words.adjusted and any(g.adjusted_ratio for g in words.compared(True))
    ratios = "The table's ratios are adjusted." * (adjusted and not words.result.settings.relative)
    return " ".join(filter(None, [_unnamed(words), _unmarked(words), ratios]))


def _allowance(words: Words) -> str:
    level, several = words.result.settings.confidence_level, len(words.compared(False)) > 1
    at_once = ", and hold for all the groups at once" * several
    return f"Intervals are at {100 * level:g}%{at_once}. ▼ marks a group shown to be worse off."


def _overview(words: Words, figures: Charts) -> Iterator[Block]:
    result, groups = words.result, _first(words)
    yield result._ruling()
    yield Text.of(*caveats.cautions(words), style="caution")
    yield Finding(list(filter(None, [*finding.opening(words), finding.joint(words)])))
    kind = ", raw and adjusted" * words.adjusted
    dashed = " The dashed line is the limit." * (result.settings.max_difference is not None)

    def title(noun: str, several: bool) -> str:
        more = sum((len(group.levels) > 1) == several for group in groups) > MOST_GROUPS
        return (f"The first {MOST_GROUPS} {noun}s" if more else f"Each {noun}") + kind

    yield Figures(
        [
            Figure(figures.get("levels"), title("level", False), _references(words) + dashed),
            Figure(figures.get("cells"), title("cell", True), "A cell is a combination of levels."),
        ]
    )
    if groups:
        more = f"The first {_FIRST_PAGE_ROWS} of {len(groups):,}. " * (
            len(groups) > _FIRST_PAGE_ROWS
        )
        yield Heading("Groups against their reference")
        note = f"{more}{_allowance(words)} {_brief_key(words)}".strip()
        yield Table(words.brief_rows(groups[:_FIRST_PAGE_ROWS]), note=note)
    yield Heading("What this does and does not cover")
    yield Bullets([*caveats.notes(words), *caveats.scope(words)])


def _tables(words: Words, adjusted: bool) -> Iterator[Block]:
    settings = words.result.settings
    if adjusted and not words.compared(True):
        return
    yield Text.of(
        f"Each group's {words.quantity} is set against "
        + (
            "what a regression predicts for the same people in the reference group."
            if adjusted
            else "its reference's."
        ),
        _unnamed(words) * (adjusted == words.adjusted),
        "“Weighted” is the difference of means weighted by the probabilities."
        * bool(settings.proxy),
        "“In sd” is the difference in standard deviations of the score.",
        _allowance(words),
    )
    for attributes, own in tables_of(words.result.group_records).items():
        groups = words.ranked(own, adjusted) if len(attributes) > 1 else own
        groups = sorted(groups, key=lambda group: not group.reference)
        title = attributes[0] if len(attributes) == 1 else "Cell"
        yield first_rows(words.rows(title, groups[:MOST_ROWS], adjusted), len(groups))


def _factors(words: Words, figures: Charts) -> Iterator[Block]:
    result, adjustment = words.result, words.result.adjustment
    if adjustment is None:
        return
    groups = words.compared(True)[:_EXPLAINED_GROUPS]
    amounts = {(str(each.levels), each.factor): each.amount for each in result.explained_records}
    rows = [["Factor", *(words.names.of(group.levels, 24) for group in groups)]]
    rows.append(["Raw difference", *(words.amount(g.difference, sign=True) for g in groups)])
    for name in result.settings.adjust:
        own = (amounts.get((str(group.levels), name)) for group in groups)
        rows.append([f"less {name}", *(words.amount(amount, sign=True) for amount in own)])
    rows.append(
        ["Adjusted difference", *(words.amount(g.adjusted_difference, sign=True) for g in groups)]
    )
    if groups:
        unit = "points" if result.rate else "the score's units"
        yield Figures([Figure(figures.get("explained"), f"For {words.name(groups[0])}")])
        yield Table(
            rows, note=f"In {unit}, for the groups that rank first. The parts have no intervals."
        )
    yield Heading("The regressions")
    yield Text.of(
        f"Each table has its own {_REGRESSIONS.get(adjustment.link)} regression on its groups and "
        "the factors, with robust standard errors.",
        "Tables with the proxy use least squares." * bool(result.settings.proxy),
    )
    entered = ([each.name, each.form, f"{each.columns:,}"] for each in adjustment.factors)
    yield Table([["Factor", "Enters as", "Columns"], *entered], labels=2)
    if overlaps := adjustment.overlaps:
        rows = [["Group", "Factor", "Outside the reference's values"]]
        rows += [
            [words.names.of(o.levels), o.factor, percent(o.outside)] for o in overlaps[:MOST_ROWS]
        ]
        yield from (
            Heading("Where groups are unlike the reference"),
            first_rows(rows, len(overlaps), 2),
        )


def _joint(words: Words) -> Iterator[Block]:
    result = words.result
    stages = {"Raw": result.joint, "Adjusted": result.adjusted_joint}
    joints = {name: joint for name, joint in stages.items() if joint is not None}
    if not joints:
        return
    yield Text.of(
        f"The joint gap is how far a typical person's cell is from the average {words.quantity}, "
        "with sampling noise taken out. “Typical” is the root mean square. It counts cells of "
        f"{count(result.settings.min_cell, 'person', 'people')} or more, and needs no reference.",
        "Adjusted, every cell is given the factors that everyone has." * words.adjusted,
        "Shapley shares describe how it lies along the attributes, not what causes it."
        * (len(result.settings.sensitive) > 1),
    )
    labels = ["Cells", f"Joint gap{', points' * bool(result.rate)}", "In sd", "p"]
    labels += [f"Share of {name}" for name in result.settings.sensitive]
    columns = [["Measure", *labels]]
    for name, joint in joints.items():
        gap, shares = joint.gap, [share_text(each) for each in joint.shares]
        columns.append(
            [
                name,
                f"{joint.cells:,}",
                f"{words.amount(gap.estimate)} ({words.amount(gap.low)} to "
                f"{words.amount(gap.high)})",
                fixed(joint.standardized_gap.estimate),
                p_value(joint.p_value, 999),
                *(shares or [NOT_SHOWN] * len(result.settings.sensitive)),
            ]
        )
    rows = [list(row) for row in zip(*columns, strict=True)]
    yield Table(without_empty_columns(rows if len(result.settings.sensitive) > 1 else rows[:-1]))
