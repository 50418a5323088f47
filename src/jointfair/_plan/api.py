"""Running a plan."""

from collections.abc import Sequence
from dataclasses import replace

from jointfair._data.selection import Selection
from jointfair._data.sharing import read_once, wanted_from
from jointfair._errors import InputError, option
from jointfair._forks import watched
from jointfair._io.columns import open_source
from jointfair._io.output import StrPath
from jointfair._io.source import Source
from jointfair._plan.baseline import Saved, changes_since, saved_run
from jointfair._plan.kinds import KINDS
from jointfair._plan.result import Part, PlanResult, SectionRule
from jointfair._plan.settings import Plan, Step, located, read_plan
from jointfair._schema.source import DataSource
from jointfair._schema.verdicts import overall
from jointfair._settings.shared import FileFormat, MaxIncrease


def run(
    plan: StrPath | Plan,
    *,
    data: object = None,
    baseline: "StrPath | PlanResult | None" = None,
    max_increase: float | None = None,
) -> PlanResult:
    """Run every section of a plan file on one reading of its data.

    Parameters
    ----------
    plan : path
        A TOML file, such as `init` writes. Its keys are the keywords of `audit`, `impact`,
        `performance` and `compare`.
    data : path, dataframe or dict of columns, optional
        In place of the plan's own `data`.
    baseline : path or result, optional
        An earlier run. The report then says what has changed since, group by group.
    max_increase : float, optional
        The most by which each audit's standardized gap may exceed the baseline's, in place of the
        plan's own limits.

    Raises
    ------
    InputError
        Before any work, if a key, a value or a column's name is wrong.
    """
    parsed = plan if isinstance(plan, Plan) else read_plan(plan)  # the command has read it
    saved = None if baseline is None else saved_run(baseline)
    if (limit := MaxIncrease(max_increase=max_increase).max_increase) is not None:
        if saved is None or not any(step.kind == "audit" for step in parsed.steps):
            raise InputError(
                f"{option('max_increase')} needs a {option('baseline')}, and an [[audit]] in the "
                "plan."
            )
        steps = (replace(s, max_increase=limit) if s.kind == "audit" else s for s in parsed.steps)
        parsed = replace(parsed, steps=tuple(steps))
    if data is None and parsed.data is None:
        raise InputError('The plan names no data. Add data = "FILE" at its top, or give --data.')
    return watched(lambda: _run(parsed, parsed.data if data is None else data, saved))


def _run(plan: Plan, data: object, saved: Saved | None) -> PlanResult:
    sections = []
    for step, source in zip(plan.steps, _sources(plan.steps, data), strict=True):
        with located(step.place):
            sections.append(KINDS[step.kind].function(source, **step.keywords))
    changes, increases, dropped = changes_since(saved, plan.steps, sections)
    rules = [
        SectionRule(rule.rule, rule.limit, rule.status, rule.reason, step.title)
        for step, section, own in zip(plan.steps, sections, increases, strict=True)
        for rule in (*section.rule_records, *own)
    ]
    return PlanResult(
        title=plan.title,
        about=plan.about,
        source=DataSource.today(sections[0].source.name),
        baseline=None if saved is None else saved.source,
        dropped=dropped,
        parts=tuple(
            Part(step.title, step.unused, change)
            for step, change in zip(plan.steps, changes, strict=True)
        ),
        sections=tuple(sections),
        verdict=overall(rule.status for rule in rules),
        rule_records=tuple(rules),
    )


def _sources(steps: Sequence[Step], data: object) -> list[Source]:
    """For each step. Those that read the file the same way, as a rule all, share one."""
    formats = [[vars(step.settings)[name] for name in FileFormat.fields()] for step in steps]
    sources = {}
    for first in {formats.index(each) for each in formats}:
        sharing = [step for step, own in zip(steps, formats, strict=True) if own == formats[first]]
        names = []
        for step in sharing:
            with located(step.place):
                names += Selection.of(step.roles.names, step.settings).names
        source, wanted = open_source(data, [*dict.fromkeys(names)], steps[first].settings), set()
        for step in sharing:
            with located(step.place):
                wanted |= wanted_from(source, step.roles, step.settings)
        sources[first] = read_once(source, wanted)
    return [sources[formats.index(each)] for each in formats]
