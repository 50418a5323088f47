"""Permutation tests of independence with HSIC, at a cost linear in the number of rows.

With centered score features f and attribute features g, HSIC is the sum over the cells of
‖Σ f gᵀ‖² / n². The features are built without looking at which score belongs to whom, so the
test is exact however coarse they are.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from jointfair._core.piles import Piles
from jointfair._dependence.features import Features, Size, score_features
from jointfair._dependence.kernels import EXACT_ROWS, Variable
from jointfair._dependence.shuffles import PileFlips, PileSwaps, Unshuffled, shuffle_rows
from jointfair._dependence.sums import add_up_cells
from jointfair._inference import p_values
from jointfair._threads import run_batches, serial_blas, tracked

# The test is exact whatever this is. It trades power for time; see `benchmarks/dependence.py`.
ROW_SHUFFLE_ROWS = 20_000  # above this, whole piles of rows trade places
_EXACT_AT_ONCE = 32  # rows of a kernel matrix


@dataclass(frozen=True)
class Independence:
    """One test. The effect sizes are None if either side is constant."""

    statistic: float
    effect_size: float | None  # HSIC(K, L) / √(HSIC(K, K) · HSIC(L, L)), from 0 to 1
    chance_effect_size: float | None  # its mean over all permutations
    p_value: float | None
    kernel_share: float  # of the trace, in the side that the features capture less well


def shuffled_order(
    scores: np.ndarray, attributes: Sequence[np.ndarray], seed: int
) -> tuple[np.ndarray, np.random.Generator]:
    """Row numbers in a random order, and a generator. Neither depends on the rows' own order."""
    table = pl.DataFrame({f"c{k}": key for k, key in enumerate([scores, *attributes])})
    order = table.select(pl.arg_sort_by(table.columns)).to_series().to_numpy()
    # Sorted data sets of one size look much alike, so with one seed they would all share the luck
    # of the same shuffles, and the default seed would have a level of its own.
    some = order[:: max(len(order) // 4096, 1)]
    pairing = zlib.crc32(np.lexsort([key[some] for key in attributes]).astype("<i8").tobytes())
    rng = np.random.default_rng([seed, pairing])
    return rng.permutation(order), rng


def independence_tests(
    score: Variable,
    attributes: Sequence[Variable],
    n_permutations: int,
    rng: np.random.Generator,
    piles: Piles | None = None,
) -> list[Independence]:
    """Test the score against each of `attributes`. The rows must be in random order."""
    tests = [Independence(0.0, None, None, 1.0 if n_permutations else None, 1.0)] * len(attributes)
    varying = [k for k, each in enumerate(attributes) if not (each.constant or score.constant)]
    if varying:
        with serial_blas():
            found = _tests(score, [attributes[k] for k in varying], n_permutations, rng, piles)
        for k, test in zip(varying, found, strict=True):
            tests[k] = test
    return tests


def _tests(
    score: Variable,
    attributes: list[Variable],
    n_permutations: int,
    rng: np.random.Generator,
    piles: Piles | None,
) -> list[Independence]:
    n = len(score.cells)
    by_rows = piles is None and n <= ROW_SHUFFLE_ROWS
    scores, own = score_features(score, np.float64 if n <= ROW_SHUFFLE_ROWS else np.float32, rng)
    # Time grows with rows × features, and the work on piles with cells × features.
    most = [int(np.clip(64e6 // max(n, 1000 * int(a.cells.max())), 32, 256)) for a in attributes]
    others = [Features.of(*each, rng) for each in zip(attributes, most, strict=True)]
    measured, draws = [], []
    for other in tracked(others, len(others), "Testing"):
        null = (
            Unshuffled(scores)
            if by_rows or not n_permutations
            else PileSwaps(scores)
            if piles is None
            else PileFlips(scores, piles)
        )
        measured.append(add_up_cells(other, null))
        draws.append(null.draws(n_permutations, rng))
    if by_rows and n_permutations:
        draws = list(shuffle_rows(scores, others, n_permutations, rng))
    shares = [min(own.share, size.share, 1.0) for _, size in measured]
    if n <= EXACT_ROWS:
        (_, own), *measured = _exact(score, attributes)
    tests = []
    for (statistic, size), share, drawn in zip(measured, shares, draws, strict=True):
        p_value = float(p_values.p_value(drawn)) if n_permutations else None
        parts, norms = (statistic, own.trace * size.trace / (n - 1)), own.norm * size.norm
        # The norm is 0 if the few rows that differ from the rest lie between the landmarks.
        effect, chance = (float(min(part / norms, 1)) if norms else None for part in parts)
        tests.append(Independence(statistic, effect, chance, p_value, share))
    return tests


def _exact(score: Variable, attributes: list[Variable]) -> list[tuple[float, Size]]:
    """HSIC with the score, and the kernel's size: for the score itself, then each attribute."""
    n, variables = len(score.cells), [score, *attributes]

    def sums(first: int) -> np.ndarray:
        """(variables, 3, rows) the rows' means of L, L² and KL."""
        own, *others = (each.matrix(slice(first, first + _EXACT_AT_ONCE)) for each in variables)
        return np.array(
            [[L.sum(axis=1), np.vecdot(L, L), np.vecdot(own, L)] for L in [own, *others]]
        )

    rows = np.concatenate(run_batches(sums, range(0, n, _EXACT_AT_ONCE), "Measuring"), axis=2) / n
    ours = rows[0, 0]
    return [
        (
            max(float(products.mean() - 2 * (ours * means).mean() + ours.mean() * means.mean()), 0),
            Size.of(1.0, means.mean(), (means**2).mean(), squares.mean()),
        )
        for means, squares, products in rows
    ]
