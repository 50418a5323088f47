"""What a reader must know about the rows and the method before relying on an audit."""

from jointfair._audit import records as r
from jointfair._audit.finding import can_reject, columns, confidence
from jointfair._audit.result import AuditResult
from jointfair._limits import LEAST_COMPARED
from jointfair._report.text import (
    count,
    listing,
    number,
    percent,
    span,
    without_empty_columns,
)
from jointfair._schema.records import Interval
from jointfair._schema.source import counted_as_one


def cautions(audit: AuditResult) -> list[str]:
    """These come before the finding, since it could mislead without them."""
    rows, settings, names, said = audit.rows, audit.settings, audit._names(), audit._data_cautions()
    if lacking := [a.name for a in audit.attribute_records if not a.compared]:
        said.append(
            f"{columns(lacking)} {'was' if len(lacking) == 1 else 'were'} not compared in the "
            f"joint audit: under two levels are left in cells of {settings.min_cell:,} or more."
        )
    share = (rows.small_cells or 0) / max(rows.read - (rows.filtered or 0), 1)
    if share > 1 - LEAST_COMPARED:
        unit = "people" if settings.count else "rows"
        said.append(
            f"{percent(share, 1)} of the {unit} are in cells of under {settings.min_cell:,} and "
            "are left out of the gap. Try a coarser coding: wider bands or fewer attributes"
            + (" or controls. `impact` with `adjust` keeps every row." if settings.control else ".")
        )
    elif audit.coverage and audit.coverage.compared < LEAST_COMPARED:
        said.append(f"Only {percent(audit.coverage.compared, 1)} of the people were compared.")
    if audit.coverage and audit.coverage.groups:
        listed = listing((f"“{names.of(group.levels)}”" for group in audit.coverage.groups), 3)
        said.append(f"The gap leaves out most people in {listed}.")
    if audit.split and audit.split.mixing > max(audit.joint_record.plug_in, audit.data.sd**2 / 10):
        said.append(
            "Scores differ more between silos than between groups, so the gap also reflects which "
            "silos a group's people are in. Check that all use one scale, such as one currency, or "
            "make the silo a control."
        )
    if tail := audit.data.heavy_tail:
        said.append(
            f"{count(tail.rows, 'cluster' if audit.clusters else 'row')} "
            f"hold{'s' * (tail.rows == 1)} {percent(tail.share)} of the score's variance. "
            "The tail is too heavy for gaps, shares and their intervals to be relied on, though "
            "the tests hold. Check those rows, or audit the logarithm or a capped score."
        )
    if audit.p_value is not None and not can_reject(audit):
        said.append(
            f"There were too few permutations for the overall test to find anything at "
            f"{confidence(audit)} confidence."
        )
    return [f"Caution: {' '.join(said)}"] * bool(said)


def missing_scores(audit: AuditResult) -> list[r.Cell]:
    """The cells that lack scores, those that lack most first."""
    lacking = [cell for cell in audit.cell_records if cell.missing_score]
    return sorted(lacking, key=lambda cell: -cell.missing_score)


def notes(audit: AuditResult) -> list[str]:
    data, settings = audit.data, audit.settings
    said = [audit.rows.sentence(settings.weight, bool(settings.count)), *audit._data_notes()]
    if listed := counted_as_one(settings):
        said.append(f"A rate is the share whose {settings.score} is {listed}.")
    elif data.two_values and data.two_values != (0, 1):
        low, high = data.two_values
        said.append(f"A rate is the share who score {high:.15g} rather than {low:.15g}.")
    for cell in missing_scores(audit)[:1]:
        said.append(
            f"Most missing scores: {audit._names().of(cell.levels)} "
            f"({cell.missing_score:,} of {cell.missing_score + cell.n:,})."
        )
    if banded := [name for name in settings.control if name in settings.bins]:
        said.append(
            f"People in one band of {columns(banded)} still differ in it, so some of the gap may "
            "be due to that. Narrower bands, or `impact` with `adjust`, leave less."
        )
    if data.uncompared_rows:
        said.append(
            f"{count(data.uncompared_rows, 'row')} had no other cell in their stratum to compare "
            "with."
        )
    if data.rounding:
        said.append(f"Summarizing moved the gap by at most {number(data.rounding)}.")
    if audit.sampled_orders:
        said.append(f"Shapley values come from {audit.sampled_orders:,} sampled orders.")
    return said


def silo_split(audit: AuditResult) -> str:
    """Empty unless the audit was merged from silos."""
    if not (split := audit.split):
        return ""
    terms = split.mixing, split.heterogeneity, split.cross
    rounding = 1e-9 * max(map(abs, terms))  # they are differences, so a zero is seldom exact
    mixing, heterogeneity, cross = (number(x if abs(x) > rounding else 0) for x in terms)
    return (
        f"Across {count(len(audit.silos), 'silo')}, the measured "
        f"{'Wasserstein ' * audit.in_rates}disparity of "
        f"{number(audit.joint_record.plug_in)} (squared units) is {mixing} mixing, "
        f"{heterogeneity} heterogeneity and {cross} cross term."
    )


def silo_rows(audit: AuditResult) -> list[list[str]]:
    """A header, then each silo's own gap."""
    corrected = audit.gap.estimate is not None
    name = ("Gap alone" if corrected else "Measured gap") + ", in rates of 0 to 1" * audit.in_rates
    rows = [["Silo", "Rows", name, "Interval"]]
    for silo in audit.silos:
        squares = silo.estimate if corrected else silo.plug_in, silo.low, silo.high
        gap = silo.gap or Interval(*(None if value is None else value**0.5 for value in squares))
        shown = number(gap.estimate if corrected or not silo.gap else silo.gap.measured)
        rows.append([silo.name, f"{silo.rows:,}", shown, span(gap)])
    return without_empty_columns(rows)
