"""Which data a result is about, and how a report says so."""

import datetime
import re
from collections.abc import Iterator, Sequence

from jointfair._report.blocks import Block, Facts, Heading, Table
from jointfair._report.text import count, listing
from jointfair._schema.records import ColumnCoding, Count, Record
from jointfair._settings.fields import Settings

_MOST_LABELS = 40
PEOPLE = (
    "person|customer|client|user|member|patient|employee|subject|respondent|applicant|borrower|"
    "student|worker"
)


class Filter(Record, frozen=True):
    condition: str
    removed: Count  # of the rows that the conditions before it kept


class DataSource(Record, frozen=True):
    name: str | None = None  # a file's, without its folder
    date: str | None = None  # of the analysis
    filters: tuple[Filter, ...] = ()

    @classmethod
    def today(cls, name: str | None, filters: Sequence[Filter] = ()) -> "DataSource":
        return cls(name, datetime.date.today().isoformat(), tuple(filters))

    @property
    def left_out(self) -> dict[str, int]:
        """For `Rows`."""
        return {"filtered": sum(each.removed for each in self.filters)} if self.filters else {}

    def sentence(self) -> str:
        conditions = listing(
            (f"{each.condition} (removed {each.removed:,})" for each in self.filters), 12
        )
        return f"Kept only rows with {conditions}." * bool(self.filters)


def provenance(
    source: DataSource,
    coding: Sequence[ColumnCoding],
    settings: Settings,
    more: Sequence[tuple[str, str]],
) -> Iterator[Block]:
    """The filters, the coding and every setting, under the name that would set it again."""
    if source.filters:
        yield Table(
            [
                ["Filter, in turn", "Rows removed"],
                *([f.condition, f"{f.removed:,}"] for f in source.filters),
            ]
        )
    if coding:
        yield Heading("Coding")
        yield Facts(
            [
                (column.name + " (control)" * (column.role == "control"), _levels(column))
                for column in coding
            ]
        )
    named = [
        ("seed (rng)" if name == "rng" else name, _setting(value))
        for name, value in settings.saved().items()
    ]
    yield from (
        Heading("Settings"),
        Facts([*((name, value) for name, value in named if value), *more]),
    )


def _levels(column: ColumnCoding) -> str:
    text = f"{count(len(column.labels), 'level')}: {' · '.join(column.labels[:_MOST_LABELS])}"
    text += " · …" * (len(column.labels) > _MOST_LABELS)
    for label, spellings in list(column.merged.items())[:_MOST_LABELS]:
        text += f". Merged into {label}: {listing(f'“{each}”' for each in spellings)}"
    return text


def _setting(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_setting(entry) or 'none'}" for name, entry in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_setting, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def counted_as_one(settings: Settings, role: str = "score") -> str:
    """The file's own values that `positive` turned into 1 in this role's column, if it did."""
    score, positive = getattr(settings, role, ""), getattr(settings, "positive", None) or {}
    values = positive.get(score, ())
    if positive and not values:
        from jointfair._io.source import matches  # only now, as it loads Polars

        values = next((own for name, own in positive.items() if matches([score], name)), ())
    return " or ".join(value or "blank" for value in values)


def independence(settings: Settings, clusters: int | None) -> str:
    """What the tests assume of the rows."""
    cluster, counted = (getattr(settings, name, None) for name in ("cluster", "count"))
    if clusters:
        unit = ("person", "people") if re.search(PEOPLE, str(cluster).lower()) else ("cluster",)
        by = f", by {cluster}" * bool(cluster)
        return (
            f"The rows are of {count(clusters, *unit)}{by}, and only those are taken to be "
            "independent."
        )
    if counted:
        return f"Each row stands for as many different people as its {counted} says."
    if cluster is False:
        return "Rows are taken to be independent, as asked."
    return "Each row is taken to be a different person."
