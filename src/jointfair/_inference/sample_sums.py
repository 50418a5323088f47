"""A sorted sample's sums for the game on means, without another pass over its rows."""

import numpy as np

from jointfair._core.codes import totals_by
from jointfair._core.piles import SQUARE
from jointfair._core.sample import Sample
from jointfair._core.sorting import gather
from jointfair._inference.means import Sums


def score_sums(sample: Sample, *, by_pile: bool = False) -> Sums:
    """Of the scores in each block. `by_pile` keeps the piles apart even without clusters."""
    _, variance, fourth, square, square_first, square_second = sample.curves.moments
    mass, mean = sample.curves.mass, sample.means
    totals = [
        mass,
        square,
        mass * mean,
        mass * (variance + mean**2),
        square_first + square * mean,
        square_second + 2 * square_first * mean + square * mean**2,
        _cluster_square(sample, square),
    ]
    return Sums.of_blocks(
        np.array(totals),
        sample.stratum,
        center=sample.center,
        fourth=fourth.sum(),
        piles=_piled(sample, sample.values - sample.center) if by_pile or sample.tally else None,
    )


def rate_sums(sample: Sample, cutoff: float, *, below: bool = False, by_pile: bool = False) -> Sums:
    """Of whether a score is strictly above `cutoff`, or strictly `below` it."""
    curves = sample.curves
    ends = np.column_stack([curves.search(np.array([cutoff]), inclusive=not below), curves.stop])
    (under, mass), (square_under, square) = (part.T for part in curves.before(ends))
    hits, square_hits = (under, square_under) if below else (mass - under, square - square_under)
    totals = [mass, square, hits, hits, square_hits, square_hits, _cluster_square(sample, square)]
    piles = (
        _piled(sample, sample.values < cutoff if below else sample.values > cutoff)
        if by_pile or sample.tally
        else None
    )
    return Sums.of_blocks(np.array(totals), sample.stratum, piles=piles)


def _cluster_square(sample: Sample, square: np.ndarray) -> np.ndarray:
    return square if sample.tally is None else sample.tally.totals[SQUARE]


def _piled(sample: Sample, values: np.ndarray) -> np.ndarray:
    """(2, piles, blocks) Σw and Σwx."""
    assert sample.piles is not None
    count, width = sample.piles.count, len(sample.rows) + 1  # the first is for blocks left out
    key = gather((sample.position + 1).astype(np.int32), sample.block)
    key += sample.piles.of_entry * np.int32(width)

    def terms(rows: slice) -> tuple[np.ndarray | None, np.ndarray]:
        mass = sample.mass[rows]
        return (mass, mass * values[rows]) if mass.size else (None, values[rows])

    return totals_by(key, count * width, terms).reshape(2, count, width)[..., 1:]
