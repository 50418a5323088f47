"""Several audits under one coding, and the differences between them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from jointfair._audit.assembly import Audit, run_audit
from jointfair._audit.settings import AuditSettings
from jointfair._compare.accuracy import accuracy_of
from jointfair._compare.differences import Pair, differences_of, increase_rule, lead_of
from jointfair._compare.paired import Correlations, Errors, with_row_piles
from jointfair._compare.result import Comparison, Standing
from jointfair._compare.settings import CompareSettings
from jointfair._core.codes import combine, members
from jointfair._data.clusters import piles_of
from jointfair._data.cohort import Cohort
from jointfair._data.dataset import Dataset
from jointfair._data.labels import fold, to_label
from jointfair._errors import InputError, did_you_mean, option
from jointfair._inference.p_values import p_value
from jointfair._limits import MAX_SLICES, rejects
from jointfair._report.text import listing
from jointfair._schema.source import DataSource
from jointfair._schema.verdicts import Rule, overall
from jointfair._threads import tracked

Unit = tuple[str, str | None]  # a score, and a slice


def compare_dataset(dataset: Dataset, settings: CompareSettings) -> Comparison:
    if dataset.identity is not None:  # one set of piles, so that the same people are paired
        blocks = combine([column.codes for column in dataset.grouping])[1]
        dataset = replace(dataset, piles=piles_of(dataset.identity, len(blocks)))
    shared_people = dataset.piles is not None
    slices = _slice_labels(dataset)
    baseline = _baseline(settings, slices)
    if len(settings.score) > 1:
        absent = np.logical_or.reduce([np.isnan(column) for column in dataset.scores.values()])
        if absent.any():
            dataset = replace(
                dataset, scores={k: np.where(absent, np.nan, v) for k, v in dataset.scores.items()}
            )
    whole, dataset = dataset, replace(dataset, outcome=None)
    if len(settings.score) > 1 and not shared_people:
        dataset = with_row_piles(dataset, settings.rng)
    audits, skipped = _audit_each(dataset, slices, settings)

    def label(unit: Unit) -> str:
        return _label(unit, settings)

    @cache
    def errors(unit: Unit) -> Errors:
        return Errors.of(audits[unit], settings.grid, settings.rng)

    def pair(earlier: Unit, later: Unit) -> Pair:
        paired = dataset.piles is not None and (shared_people or earlier[1] == later[1])
        correlations = Correlations.of(errors(earlier), errors(later)) if paired else Correlations()
        return Pair(
            (label(earlier), label(later)),
            audits[earlier].result,
            audits[later].result,
            correlations,
        )

    missing = dataset.by and dataset.by.coding.missing
    dated = [one for k, one in enumerate(slices) if k != missing]
    steps, spans = _pairs(list(audits), dated, baseline, settings)
    results = {label(unit): audit.result for unit, audit in audits.items()}
    lead = lead_of(list(results.values()))
    differences = differences_of(
        [pair(*ends) for ends in steps + spans], lead, settings.confidence_level
    )
    judged = [unit for unit in audits if baseline is None or baseline not in unit]
    standings = _standings(audits, judged, settings)
    rules = _rules({label(unit): standings[unit] for unit in judged}, skipped)
    if settings.max_increase is not None:
        rule = increase_rule(differences, settings.max_increase, results)
        rules.append(_unless_skipped(rule, skipped))
    accuracy = None
    if whole.outcome is not None:
        entries = dict(zip(slices, _entries(whole), strict=True))
        accuracy = accuracy_of(
            whole,
            {label(unit): (unit[0], entries[unit[1]]) for unit in audits},
            [(each.earlier, each.later) for each in differences],
            settings.confidence_level,
            settings.min_shown,
        )
    return Comparison(
        accuracy_record=accuracy,
        clustered=shared_people,
        settings=settings.as_saved(bins=next(iter(results.values())).settings.bins),
        source=dataset.source,
        by=settings.by,
        lead=lead,
        audits=results,
        standings={label(unit): standing for unit, standing in standings.items()},
        skipped=skipped,
        difference_records=tuple(differences[: len(steps)]),
        drift=tuple(differences[len(steps) :]),
        verdict=overall(rule.status for rule in rules),
        rule_records=tuple(rules),
    )


def _label(unit: Unit, settings: CompareSettings) -> str:
    score, part = unit
    return score if part is None else part if len(settings.score) == 1 else f"{score}, {part}"


def _slice_labels(dataset: Dataset) -> list[str | None]:
    if dataset.by is None:
        return [None]
    by = dataset.by.coding
    if not 2 <= len(by.labels) <= MAX_SLICES:
        raise InputError(
            f"{option('by')} needs from 2 to {MAX_SLICES} slices, and {by.name!r} has "
            f"{len(by.labels):,}. Choose another column, or band it with {option('bins')}."
        )
    return list(by.labels)


def _baseline(settings: CompareSettings, slices: list[str | None]) -> str | None:
    """The score or the slice that the setting names."""
    if (wanted := settings.baseline) is None:
        return None
    choices = [
        *settings.score[: len(settings.score) * (len(settings.score) > 1)],
        *filter(None, slices),
    ]
    for choice in (
        *(c for c in choices if c == wanted),
        *(c for c in choices if fold(c) == fold(to_label(wanted))),
    ):
        return choice
    raise InputError(
        f"{option('baseline')} must be one of the scores or slices ({listing(choices)}), not "
        f"{wanted!r}.{did_you_mean(wanted, choices)}"
    )


def _entries(dataset: Dataset) -> list[np.ndarray]:
    """Of each slice."""
    if (by := dataset.by) is None:
        return [np.arange(len(dataset.grouping[0].codes))]
    return members(by.codes, len(by.coding.labels))


def _parts(dataset: Dataset) -> Iterator[Dataset]:
    if dataset.by is None:
        return iter([dataset])
    unsliced = replace(dataset, by=None, source=DataSource.today(dataset.source.name))
    return map(unsliced.take, _entries(dataset))


def _audit_each(
    dataset: Dataset, slices: list[str | None], settings: CompareSettings
) -> tuple[dict[Unit, Audit], dict[str, str]]:
    """The audits, and why each other one could not be made."""
    audits, skipped = {}, {}
    for name, part in zip(slices, tracked(_parts(dataset), len(slices), "Slices"), strict=True):
        for score in settings.score:
            try:
                cohort = Cohort.of(part.with_score(score), settings.min_cell)
                audits[score, name] = run_audit(cohort, AuditSettings.of(settings, score=score))
            except InputError as error:
                if name is None:
                    raise
                skipped[_label((score, name), settings)] = str(error)
    if len({name for _, name in audits}) < min(len(slices), 2):
        label, reason = next(iter(skipped.items()))
        raise InputError(
            f"Fewer than two slices of {settings.by!r} can be audited. In {label!r}: {reason}"
        )
    return audits, skipped


def _pairs(
    audited: list[Unit], slices: list[str | None], baseline: str | None, settings: CompareSettings
) -> tuple[list[tuple[Unit, Unit]], list[tuple[Unit, Unit]]]:
    """Each against the baseline or else against the one before; then the first against the last."""
    if baseline is not None:
        bases = [
            (baseline, part) if baseline in settings.score else (score, baseline)
            for score, part in audited
        ]
        steps = [
            (base, unit)
            for base, unit in zip(bases, audited, strict=True)
            if base != unit and base in audited
        ]
        if not steps:
            raise InputError(f"The baseline, {baseline!r}, could not be audited.")
        return steps, []
    steps = [(a, b) for a, b in pairwise(audited) if a[1] == b[1]]
    series = [
        [unit for unit in audited if unit[0] == score and unit[1] in slices]
        for score in settings.score
    ]
    steps += [ends for units in series for ends in pairwise(units)]
    return steps, [(units[0], units[-1]) for units in series if len(units) > 2]


def _standings(
    audits: dict[Unit, Audit], judged: list[Unit], settings: CompareSettings
) -> dict[Unit, Standing]:
    """What each audit shows, allowing for there being several."""
    evidence = [
        one.analysis.evidence for one in audits.values() if one.analysis.evidence is not None
    ]
    # Audits may share a random stream, so each one's draws are taken in another order.
    rolled = [np.append(own[0], np.roll(own[1:], k)) for k, own in enumerate(evidence)]
    largest, standings = np.max(rolled, axis=0) if rolled else None, {}
    for k, (unit, audit) in enumerate(audits.items()):
        p = None if largest is None else float(p_value(largest, rolled[k][0]))
        groups = audit.result.cell_records + audit.result.level_records
        least = min(
            (group.p_adjusted for group in groups if group.p_adjusted is not None), default=1
        )
        rules = audit.judge.judge(len(judged)).rules if unit in judged else ()
        standings[unit] = Standing(
            p_adjusted=p,
            disparity=p is not None and bool(rejects(p, settings.confidence_level)),
            group_differs=bool(rejects(least * len(audits), settings.confidence_level)),
            verdict=overall(rule.status for rule in rules),
            rules=rules,
        )
    return standings


def _rules(standings: dict[str, Standing], skipped: dict[str, str]) -> list[Rule]:
    """Each rule over all the audits that are judged."""
    rules = []
    for each in zip(*(standing.rules for standing in standings.values()), strict=True):
        status = overall(rule.status for rule in each)
        assert status is not None
        which = [
            (label, rule)
            for label, rule in zip(standings, each, strict=True)
            if rule.status == status
        ]
        (label, first), labels = which[0], listing((label for label, _ in which), 4)
        reason = f"For {labels}. {f'In {label}: ' * (len(which) > 1)}{first.reason}"
        rules.append(_unless_skipped(Rule(first.rule, first.limit, status, reason), skipped))
    return rules


def _unless_skipped(rule: Rule, skipped: dict[str, str]) -> Rule:
    """A slice that nobody could audit has not passed."""
    if rule.status != "pass" or not skipped:
        return rule
    return Rule(
        rule.rule,
        rule.limit,
        "inconclusive",
        f"{listing(skipped, 4)} could not be audited. The others pass.",
    )
