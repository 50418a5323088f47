"""Values against definitions and other libraries, and the ways of giving the same people."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from performance_support import NAMES, line, members, people, policies, row, run
from scipy import stats
from sklearn import metrics

import jointfair as jf

FIGURES = ["value", "low", "high", "steadied", "difference", "difference_low", "p_adjusted"]


def assert_same(first, second, columns=FIGURES, tolerance=1e-8):
    assert_allclose(first.groups[columns], second.groups[columns], tolerance, 1e-12)


@pytest.mark.parametrize("weight", [None, "w"])
def test_values_equal_scikit_learns(weight):
    table = people(shift=0.7).assign(s=lambda t: t["s"].round(2))
    result = run(table, threshold=0.4, weight=weight)

    def expected(part):
        y, flagged, w = part["y"], part["s"] > 0.4, {"sample_weight": weight and part[weight]}
        return {
            "base_rate": np.average(y, weights=w["sample_weight"]),
            "selection_rate": np.average(flagged, weights=w["sample_weight"]),
            "true_positive_rate": metrics.recall_score(y, flagged, **w),
            "false_positive_rate": 1 - metrics.recall_score(y, flagged, pos_label=0, **w),
            "precision": metrics.precision_score(y, flagged, **w),
            "accuracy": metrics.accuracy_score(y, flagged, **w),
            "auc": metrics.roc_auc_score(y, part["s"], **w),
        }

    for group in result.group_records[:11]:
        for name, value in expected(members(table, group.levels)).items():
            assert row(result, name, **group.levels).value == pytest.approx(value, abs=1e-12)
    for name, value in expected(table).items():
        assert line(result, name)["overall"] == pytest.approx(value, abs=1e-12)


def test_values_and_the_largest_difference_equal_fairlearns():
    fairlearn = pytest.importorskip("fairlearn.metrics")
    table = people(shift=0.7).assign(s=lambda t: (t["s"] > 0.5) * 1)
    frame = fairlearn.MetricFrame(
        metrics=fairlearn.false_positive_rate,
        y_true=table["y"],
        y_pred=table["s"],
        sensitive_features=table[NAMES],
    )
    cells = run(table).groups.query("metric == 'false_positive_rate'").dropna(subset=NAMES)
    assert_allclose(cells["value"], frame.by_group, rtol=0, atol=1e-12)
    assert cells["difference"].max() == pytest.approx(frame.difference(), abs=1e-12)


def test_propublicas_published_rates_from_its_published_counts():
    table = {
        "race": ["Black"] * 4 + ["White"] * 4,
        "y": [0, 0, 1, 1] * 2,
        "s": [0, 1] * 4,
        "people": [990, 805, 532, 1369, 1139, 349, 461, 505],
    }
    result = run(table, "race", count="people", reference={"race": "White"})
    values = result.groups.set_index("metric")["value"]
    assert (100 * values["false_positive_rate"]).round(2).tolist() == [44.85, 23.45]
    assert (100 * values["true_positive_rate"]).round(2).tolist() == [72.01, 52.28]
    assert row(result, "false_positive_rate", race="Black").worse_served


@given(st.integers(0, 10**6), st.integers(2, 12), st.booleans())
def test_auc_and_calibration_of_ratings_follow_their_definitions(seed, ratings, weighted):
    table = people(60, seed).assign(s=lambda t: np.ceil(t["s"] * ratings))
    table["w"] **= weighted
    result = run(table, "sex", weight="w", min_shown=1)
    totals = table.assign(wy=table["w"] * table["y"]).groupby("s")[["wy", "w"]].transform("sum")
    table["excess"] = table["y"] - totals["wy"] / totals["w"]
    for sex, part in table.groupby("sex"):
        excess = np.average(part["excess"], weights=part["w"])
        assert row(result, "calibration", sex=sex).value == pytest.approx(excess, abs=1e-12)
        area = metrics.roc_auc_score(part["y"], part["s"], sample_weight=part["w"])
        assert row(result, "auc", sex=sex).value == pytest.approx(area, abs=1e-12)


def test_calibration_and_auc_need_no_probability_scale():
    table = people(shift=0.7)
    assert_same(run(table), run(table.assign(s=np.log(table["s"]) * 70 + 600)))


def test_a_rate_has_clopper_and_pearsons_interval_even_at_zero():
    table = {"g": ["a"] * 12 + ["b"] * 40, "y": [0] * 32 + [1] * 20, "s": [0] * 22 + [1] * 30}
    result = run(table, "g")
    none = row(result, "false_positive_rate", g="a")
    assert (none.n, none.value, none.low) == (12, 0, 0)
    assert none.high == pytest.approx(stats.binomtest(0, 12).proportion_ci().high)
    undefined = row(result, "true_positive_rate", g="a")
    assert (undefined.n, undefined.value, undefined.withheld) == (0, None, False)
    assert np.isnan(line(result, "true_positive_rate")["p_value"])
    assert "Not compared: true positive rate" in " ".join(str(result).split())


def test_amounts_with_exposure_are_totals_over_totals():
    table = policies()
    result = run(table, exposure="years")
    for group in result.group_records:
        part = members(table, group.levels)
        expected, years = part["s"] * part["years"], part["years"].sum()
        value = {
            "bias": (expected - part["y"]).sum() / years,
            "mean_absolute_error": (expected - part["y"]).abs().sum() / years,
            "actual_to_expected": part["y"].sum() / expected.sum(),
        }[group.metric]
        assert group.value == pytest.approx(value, abs=1e-12)
        assert group.low < value < group.high
    assert_same(result, run(table.assign(y=table["y"] / table["years"]), weight="years"))


def test_actual_to_expected_is_missing_for_scores_around_zero():
    table = people().assign(s=lambda t: t["s"] - 0.45, y=lambda t: t["w"] - 1)
    result = run(table)
    assert result.groups.query("metric == 'actual_to_expected'")["value"].isna().all()
    error = metrics.mean_absolute_error(table["y"], table["s"])
    assert line(result, "mean_absolute_error")["overall"] == pytest.approx(error, abs=1e-12)


@pytest.mark.parametrize("amounts", [False, True])
def test_counts_stand_for_rows(amounts):
    table = people(6000).assign(s=lambda t: t["s"].round(1), w=lambda t: t["w"].round() + 1)
    keywords = {"weight": "w", "threshold": None if amounts else 0.5}
    table["y"] *= 1 + amounts * (table["w"] > 2)
    counted = table.value_counts().reset_index(name="people")
    assert_same(run(table, **keywords), run(counted, count="people", **keywords), [*FIGURES, "n"])


@pytest.mark.parametrize("table", [people(), policies()], ids=["classes", "amounts"])
def test_copies_within_a_cluster_add_no_precision(table):
    table = table.assign(s=table["s"].round(1))
    once = run(table).groups
    copies = run(pd.concat([table.reset_index()] * 4), cluster="index").groups
    assert_allclose(copies["value"], once["value"], atol=1e-12)
    ratio = (copies["high"] - copies["low"]) / (once["high"] - once["low"])
    assert ratio.between(0.85, 1.25).all()


def test_any_row_order_container_and_filter_give_one_answer():
    table = people()
    expected = run(table[table["race"] != "C"], threshold=0.5, weight="w")
    lazy = pl.from_pandas(table).lazy()
    for data in (table.sample(frac=1, random_state=1), lazy, duckdb.from_df(table)):
        result = run(data, threshold=0.5, weight="w", where="race!=C")
        assert_same(result, expected)
        assert_allclose(result.summary["gap_high"], expected.summary["gap_high"], 1e-6)


def test_a_very_large_table_is_summarized_in_its_engine(monkeypatch):
    table = people(shift=0.7).astype({"y": float})
    table.loc[::40, "y"] = np.nan
    expected = run(table, threshold=0.5, weight="w")
    monkeypatch.setattr("jointfair._data.large_outcomes.MOST_FETCHED", 100)
    result = run(duckdb.from_df(table), threshold=0.5, weight="w")
    assert result.rounding and result.rows == expected.rows
    exact = ~result.groups["metric"].isin(["auc", "calibration"])
    assert_allclose(result.groups[exact][FIGURES], expected.groups[exact][FIGURES], 1e-8, 1e-12)
    assert_allclose(result.groups["value"], expected.groups["value"], atol=2e-3)
    assert run(duckdb.from_df(policies())).rounding is None


@pytest.mark.parametrize("low", [False, True])
@pytest.mark.parametrize("kind", ["float64", "float32", "engine"])
def test_a_score_at_the_threshold_is_never_favourable(low, kind, monkeypatch):
    table = people()
    table.loc[::20, "s"], table.loc[1::20, "s"] = 0.8, 0.7999995
    predicted = table["s"] >= 0.8 if low else table["s"] > 0.8
    monkeypatch.setattr("jointfair._data.large_outcomes.MOST_FETCHED", 100)
    data = duckdb.from_df(table) if kind == "engine" else table.astype({"s": kind})
    result = run(data, "sex", threshold=0.8, lower_is_better=low)
    women = table["sex"] == "F"
    rate = predicted[women & (table["y"] == 0)].mean()
    assert row(result, "false_positive_rate", sex="F").value == pytest.approx(rate)
    curve = result.curves.levels[0].false_positive_rate[result.curves.thresholds.index(0.8)]
    assert curve == pytest.approx(rate, abs=1e-3)
    assert ("of 0.8 or more" if low else "above 0.8") in " ".join(str(result).split())
    audit = jf.audit(data, "s", "sex", threshold=0.8, lower_is_better=low)
    assert audit.impact_ratios["rate"][0] == pytest.approx((predicted != low)[women].mean())


def test_the_rounding_of_floats_is_no_difference():
    table = people().assign(s=lambda t: t["s"] + 1000 * (t["sex"] == "M"))
    assert not line(run(table.assign(y=table["s"] + 0.1)), "bias")["differs"]
    assert not line(run(table.assign(y=table["s"] * 1.1)), "actual_to_expected")["differs"]
    assert not run(table.assign(y=table["s"])).summary["differs"].any()


def test_positive_picks_one_of_several_classes():
    table = people()
    named = table.assign(y=np.where(table["y"], "cat", np.where(table["w"] > 1, "dog", "owl")))
    assert_same(run(named, positive={"y": ["cat"]}), run(table))


def test_without_a_threshold_the_other_metrics_are_given():
    assert run(people()).summary["metric"].tolist() == ["base_rate", "auc", "calibration"]


@pytest.mark.parametrize(
    ("change", "keywords", "said"),
    [
        ({"y": lambda t: t["y"] + 1}, {}, r"only 1 and 2.*--positive y=2"),
        ({"y": lambda t: t["w"]}, {"threshold": 0.5}, "leave out `threshold`"),
        ({"y": np.nan}, {}, "both a score and an outcome"),
        ({"sex": "F", "race": "A"}, {}, "no groups to compare"),
        ({"w": -1.0}, {"exposure": "w"}, "missing, negative"),
        ({"w": "long"}, {"exposure": "w"}, "must hold numbers"),
        ({}, {"exposure": "w", "threshold": 0.5}, "has no meaning"),
        ({}, {"max_difference": {"precision": 0.1}}, "needs predictions.*--threshold"),
        ({}, {"max_difference": {"bias": 0.1}}, "holds 0s and 1s"),
        ({}, {"max_difference": {"acuracy": 0.1}}, "Did you mean 'accuracy'"),
        ({}, {"max_difference": {"auc": 5}}, "below 1"),
        ({}, {"max_difference": {"equalized_odds_difference": 0.1}}, "limit both true_pos"),
        ({}, {"threshold": 50}, "predicts 0 for everyone"),
        ({}, {"threshold": 0}, "predicts 1 for everyone"),
        ({"s": lambda t: t["s"].round()}, {"threshold": 1}, "predicts 0 for everyone"),
        ({}, {"max_difference": 0.1}, "must be a dict"),
        ({}, {"reference": {"race": "Z"}}, "no level"),
        ({}, {"control": "w"}, "cannot honour `control`"),
        ({}, {"min_shown": 10**5}, "too small to show"),
    ],
)
def test_what_cannot_be_honoured_is_refused(change, keywords, said):
    with pytest.raises(jf.InputError, match=said):
        run(people(300).assign(**change), **keywords)
