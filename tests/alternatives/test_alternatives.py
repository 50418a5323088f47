"""The search, its record, and the models that it returns."""

import json
import pickle
import subprocess
import sys

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
from alternatives_support import CLASSIFIER, ESTIMATORS, LIGHT, gap, people, scores
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from stored_support import FIXTURES
from xgboost import XGBClassifier, XGBRFClassifier

import jointfair as jf

X, Y, ATTRIBUTES = people()


def search(estimator=CLASSIFIER, X=X, y=Y, **keywords):
    keywords = {"sensitive_features": ATTRIBUTES, "strengths": [10]} | keywords
    return jf.alternatives(estimator, X, y, **keywords)


def out_of_fold(found, strength):
    task, values = vars(found)["search"].task, np.empty(len(Y))
    for fold in range(3):
        training, held_out, places = task.split(fold)
        values[places] = scores(task.booster.fit(training, strength), held_out)
    return values, task.fold


@pytest.fixture(scope="module")
def found():
    return search(strengths=None, threshold=0.5, about={"model": "<b>limit</b>"})


def test_the_default_strengths_trade_accuracy_for_a_smaller_gap(found):
    table = found.table
    assert len(table) == 8 and table.strength[0] == 0 and table.strength.is_monotonic_increasing
    assert table.standardized_gap.min() < table.standardized_gap[0] / 2
    assert table.standardized_gap.diff().abs().max() < table.standardized_gap[0] / 3
    assert table.auc_change_high[4] < 0 < table.ratio_change_low[4]
    for name in ("auc", "accuracy", "deviance", "standardized_gap", "ratio"):
        own = table.dropna()  # at the strongest, nobody is above the threshold
        assert len(own) > 5 and own[name].between(own[f"{name}_low"], own[f"{name}_high"]).all()
        assert_allclose(table[f"{name}_change"], table[name] - table[name][0], atol=1e-12)
    for name in ("auc", "standardized_gap"):  # pairing pays where the models are alike
        own, paired = (
            table[f"{k}_high"][1] - table[f"{k}_low"][1] for k in (name, f"{name}_change")
        )
        assert paired < own / 2


def test_the_figures_are_those_of_weighted_out_of_fold_scores():
    weight = np.random.default_rng(0).uniform(0.2, 2, len(Y))
    found = search(sample_weight=weight, threshold=0.4)
    (before, _), (after, fold) = out_of_fold(found, 0), out_of_fold(found, 10)
    row, table = found.table.iloc[1], ATTRIBUTES.assign(score=after, w=weight, fold=fold)
    assert_allclose(row.auc, roc_auc_score(Y, after, sample_weight=weight))
    assert_allclose(row.deviance, 2 * log_loss(Y, after, sample_weight=weight))
    assert_allclose(row.accuracy, np.average((after > 0.4) == Y, weights=weight))
    assert_allclose(row.total_change, weight @ after / (weight @ before) - 1)
    audit = jf.audit(table, "score", ["sex", "town"], control="fold", weight="w", threshold=0.4)
    assert_allclose(row.standardized_gap, audit.standardized_gap.estimate, atol=0.015)
    assert_allclose(row.ratio, audit.impact_ratios.ratio.min())
    women, own = found.groups.iloc[0], (ATTRIBUTES.sex == "Female").to_numpy()
    assert (women.sex, women.n, women.direction) == ("Female", own.sum(), "up")
    assert_allclose(women.change, np.average((after - before)[own], weights=weight[own]))
    old, new = (2 * log_loss(Y[own], z[own], sample_weight=weight[own]) for z in (before, after))
    assert_allclose([women.error_before, women.error_change], [old, new - old])


def test_a_model_meets_its_target_on_fresh_people(found):
    fresh, _, attributes = people(20_000, seed=1)
    model = found.model(max_gap=0.25)
    assert 0.23 < model.disparity_["standardized_gap"] <= 0.25
    assert_allclose(gap(scores(model, fresh), attributes), 0.25, atol=0.06)
    assert found.model(max_gap=1).disparity_["auc"] == found.table.auc.max()


def test_an_unreachable_target_is_refused_with_the_best_gap():
    weak = search(strengths=[0.5])
    best = np.ceil(weak.table.standardized_gap.min() * 1000) / 1000
    with pytest.raises(jf.InputError, match=f"best gap found is {best:.3f}, at strength 0.5"):
        weak.model(max_gap=0.05)
    assert weak.model(max_gap=best).disparity_["strength"] <= 0.5
    with pytest.raises(jf.InputError, match="either"):
        weak.model()


@pytest.fixture(scope="module")
def models():
    made = {}
    for (library, loss), estimator in ESTIMATORS.items():
        y, weight = people(loss=loss)[1], np.random.default_rng(0).uniform(0.2, 2, len(Y))
        found = search(estimator, y=y, sample_weight=weight, folds=2)
        made[library, loss] = [found.model(strength=s) for s in (0, 1e-9, 10)], y, weight
    return made


@pytest.mark.parametrize("kind", ESTIMATORS, ids="-".join)
def test_each_library_and_loss_keeps_the_scale_and_the_level(kind, models):
    fitted, y, weight = models[kind]
    plain, barely, fair = (scores(model, X) for model in fitted)
    assert (plain == scores(clone(ESTIMATORS[kind]).fit(X, y, sample_weight=weight), X)).all()
    assert np.corrcoef(plain, barely)[0, 1] > 0.9999
    assert_allclose(np.average(fair, weights=weight), np.average(y, weights=weight), rtol=1e-5)
    assert gap(fair, ATTRIBUTES) < 0.6 * gap(plain, ATTRIBUTES)
    assert type(fitted[2]) is type(ESTIMATORS[kind])


@pytest.mark.parametrize("kind", ESTIMATORS, ids="-".join)
def test_the_librarys_own_file_predicts_the_same(kind, models, tmp_path):
    model = models[kind][0][2]
    if kind[0] == "lightgbm":
        model.booster_.save_model(tmp_path / "model.txt")
        again = lightgbm.Booster(model_file=tmp_path / "model.txt").predict(X, num_threads=1)
        parts, margins = (model.predict(X[:9], **{k: True}) for k in ("pred_contrib", "raw_score"))
        assert_allclose(parts.sum(axis=1), margins)
    else:
        model.save_model(tmp_path / "model.json")
        (blank := type(model)(n_jobs=1)).load_model(tmp_path / "model.json")
        again = scores(blank, X)
    assert_allclose(again, scores(model, X), rtol=1e-6)


def test_models_load_and_predict_without_jointfair(models, tmp_path):
    fair = [fitted[2] for fitted, _, _ in models.values()]
    (tmp_path / "models").write_bytes(pickle.dumps((X, [(m, scores(m, X)) for m in fair])))
    script = """
import pickle, sys
sys.modules["jointfair"] = None
X, models = pickle.load(open(sys.argv[1], "rb"))
for model, expected in models:
    got = model.predict_proba(X)[:, 1] if hasattr(model, "classes_") else model.predict(X)
    assert abs(got / expected - 1).max() < 1e-6
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "models"], check=True)


@pytest.mark.parametrize("params", [{"boosting_type": "dart"}, {"linear_tree": True}])
def test_other_kinds_of_trees_keep_the_level(params):
    model = search(clone(CLASSIFIER).set_params(**params), folds=2).model(strength=10)
    assert_allclose(scores(model, X).mean(), Y.mean(), rtol=1e-6)


def test_containers_and_labels_change_nothing():
    expected = search().table
    words = np.array(["declined", "granted"])[Y]
    for given in (X.to_numpy(), sparse.coo_matrix(X.to_numpy()), pl.from_pandas(X)):
        found = search(X=given, y=words, sensitive_features=pl.from_pandas(ATTRIBUTES))
        pd.testing.assert_frame_equal(found.table, expected)
    assert set(found.model(strength=10).predict(pl.from_pandas(X))) == {"declined", "granted"}


def test_categories_survive_in_the_model():
    inputs = X.assign(hours=pd.Categorical(np.where(X.hours > 0.7, "long", "short")))
    model = search(X=inputs).model(strength=10)
    turned = inputs.assign(hours=inputs.hours.cat.reorder_categories(["short", "long"]))
    assert_allclose(scores(pickle.loads(pickle.dumps(model)), turned), scores(model, inputs))
    assert_allclose(scores(model, inputs).mean(), Y.mean())


def test_a_cluster_stays_in_one_fold_and_counts_once():
    person = np.repeat(np.arange(300), 5)
    rows = {"X": X.iloc[person], "y": Y[person], "sensitive_features": ATTRIBUTES.iloc[person]}
    found, naive = search(**rows, cluster=person), search(**rows)
    assert (np.ptp(vars(found)["search"].task.fold.reshape(300, 5), axis=1) == 0).all()
    assert found.clusters == 300 and found.table.auc[0] < naive.table.auc[0] - 0.05
    for name in ("auc", "standardized_gap", "ratio"):
        wide, narrow = (
            r.table[f"{name}_high"][0] - r.table[f"{name}_low"][0] for r in (found, naive)
        )
        assert wide > 1.5 * narrow


def test_a_gap_that_a_control_explains_is_not_penalized():
    band = np.digitize(X.hours, np.quantile(X.hours, [0.2, 0.4, 0.6, 0.8]))
    features = {"sex": ATTRIBUTES.sex, "band": band}
    within = search(sensitive_features=features, control="band", min_cell=5).table
    assert within.standardized_gap[0] < search().table.standardized_gap[0] / 2
    assert within.auc_change[1] > -0.01


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
def test_a_regressor_closes_the_gap_and_keeps_some_skill(loss):
    y = people(loss=loss)[1]
    table = search(ESTIMATORS["lightgbm", loss], y=y, folds=2, strengths=[4]).table
    assert table.standardized_gap[1] < 0.7 * table.standardized_gap[0]
    assert table.skill_kept[0] == 1 and 0.3 < table.skill_kept[1] < 1


def test_a_fair_model_is_not_said_to_be_improved():
    inputs, y, attributes = people(effect=0)
    found = search(X=inputs, y=y, sensitive_features=attributes, strengths=None)
    assert "No strength that was tried is shown" in " ".join(str(found).split())


def test_attributes_among_the_inputs_are_pointed_out(found):
    assert found.trained.attributes_among_inputs == ()
    with pytest.warns(UserWarning, match="inputs include sex and town"):
        seen = search(X=X.assign(Sex=X.years, k=(ATTRIBUTES.town == "North") * 7))
    assert "inputs include sex and town" in seen.to_markdown()


def test_the_record_is_saved_and_shown(found, tmp_path):
    found.to_json(tmp_path / "found.json")
    again = jf.load(tmp_path / "found.json")
    assert again == found and str(again) == str(found)
    assert found.figures == ("gap", "ratio", "winners")
    assert "<b>limit" not in again.to_html() and "Skill kept" in again.to_markdown()
    assert found.to_metrics()["strength_0/auc"] == found.table.auc[0]
    assert len(found.to_csv("groups").splitlines()) == 1 + 7 * 8
    with pytest.raises(jf.InputError, match="holds no rows"):
        again.model(max_gap=0.3)
    with pytest.raises(AssertionError, match="no rules"):
        found.assert_pass()


def test_a_stored_record_opens_whole():

    path = FIXTURES / "result-v1-alternatives.json"
    assert jf.load(path).to_dict() == json.loads(path.read_text())


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"estimator": LogisticRegression()}, "must be an LGBMClassifier"),
        ({"estimator": lightgbm.LGBMClassifier(class_weight="balanced")}, "`class_weight`"),
        ({"estimator": XGBClassifier(scale_pos_weight=3)}, "`scale_pos_weight`"),
        ({"estimator": XGBClassifier(early_stopping_rounds=3)}, "`early_stopping_rounds`"),
        ({"estimator": XGBRFClassifier()}, "random forest"),
        ({"estimator": lightgbm.LGBMRegressor(objective="huber")}, "'huber'"),
        ({"estimator": lightgbm.LGBMRegressor(objective="poisson", **LIGHT), "y": -Y}, "negative"),
        ({"y": np.arange(len(Y)) % 3}, "two values, but it has 3"),
        ({"y": np.where(Y, np.nan, 0)}, "`y` is missing"),
        ({"y": np.arange(len(Y)) == 0}, "nothing to learn"),
        ({"y": Y[1:]}, "1,499"),
        ({"y": pd.Series(Y)[::-1]}, "different pandas indexes"),
        ({"sensitive_features": ATTRIBUTES[::-1]}, "different pandas indexes"),
        ({"X": X * 0}, "the same score"),
        ({"X": X.hours}, "dataframe or a matrix"),
        ({"X": X.assign(note="text")}, "cannot be fitted"),
        ({"sample_weight": -np.ones(len(Y))}, "sample_weight"),
        ({"cluster": np.where(Y, np.nan, 1)}, "`cluster` is empty"),
        ({"cluster": "person"}, "`cluster`"),
        ({"sensitive_features": np.arange(len(Y)) % 25, "folds": 20}, "needs 190 people"),
        ({"strengths": [0]}, "above 0"),
        ({"threshold": 50}, "`threshold`"),
        ({"tolerance": 0.1}, "cannot honour `tolerance`"),
    ],
)
def test_bad_input_is_refused_with_its_cause(keywords, message):
    jf.audit  # noqa: B018 (its settings become known)
    with pytest.raises(jf.InputError, match=message):
        search(**keywords)


def test_the_class_whose_chance_counts_as_a_gain_is_told():
    found = search(y=np.where(Y, "approve", "deny"))
    assert "the chance of “deny”, and higher is better" in " ".join(str(found).split())
