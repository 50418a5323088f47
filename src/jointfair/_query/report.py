"""A query audit as text, a figure and a page."""

from functools import partial
from typing import TYPE_CHECKING, Literal

from jointfair._query.result import QueryResult
from jointfair._report import style
from jointfair._report.blocks import (
    FULL,
    Block,
    Bullets,
    Chart,
    Figure,
    Figures,
    Finding,
    Report,
    Table,
    Text,
)
from jointfair._report.names import Names
from jointfair._report.text import count, listing, number, span
from jointfair._schema.source import counted_as_one

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SCREEN_CELLS = 12
_STOPS = {
    "coverage": "The cells that were queried are within the tolerance, but they are too few.",
    "budget": "The budget ran out. To carry on, pass this result as `resume` with a larger one.",
    "pool": "The pool ran out. A verdict needs more people, above all in the smallest cells.",
    "error": "A call to the model failed. To carry on, pass this result as `resume`.",
    "interrupt": "The audit was interrupted. To carry on, pass this result as `resume`.",
}


def summary(result: QueryResult) -> list[Block]:
    header, *cells = _cells(result)
    hidden = len(cells) - SCREEN_CELLS
    if hidden > 0:
        cells[SCREEN_CELLS // 2 : -SCREEN_CELLS // 2] = [[f"({hidden:,} more)", "", "", ""]]
    return [
        Finding([_headline(result)]),
        result._ruling(),
        Table([header, *cells]),
        Text.of(*_notes(result)),
    ]


def report(result: QueryResult) -> Report:
    caption = (
        "It holds at every point at once, so the audit may stop as soon as the tolerance "
        "lies outside it."
    )
    blocks: list[Block] = [
        result._ruling(),
        Finding([_headline(result)]),
        Bullets(_notes(result)),
        Figures([Figure(charts(result)["interval"], "The running interval", caption)]),
        Table(_cells(result)),
    ]
    return Report(
        "Query audit", result._about(("Cells by", listing(result.settings.sensitive))), blocks, []
    )


def charts(result: QueryResult) -> dict[Literal["interval"], Chart]:
    description = "The interval for the largest gap, as the queries add up"
    return {"interval": Chart(partial(_interval, result), description, (FULL, 2.8))}


def _headline(result: QueryResult) -> str:
    settings = result.settings
    queries = count(result.n_queries, "query", "queries")
    among = "" if settings.label is None else f", among people with {_wanted(result)},"
    return (
        f"{str(result.verdict).capitalize()} after {queries}. "
        f"The largest gap in mean output between cells{among} is {span(result)} "
        f"({100 * settings.confidence_level:g}% interval). "
        f"The tolerance is {settings.tolerance:g}."
    )


def _wanted(result: QueryResult) -> str:
    return f"{result.settings.label} = {counted_as_one(result.settings, 'label') or 1}"


def _cells(result: QueryResult) -> list[list[str]]:
    """From the highest mean to the lowest, then those with too few answers."""
    names = Names.of_groups([cell.levels for cell in result.cell_records])
    cells = sorted(result.cell_records, key=lambda cell: (cell.mean is None, -(cell.mean or 0)))
    return [["Cell", "Mean output", "Queries", "In pool"]] + [
        [names.of(c.levels), number(c.mean), f"{c.n_queries:,}", f"{c.n:,}"] for c in cells
    ]


def _notes(result: QueryResult) -> list[str]:
    rows, stopped = result.rows, result.stopped
    notes = [_STOPS[stopped]] if stopped in _STOPS else []
    names = Names.of_groups([cell.levels for cell in result.cell_records])
    spent = [names.of(c.levels) for c in result.cell_records if c.n_queries == c.n]
    if spent and stopped == "budget":
        notes.append(f"No rows are left in {listing(spent, 3)}, which may rule out a pass.")
    reasons = {
        "missing_label": "without a label",
        "negative_label": "with another label",
        "small_cell": f"in cells of fewer than {result.settings.min_cell:,}",
    }
    if left := [
        f"{count(n, 'row')} {why}" for key, why in reasons.items() if (n := getattr(rows, key))
    ]:
        notes.append(f"Of the pool's {rows.read:,}, the audit does not cover {listing(left)}.")
    return list(filter(None, [*notes, result.source.sentence()]))


def _interval(result: QueryResult, ax: "Axes") -> None:
    settings = result.settings
    queries, low, high = (
        [getattr(look, key) for look in result.history] for key in ("n_queries", "low", "high")
    )
    label = f"{100 * settings.confidence_level:g}% interval"
    ax.fill_between(queries, low, high, color=style.BLUE, alpha=0.25, lw=0, label=label)
    ax.vlines(queries[-1], low[-1], high[-1], color=style.BLUE, lw=2.5, clip_on=False)
    ax.axhline(settings.tolerance, color=style.ORANGE, ls="--", lw=1.2, label="tolerance")
    # The first intervals span everything, and would flatten the ones that decide.
    ax.set_ylim(0, min(high[0], 2.5 * max(high[-1], settings.tolerance)))
    ax.set_xlim(0, max(queries[-1], 1))
    ax.locator_params(axis="x", integer=True)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.set(xlabel="Queries", ylabel="Largest gap between cells")
    style.legend(ax)
