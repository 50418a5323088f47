"""Resampling against its slow twins, the group search, and the verdict."""

import naive
import numba
import numpy as np
import pytest
from samples import audit, codes, people
from scipy import stats

from jointfair._inference.null_tables import Binned
from jointfair._inference.random import NORMAL_KNOTS, fill_gamma, stream_seed


@pytest.mark.parametrize("law", ["normal", "binary", "tied"])
def test_the_null_is_that_of_shuffled_rows(law):
    table, rng = people(800, levels=(2, 2), law=law, effect=0), np.random.default_rng(0)
    shuffled = [
        naive.Audit(rng.permutation(table["score"]), codes(table)).joint for _ in range(400)
    ]
    joint = audit(table, n_bootstrap=0)["joint"]
    # Bins and levels smooth a few percent of the noise away, from the sample and the draws alike.
    assert np.quantile(joint["null"]["draws"], [0.25, 0.5, 0.9]) == pytest.approx(
        np.quantile(shuffled, [0.25, 0.5, 0.9]), rel=0.13
    )
    larger = np.mean(np.array(joint["null"]["draws"]) >= joint["null"]["statistic"] * (1 - 1e-6))
    assert larger == pytest.approx(np.mean(shuffled >= np.float64(joint["plug_in"])), abs=0.1)


def test_two_binary_groups_get_fishers_p_value():
    score = np.repeat([1, 0, 1, 0], [12, 38, 22, 28])
    found = audit({"a0": np.repeat([0, 1], 50), "score": score}, n_permutations=19_999)
    expected = stats.fisher_exact([[12, 38], [22, 28]]).pvalue
    assert found["joint"]["p_value"] == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("scale", [1, 1000], ids=["shuffled", "drawn"])
def test_random_tables_are_hypergeometric(scale):
    table = scale * np.array([[1.0, 5, 2, 0, 3], [9, 0, 4, 1, 1], [2, 2, 7, 1, 6]])
    drawn = Binned(table, *[None] * 5).draw(20_000, np.random.default_rng(0))
    assert (drawn.sum(axis=1) == table.sum(axis=0)).all()
    assert (drawn.sum(axis=2) == table.sum(axis=1)).all()
    law = stats.hypergeom(
        int(table.sum()), table.sum(0).astype(int), table.sum(1)[:, None].astype(int)
    )
    assert drawn.mean(axis=0) == pytest.approx(law.mean(), rel=0.03)
    assert drawn.var(axis=0) == pytest.approx(law.var(), rel=0.05)


@pytest.mark.parametrize("weighted", [False, True])
def test_intervals_are_as_wide_as_a_row_bootstrap_when_the_signal_is_strong(weighted):
    table, rng = people(2000, levels=(2, 2), effect=2), np.random.default_rng(0)
    table["w"] = np.exp(0.4 * table["score"]) if weighted else np.ones(2000)
    picks = rng.integers(2000, size=(300, 2000))
    rows = [naive.Audit(table["score"][p], codes(table)[p], table["w"][p]).joint for p in picks]
    joint = audit(table, weight="w", n_permutations=0)["joint"]
    assert joint["high"] - joint["low"] == pytest.approx(2 * 1.96 * np.std(rows), rel=0.12)


def test_permutations_stay_within_strata():
    rng = np.random.default_rng(0)
    control = rng.choice(2, 4000)
    table = {"a0": rng.random(4000) < 0.2 + 0.6 * control, "c": control}
    table["score"] = 5 * control + rng.normal(size=4000)
    assert audit(table)["joint"]["p_value"] == 0.001
    controlled = audit(table, control="c")["joint"]
    assert controlled["p_value"] > 0.05 and controlled["null"]["threshold_99"] < 0.02


def test_noise_is_not_credited_to_attributes_that_play_no_part():
    table = people(3000, levels=(2, 4, 4), effect=0)
    table["score"] += 0.4 * table["a0"]
    result = audit(table)
    assert result["attributes"][0]["shapley"]["plug_in"] < 0.8 * result["joint"]["plug_in"]
    assert result["attributes"][0]["share"] > 0.9


@pytest.mark.parametrize(("law", "bad"), [("normal", -3.0), ("heavy", 1e-4), ("binary", 0.0)])
def test_fourteen_people_among_twenty_thousand_are_found(law, bad):
    table = people(20_000, levels=(2, 4, 4), law=law, effect=0)
    table["score"] = 1 - table["score"] * 0.999 // 0.9 if law == "binary" else table["score"]
    table["a0"][:14], table["a1"][:14], table["a2"][:14], table["score"][:14] = 0, 9, 0, bad
    result = audit(table)
    found = [cell for cell in result["cells"] if cell["p_adjusted"] <= 0.05]
    assert [(cell["n"], cell["retained"]) for cell in found] == [(14, False)]
    assert found[0]["shift"] < 0


def test_the_search_gives_direction_size_and_place():
    table = people(30_000, levels=(3,), effect=0)
    table["score"] += np.where(table["a0"] == 0, 2.0 * (table["score"] > 1), 0)
    cell = audit(table)["cells"][0]
    assert (cell["where"]["low"], cell["where"]["high"]) == (0.8, 1)
    assert cell["where"]["difference"] > 1 and 0 < cell["gap_low"] < cell["gap"]
    table = people(30_000, levels=(2,), effect=0)
    table["score"] *= 1 + table["a0"]
    assert [cell["direction"] for cell in audit(table)["cells"]] == ["narrower", "wider"]
    rates = audit(people(30_000, levels=(3,), law="binary", effect=0.1))["cells"]
    assert all(cell["direction"] == ("higher" if cell["shift"] > 0 else "lower") for cell in rates)


def test_a_group_on_the_barycenter_is_not_flagged():
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], 5000)
    table = {"a0": group, "score": rng.exponential(size=15_000) + 3 * group}
    assert [cell["p_adjusted"] <= 0.05 for cell in audit(table)["cells"]] == [True, False, True]


def verdict(table, tolerance):
    result = audit(table, tolerance=tolerance)
    return result["verdict"], result["verdict_reason"]


def test_verdicts():
    fair = people(20_000, effect=0)
    assert verdict(fair, 0.1) == ("pass", "joint_below")
    assert verdict(people(5000, effect=1), 0.1) == ("fail", "joint_above")
    assert verdict(people(1000, effect=0), 0.05) == ("inconclusive", "interval_too_wide")
    holes = np.where(np.arange(20_000) < 1500, np.nan, fair["score"])
    assert verdict(fair | {"score": holes}, 0.1) == ("inconclusive", "rows_left_out")
    fair["a1"][:14], fair["a0"][:14], fair["a2"][:14], fair["score"][:14] = 9, 0, 0, -3
    assert verdict(fair, 0.1) == ("fail", "group_above")


def test_the_rows_said_to_be_needed_settle_the_verdict():
    needed = audit(people(1000, effect=0), tolerance=0.1, min_cell=1)["rows_needed"]
    assert 1000 < needed < 20_000
    assert verdict(people(2 * needed, effect=0), 0.1)[0] == "pass"


def test_a_shift_of_the_detectable_size_is_usually_detected():
    quick = {"n_permutations": 199, "n_bootstrap": 64}
    gap = audit(people(1500, effect=0))["joint"]["detectable"]["gap"]
    detected = []
    for seed in range(100):
        table = people(1500, effect=0, seed=seed)
        table["score"] += gap * table["a0"] / table["a0"].std()
        detected.append(audit(table, **quick)["joint"]["p_value"] <= 0.05)
    assert 0.68 <= np.mean(detected) <= 0.92


@pytest.mark.parametrize("shape", [1.0, 2.5, 40.0, 1e6])
def test_gamma_variables_have_the_gamma_law(shape):
    drawn, d = np.empty(200_000), np.full(200_000, shape - 1 / 3)
    seed = stream_seed(np.random.default_rng(0))
    numba.njit(fill_gamma)(np.array([d, (9 * d) ** -0.5]), NORMAL_KNOTS, seed, drawn)
    assert stats.kstest(drawn, stats.gamma(shape).cdf).pvalue > 0.01
    assert drawn.var() == pytest.approx(shape, rel=0.02)
