"""The cells that stand out, ranked and as quantile curves."""

from typing import TYPE_CHECKING

from rich.cells import cell_len

from jointfair._present import groups
from jointfair._present.style import (
    BLUE,
    FULL,
    GREY,
    HALF,
    INK,
    ORANGE,
    PALETTE,
    Chart,
    label_rows,
    legend,
    rows_size,
)
from jointfair._present.text import Record, figure_text, group_name, listing, number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BARS, _CURVES = 8, 3
_SHORT_LABEL, _LONG_LABEL, _KEY_LABEL = 28, 60, 38
_KINDS = {"lower": ORANGE, "higher": BLUE, "spread": PALETTE[2], "may be chance": GREY}


def rank_axis(ax: "Axes") -> None:
    ax.set(xlim=(0, 100), xlabel="Rank within the cell, lowest to highest")
    ax.set_xticks([0, 25, 50, 75, 100], ["0", "25", "50", "75", "100%"])


def ranking(audit: Record) -> Chart | None:
    cells = [cell for cell in groups.ranked(audit["cells"], audit) if cell["gap"]][:_BARS]
    if not cells:
        return None
    names = [group_name(cell["levels"], _LONG_LABEL) for cell in cells]
    directions = [groups.direction(cell, audit) for cell in cells]
    words = {"wider": "spread", "narrower": "spread", "-": "may be chance"}
    kinds = [words.get(direction, direction) for direction in directions]

    def draw(ax: "Axes") -> None:
        for kind, color in _KINDS.items():
            if rows := [row for row, each in enumerate(kinds) if each == kind]:
                ax.barh(rows, [cells[row]["gap"] for row in rows], 0.65, color=color, label=kind)
        label_rows(ax, [figure_text(name, _LONG_LABEL) for name in names])
        ax.set_xlabel("Gap, in score units")
        legend(ax, len(_KINDS))

    told = (
        f"{name}: {number(cell['gap'])} ({kind})"
        for name, cell, kind in zip(names, cells, kinds, strict=True)
    )
    width = HALF if max(map(cell_len, names)) <= _SHORT_LABEL else FULL
    return Chart(draw, f"Cells by gap. {'; '.join(told)}.", rows_size(len(cells), width))


def curves(audit: Record) -> Chart | None:
    marked = [cell["levels"] for cell in audit["cells"] if groups.shows_pattern(cell, audit)]
    shown = [curve for curve in audit["curves"] if curve["levels"] in marked][:_CURVES]
    if not shown or audit["data"]["binary"]:
        return None

    def draw(ax: "Axes") -> None:
        def line(values: list[float], style: str, color: str, label: str = "") -> None:
            middles = [100 * (part + 0.5) / len(values) for part in range(len(values))]
            ax.plot(middles, values, style, color=color, label=label, linewidth=1.3, markersize=3)

        # With controls, each cell has a barycenter of its own, from the strata that it is in.
        own = audit["data"]["strata"] > 1
        for curve, color, marker in zip(shown, PALETTE, "os^", strict=False):
            # The space keeps Matplotlib from hiding a label that starts with an underscore.
            name = " " + figure_text(group_name(curve["levels"], _KEY_LABEL))
            line(curve["means"], f"-{marker}", color, name)
            if own:
                line(curve["barycenter"], "--", color)
        finest = [] if own else max((curve["barycenter"] for curve in shown), key=len)
        line(finest, "--", INK, " each one's barycenter" if own else " barycenter")
        ax.set_ylabel("Score")
        rank_axis(ax)
        legend(ax, 1)

    names = listing(f"({group_name(curve['levels'], _LONG_LABEL)})" for curve in shown)
    return Chart(draw, f"Scores by rank for {names}, against the barycenter.", (HALF, 2.9))
