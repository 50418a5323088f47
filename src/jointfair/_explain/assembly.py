"""An audit of the score, and its joint disparity split over the features."""

from dataclasses import replace
from functools import partial, reduce

import numpy as np

from jointfair._audit.assembly import Audit, run_audit
from jointfair._audit.settings import AuditSettings
from jointfair._core.lattice import Lattice
from jointfair._core.parts import attribute_displacements
from jointfair._core.sorting import gather
from jointfair._data.cohort import Cohort
from jointfair._errors import InputError, option
from jointfair._explain.intervals import Parts, corrected_parts
from jointfair._explain.noise import Bootstrap
from jointfair._explain.ranks import Ranks
from jointfair._explain.reading import Inputs
from jointfair._explain.result import ExplainResult, Feature
from jointfair._explain.settings import ExplainSettings
from jointfair._explain.shifts import cell_shifts
from jointfair._explain.sums import Sums, adding_up, feature_sums
from jointfair._limits import MAX_WRITTEN_OUT
from jointfair._schema.records import Interval
from jointfair._threads import alongside

MAX_CELLS_BY_FEATURES = 2_000_000
MAX_PEOPLE_BY_FEATURES = 10 * MAX_WRITTEN_OUT


def run_explain(inputs: Inputs, settings: ExplainSettings) -> ExplainResult:
    dataset, names = inputs.dataset, inputs.contributions.names
    (score,), sensitive = dataset.scores, [column.name for column in dataset.attributes]
    cohort = Cohort.of(dataset, settings.min_cell)
    if len(cohort.census.codes) * len(names) > MAX_CELLS_BY_FEATURES:
        raise InputError(
            f"{len(cohort.census.codes):,} cells by {len(names):,} features is past the limit of "
            f"{MAX_CELLS_BY_FEATURES:,}. Use fewer attributes or controls, or add together the "
            "contributions that belong together."
        )
    people = _written_out(inputs)
    each = cohort if people is inputs else Cohort.of(people.dataset, settings.min_cell)
    rng = np.random.default_rng([settings.rng, *cohort.retained.rows[:8].tolist()])
    ranks = alongside(partial(Ranks.of, people, each, rng), len(people.dataset.score))
    audit = run_audit(cohort, AuditSettings.of(settings, score=score, sensitive=sensitive))
    table, sums, parts = _split(people, each, ranks(), audit, rng)
    plug_in = table.sum(axis=0)
    order = np.argsort(-np.abs(plug_in if parts is None else parts.values[:, 0]), kind="stable")
    return ExplainResult(
        source=audit.result.source,
        settings=settings.as_saved(bins=cohort.census.cuts, sensitive=tuple(sensitive)),
        model=inputs.model,
        positive_class=inputs.positive_class,
        method=inputs.contributions.method,
        link=inputs.link.name,
        misfit=inputs.link.misfit,
        feature_records=tuple(_feature(names[k], k, table, parts, audit) for k in order),
        cell_records=tuple(cell_shifts(each, sums, order, settings.min_shown)),
        audit=audit.result,
    )


def _split(
    inputs: Inputs, cohort: Cohort, ranks: Ranks, audit: Audit, rng: np.random.Generator
) -> tuple[np.ndarray, Sums, Parts | None]:
    """The (attributes, features) plug-in parts, the sums behind them, and the corrected parts."""
    sample, settings, joint = cohort.retained, audit.result.settings, audit.result.joint_record
    design, orders = sample.design, audit.analysis.sampled_orders
    lattice = Lattice.complete(design) if orders is None else Lattice.along(design, orders)
    factors = gather(attribute_displacements(ranks.steps, design, lattice), ranks.step)
    if len(ranks.steps.value) < len(ranks.step):  # tied rows divide their step by weight
        factors *= (ranks.share / ranks.steps.share[ranks.step])[:, None]
    moved, d = reduce(np.add, factors.T), factors.shape[1]

    bootstrap = Bootstrap(ranks) if settings.n_bootstrap and sample.variance else None
    pull = bootstrap.own_pull() if bootstrap and sample.tally else None
    factors = factors if pull is None else np.column_stack([factors, pull])
    sums = feature_sums(inputs, cohort, ranks, moved, factors)
    shapley = audit.analysis.exact.shapley
    table = np.where(shapley[:, None] > 0, adding_up(sums.plain[:d], shapley), 0.0)
    if bootstrap is None or joint.estimate is None or joint.low is None or joint.high is None:
        return table, sums, None
    noise = bootstrap.noise(sums, moved, pull, settings.n_bootstrap, rng)
    units = min(sample.clusters or sample.independent_rows.sum(), ranks.piles.count)
    whole = joint.estimate, joint.low, joint.high
    parts = corrected_parts(table.sum(axis=0), noise, whole, units, settings.confidence_level)
    return table, sums, parts


def _feature(name: str, k: int, table: np.ndarray, parts: Parts | None, audit: Audit) -> Feature:
    plug_in, joint = float(table[:, k].sum()), audit.result.joint_record.plug_in
    value = Interval.of(parts and parts.values[k] + 0.0)
    share = Interval(
        plug_in / joint if parts is None and joint and audit.analysis.rejected else None
    )
    if parts is not None and parts.shares is not None:
        share = Interval.of(parts.shares[k] + 0.0)
    return Feature(
        name,
        plug_in,
        value.estimate,
        value.low,
        value.high,
        share.estimate,
        share.low,
        share.high,
        named=parts is not None and bool(parts.named[k]),
        attributes=tuple(table[:, k].tolist()),
    )


def _written_out(inputs: Inputs) -> Inputs:
    """A row for each person of a table of counts, as each is resampled apart."""
    count, weight = inputs.dataset.count, inputs.dataset.weight
    if count is None:
        return inputs
    most = min(MAX_WRITTEN_OUT, MAX_PEOPLE_BY_FEATURES // len(inputs.contributions.names))
    if count.sum() > most:
        raise InputError(
            f"With these features, `explain` takes a {option('count')} of up to {most:,} people "
            f"in all. For more, give the counts as {option('weight')}, which widens the intervals."
        )
    each = replace(
        inputs.dataset, count=None, square=None, weight=None if weight is None else weight / count
    )
    return replace(inputs, dataset=each).take(np.repeat(np.arange(len(count)), count))
