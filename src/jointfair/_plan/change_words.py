"""What changed since the baseline, in sentences and a table."""

from collections.abc import Iterator, Sequence

from jointfair._compare.result import Comparison
from jointfair._plan.result import Change, Moved, Part, SectionResult
from jointfair._report.blocks import Flagged
from jointfair._report.text import aligned, count, listing, percent, span

_READINGS = {True: Flagged("for the worse"), False: "for the better", None: "changed"}


def other_settings(names: Sequence[str]) -> str:
    return f"another setting of {listing((f'`{name}`' for name in names), 12)}"


def change_sentences(part: Part, section: SectionResult) -> Iterator[str]:
    if (change := part.change) is None:
        return
    if change.not_compared or isinstance(section, Comparison):
        yield f"Not set against the baseline: {change.not_compared}."
        return
    if change.same_data:
        yield "The baseline had the very same scores and groups."
    elif change.overall and (gap := change.overall.standardized_gap).estimate is not None:
        trend = "grew" if (gap.low or 0) > 0 else "shrank" if (gap.high or 0) < 0 else None
        size, *ends = aligned(abs(x or 0) for x in (gap.estimate, gap.low, gap.high))
        yield (
            f"Since the baseline, the standardized gap {trend} by {size} standard deviations "
            f"({' to '.join(ends[:: 1 if trend == 'grew' else -1])})."
            if trend
            else "Since the baseline, no change in the standardized gap was detected "
            f"({span(gap, sign=True)} standard deviations)."
        )
    if change.overall and not change.overall.same_cells:
        yield "Different cells were large enough to count, which can itself move the gap."
    if not change.same_data:
        yield _groups(change, section._names().of(change.groups[0].levels) if change.groups else "")
    for groups, which in ((change.new, "now but not then"), (change.gone, "then but not now")):
        if groups:
            names = listing((f"“{section._names().of(levels)}”" for levels in groups), 3)
            yield f"Measured {which}: {names}."
    if change.other_settings:
        yield f"The baseline had {other_settings(change.other_settings)}."
    if "reference" in change.other_settings:
        yield "Differences from another reference cannot be compared: fix it with `reference`."
    if change.earlier_verdict and section.verdict and change.earlier_verdict != section.verdict:
        yield f"This section's own rules gave “{change.earlier_verdict}” then."


def _groups(change: Change, first: str) -> str:
    if not change.compared:
        return "No group's figures could be set against the baseline's."
    figures = count(change.compared, "figure")
    if not change.groups:
        return f"Of the groups' {figures}, none is shown to have changed since the baseline."
    moved = change.groups[0]
    before, after = _ends(moved)
    reading = f", {_READINGS[moved.worse]}" * (moved.worse is not None)
    return (
        f"Of the groups' {figures}, {len(change.groups):,} changed beyond chance. For {first}, the "
        f"{moved.measure} went from {before} to {after}{reading}."
    )


def _ends(moved: Moved) -> list[str]:
    if moved.unit == "rate":
        return [percent(moved.earlier, 1), percent(moved.later, 1)]
    scale, unit = (100, " points") if moved.unit == "points" else (1, "")
    ends = [moved.earlier * scale, moved.later * scale]
    return [end + unit for end in aligned(ends, sign=min(ends) < 0)]


def change_rows(part: Part, section: SectionResult) -> list[list[str]]:
    rows = [["Changed since the baseline", "Figure", "Was", "Now", "Reading"]]
    if part.change and not isinstance(section, Comparison):
        names = section._names()
        rows += [
            [names.of(each.levels), each.measure, *_ends(each), _READINGS[each.worse]]
            for each in part.change.groups
        ]
    return rows
