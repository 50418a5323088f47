"""The result of applying or evaluating a repair."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import field

from jointfair._repair.settings import RepairRecord
from jointfair._report.blocks import Block, Chart, Report
from jointfair._report.frames import frame, group_frame
from jointfair._schema.records import Count, Metrics, Record
from jointfair._schema.result import Result
from jointfair._schema.winners import GroupShift, Winners

if TYPE_CHECKING:
    import pandas as pd


class FittedOn(Record, frozen=True):
    rows: Count
    cells: Count
    protected: Count = 0


class Treatment(Record, frozen=True):
    """How the rows were treated. `read` is the sum of the rest."""

    read: Count
    own_map: Count
    small_cell: Count
    unseen_level: Count
    unseen_stratum: Count
    missing_score: Count


class Measured(Record, frozen=True):
    disparity: float | None = None
    standardized_gap: float | None = None


def off_scale(binary: bool, squared_error: float) -> bool:
    """Whether scores such as ratings or logits cannot be estimates of an outcome of 0s and 1s.

    Their squared error then only grows with the score, and is no measure of accuracy.
    """
    return binary and squared_error > 1


class Point(Record, frozen=True):
    """The effect of one amount, on held-out rows."""

    amount: float
    disparity: float | None
    standardized_gap: float | None
    mean_squared_change: float | None
    mean_squared_error: float
    auc: float | None
    accuracy: float | None


class Tradeoff(Record, frozen=True):
    rows: Count
    halved: bool
    points: tuple[Point, ...]


class RepairResult(Result[Literal["tradeoff"]], frozen=True, kw_only=True, tag="repair"):
    """What a repair did to some rows. Given their outcomes, it has the figure "tradeoff"."""

    settings: RepairRecord
    fitted: FittedOn
    rows: Treatment
    out_of_range: Count
    before: Measured
    after: Measured
    left_by_ties: float
    mean_squared_change: float | None
    tradeoff_record: Tradeoff | None = field(name="tradeoff")
    winners: Winners | None = None

    _TABLES = ("tradeoff", "groups")

    @property
    def tradeoff(self) -> "pd.DataFrame":
        """Disparity and accuracy at each amount. It has no rows if no outcome was given."""
        return frame(Point, self.tradeoff_record.points if self.tradeoff_record else ())

    @property
    def groups(self) -> "pd.DataFrame":
        """Each level's and cell's change in mean score and, given an outcome, in squared error."""
        groups = self.winners.groups if self.winners else ()
        return group_frame(GroupShift, groups, self.settings.sensitive)

    @property
    def total_change(self) -> float | None:
        """In the weighted sum of the scores, as a share of it. None if a score is negative."""
        return self.winners.total_change if self.winners else None

    def _metrics(self) -> Metrics:
        return {
            ("standardized_gap_before",): self.before.standardized_gap,
            ("standardized_gap_after",): self.after.standardized_gap,
            ("mean_squared_change",): self.mean_squared_change,
            ("total_change",): self.total_change,
        }

    def _summary(self) -> Sequence[Block]:
        from jointfair._repair.report import summary

        return summary(self)

    def _report(self) -> Report:
        from jointfair._repair.report import report

        return report(self)

    def _charts(self) -> Mapping[Literal["tradeoff"], Chart]:
        from jointfair._repair.report import charts

        return charts(self)
