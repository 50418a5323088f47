"""The compiled resampling kernels against slow twins in plain NumPy."""

import naive
import numpy as np
import pytest
from samples import codes, names, people
from scipy import stats

import jointfair as jf
from jointfair._core.codes import combine
from jointfair._core.groups import all_groupings
from jointfair._core.lattice import Lattice
from jointfair._core.piles import Piles
from jointfair._core.sample import Sample
from jointfair._head_start import rehearse
from jointfair._inference import null_distances, null_tables, permutation, replicate_game
from jointfair._inference.permutation import permute
from jointfair._inference.piles import PileResampler, multipliers
from jointfair._inference.random import NORMAL_KNOTS, hypergeometric
from jointfair._inference.replicate_game import INTERSECTIONAL, JOINT, SHAPLEY, Game
from jointfair._inference.row_resampling import RowResampler

NODES = np.array([0.1, 0.5, 0.8])


def sample_of(table, **more):
    block, levels = combine(list(codes(table).T))
    return Sample.of(table["score"], block, np.zeros(len(levels), int), levels, **more), block


def test_the_game_on_replicates_is_the_game_on_their_rows():
    sample, _ = sample_of(people())
    rng, blocks = np.random.default_rng(0), len(sample.rows)
    curves, game = (
        np.sort(rng.normal(size=(blocks, 4))),
        Game.of(sample.design, Lattice.complete(sample.design), None, sample.precision),
    )
    values = game.play(curves[None] / 2, sample.share[None].copy(), np.full(4, 0.5))[0][0]
    twin = naive.Audit(curves.ravel(), sample.levels.repeat(4, axis=0), sample.share.repeat(4))
    assert values[[JOINT, INTERSECTIONAL]] == pytest.approx([twin.joint, twin.intersectional()])
    assert values[SHAPLEY] == pytest.approx(twin.shapley())


def test_drawn_quantiles_have_the_law_of_resampled_rows():
    table, rng = people(200, levels=(2,)), np.random.default_rng(0)
    sample, block = sample_of(table)
    drawn = RowResampler(sample).at(NODES).draw(20_000, rng)[0][:, 0]
    own = table["score"][block == 0]
    twin = np.quantile(rng.choice(own, (20_000, len(own))), NODES, axis=1, method="inverted_cdf").T
    assert drawn.mean(axis=0) == pytest.approx(twin.mean(axis=0), abs=0.01)
    assert drawn.std(axis=0) == pytest.approx(twin.std(axis=0), rel=0.04)


def test_reweighted_piles_give_the_weighted_quantiles():
    table, pile = people(6000, levels=(2,)), (np.arange(6000) % 50).astype(np.int16)
    sample, block = sample_of(table, piles=Piles(pile, 50))
    drawn = PileResampler.of(sample).at(NODES).draw(5, np.random.default_rng(0))[0][:, 0]
    weights = 1 + multipliers(5, 50, np.random.default_rng(0))[:, pile[block == 0]]
    own = table["score"][block == 0]
    twin = [np.quantile(own, NODES, weights=w, method="inverted_cdf") for w in weights]
    assert drawn == pytest.approx(np.array(twin), abs=0.015)


def test_the_binned_distances_are_close_to_the_exact_ones():
    table = people(20_000, effect=1)
    sample, _ = sample_of(table)
    groupings = all_groupings(sample, None)
    counted = np.ones(sum(len(groups.rows) for groups in groupings), bool)
    null = permute(sample, groupings, counted, sample.precision, None, 19, np.random.default_rng(0))
    twins = [
        naive.Audit(table["score"], codes(table)[:, groups.attributes]).joint
        for groups in groupings
    ]
    assert null.audits[0, :, 0] == pytest.approx(twins, rel=0.03, abs=5e-4)


@pytest.mark.parametrize(
    ("marked", "among", "drawn"),
    [
        (3, 10**6, 400_000),
        (9, 10, 7),
        (990, 1000, 900),
        (20, 10**9 - 1, 10**8),
        (400, 10**5, 3000),
        (170, 340, 170),
        (20_000, 10**6, 30_000),
    ],
)
def test_hypergeometric_draws_have_scipys_law(marked, among, drawn):
    bits = np.arange(20_000, dtype=np.uint64) * np.uint64(2**64 // 20_000) + np.uint64(2**48)
    counts = [
        hypergeometric(float(marked), float(among), float(drawn), NORMAL_KNOTS, b) for b in bits
    ]
    values, times = np.unique(counts, return_counts=True)
    expected = stats.hypergeom.cdf(values, among, marked, drawn)
    assert np.abs(np.cumsum(times) / len(bits) - expected).max() < 0.001


def test_no_draw_under_clusters_repeats_when_tables_are_drawn_a_few_at_a_time(monkeypatch):
    monkeypatch.setattr(permutation, "_BATCH_ENTRIES", 1000)
    monkeypatch.setattr(permutation, "larger_of", lambda flipped, thinned: flipped)
    table = people(3000) | {"id": np.arange(3000) // 2}
    draws = jf.audit(
        table, "score", names(table), cluster="id", n_permutations=99
    ).joint_record.null
    assert len(set(draws.draws)) == 99


def test_the_rehearsal_compiles_the_types_that_an_audit_uses():
    kernels = null_distances._add, null_tables._shuffle, replicate_game.play_replicates
    jf.audit(table := people(), "score", names(table))
    before = [kernel.signatures for kernel in kernels]
    rehearse()
    assert [kernel.signatures for kernel in kernels] == before


def test_the_game_on_replicates_with_strata_and_missing_cells():
    table, rng = people(900, levels=(3, 4, 3)), np.random.default_rng(1)
    block, levels = combine([np.arange(900) % 3, *codes(table).T])
    sample = Sample.of(table["score"], block, levels[:, 0], levels[:, 1:])
    sample = sample.only(rng.random(len(levels)) < 0.6)
    curves = np.sort(rng.normal(size=(len(sample.rows), 4)))
    game = Game.of(sample.design, Lattice.complete(sample.design), None, sample.precision)
    values = game.play(curves[None] / 2, sample.share[None].copy(), np.full(4, 0.5))[0][0]
    twins = [
        naive.Audit(
            curves[own].ravel(), sample.levels[own].repeat(4, 0), sample.share[own].repeat(4)
        )
        for own in sample.stratum == np.arange(3)[:, None]
    ]
    each = [[twin.joint, twin.intersectional()] for twin in twins]
    assert values[[JOINT, INTERSECTIONAL]] == pytest.approx(sample.design.stratum_share @ each)
