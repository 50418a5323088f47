"""Views of a repair: what changed, whom it covered, and accuracy against disparity."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal

from jointfair._repair.result import Point, RepairResult, Tradeoff, off_scale
from jointfair._report.blocks import (
    HALF,
    Block,
    Chart,
    Figure,
    Figures,
    Finding,
    Report,
    Section,
    Table,
    Text,
)
from jointfair._report.style import BLUE, FONT_SIZE, INK
from jointfair._report.text import count, fixed, listing, number, percent
from jointfair._schema.source import independence

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CAUTION = "A repair uses the sensitive attributes at decision time, which some sectors forbid."
_MOST_GROUPS = 200
_ROWS = {
    "own_map": "Repaired by their cell's map",
    "small_cell": "In a small or new cell: pooled map",
    "unseen_level": "With an unseen level: pooled map",
    "unseen_stratum": "In a control stratum with no map: unchanged",
    "missing_score": "Without a score: left missing",
}
_MEASURES = {"auc": "AUC", "accuracy": "Accuracy", "mean_squared_error": "Mean squared error"}


def summary(result: RepairResult) -> list[Block]:
    blocks: list[Block] = [
        _unseen(result),
        Text(_heading(result)),
        Table(_effect(result)),
        Text.of(*_notes(result)),
        Text.of(*_who(result)),
        Table(_rows(result)),
    ]
    if tradeoff := result.tradeoff_record:
        blocks.append(Text(_held_out(tradeoff)))
        blocks.append(Table(_points(tradeoff)))
    return [*blocks, Text(_CAUTION)]


def report(result: RepairResult) -> Report:
    notes = map(Text, [*_notes(result), _CAUTION])
    overview: list[Block] = [
        _unseen(result),
        Finding([_heading(result)]),
        Table(_effect(result)),
        Text.of(*_who(result)),
        *notes,
        Table(_rows(result)),
    ]
    sections = []
    if (winners := result.winners) and winners.groups:
        figure = Figure(winners.chart(), "How each group's scores move")
        table = winners.table("Squared error", _MOST_GROUPS)
        assumed = Text(independence(result.settings, None), "note")
        sections.append(Section("Who gains and who loses", [Figures([figure]), table, assumed]))
    if tradeoff := result.tradeoff_record:
        figure = Figure(charts(result).get("tradeoff"), "What each amount costs")
        blocks: list[Block] = [
            Text(_held_out(tradeoff)),
            Table(_points(tradeoff)),
            Figures([figure]),
        ]
        sections.append(Section("Accuracy against disparity", blocks))
    return Report("Barycenter repair", result._about(), overview, sections)


def charts(result: RepairResult) -> dict[Literal["tradeoff"], Chart]:
    points = result.tradeoff_record.points if result.tradeoff_record else ()
    if not points or points[0].disparity is None:
        return {}
    description = "Held-out accuracy against remaining disparity, as the amount goes from 0 to 1"
    return {"tradeoff": Chart(partial(_draw, points), description, (HALF, 2.8))}


def _draw(points: Sequence[Point], ax: "Axes") -> None:
    measure = _measures(points)[0]
    x, y = ([getattr(point, key) for point in points] for key in ("disparity", measure))
    ax.plot(x, y, "o-", color=BLUE, markersize=3.5, linewidth=1.2, clip_on=False)
    for i in (0, len(points) // 2, -1):
        # Each label goes on the side of its point that the curve does not pass through.
        leftward, rising = i == 0, y[0] > y[-1]
        ax.annotate(
            f"amount {points[i].amount:g}",
            (x[i], y[i]),
            xytext=(-2 if leftward else 6, (7 if leftward else -5) * (1 if rising else -1)),
            textcoords="offset points",
            horizontalalignment="right" if leftward else "left",
            verticalalignment="center",
            fontsize=FONT_SIZE,
            color=INK,
        )
    ax.margins(y=0.12)
    ax.set_xlim(left=0)
    ax.set(xlabel="Remaining joint disparity", ylabel=f"{_MEASURES[measure]}, held out")


def _unseen(result: RepairResult) -> Text:
    """Next year's file may have another word for the same group."""
    rows = result.rows.unseen_level
    said = (
        f"Caution: the fit never saw the level of {count(rows, 'row')} "
        f"({percent(rows / max(result.rows.read, 1))}), so no cell's own map repairs them. Check "
        "that the attributes are written as in the fitted table."
    )
    return Text(said * bool(rows), "caution")


def _heading(result: RepairResult) -> str:
    settings, fitted = result.settings, result.fitted
    within = f" within {listing(settings.control)}" if settings.control else ""
    return (
        f"Repair by {listing(settings.sensitive)}{within} at amount {settings.amount:g}, "
        f"fitted on {count(fitted.rows, 'row')} in {count(fitted.cells, 'cell')}."
    )


def _effect(result: RepairResult) -> list[list[str]]:
    before, after = result.before, result.after
    return [
        ["", "Before", "After"],
        ["Joint disparity", number(before.disparity), number(after.disparity)],
        ["Standardized gap", *(fixed(side.standardized_gap, 3) for side in (before, after))],
    ]


def _notes(result: RepairResult) -> list[str]:
    notes = [f"Mean squared change in the scores: {number(result.mean_squared_change)}."]
    if result.settings.weight is not None:
        notes.append(f"Means and disparities are weighted by {result.settings.weight}.")
    if hidden := result.fitted.protected:
        notes.append(
            f"The maps blur {count(hidden, 'score')}, which they would otherwise give away."
        )
    if result.source.filters:
        notes.append(f"{result.source.sentence()} The others get no repaired score.")
    if result.before.disparity is None:
        least = result.settings.min_cell
        notes.append(f"No disparity is measured, as fewer than two cells have {least:,} rows.")
    else:
        notes.append("Disparities are plug-in values, which include sampling noise.")
    if (ties := result.left_by_ties) > 0.01 * (result.before.disparity or 0):
        notes.append(f"Left by ties, in a full repair of the fitted rows: {number(ties)}.")
        notes.append("A cell's equal scores stay equal, unless `split_ties` (--split-ties).")
    if result.out_of_range:
        scores = count(result.out_of_range, "score")
        notes.append(f"Extended in order beyond a map's outermost knots: {scores}.")
    return notes


def _who(result: RepairResult) -> list[str]:
    if not (winners := result.winners):
        return []
    return [*winners.sentences(), winners.total_sentence(result.settings.weight)]


def _rows(result: RepairResult) -> list[list[str]]:
    rows = result.rows
    reasons = [
        [words, f"{getattr(rows, key):,}"] for key, words in _ROWS.items() if getattr(rows, key)
    ]
    return [["Rows", f"{rows.read:,}"], *reasons]


def _held_out(tradeoff: Tradeoff) -> str:
    rows = count(tradeoff.rows, "row")
    if tradeoff.halved:
        return f"Fitted again on a random half, and judged on {rows} of the other:"
    return f"Judged on {rows} with an outcome:"


def _measures(points: Sequence[Point]) -> list[str]:
    if off_scale(points[0].auc is not None, points[0].mean_squared_error):
        return ["auc"]
    return [key for key in _MEASURES if getattr(points[0], key) is not None]


def _points(tradeoff: Tradeoff) -> list[list[str]]:
    measures = _measures(tradeoff.points)
    header = ["Amount", "Disparity", "Standardized gap", *(_MEASURES[key] for key in measures)]
    return [header] + [
        [fixed(point.amount, 1), number(point.disparity), fixed(point.standardized_gap, 3)]
        + [number(getattr(point, key), 4) for key in measures]
        for point in tradeoff.points
    ]
