"""The scorer, and the repair, inside scikit-learn."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.validation import check_is_fitted

import jointfair as jf

rng = np.random.default_rng(0)
GROUPS = pd.DataFrame({"sex": rng.choice(["F", "M"], 600), "age": rng.integers(18, 80, 600)})
X = rng.normal(size=(600, 2)) + (GROUPS[["sex"]] == "F").to_numpy()
Y = X[:, 0] + rng.normal(size=600) > 0.5
WEIGHT = rng.lognormal(size=600)
BINS = {"age": [50]}


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def test_each_fold_scores_minus_its_weighted_disparity(routing):
    found = cross_validate(
        LogisticRegression().set_fit_request(sample_weight=False),
        X,
        Y,
        cv=KFold(2),
        scoring={"disparity": jf.disparity_scorer(bins=BINS, standardized=False)},
        params={"sensitive_features": GROUPS, "sample_weight": WEIGHT},
        return_estimator=True,
    )
    expected = [
        jf.joint_disparity(
            model.predict_proba(X[test])[:, 1],
            GROUPS.iloc[test],
            sample_weight=WEIGHT[test],
            bins=BINS,
        )
        for model, (_, test) in zip(found["estimator"], KFold(2).split(X), strict=True)
    ]
    assert_allclose(-found["test_disparity"], expected)


def test_shrinking_a_score_wins_only_unstandardized(routing):
    scoring = {
        "r2": "r2",
        "disparity": jf.disparity_scorer(bins=BINS, standardized=False),
        "gap": jf.disparity_scorer(bins=BINS),
    }
    search = GridSearchCV(Ridge(), {"alpha": [1, 1e5]}, scoring=scoring, refit="disparity", cv=2)
    search.fit(X[:, :1], Y, sensitive_features=GROUPS)
    assert search.best_params_ == {"alpha": 1e5}
    assert_allclose(*search.cv_results_["mean_test_gap"])


def test_without_the_attributes_it_says_how_to_pass_them():
    with pytest.raises(jf.InputError, match="enable_metadata_routing"):
        jf.disparity_scorer()(LogisticRegression().fit(X, Y), X, Y)


def test_the_repair_clones_and_is_routed_through_a_pipeline(routing):
    repair = jf.BarycenterRepair(0.5, bins=BINS)
    metadata = {"sensitive_features": GROUPS}
    expected = repair.fit_transform(X[:, :1], sample_weight=WEIGHT, **metadata)
    check_is_fitted(repair)
    with pytest.raises(NotFittedError):
        check_is_fitted(clone(repair))
    last = LogisticRegression().set_fit_request(sample_weight=False)
    pipeline = make_pipeline(clone(repair), last).fit(X[:, :1], Y, sample_weight=WEIGHT, **metadata)
    assert_array_equal(pipeline[:1].transform(X[:, :1], **metadata), expected)
    assert_array_equal(pipeline.predict(X[:, :1], **metadata), last.predict(expected))


def test_only_the_scorer_needs_scikit_learn():
    script = (
        "import sys; sys.modules['sklearn'] = None; import jointfair as jf; "
        "repair = jf.BarycenterRepair(); "
        "print(repair.fit_transform([0, 2] * 20, sensitive_features=[0, 1] * 20)[0]); "
        "jf.disparity_scorer()"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "1.0"
    assert "jointfair[sklearn]" in done.stderr


def test_a_dict_of_attributes_is_split_with_the_rows(routing):
    scores = [
        cross_validate(
            Ridge(),
            X,
            Y,
            scoring=jf.disparity_scorer(bins=BINS),
            params={"sensitive_features": given},
            cv=2,
        )["test_score"]
        for given in (GROUPS, {name: column.to_numpy() for name, column in GROUPS.items()})
    ]
    assert_allclose(*scores, equal_nan=False)


def test_a_pipeline_that_ends_in_a_repair(routing):
    scoring, given = jf.disparity_scorer(bins=BINS), {"sensitive_features": GROUPS}
    before, after = (
        cross_validate(
            make_pipeline(FunctionTransformer(), step),
            X[:, :1],
            Y,
            scoring=scoring,
            params=given,
            cv=2,
        )["test_score"]
        for step in (FunctionTransformer(), jf.BarycenterRepair(bins=BINS))
    )
    assert (before < after).all()


def test_the_repair_follows_the_contracts_of_a_transformer(routing):
    scores, repair = (
        pd.DataFrame({"risk": X[:, 0]}, index=GROUPS.index),
        jf.BarycenterRepair(bins=BINS),
    )
    for call in (check_is_fitted, lambda r: r.transform(scores, sensitive_features=GROUPS)):
        with pytest.raises(NotFittedError):
            call(repair)
    pipeline = clone(make_pipeline(StandardScaler(), repair).set_output(transform="pandas"))
    repaired = pipeline.fit_transform(scores, sensitive_features=GROUPS)
    assert list(repaired) == list(pipeline.get_feature_names_out()) == ["risk"]
    assert repaired.index.equals(scores.index)


def test_attributes_in_another_order_are_refused_and_not_scored_as_fair():
    table = pd.DataFrame(X)
    model, scorer = LogisticRegression().fit(table, Y), jf.disparity_scorer()
    assert scorer(model, table, sensitive_features=GROUPS["sex"]) < -0.2
    with pytest.raises(jf.InputError, match="'X' and 'sex' have different pandas indexes"):
        scorer(model, table, sensitive_features=GROUPS["sex"].sample(frac=1, random_state=0))


def test_an_estimator_that_cannot_predict_without_the_attributes_gets_them():
    class ByGroup(LogisticRegression):
        def predict_proba(self, X, *, sensitive_features):
            return X[:, 0] - (sensitive_features == "F")

    sex = GROUPS["sex"]
    score = jf.disparity_scorer(standardized=False)(ByGroup(), X, sensitive_features=sex)
    assert score == pytest.approx(-jf.joint_disparity(X[:, 0] - (sex == "F"), sex))
