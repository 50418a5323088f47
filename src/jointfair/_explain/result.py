"""The result of `explain`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import field

from jointfair._audit.result import AuditResult
from jointfair._explain.settings import ExplainSettings
from jointfair._report.blocks import Block, Chart, Report
from jointfair._report.frames import frame, group_frame
from jointfair._schema.records import Count, Levels, Metrics, Record
from jointfair._schema.result import Result
from jointfair._schema.stored import Document, parsing

if TYPE_CHECKING:
    import pandas as pd

ExplainFigure = Literal["waterfall", "attributes", "cells"]


class Feature(Record, frozen=True):
    """One feature's part of the joint disparity, in squared score units."""

    name: str
    plug_in: float
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    share: float | None = None  # None if the disparity may be noise
    share_low: float | None = None
    share_high: float | None = None
    named: bool = False  # shown not to be 0, allowing for the number of features
    attributes: tuple[float, ...] = ()  # `plug_in` by attribute, in the audit's order


class CellShifts(Record, frozen=True):
    levels: Levels
    n: Count
    shifts: tuple[float, ...]  # in the order of the features; they sum to the cell's shift


class _ByAttribute(Record, frozen=True):
    feature: str
    attribute: str
    plug_in: float
    share: float | None


class _ByCell(Record, frozen=True):
    levels: Levels
    feature: str
    shift: float
    n: Count


class ExplainResult(Result[ExplainFigure], frozen=True, kw_only=True, tag="explain"):
    """Which features carry a disparity. Print it for a summary, or call `to_html` for the report.

    `audit` is the audit of the same score, whose values the parts add up to.
    """

    settings: ExplainSettings
    model: str | None = None  # its class, if a model was given
    positive_class: str | None = None  # the label that a classifier's score is for
    method: str = "given"  # what computed the contributions
    link: Literal["identity", "logit", "log"] = "identity"  # the scale on which they add up
    misfit: float = 0.0  # by how many standard deviations they miss the score
    feature_records: tuple[Feature, ...] = field(name="features")
    cell_records: tuple[CellShifts, ...] = field(name="cells")
    audit: AuditResult

    _TABLES = ("features", "by_attribute", "by_cell")

    @classmethod
    def _upgraded(cls, document: Document, source: object) -> Document:
        document = super()._upgraded(document, source)
        with parsing(source, cls._WRITTEN_BY):
            audit = dict(document["audit"])
        return document | {"audit": AuditResult._upgraded(audit, source)}

    @property
    def features(self) -> "pd.DataFrame":
        """Each feature's part and share of the joint disparity, the largest first."""
        return frame(Feature, self.feature_records, without=["attributes"])

    @property
    def by_attribute(self) -> "pd.DataFrame":
        """Each feature's part of each attribute's Shapley value, sampling noise included.

        `share` is of that attribute's value, and is empty where the value may be noise.
        """
        totals, attributes = self._attribute_totals(), self.audit.attribute_records
        rows = (
            _ByAttribute(feature.name, attribute.name, part, total and part / total)
            for feature in self.feature_records
            for attribute, part, total in zip(attributes, feature.attributes, totals, strict=True)
        )
        return frame(_ByAttribute, rows)

    @property
    def by_cell(self) -> "pd.DataFrame":
        """Each feature's part of each cell's mean score less the average, in score units."""
        rows = [
            _ByCell(cell.levels, feature.name, shift, cell.n)
            for cell in self.cell_records
            for feature, shift in zip(self.feature_records, cell.shifts, strict=True)
        ]
        return group_frame(_ByCell, rows, self.settings.sensitive)

    def _attribute_totals(self) -> list[float | None]:
        """Each attribute's plug-in Shapley value, if that is more than noise."""
        shared = any(feature.share is not None for feature in self.feature_records)
        return [
            a.shapley.plug_in or None if shared and a.shapley.low != 0 else None
            for a in self.audit.attribute_records
        ]

    def _metrics(self) -> Metrics:
        return {
            **self.audit.gap.metrics("gap"),
            **self.audit.standardized_gap.metrics("standardized_gap"),
            ("p_value",): self.audit.p_value,
            ("features_named",): sum(feature.named for feature in self.feature_records),
            **{("share", feature.name): feature.share for feature in self.feature_records},
        }

    def _summary(self) -> Sequence[Block]:
        from jointfair._explain.report import summary

        return summary(self)

    def _report(self) -> Report:
        from jointfair._explain.report import report

        return report(self)

    def _charts(self) -> Mapping[ExplainFigure, Chart]:
        from jointfair._explain.charts import charts

        return charts(self)
