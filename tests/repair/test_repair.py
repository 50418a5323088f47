import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import LAWS, codes, people
from stored_support import FIXTURES, mangled

import jointfair as jf


def sample(**settings):
    table = people(**settings)
    return table["score"], codes(table)


def fit(scores, groups, weight=None, **settings):
    repair = jf.BarycenterRepair(**settings)
    return repair.fit(scores, sensitive_features=groups, sample_weight=weight)


def naive_repair(scores, cells):
    """Each score's mean of the barycenter over the levels that it spans in its cell."""
    groups = [np.sort(scores[cells == cell]) for cell in np.unique(cells)]
    fine = np.lcm.reduce([len(group) for group in groups])
    barycenter = sum(np.repeat(g, fine // len(g)) * len(g) / len(scores) for g in groups)
    repaired = []
    for score, cell in zip(scores, cells, strict=True):
        own = np.sort(scores[cells == cell])
        repaired.append(barycenter[np.repeat(own, fine // len(own)) == score].mean())
    return np.array(repaired)


@pytest.mark.parametrize("law", LAWS)
def test_with_a_knot_for_each_score_it_is_the_exact_transport(law):
    cells = np.repeat([0, 1, 2], [12, 20, 30])
    scores = LAWS[law](np.random.default_rng(0).normal(size=62) + cells)
    repair = fit(scores, cells, min_cell=1)
    expected = naive_repair(scores, cells)
    assert_allclose(repair.transform(scores, sensitive_features=cells), expected, atol=1e-9)


@pytest.mark.parametrize("law", ["normal", "zero-inflated"])
def test_a_full_repair_removes_the_held_out_disparity_at_its_price(law):
    train, (scores, groups) = (sample(rows=100_000, law=law, effect=1, seed=k) for k in (0, 1))
    found = fit(*train, split_ties=True).evaluate(scores, sensitive_features=groups).to_dict()
    assert found["after"]["disparity"] < 0.02 * found["before"]["disparity"]
    assert found["mean_squared_change"] == pytest.approx(jf.joint_disparity(*train), rel=0.02)


@given(st.sampled_from(list(LAWS)), st.integers(0, 999), st.floats(0, 1), st.booleans())
def test_order_is_kept_and_a_row_depends_on_nothing_else(law, seed, amount, weighted):
    scores, groups = sample(rows=400, law=law, seed=seed)
    rng = np.random.default_rng(seed)
    weight = rng.lognormal(size=400) if weighted else np.ones(400)
    repair = fit(scores, groups, weight, amount=amount)
    probe = np.sort(np.concatenate([scores, rng.normal(0, 30, 50)]))
    for cell in np.unique(groups, axis=0)[::3]:
        mapped = repair.transform(probe, sensitive_features=np.tile(cell, (450, 1)))
        assert (np.diff(mapped) >= 0).all()

    whole, order = repair.transform(scores, sensitive_features=groups), rng.permutation(400)
    shuffled = fit(scores[order], groups[order], weight[order], amount=amount)
    for rows in (order, order[:1], order[:0]):
        assert_array_equal(
            shuffled.transform(scores[rows], sensitive_features=groups[rows]), whole[rows]
        )


def test_amount_moves_in_a_line_without_fitting_again():
    scores, groups = sample()
    repair = fit(scores, groups)
    full, none, part = (
        repair.set_params(amount=amount).transform(scores, sensitive_features=groups)
        for amount in (1, 0, 0.25)
    )
    assert_array_equal(none, scores)
    assert_allclose(part, 0.75 * scores + 0.25 * full)


def test_probabilities_stay_probabilities_and_far_scores_stay_apart():
    scores, groups = sample(effect=3)
    repair = fit(1 / (1 + np.exp(-scores)), groups)
    for cell in np.unique(groups, axis=0):
        mapped = repair.transform([-5, -4, 0, 1, 4, 5], sensitive_features=np.tile(cell, (6, 1)))
        assert mapped[2] >= 0 and mapped[3] <= 1
        assert_allclose(np.diff(mapped)[[0, -1]], 1)


def test_ties_stay_equal_and_what_they_leave_is_reported():
    scores, groups = np.repeat([0.0, 1, 0, 1], [800, 200, 400, 600]), np.repeat(["a", "b"], 1000)
    repair = fit(scores, groups)
    repaired = repair.transform(scores, sensitive_features=groups)
    assert_allclose(repaired, np.repeat([0.25, 1, 0, 2 / 3], [800, 200, 400, 600]))
    found = repair.evaluate(scores, sensitive_features=groups).to_dict()
    assert found["left_by_ties"] == pytest.approx(found["after"]["disparity"])
    assert found["left_by_ties"] > 0.02

    split = repair.set_params(split_ties=True).evaluate(scores, sensitive_features=groups).to_dict()
    assert split["left_by_ties"] == 0
    assert split["after"]["disparity"] < 0.003


def test_a_split_tie_depends_only_on_its_row_its_position_and_the_seed():
    scores, groups = sample(law="binary")
    repair = fit(scores, groups, split_ties=True)
    whole = repair.transform(scores, sensitive_features=groups)
    others = np.where(np.arange(600) % 2, np.nan, scores)
    assert_array_equal(repair.transform(others, sensitive_features=groups)[::2], whole[::2])
    with pytest.warns(UserWarning, match="one at a time"):
        repair.transform(scores[:1], sensitive_features=groups[:1])
    repair.set_params(rng=np.random.default_rng(0))
    singly = [repair.transform(scores[[i]], sensitive_features=groups[[i]]) for i in range(60)]
    assert_array_equal(np.concatenate(singly), whole[:60])


def test_weights_set_the_barycenter_and_their_scale_does_not():
    scores, groups = np.r_[np.arange(40.0), np.arange(40.0) + 8], np.repeat(["a", "b"], 40)
    weight = np.repeat([3.0, 1.0], 40)
    for scale in (1, 1e-9):
        repaired = fit(scores, groups, scale * weight).transform([20], sensitive_features=["a"])
        assert_allclose(repaired, 22)


def test_small_and_unseen_cells_take_the_pooled_map_and_are_counted():
    train = pd.DataFrame({"g": ["a"] * 50 + ["b"] * 50 + ["c"] * 3, "age": [20, 70] * 51 + [20]})
    repair = fit(np.r_[0:50, 30:80, 1:4], train, bins={"age": [40]})
    new = pd.DataFrame({"age": [25, 25, 25, 25, 25], "g": [" A", "c", "z", "a", "a"], "x": 0})
    scores = [30, 30, 30, None, 500]
    with pytest.warns(UserWarning, match="'g' has a level that was not fitted in 1 of 5"):
        repaired = repair.transform(scores, sensitive_features=new)
    assert repaired[1] == repaired[2] < repaired[0] and np.isnan(repaired[3])
    found = repair.evaluate(scores, sensitive_features=new).to_dict()
    counts = {"own_map": 2, "small_cell": 1, "unseen_level": 1, "missing_score": 1}
    assert found["rows"] == {"read": 5, "unseen_stratum": 0, **counts}
    assert (found["out_of_range"], found["after"]["disparity"]) == (1, None)


def test_the_tradeoff_matches_scikit_learn_and_the_audit():
    from sklearn import metrics

    raw, groups = sample(rows=3000, effect=1.5)
    scores, rng = np.round(1 / (1 + np.exp(-raw)), 2), np.random.default_rng(1)
    y, weight = rng.random(3000) < scores, rng.lognormal(size=3000)
    repair = fit(scores[:1500], groups[:1500], amount=0.3)
    scores, groups, y, weight = (column[1500:] for column in (scores, groups, y, weight))
    result = repair.evaluate(scores, y, sensitive_features=groups, sample_weight=weight)
    repaired, by = repair.transform(scores, sensitive_features=groups), {"sample_weight": weight}
    expected = {
        "amount": 0.3,
        "disparity": jf.joint_disparity(repaired, groups, **by),
        "auc": metrics.roc_auc_score(y, repaired, **by),
        "accuracy": metrics.accuracy_score(y, repaired > 0.5, **by),
        "mean_squared_error": metrics.mean_squared_error(y, repaired, **by),
    }
    assert result.tradeoff.loc[3, list(expected)].to_dict() == pytest.approx(expected)
    assert_allclose(result.plot("tradeoff").lines[0].get_ydata(), result.tradeoff["auc"])
    assert repair.evaluate(scores, sensitive_features=groups).figures == ()
    assert repair.evaluate(scores, scores, sensitive_features=groups).tradeoff["auc"].isna().all()


def test_a_saved_repair_gives_the_same_scores_and_holds_nobody_s(tmp_path):
    scores, groups = sample()
    repair = fit(scores, groups, amount=0.7, bins={"x1": [1]})
    repair.save(tmp_path / "repair.json")
    expected = repair.transform(scores, sensitive_features=groups)
    for copy in (
        jf.BarycenterRepair.load(tmp_path / "repair.json"),
        pickle.loads(pickle.dumps(repair)),
    ):
        assert copy.get_params() == repair.get_params()
        assert_array_equal(copy.transform(scores, sensitive_features=groups), expected)
    saved = json.loads((tmp_path / "repair.json").read_text())
    assert not {knot for cell in saved["cells"] for knot in cell["score"]} & set(scores)
    assert min(min(cell["share"]) for cell in saved["cells"]) * saved["rows"] > 4.99


@pytest.mark.parametrize("version", [1, 2])
def test_every_version_always_loads(version):
    # Fitted on the scores 0 to 19 for (a, 20) and 10 to 29 for (b, 50), at amount 0.5.
    repair = jf.BarycenterRepair.load(FIXTURES / f"repair-v{version}.json")
    new = {"group": ["a", "b"], "age": [25, 60]}
    assert_allclose(repair.transform([10, 20], sensitive_features=new), [12.5, 17.5])


def test_a_mangled_file_is_refused_or_still_works(tmp_path):
    new, refused = {"group": ["a", "b"], "age": [25, 60]}, 0
    for damage in mangled(FIXTURES / "repair-v1.json", tmp_path / "bad.json"):
        try:
            result = jf.BarycenterRepair.load(tmp_path / "bad.json").evaluate(
                [10, 20], sensitive_features=new
            )
            assert np.isfinite(result.to_dict()["mean_squared_change"]), damage
        except jf.InputError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"amount": 1.5}, "from 0 to 1, not 1.5"),
        ({"amount": float("nan")}, "from 0 to 1"),
        ({"split_ties": "no"}, "True or False"),
        ({"rng": -1}, "--seed"),
        ({"min_cell": 0}, "min_cell"),
        ({"min_cell": 500}, "Fewer than two cells"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(jf.InputError, match=message):
        fit(*sample(), **settings)


def test_misuse_is_named():
    with pytest.raises(jf.InputError, match="not fitted yet"):
        jf.BarycenterRepair().transform([1], sensitive_features=["a"])
    with pytest.raises(jf.InputError, match="Did you mean 'amount'"):
        jf.BarycenterRepair().set_params(amont=1)
    with pytest.raises(jf.InputError, match="3 were fitted"):
        fit(*sample()).transform([1], sensitive_features=["a"])


def test_with_a_control_each_stratum_is_repaired_on_its_own(tmp_path):
    table = people(3000, levels=(3, 2, 3), law="tied")
    scores, stratum = table["score"] + 5 * table["a0"], table["a0"]
    features = pd.DataFrame({name: table[name] for name in ("a1", "a0", "a2")})
    fit(scores, features, control="a0").save(tmp_path / "repair.json")
    repair = jf.BarycenterRepair.load(tmp_path / "repair.json")
    repaired = repair.transform(scores, sensitive_features=features)
    for k in range(3):
        inside, others = stratum == k, features[["a1", "a2"]][stratum == k]
        alone = fit(scores[inside], others).transform(scores[inside], sensitive_features=others)
        assert_allclose(repaired[inside], alone)

    new = {"a0": [9, 1, 1], "a1": [0, 7, 0], "a2": [0, 0, 0]}
    rows = repair.evaluate([0.5, 5.0, 5.0], sensitive_features=new).to_dict()["rows"]
    assert (rows["unseen_stratum"], rows["unseen_level"], rows["own_map"]) == (1, 1, 1)
    with pytest.warns(UserWarning, match="not fitted"):
        assert repair.transform([0.5, 5.0, 5.0], sensitive_features=new)[0] == 0.5
    with pytest.raises(jf.InputError, match="must name some of the columns"):
        fit(scores, features, control="age")
