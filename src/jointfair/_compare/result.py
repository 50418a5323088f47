"""The result of `compare`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import UNSET, UnsetType, field

from jointfair._audit.migration import from_version_1
from jointfair._audit.result import AuditResult
from jointfair._compare.settings import CompareSettings
from jointfair._report.blocks import Block, Chart, Report
from jointfair._report.frames import frame, group_frame
from jointfair._schema.records import Count, Interval, Levels, Metrics, Record, Verdict
from jointfair._schema.stored import Document
from jointfair._schema.verdicts import Judged, Rule

if TYPE_CHECKING:
    import pandas as pd

ComparisonFigure = Literal["gaps", "null", "shares", "differences"]


class ShapleyDifference(Record, frozen=True):
    name: str
    plug_in: float
    estimate: float | None
    low: float | None
    high: float | None


class GroupChange(Record, frozen=True):
    """A group's mean less the average, in the unit of the gap that leads."""

    levels: Levels
    n: Count
    earlier_shift: float
    later_shift: float
    estimate: float
    low: float
    high: float
    worse: bool  # it moved toward the unfavourable side
    reversed: bool  # it was shown on one side of the average, and now is on the other


class Standing(Record, frozen=True):
    """What one audit shows, allowing for the others."""

    p_adjusted: float | None
    disparity: bool
    group_differs: bool
    verdict: Verdict | None
    rules: tuple[Rule, ...] = ()


class Difference(Record, frozen=True):
    """Later less earlier."""

    earlier: str
    later: str
    plug_in: float
    estimate: float | None
    low: float | None
    high: float | None
    gap: Interval
    standardized_gap: Interval
    shapley: tuple[ShapleyDifference, ...]
    same_cells: bool
    change: Literal["larger", "smaller"] | None = None
    groups: tuple[GroupChange, ...] = ()


class AccuracyChange(Record, frozen=True):
    """Later less earlier."""

    earlier: str
    later: str
    estimate: float
    low: float
    high: float


class AccuracyRecord(Record, frozen=True):
    measure: Literal["auc", "mean_squared_error"]
    scores: dict[str, Interval]  # by label; one with too few known outcomes is not here
    changes: tuple[AccuracyChange, ...]
    unknown: Count  # scored rows without an outcome


class Comparison(Judged[ComparisonFigure], frozen=True, kw_only=True, tag="compare"):
    """What `compare` found. Print it for a summary, or call `to_html` for the report."""

    schema_version: int = 2
    settings: CompareSettings
    by: str | None
    lead: Literal["gap", "standardized_gap"]
    audits: dict[str, AuditResult]  # of each score or slice, by label
    standings: dict[str, Standing]
    skipped: dict[str, str]
    difference_records: tuple[Difference, ...] = field(name="differences")
    drift: tuple[Difference, ...] = ()  # from the first slice to the last, for each score
    accuracy_record: AccuracyRecord | None = field(default=None, name="accuracy")
    # Whether rows that share an identifier, given or found, were taken together.
    clustered: bool | UnsetType = UNSET

    _TABLES = ("differences", "shapley_differences", "group_changes", "accuracy", "rules")

    @classmethod
    def _migrate(cls, document: Document, version: int) -> Document:
        """Version 1 made no allowance for the number of audits, and its findings stand as they
        were.
        """
        audits = {label: from_version_1(audit) for label, audit in document["audits"].items()}
        settings = next(iter(audits.values()))["settings"]
        for each in document["differences"]:
            low, high = (each[document["lead"]][end] or 0 for end in ("low", "high"))
            each["change"] = "larger" if low > 0 else "smaller" if high < 0 else None
        standings = {
            label: {
                "p_adjusted": None,
                "disparity": audit["finding"] == "disparity",
                "group_differs": audit["finding"] == "groups",
                "verdict": audit["verdict"],
                "rules": audit["rules"],
            }
            for label, audit in audits.items()
        }
        reason = "It is the worst of the audits' verdicts, by the rules of jointfair 0.1."
        rule = {
            "rule": "tolerance",
            "limit": settings["tolerance"],
            "status": document["verdict"],
            "reason": reason,
        }
        scores = list(dict.fromkeys(audit["settings"]["score"] for audit in audits.values()))
        return document | {
            "settings": settings | {"score": scores, "by": document["by"]},
            "audits": audits,
            "standings": standings,
            "rules": [rule] * (document["verdict"] is not None),
        }

    @property
    def group_changes(self) -> "pd.DataFrame":
        """The groups whose distance from the average changed beyond chance."""
        pairs = [
            (each, group) for each in self.difference_records + self.drift for group in each.groups
        ]
        table = group_frame(GroupChange, [group for _, group in pairs], self.settings.sensitive)
        return _with_ends(table, [each for each, _ in pairs])

    @property
    def differences(self) -> "pd.DataFrame":
        """Changes in the joint disparity and the gaps, later less earlier."""
        return frame(Difference, self.difference_records, without=["shapley", "groups"])

    @property
    def shapley_differences(self) -> "pd.DataFrame":
        """Changes in each attribute's Shapley value, later less earlier."""
        pairs = [(each, part) for each in self.difference_records for part in each.shapley]
        table = frame(ShapleyDifference, (part for _, part in pairs))
        return _with_ends(table, [each for each, _ in pairs])

    @property
    def accuracy(self) -> "pd.DataFrame":
        """Each score's or slice's accuracy against the `outcome`. Empty without one."""
        record = self.accuracy_record
        table = frame(Interval, record.scores.values() if record else ())
        table.insert(0, "label", [*record.scores] if record else [])
        table.insert(1, "measure", record and record.measure)
        return table

    def _metrics(self) -> Metrics:
        metrics: Metrics = {}
        for label, audit in self.audits.items():
            metrics |= {(label, *key): value for key, value in audit._metrics().items()}
        for each in self.difference_records + self.drift:
            metrics |= each.standardized_gap.metrics(
                f"{each.earlier} to {each.later}", "standardized_gap_change"
            )
        if record := self.accuracy_record:
            for label, values in record.scores.items():
                metrics |= values.metrics(label, record.measure)
        return metrics

    def _summary(self) -> Sequence[Block]:
        from jointfair._compare.summary import summary

        return summary(self)

    def _report(self) -> Report:
        from jointfair._compare.report import report

        return report(self)

    def _charts(self) -> Mapping[ComparisonFigure, Chart]:
        from jointfair._compare.charts import charts

        return charts(self)


def _with_ends(table: "pd.DataFrame", differences: Sequence[Difference]) -> "pd.DataFrame":
    table.insert(0, "earlier", [each.earlier for each in differences], allow_duplicates=True)
    table.insert(1, "later", [each.later for each in differences], allow_duplicates=True)
    return table
