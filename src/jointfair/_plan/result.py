"""The result of `run`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, get_args

from msgspec import field

from jointfair._audit.result import AuditResult
from jointfair._compare.result import Comparison, Difference
from jointfair._impact.result import ImpactResult
from jointfair._performance.result import PerformanceResult
from jointfair._report.blocks import Block, Chart, Report, Ruling
from jointfair._report.frames import frame, group_frame
from jointfair._schema.records import Levels, Metrics, Record
from jointfair._schema.source import DataSource
from jointfair._schema.stored import Document, parsing
from jointfair._schema.verdicts import Judged, Rule, rule_lines
from jointfair._settings.shared import About

if TYPE_CHECKING:
    import pandas as pd

SectionResult = AuditResult | ImpactResult | PerformanceResult | Comparison
SECTION_CLASSES = {kind.__struct_config__.tag: kind for kind in get_args(SectionResult)}


Unit = Literal["rate", "points", "plain"]  # points are differences of rates


class SectionRule(Rule, frozen=True):
    section: str


class Moved(Record, frozen=True):
    """A figure of one group that changed beyond chance."""

    levels: Levels
    measure: str
    earlier: float
    later: float
    estimate: float  # later less earlier
    low: float
    high: float
    worse: bool | None  # None if the figure has no better side
    unit: Unit


class Change(Record, frozen=True):
    """One section against its counterpart in the baseline."""

    not_compared: str | None = None  # why not
    earlier_verdict: str | None = None
    other_settings: tuple[str, ...] = ()  # those that differ, such as `where` or `bins`
    overall: Difference | None = None  # for an audit
    same_data: bool = False
    compared: int = 0  # the groups' figures that both runs have
    groups: tuple[Moved, ...] = ()
    new: tuple[Levels, ...] = ()  # groups that only this run could measure
    gone: tuple[Levels, ...] = ()


class Part(Record, frozen=True):
    """What the plan adds to one section's own result."""

    title: str
    unused: tuple[str, ...] = ()
    change: Change | None = None


class PlanResult(Judged[str], frozen=True, kw_only=True, tag="plan"):
    """What `run` found: one result for each of the plan's `sections`, and one `verdict`.

    A figure is named by its section's number and its own name, as in "1/cells".
    """

    title: str
    about: dict[str, str] = field(default_factory=dict)
    baseline: DataSource | None = None
    dropped: tuple[str, ...] = ()  # the baseline's sections that have no counterpart here
    rule_records: tuple[SectionRule, ...] = field(default=(), name="rules")
    parts: tuple[Part, ...]
    sections: tuple[SectionResult, ...]

    _TABLES = ("rules", "changes")

    @classmethod
    def _upgraded(cls, document: Document, source: object) -> Document:
        """Each section has a version of its own."""
        document = super()._upgraded(document, source)
        with parsing(source, cls._WRITTEN_BY):
            sections = [(SECTION_CLASSES[each["kind"]], each) for each in document["sections"]]
        return document | {"sections": [kind._upgraded(each, source) for kind, each in sections]}

    @property
    def rules(self) -> "pd.DataFrame":
        """Each rule with its limit, its status, the reason and its section."""
        return frame(SectionRule, self.rule_records)

    @property
    def changes(self) -> "pd.DataFrame":
        """The groups' figures that changed beyond chance since the baseline."""
        moved = [(p.title, each) for p in self.parts if p.change for each in p.change.groups]
        attributes = dict.fromkeys(name for one in self.sections for name in one.settings.sensitive)
        table = group_frame(Moved, [each for _, each in moved], [*attributes])
        table.insert(0, "section", [title for title, _ in moved], allow_duplicates=True)
        return table

    def _each(self) -> list[tuple[Part, SectionResult]]:
        return list(zip(self.parts, self.sections, strict=True))

    def _settings(self) -> About:
        return About(about=self.about)

    def _ruling(self) -> Ruling:
        lines = zip(self.rule_records, rule_lines(self.rule_records), strict=True)
        return Ruling(self.verdict, [(f"{r.section}, {a}", b, c) for r, (a, b, c) in lines])

    def _metrics(self) -> Metrics:
        metrics: Metrics = {}
        for part, section in self._each():
            metrics |= {(part.title, *key): value for key, value in section._metrics().items()}
            if part.change and part.change.overall:
                change = part.change.overall.standardized_gap
                metrics |= change.metrics(part.title, "standardized_gap_change")
        return metrics

    def _summary(self) -> Sequence[Block]:
        from jointfair._plan.report import summary

        return summary(self)

    def _report(self) -> Report:
        from jointfair._plan.report import report

        return report(self)

    def _charts(self) -> Mapping[str, Chart]:
        return {
            f"{k}/{name}": chart
            for k, section in enumerate(self.sections, start=1)
            for name, chart in section._charts().items()
        }
