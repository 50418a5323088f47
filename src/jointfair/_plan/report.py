"""A plan's report: one first page for all its sections, then each section's own report."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from jointfair._data.dataset import Roles
from jointfair._plan.change_words import change_rows, change_sentences
from jointfair._plan.result import PlanResult
from jointfair._report.blocks import (
    MOST_ROWS,
    Block,
    Bullets,
    Facts,
    Finding,
    Heading,
    Report,
    Section,
    Table,
    Text,
    first_rows,
)
from jointfair._report.text import listing

_FIRST_PAGE_ROWS = 5


def summary(plan: PlanResult) -> list[Block]:
    blocks: list[Block] = [Heading(plan.title), plan._ruling()]
    reports = [section._report() for section in plan.sections]
    for k, ((part, section), own) in enumerate(zip(plan._each(), reports, strict=True), start=1):
        blocks += [Heading(f"{k}. {part.title}"), *_findings(own.overview)]
        blocks += [Text.of(*change_sentences(part, section))]
    return [*blocks, *_scope(plan, reports)]


def report(plan: PlanResult) -> Report:
    reports = [section._report() for section in plan.sections]
    roles = [Roles.of(section.settings) for section in plan.sections]
    about = plan._about(
        ("Score", listing(dict.fromkeys(name for each in roles for name in each.scores))),
        (
            "Groups by",
            listing(dict.fromkeys(name for each in roles for name in each.attributes), 12),
        ),
    )
    if plan.baseline:
        name, date = plan.baseline.name, plan.baseline.date
        about.append(
            ("Baseline", (name or "an earlier run") + f", analysed on {date}" * bool(date))
        )
    overview: list[Block] = [plan._ruling()]
    sections = []
    for k, ((part, section), own) in enumerate(zip(plan._each(), reports, strict=True), start=1):
        rows = change_rows(part, section)
        overview += [
            Heading(f"{k}. {part.title}"),
            *_findings(own.overview),
            Text.of(*change_sentences(part, section)),
            Table(rows[: _FIRST_PAGE_ROWS + 1], 2, note="More follow below." * _overflows(rows)),
        ]
        facts = Facts([pair for pair in own.about if pair not in about])
        opening = [Text(own.title), facts, *own.overview]
        sections.append(Section(f"{k}. {part.title}", opening, part=True))
        if _overflows(rows):
            table = first_rows(rows[: MOST_ROWS + 1], len(rows) - 1, 2)
            sections.append(Section("What changed since the baseline?", [table]))
        sections += [replace(each, part=False) for each in own.sections]
    return Report(plan.title, about, [*overview, *_scope(plan, reports)], sections)


def _scope(plan: PlanResult, reports: Sequence[Report]) -> list[Block]:
    return [
        Heading("What this does and does not cover"),
        Bullets([*_notes(plan), *_limits(reports)]),
    ]


def _overflows(rows: Sequence[Sequence[str]]) -> bool:
    return len(rows) > _FIRST_PAGE_ROWS + 1


def _findings(blocks: Sequence[Block]) -> list[Block]:
    """What a section says first: its cautions, its finding, and any list that goes on from that."""
    return [
        block
        for before, block in zip([None, *blocks], blocks, strict=False)
        if isinstance(block, Finding)
        or (isinstance(block, Text) and block.style == "caution")
        or (isinstance(block, Bullets) and isinstance(before, Finding))
    ]


def _sections(numbers: Iterable[int]) -> str:
    given = [str(k) for k in numbers]
    return f"section{'s' * (len(given) > 1)} {listing(given, 12)}"


def _notes(plan: PlanResult) -> Iterator[str]:
    judged, parts = {rule.section for rule in plan.rule_records}, dict(enumerate(plan.parts, 1))
    if plan.verdict is None:
        yield "The plan sets no rule, so there is no verdict."
    elif unjudged := [k for k, part in parts.items() if part.title not in judged]:
        yield f"The verdict says nothing of {_sections(unjudged)}, where no rule is set."
    for k, part in parts.items():
        if columns := [name for name in part.unused if name in ("control", "adjust", "proxy")]:
            yield f"Section {k} does not use the plan's {listing(columns)}."
    if plan.dropped:
        yield f"The baseline also had {listing(plan.dropped)}, which nothing here is set against."


def _limits(reports: Sequence[Report]) -> Iterator[str]:
    """The list that ends each section's first page, with what they all say given once."""
    said: dict[str, list[int]] = {}
    for k, own in enumerate(reports, start=1):
        for block in [each for each in own.overview if isinstance(each, Bullets)][-1:]:
            for item in dict.fromkeys(block.items):
                said.setdefault(item, []).append(k)
    for item, where in sorted(said.items(), key=lambda each: len(each[1]) < len(reports)):
        yield item if len(where) == len(reports) else f"{_sections(where).capitalize()}: {item}"
