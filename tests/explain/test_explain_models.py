"""Every kind of model is explained on the score that an audit would see."""

import sys

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from explain_support import QUICK, people, plug_in
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import linear_model
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

import jointfair as jf

X, A = people(400)
AMOUNT = X.sum(axis=1) + np.random.default_rng(5).normal(size=len(X))
LABEL, CLAIMS = (AMOUNT > 0.5).astype(int), np.round(np.exp(AMOUNT / 3))
LIGHT = {"n_estimators": 8, "verbose": -1, "n_jobs": 1}
BOOST = {"n_estimators": 8, "max_depth": 3, "n_jobs": 1}


def check(result, scores):
    expected = jf.joint_disparity(scores, A)
    assert result.features["plug_in"].sum() == pytest.approx(expected, rel=1e-9)
    assert result.misfit < 1e-5
    shifts = pd.Series(scores, dtype=float).groupby([A["sex"], A["race"]]).mean() - np.mean(
        scores, dtype=float
    )
    assert_allclose(result.by_cell.groupby(["sex", "race"])["shift"].sum(), shifts, atol=1e-12)
    assert result.features["name"][0].endswith("hours")


@pytest.mark.parametrize(
    ("model", "y", "method", "link"),
    [
        (lightgbm.LGBMClassifier(**LIGHT), LABEL, "LightGBM", "logit"),
        (lightgbm.LGBMClassifier(sigmoid=2, **LIGHT), LABEL, "LightGBM", "logit"),
        (lightgbm.LGBMRegressor(**LIGHT), AMOUNT, "LightGBM", "identity"),
        (lightgbm.LGBMRegressor(objective="poisson", **LIGHT), CLAIMS, "LightGBM", "log"),
        (xgboost.XGBClassifier(**BOOST), LABEL, "XGBoost", "logit"),
        (xgboost.XGBRegressor(objective="count:poisson", **BOOST), CLAIMS, "XGBoost", "log"),
        (linear_model.LogisticRegression(), LABEL, "linear", "logit"),
        (linear_model.Ridge(), AMOUNT, "linear", "identity"),
        (linear_model.PoissonRegressor(), CLAIMS, "linear", "log"),
        (
            make_pipeline(StandardScaler(), linear_model.LogisticRegression()),
            LABEL,
            "linear",
            "logit",
        ),
        (RandomForestClassifier(5, max_depth=4, random_state=0), LABEL, "shap", "identity"),
        (HistGradientBoostingClassifier(max_iter=5), LABEL, "shap", "logit"),
    ],
)
def test_a_model_is_explained_on_its_own_score(model, y, method, link):
    model.fit(X, y)
    result = jf.explain(model, X, sensitive_features=A, **QUICK)
    check(result, model.predict_proba(X)[:, 1] if y is LABEL else model.predict(X))
    assert (result.method, result.link, result.model) == (method, link, type(model).__name__)
    assert plug_in(result)["unused"] == 0


def test_boosters_are_taken_as_well_as_estimators():
    light = lightgbm.LGBMClassifier(**LIGHT).fit(X, LABEL)
    boost = xgboost.XGBClassifier(**BOOST).fit(X, LABEL)
    for model, booster, inputs in (
        (light, light.booster_, X.to_numpy()),
        (boost, boost.get_booster(), X),
    ):
        expected = jf.explain(model, X, sensitive_features=A, **QUICK)
        result = jf.explain(booster, inputs, sensitive_features=A, **QUICK)
        pd.testing.assert_series_equal(plug_in(result), plug_in(expected))


def test_xgboost_is_explained_at_its_best_iteration_with_categories():
    inputs = X.assign(age=pd.Categorical(np.where(X["age"] > 0, "old", "young")))
    model = xgboost.XGBClassifier(
        n_estimators=60, learning_rate=1, early_stopping_rounds=5, enable_categorical=True, n_jobs=1
    )
    model.fit(inputs[:200], LABEL[:200], eval_set=[(inputs[200:], LABEL[200:])], verbose=False)
    result = jf.explain(model, inputs, sensitive_features=A, **QUICK)
    assert result.method == "XGBoost"
    check(result, model.predict_proba(inputs)[:, 1])


@pytest.mark.parametrize("sparse_threshold", [0, 1])
def test_a_pipelines_dummies_are_added_up_by_input(sparse_threshold):
    inputs = X.assign(age=pd.qcut(X["age"], 4, labels=list("abcd")), age_squared=X["age"] ** 2)
    coding = make_column_transformer(
        (OneHotEncoder(), ["age"]),
        (StandardScaler(), ["hours", "school", "age_squared"]),
        sparse_threshold=sparse_threshold,
    )
    model = make_pipeline(coding, linear_model.Ridge()).fit(inputs, AMOUNT)
    result = jf.explain(model, inputs, sensitive_features=A, **QUICK)
    check(result, model.predict(inputs))
    # The model is additive, so an input's term is what changes when it alone does.
    fixed = inputs.iloc[[0] * len(X)].reset_index(drop=True)
    terms = {name: model.predict(fixed.assign(**{name: inputs[name]})) for name in inputs}
    expected = plug_in(jf.explain(terms, sensitive_features=A, **QUICK))
    pd.testing.assert_series_equal(plug_in(result), expected)


def test_a_column_made_from_several_inputs_keeps_its_own_name():
    inputs = X[["hours", "school"]]
    crossing = PolynomialFeatures(interaction_only=True, include_bias=False)
    model = make_pipeline(crossing, linear_model.Ridge()).fit(inputs, AMOUNT)
    result = jf.explain(model, inputs, sensitive_features=A, **QUICK)
    assert list(plug_in(result).index) == ["hours", "hours school", "school"]


def test_inputs_may_be_sparse_or_polars():
    model = linear_model.Ridge().fit(X.to_numpy(), AMOUNT)
    dense = jf.explain(model, X.to_numpy(), sensitive_features=A, **QUICK)
    result = jf.explain(model, sparse.csr_array(X), sensitive_features=A, **QUICK)
    assert_allclose(plug_in(result), plug_in(dense))
    model, inputs = linear_model.Ridge().fit(X, AMOUNT), pl.from_pandas(X)
    check(jf.explain(model, inputs, sensitive_features=A, **QUICK), model.predict(X))


@pytest.mark.parametrize("model", [lightgbm.LGBMRegressor(**LIGHT), xgboost.XGBRegressor(**BOOST)])
def test_sparse_inputs_are_scored_as_they_are(model):
    inputs = sparse.csr_matrix(X.where(X.abs() > 0.6, 0))
    result = jf.explain(model.fit(inputs, AMOUNT), inputs, sensitive_features=A, **QUICK)
    assert result.method != "shap"
    assert result.audit.joint.plug_in == pytest.approx(jf.joint_disparity(model.predict(inputs), A))


def test_attributes_and_controls_may_be_among_the_inputs():
    inputs = X.assign(male=(A["sex"] == "Male") * 1, old=(X["age"] > 0) * 1)
    model = linear_model.Ridge().fit(inputs, AMOUNT)
    result = jf.explain(model, inputs, sensitive="male", control="old", **QUICK)
    audit = jf.audit(inputs.assign(z=model.predict(inputs)), "z", "male", control="old", **QUICK)
    assert result.features["plug_in"].sum() == pytest.approx(audit.joint.plug_in)
    assert {"male", "old"} < set(result.features["name"])


@pytest.mark.heavy  # shap compiles its masking on every first use
def test_any_function_goes_through_shap_whatever_its_columns_hold():
    inputs = X[:120].assign(age=np.where(X["age"][:120] > 0, "old", "young"))

    def score(table):
        return table["hours"] + 2 * table["school"] + (table["age"] == "old")

    state = np.random.get_state()[1].copy()  # noqa: NPY002
    result = jf.explain(score, inputs, sensitive_features=A["sex"][:120], **QUICK)
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002
    terms = inputs.assign(school=2 * inputs["school"], age=(inputs["age"] == "old") * 1.0)
    expected = jf.explain(terms, sensitive_features=A["sex"][:120], **QUICK)
    assert_allclose(plug_in(result), plug_in(expected), atol=1e-12)


def test_an_explanation_is_its_sum_unless_the_score_is_given():
    import shap

    model = lightgbm.LGBMClassifier(**LIGHT).fit(X, LABEL)
    values = model.predict(X, pred_contrib=True)
    explanation = shap.Explanation(values[:, :-1], values[:, -1], feature_names=list(X))
    odds = jf.explain(explanation, sensitive_features=A, **QUICK)
    check(odds, model.predict(X, raw_score=True))
    assert odds.audit.data.mean == pytest.approx(model.predict(X, raw_score=True).mean())
    assert "If those are log-odds" in " ".join(str(odds).split())
    chance = jf.explain(
        explanation, sensitive_features=A, score=model.predict_proba(X)[:, 1], **QUICK
    )
    assert_allclose(plug_in(chance), plug_in(jf.explain(model, X, sensitive_features=A, **QUICK)))


def test_an_explanation_of_two_classes_is_of_the_second():
    import shap

    model = RandomForestClassifier(5, max_depth=4, random_state=0).fit(X, LABEL)
    result = jf.explain(shap.TreeExplainer(model)(X), sensitive_features=A, **QUICK)
    check(result, model.predict_proba(X)[:, 1])
    assert result.audit.data.mean == pytest.approx(model.predict_proba(X)[:, 1].mean())


def test_a_missing_shap_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    with pytest.raises(jf.InputError, match=r"jointfair\[shap\]"):
        jf.explain(lambda table: table["hours"], X, sensitive_features=A)
    assert jf.explain(linear_model.Ridge().fit(X, AMOUNT), X, sensitive_features=A, **QUICK)


def test_models_without_one_score_are_refused():
    three = linear_model.LogisticRegression().fit(X, pd.qcut(AMOUNT, 3, labels=False))
    with pytest.raises(jf.InputError, match="3 classes"):
        jf.explain(three, X, sensitive_features=A)
    with pytest.raises(jf.InputError, match=r"cannot score `X`.*not fitted"):
        jf.explain(linear_model.Ridge(), X, sensitive_features=A)
    with pytest.raises(jf.InputError, match="needs its inputs"):
        jf.explain(three, sensitive_features=A)
    with pytest.raises(jf.InputError, match="`score` cannot be honoured for a model"):
        jf.explain(three, X, sensitive_features=A, score=AMOUNT)


def test_columns_in_another_order_than_lightgbm_was_fitted_on_are_refused():
    table = X.add_suffix(" a week")
    model = lightgbm.LGBMClassifier(**LIGHT).fit(table, LABEL)
    for one in (model, model.booster_):
        assert jf.explain(one, table, sensitive_features=A, **QUICK).method == "LightGBM"
        with pytest.raises(jf.InputError, match="order of training"):
            jf.explain(one, table.iloc[:, ::-1], sensitive_features=A, **QUICK)


def test_a_model_that_draws_its_predictions_is_refused_as_such():
    rng = np.random.default_rng(0)
    with pytest.raises(jf.InputError, match="other scores on each call"):
        jf.explain(lambda rows: rng.random(len(rows)) < 0.5, X, sensitive_features=A, **QUICK)


def test_the_class_that_is_explained_is_told():
    model = linear_model.LogisticRegression().fit(X, np.where(LABEL, "approve", "deny"))
    result = jf.explain(model, X, sensitive_features=A, **QUICK)
    assert str(result).startswith("The score is for the class “deny”.")
    assert result.to_dict()["positive_class"] == "deny"
