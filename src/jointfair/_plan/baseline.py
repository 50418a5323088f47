"""A run against a saved one.

A saved run has no rows to pair with, so the two count as independent samples. Where they are of the
same people the intervals are too wide, never too narrow.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from jointfair._audit.result import AuditResult
from jointfair._compare.differences import (
    Pair,
    differences_of,
    increase_rule,
    lead_of,
    measured,
)
from jointfair._compare.paired import Correlations, Key
from jointfair._compare.result import Comparison
from jointfair._errors import option
from jointfair._impact.result import ImpactResult
from jointfair._inference.replicate_game import SHAPLEY
from jointfair._plan.change_words import other_settings
from jointfair._plan.figures import moved, of_impacts, of_performances
from jointfair._plan.kinds import KINDS
from jointfair._plan.result import SECTION_CLASSES, Change, Moved, PlanResult, SectionResult
from jointfair._plan.settings import Step, located
from jointfair._schema.kinds import result_of
from jointfair._schema.source import DataSource
from jointfair._schema.stored import read_bytes
from jointfair._schema.verdicts import Rule

# Two sections answer the same question if they agree on these. The score's name may differ.
_QUESTION = (
    "sensitive",
    "control",
    "adjust",
    "linear",
    "relative",
    "proxy",
    "outcome",
    "threshold",
    "lower_is_better",
    "positive",
    "confidence_level",  # or the two runs' intervals could not be combined
)
# These choose among several such sections, and the report names those that differ.
_LIKENESS = ("score", "where", "weight", "count", "cluster", "bins", "missing", "min_cell")


@dataclass(frozen=True)
class Saved:
    source: DataSource
    sections: dict[str, SectionResult]  # by title


def saved_run(baseline: Any) -> Saved:
    """From a plan's result or a single one, or from the JSON of either."""
    classes = (PlanResult, *SECTION_CLASSES.values())
    if not isinstance(baseline, classes):
        with located(option("baseline")):
            baseline = result_of(read_bytes(baseline), baseline, classes)
    if isinstance(baseline, PlanResult):
        return Saved(baseline.source, {part.title: one for part, one in baseline._each()})
    return Saved(baseline.source, {KINDS[baseline.__struct_config__.tag].title: baseline})


def changes_since(
    saved: Saved | None, steps: Sequence[Step], sections: Sequence[SectionResult]
) -> tuple[list[Change | None], list[list[Rule]], tuple[str, ...]]:
    """Each section's change and its `max_increase` rule, and the saved titles that are left."""
    changes: list[Change | None] = [None] * len(steps)
    left = dict(saved.sections) if saved else {}
    earlier: dict[int, SectionResult] = {}
    if saved is not None:
        earlier = {k: left.pop(title) for k, title in _counterparts(saved, steps, sections).items()}
        changes = [
            _change(earlier[k], section) if k in earlier else Change(_why_not(saved, section))
            for k, section in enumerate(sections)
        ]
    rules = [
        []
        if step.max_increase is None
        else [_increase(changes[k], earlier.get(k), sections[k], step.max_increase)]
        for k, step in enumerate(steps)
    ]
    return changes, rules, tuple(left)


def _differing(a: SectionResult, b: SectionResult, names: Sequence[str]) -> list[str]:
    return [name for name in names if _meaning(a, name) != _meaning(b, name)]


def _meaning(section: SectionResult, name: str) -> object:
    """A setting, without the order of a list where that does not count."""
    settings = vars(section.settings)
    value: Any = settings.get(name)
    if name in ("control", "adjust", "where"):
        return {*(value or ())}
    if name in ("positive", "missing"):
        return {None if k == settings["score"] else k: {*each} for k, each in value.items()}
    return value


def _counterparts(
    saved: Saved, steps: Sequence[Step], sections: Sequence[SectionResult]
) -> dict[int, str]:
    """For each section that has one, the title of the likest saved one. Each is used once."""
    candidates = sorted(
        (len(_differing(old, new, _LIKENESS)), title != step.title, k, title)
        for k, (step, new) in enumerate(zip(steps, sections, strict=True))
        for title, old in saved.sections.items()
        if type(old) is type(new) and not _differing(old, new, _QUESTION)
    )
    paired: dict[int, str] = {}
    for *_, k, title in candidates:
        if k not in paired and title not in paired.values():
            paired[k] = title
    return paired


def _why_not(saved: Saved, section: SectionResult) -> str:
    others = [one for one in saved.sections.values() if type(one) is type(section)]
    fewest = min((_differing(one, section, _QUESTION) for one in others), key=len, default=[])
    return f"it was run with {other_settings(fewest)}" if fewest else "it has no such section"


def _change(earlier: SectionResult, later: SectionResult) -> Change:
    others = _differing(earlier, later, _LIKENESS)
    if isinstance(earlier, AuditResult) and isinstance(later, AuditResult):
        before, after, change = [*measured(earlier)], [*measured(later)], _of_audits(earlier, later)
        compared = len({*before} & {*after})
    elif isinstance(later, Comparison):
        return Change("a comparison sets only its own audits against each other")
    else:
        figures_of: Any = of_impacts if isinstance(later, ImpactResult) else of_performances
        old, new = figures_of(earlier, later)
        change, compared = Change(groups=moved(old, new)), len(old.keys() & new.keys())
        before, after = (
            [key for name in each for key in (name.group, name.against) if key]
            for each in (old, new)
        )
        against = {name.group: name.against for name in old}
        turned = (against.get(k.group, k.against) != k.against or k.against in against for k in new)
        others += ["reference"] * any(turned)
    return replace(
        change,
        earlier_verdict=earlier.verdict,
        other_settings=tuple(others),
        compared=compared,
        new=_only(after, before),
        gone=_only(before, after),
    )


def _only(these: list[Key], others: list[Key]) -> tuple[dict[str, str], ...]:
    known = set(others)
    return tuple(dict(key) for key in dict.fromkeys(these) if key not in known)


def _of_audits(earlier: AuditResult, later: AuditResult) -> Change:
    same, lead = earlier.data.hash == later.data.hash, lead_of([earlier, later])
    alike = Correlations(np.ones(SHAPLEY.start + len(later.attribute_records)), 1.0, 1.0)
    pair = Pair(("the baseline", "this run"), earlier, later, alike if same else Correlations())
    (overall,) = differences_of([pair], lead, later.settings.confidence_level)
    measure = "distance from the average" + " in standard deviations" * (lead != "gap")
    groups = tuple(
        Moved(
            each.levels,
            measure,
            each.earlier_shift,
            each.later_shift,
            each.estimate,
            each.low,
            each.high,
            each.worse,
            unit="points" if lead == "gap" and later.in_rates else "plain",
        )
        for each in overall.groups
    )
    return Change(overall=replace(overall, groups=()), same_data=same, groups=groups)


def _increase(
    change: Change | None, earlier: SectionResult | None, later: SectionResult, limit: float
) -> Rule:
    if change is None or change.overall is None:
        why = "none was given" if change is None else change.not_compared
        return Rule("max_increase", limit, "inconclusive", f"No baseline was compared: {why}.")
    assert isinstance(earlier, AuditResult) and isinstance(later, AuditResult)
    audits = {change.overall.earlier: earlier, change.overall.later: later}
    return increase_rule([change.overall], limit, audits)
