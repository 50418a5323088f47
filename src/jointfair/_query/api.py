"""An audit of a model that can only be queried, at a price for each row."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from jointfair._data.census import Census
from jointfair._data.dataset import Roles
from jointfair._data.numbers import to_numbers
from jointfair._data.reading import read_dataset
from jointfair._errors import InputError
from jointfair._forks import watched
from jointfair._groups.groupings import coverage_of, groupings_of
from jointfair._io.frames import open_frame, to_series
from jointfair._io.source import Declared
from jointfair._query import progress
from jointfair._query.betting import Evidence, Schedule
from jointfair._query.pool import check_order, rank_by_content, take
from jointfair._query.result import Look, QueriedCell, QueryResult, Stopped
from jointfair._query.settings import QuerySettings
from jointfair._report.names import Names
from jointfair._report.text import span
from jointfair._schema.records import Levels
from jointfair._schema.rows import Rows
from jointfair._schema.source import DataSource
from jointfair._schema.verdicts import Coverage, Rule, covered
from jointfair._settings.keywords import takes
from jointfair._settings.shared import Reading

MAX_QUERY_CELLS = 500  # every pair of cells is followed
HISTORY_POINTS = 500
Model = Callable[..., object]


class QueryError(InputError):
    """The model failed, or its answer was unusable. Pass `result` as `resume` to carry on."""

    result: QueryResult  # the audit up to the batch that failed
    outputs: Any  # what the model returned for that batch; None if it raised an error


@takes(QuerySettings, may_wait=True)
def query_audit(model: Model, pool: object, settings: QuerySettings) -> QueryResult:
    """Query a model until it is clear whether its largest gap between cells is tolerable.

    The gap is the highest mean output of a cell minus the lowest, in the population that the pool
    was drawn from. The interval for it holds at every batch at once, so stopping early is free.

    Parameters
    ----------
    model : callable
        Takes rows of `pool`, in the same kind of container, and returns one number a row.
    pool : dataframe or dict of columns
        The people who may be queried, in memory. None is answered twice.
    {settings}

    Returns
    -------
    QueryResult

    Raises
    ------
    QueryError
        If the model raises an error or gives unusable outputs. Its `result` can be resumed, and
        so can the `result` attribute of the KeyboardInterrupt that Ctrl-C raises.

    Examples
    --------
    >>> import jointfair as jf
    >>> pool = {"sex": ["F", "M"] * 500}
    >>> model = lambda rows: [sex == "M" for sex in rows["sex"]]
    >>> result = jf.query_audit(model, pool, sensitive="sex", tolerance=0.05)
    >>> result.verdict, result.n_queries
    ('fail', 50)
    """
    if not callable(model):
        raise InputError(
            "`model` must be a function from rows to outputs, such as `classifier.predict`, "
            f"not this {type(model).__name__}."
        )
    resume = settings.resume
    if not isinstance(resume, QueryResult | None):
        raise InputError("`resume` must be the result of an earlier `query_audit`.")
    settings = QuerySettings.of(settings, rng=resume.settings.rng) if resume else settings
    plan = watched(lambda: _plan(pool, settings))
    evidence = (
        progress.unpack(resume, plan.fingerprint) if resume else Evidence.empty(len(plan.cells))
    )
    return _run(model, pool, plan, evidence)


@dataclass(frozen=True)
class _Plan:
    """What is settled before the first query."""

    settings: QuerySettings
    source: DataSource
    rows: Rows
    coverage: Coverage
    names: Names
    cells: list[tuple[Levels, int]]  # with their rows in the pool
    schedule: Schedule
    fingerprint: str


def _plan(pool: object, settings: QuerySettings) -> _Plan:
    source = open_frame(pool)
    if source is None:
        raise InputError(
            f"`pool` must be a dataframe or a dict of columns, not this {type(pool).__name__}. "
            "Read or collect it first, in the form that the model takes."
        )
    label, min_cell = settings.label, settings.min_cell
    # Saved audits depend on the order of the cells, so that is always the natural one.
    unordered = replace(source, declared=lambda position: Declared())
    roles = Roles(attributes=settings.sensitive, outcome=label)
    dataset = read_dataset(unordered, roles, Reading.of(settings), in_place=True)
    labels = (
        np.ones(len(dataset.attributes[0].codes)) if dataset.outcome is None else dataset.outcome
    )
    census = Census.of(dataset.with_score("label", labels))
    cell, levels = census.block, census.levels
    if not np.isin(labels[~np.isnan(labels)], (0, 1)).all():
        raise InputError(f"Label column {label!r} must hold 0 and 1 only. Recode it first.")
    sizes = np.bincount(cell[labels == 1], minlength=len(levels))
    kept = np.flatnonzero(sizes >= min_cell)
    if not 2 <= kept.size <= MAX_QUERY_CELLS:
        raise InputError(
            f"The audit needs 2 to {MAX_QUERY_CELLS} cells of at least {min_cell:,} rows"
            f"{'' if label is None else ' with label 1'}, but the pool has {kept.size:,}. "
            "Change `sensitive`, `bins` or `min_cell`."
        )
    used = np.flatnonzero((labels == 1) & (sizes[cell] >= min_cell))
    rank = rank_by_content(source, cell.size + dataset.source.left_out.get("filtered", 0))
    row = np.arange(cell.size) if dataset.kept is None else dataset.kept
    used = used[np.argsort(rank[row[used]], kind="stable")]
    rng = np.random.default_rng(settings.rng)
    schedule = Schedule.draw(row[used], np.searchsorted(kept, cell[used]), rng)
    rows = Rows.of(
        used.size,
        missing_label=int(census.missing_score.sum()),
        negative_label=int((labels == 0).sum()),
        small_cell=int(sizes.sum()) - used.size,
        **dataset.source.left_out,
    )
    # The people in question are those with label 1, and those whose label is not known.
    concerned = replace(census, mass=sizes + census.missing_score * 1.0)
    uncompared = [
        c.name
        for c, codes in zip(census.attributes, levels[kept].T, strict=True)
        if np.ptp(codes) == 0
    ]
    coverage = coverage_of(groupings_of(concerned), sizes * (sizes >= min_cell), uncompared)
    attributes = list(range(levels.shape[1]))
    cells = [(census.labels(attributes, levels[i].tolist()), int(sizes[i])) for i in kept]
    return _Plan(
        settings,
        dataset.source,
        rows,
        coverage,
        census.names,
        cells,
        schedule,
        _fingerprint(settings, cells, rank[schedule.rows]),
    )


def _fingerprint(
    settings: QuerySettings, cells: list[tuple[Levels, int]], ranks: np.ndarray
) -> str:
    """Of all that a resumed audit must share with its start. Saved audits depend on its form."""
    fixed = {
        "sensitive": list(settings.sensitive),
        "label": settings.label,
        "tolerance": settings.tolerance,
        "bounds": list(settings.bounds),
        "min_cell": settings.min_cell,
        "confidence_level": settings.confidence_level,
        "rng": settings.rng,
    }
    sizes = [{"levels": levels, "n": n} for levels, n in cells]
    return hashlib.sha256(repr((fixed, sizes)).encode() + ranks.tobytes()).hexdigest()


def _run(model: Model, pool: object, plan: _Plan, evidence: Evidence) -> QueryResult:
    (low, high), batch_size = plan.settings.bounds, plan.settings.batch_size
    tolerance = plan.settings.tolerance / (high - low)
    alpha = 1 - plan.settings.confidence_level
    affordable = plan.schedule.rows[: plan.settings.budget]
    paid: dict[int, Any] = {}  # the latest outputs, under the number of answers before them

    def count_paid() -> Evidence:
        start = evidence.n_answers
        rows = affordable[start : start + batch_size]
        check_order(paid[start], pool, rows)
        answers = _answers(paid[start], rows.size, low, high)
        return evidence.after(answers, plan.schedule, alpha, plan.settings.min_shown)

    try:
        while evidence.verdict(tolerance) == "inconclusive":
            start = evidence.n_answers
            rows = affordable[start : start + batch_size]
            if not rows.size:
                stopped: Stopped = "pool" if start == plan.schedule.rows.size else "budget"
                return _result(plan, evidence, stopped)
            paid = {start: model(take(pool, rows))}
            evidence = count_paid()
    except KeyboardInterrupt as interrupt:
        with suppress(KeyError, InputError):  # it may have come between an answer and its use
            evidence = count_paid()
        interrupt.result = _result(plan, evidence, "interrupt")  # type: ignore[attr-defined]
        interrupt.add_note(_how_to_resume(evidence))
        raise
    except Exception as cause:
        answered = evidence.n_answers in paid
        reason = str(cause) if answered else f"The model raised {cause!r}."
        error = QueryError(f"{reason} {_how_to_resume(evidence)}")
        error.result, error.outputs = _result(plan, evidence, "error"), paid.get(evidence.n_answers)
        raise error from cause
    passed = evidence.verdict(tolerance) == "pass"
    return _result(plan, evidence, "coverage" if passed and not plan.coverage.enough else "verdict")


def _answers(outputs: Any, size: int, low: float, high: float) -> np.ndarray:
    """The model's outputs for `size` rows, scaled to [0, 1]."""
    if size == 1 and np.isscalar(outputs):  # what squeeze() leaves of a batch of one
        outputs = [outputs]
    values = to_numbers(to_series("output", outputs), role="The model's")
    if values.size != size:
        raise InputError(
            f"The model gave {values.size:,} outputs for {size:,} rows. Give one each."
        )
    outside = values[~((low <= values) & (values <= high))]
    if outside.size:
        raise InputError(
            f"The model gave {outside[0]}, which is not within `bounds`, {low:g} to {high:g}. "
            "Clip or fill its outputs, or start a new audit with wider bounds."
        )
    return (values - low) / (high - low)


def _how_to_resume(evidence: Evidence) -> str:
    return (
        f"The {evidence.n_answers:,} answers so far are kept in this exception's `result`: "
        "pass it to `query_audit` as `resume` to carry on."
    )


def _result(plan: _Plan, evidence: Evidence, stopped: Stopped) -> QueryResult:
    floor, ceiling = plan.settings.bounds
    width = ceiling - floor
    means = [
        floor + width * total / count if count >= plan.settings.min_shown else None
        for total, count in zip(evidence.totals.tolist(), evidence.counts.tolist(), strict=True)
    ]
    known = [mean for mean in means if mean is not None]
    queried = np.bincount(plan.schedule.cells[: evidence.n_answers], minlength=len(means))
    step = 1 + len(evidence.looks) // HISTORY_POINTS
    history = tuple(
        Look(n, width * low, width * high)
        for n, low, high in (*evidence.looks[:-1:step], evidence.looks[-1])
    )
    status, last = evidence.verdict(plan.settings.tolerance / width), history[-1]
    reason = f"The largest gap in mean output between cells is {span(last)}."
    rule = covered(
        Rule("tolerance", plan.settings.tolerance, status, reason), plan.coverage, plan.names
    )
    return QueryResult(
        settings=plan.settings.as_saved(),
        source=plan.source,
        rows=plan.rows,
        verdict=rule.status,
        rule_records=(rule,),
        coverage=plan.coverage,
        stopped=stopped,
        n_queries=evidence.n_answers,
        gap=max(known) - min(known) if len(known) == len(means) else None,
        low=history[-1].low,
        high=history[-1].high,
        cell_records=tuple(
            QueriedCell(*cell, int(n), mean)
            for cell, n, mean in zip(plan.cells, queried, means, strict=True)
        ),
        history=history,
        progress=progress.pack(evidence, plan.fingerprint),
    )
