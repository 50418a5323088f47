"""The test of dependence on attributes without bands."""

import math
from dataclasses import asdict, replace

import numpy as np
import polars as pl

from jointfair._core import disclosure
from jointfair._core.codes import members
from jointfair._data.clusters import piles_of
from jointfair._data.coding import code_column
from jointfair._data.dataset import Categorical, Dataset, Numeric, Roles
from jointfair._data.reading import read_dataset
from jointfair._dependence.independence import Independence, independence_tests, shuffled_order
from jointfair._dependence.kernels import EXACT_ROWS, Variable
from jointfair._dependence.result import LEVEL, AttributeTest, DependenceResult, ProfileGroup
from jointfair._dependence.settings import DependenceSettings
from jointfair._errors import InputError, option
from jointfair._limits import MAX_WRITTEN_OUT, rejects
from jointfair._schema.rows import Rows
from jointfair._settings.keywords import takes
from jointfair._threads import run_batches

QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)  # those of a `ProfileGroup`
PROFILE_GROUPS = 20


@takes(DependenceSettings)
def dependence(data: object, settings: DependenceSettings) -> DependenceResult:
    """Test whether a score is independent of the attributes, jointly and one by one.

    The statistic is the Hilbert-Schmidt independence criterion, tr(KHLH) / n². Numbers get a
    Gaussian kernel whose bandwidth is the median distance between unequal values, categories get
    a match kernel, and the joint test uses their product. It sees a dependence of any shape, but
    not its cause.

    Parameters
    ----------
    data : path, dataframe or dict of columns
        Rows without a score are left out and counted.
        A missing attribute value is a category of its own.
    {settings}

    Returns
    -------
    DependenceResult

    Examples
    --------
    >>> import jointfair as jf
    >>> ages = range(20, 70)
    >>> people = {"age": ages, "risk": [(age - 45) ** 2 for age in ages]}
    >>> jf.dependence(people, score="risk", sensitive="age").p_value
    0.001
    """
    roles = replace(Roles.of(settings), attributes=(), covariates=settings.sensitive)
    dataset = _written_out(read_dataset(data, roles, settings))
    used = int(dataset.usable.sum())
    if used < 2:
        raise InputError(
            f"A test needs at least 2 rows with a score, but column {settings.score!r} has {used}."
        )
    rows = Rows.of(used, missing_score=dataset.score.size - used, **dataset.source.left_out)
    dataset = dataset if used == dataset.score.size else dataset.take(dataset.usable)
    scores, variables, identity, generator = _shuffled(dataset, settings.rng)
    clusters = piles = None
    if identity is not None and (distinct := pl.Series(identity).n_unique()) < used:
        clusters, piles = distinct, piles_of(identity, 2048)
    tests = independence_tests(scores, variables, settings.n_permutations, generator, piles)
    least = settings.min_shown  # in rows
    least = math.ceil(least * used / clusters) if clusters and least > 1 else least
    del scores, variables
    alone = zip(dataset.covariates, tests[-len(dataset.covariates) :], strict=True)
    records = run_batches(lambda each: _attribute(*each, dataset, least), [*alone], "Profiles")
    return DependenceResult(
        settings=settings.as_saved(),
        source=dataset.source,
        rows=rows,
        clusters=clusters,
        dependent=rejects(tests[0].p_value or 1, LEVEL),
        exact=used <= EXACT_ROWS,
        **asdict(tests[0]),
        attribute_records=tuple(records),
    )


def _shuffled(
    dataset: Dataset, seed: int
) -> tuple[Variable, list[Variable], np.ndarray | None, np.random.Generator]:
    """In a random order: the score; all the attributes together, then each; and the clusters."""
    columns = [c.codes if isinstance(c, Categorical) else c.values for c in dataset.covariates]
    identities = [] if dataset.identity is None else [dataset.identity]
    order, generator = shuffled_order(dataset.score, identities + columns, seed)

    def variable(values: np.ndarray) -> Variable:
        make = Variable.of_numbers if values.dtype.kind == "f" else Variable.of_categories
        return make(values[order])

    score, *alone = run_batches(variable, [dataset.score, *columns], "Shuffling")
    together = [Variable.product(alone)] if len(alone) > 1 else []
    return score, together + alone, identities[0][order] if identities else None, generator


def _written_out(dataset: Dataset) -> Dataset:
    if dataset.count is None:
        return dataset
    if dataset.count.sum() > MAX_WRITTEN_OUT:
        raise InputError(
            f"This test takes a {option('count')} of up to {MAX_WRITTEN_OUT:,} people in all."
        )
    return replace(
        dataset.take(np.repeat(np.arange(len(dataset.count)), dataset.count)), count=None
    )


def _attribute(
    column: Categorical | Numeric, test: Independence, dataset: Dataset, least: int
) -> AttributeTest:
    """With the score's quantiles in equal-size bands of a number, or in the largest categories."""
    scores = dataset.score
    if isinstance(column, Numeric):
        bands = int(np.clip(np.sqrt(scores.size) / 4, 2, PROFILE_GROUPS))
        groups = code_column(pl.Series(column.name, column.values), bands)
    else:
        groups = column
    coding = groups.coding
    sizes = np.bincount(groups.codes, minlength=len(coding.labels))
    shown = np.flatnonzero(sizes)
    if groups is column:
        shown = np.sort(shown[np.argsort(-sizes[shown], kind="stable")[:PROFILE_GROUPS]])
    profile, rows = [], members(groups.codes)
    for code in shown:
        inside, position, quantiles = rows[code], None, []
        if sizes[code] >= least:
            quantiles = disclosure.quantiles(scores[inside], QUANTILES, least)
            if isinstance(column, Numeric) and code != coding.missing:
                position = float(np.median(column.values[inside])) + 0.0
        profile.append(ProfileGroup(coding.labels[code], int(sizes[code]), position, *quantiles))
    return AttributeTest(
        name=column.name,
        **asdict(test),
        type="category" if groups is column else "number",
        n_missing=0 if coding.missing is None else int(sizes[coding.missing]),
        n_groups=int(np.count_nonzero(sizes)),
        profile=tuple(profile),
        dependent=rejects((test.p_value or 1) * len(dataset.covariates), LEVEL),
    )
