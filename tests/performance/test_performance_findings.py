"""Tests, gaps, steadied values and verdicts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from performance_support import line, people, policies, row, run
from scipy import stats

import jointfair as jf
from jointfair._inference.means import Sums
from jointfair._performance.homogeneity import homogeneity_p
from jointfair._performance.steadying import steadied


def rates(hits, trials):
    totals = np.array([trials, trials, hits, hits, hits, hits, trials], float)
    return Sums.of_blocks(totals, np.zeros(len(hits), int)).means()


def spoiled(rows=8000):
    """One cell's negatives get higher scores."""
    table = people(rows)
    table.loc[(table["sex"] == "F") & (table["race"] == "C") & (table["y"] == 0), "s"] += 0.25
    return table


def test_the_cell_that_is_served_worst_is_found_and_fails_the_rule():
    result = run(spoiled(), threshold=0.5, max_difference={"false_positive_rate": 0.1})
    assert line(result, "false_positive_rate")["worst"] == "sex F, race C"
    assert not line(result, "true_positive_rate")["differs"]
    assert result.verdict == "fail"
    with pytest.raises(AssertionError, match="sex F, race C, against"):
        result.assert_pass()


def test_the_gap_is_the_spread_of_cells_and_shares_go_to_its_cause():
    table = people(40_000, shift=1.0)
    result = run(table, threshold=0.5)
    negatives = table[table["y"] == 0]
    cell_rate = (negatives["s"] > 0.5).groupby([negatives["sex"], negatives["race"]])
    found = line(result, "false_positive_rate")
    assert found["gap"] == pytest.approx(cell_rate.transform("mean").std(), rel=0.01)
    assert found["gap_low"] < found["gap"] < found["gap_high"]
    shares = result.attributes.query("metric == 'false_positive_rate'").set_index("name")["share"]
    assert shares["sex"] > 0.98 and shares.sum() == pytest.approx(1)
    assert not line(result, "calibration")["differs"]
    assert "cannot both hold" in result.to_markdown()


def test_a_score_that_understates_one_group_is_miscalibrated():
    table = people(8000)
    table.loc[table["race"] == "C", "s"] *= 0.6
    result = run(table)
    assert row(result, "calibration", race="C").low > 0.05
    assert "race C" in line(result, "calibration")["worst"]


def test_groups_that_share_no_scores_are_not_compared_in_calibration():
    table = people(20_000).assign(s=lambda t: t["s"] + (t["sex"] == "M"))
    result = run(table, "sex", max_difference={"calibration": 0.1})
    assert row(result, "calibration", sex="F").value is None and result.verdict == "inconclusive"


def test_a_premium_that_is_too_low_for_one_group_is_found():
    table = policies(20_000)
    table.loc[table["sex"] == "M", "s"] /= 1.5
    result = run(table, exposure="years", max_difference={"actual_to_expected": 0.2})
    men = row(result, "actual_to_expected", sex="M")
    assert men.low < 1.5 < men.high and men.differs and result.verdict == "fail"


def test_few_runs_flag_anything_when_all_are_served_alike():
    results = [run(people(600, seed), threshold=0.5) for seed in range(30)]
    assert sum(result.summary["differs"].any() for result in results) <= 3
    for summary in (result.summary for result in results):
        assert (summary["differs"] | (summary["gap_low"] == 0)).all()


def test_a_pass_needs_evidence():
    limits = {"threshold": 0.5, "max_difference": {"accuracy": 0.06, "calibration": 0.06}}
    assert run(people(400), **limits).verdict == "inconclusive"
    table = people(40_000)
    run(table, **limits).assert_pass()
    table.loc[table["w"] > 1.6, "y"] = np.nan
    unknown = run(table, **limits)
    assert unknown.verdict == "inconclusive" and "were compared" in unknown.rules["reason"][0]


def test_a_sizeable_group_without_a_value_blocks_a_pass():
    table = people(20_000)
    table.loc[table["race"] == "C", "y"] = 0
    assert run(table, threshold=0.5, max_difference={"true_positive_rate": 0.5}).verdict != "pass"


def test_a_group_with_few_negatives_still_sets_the_standard_for_a_rule():
    table = {"g": list("aabbb"), "y": [0, 1, 0, 0, 1], "s": [0, 1, 1, 0, 1]}
    table["n"] = [19, 400, 400, 100, 100]
    result = run(table, "g", count="n", max_difference={"false_positive_rate": 0.1})
    assert result.verdict == "fail"


def test_a_limit_binds_on_the_harmful_side_or_on_both_if_there_is_none():
    table, keywords = people(20_000, shift=1.0), {"threshold": 0.5, "reference": {"sex": "M"}}
    limits = {"selection_rate": 0.1, "true_positive_rate": 0.1, "false_positive_rate": 0.1}
    result = run(table, "sex", max_difference=limits, **keywords)
    assert result.rules["status"].tolist() == ["fail", "fail", "pass"]
    women, men = (row(result, "false_positive_rate", sex=sex) for sex in "FM")
    assert men.reference and women.differs and not women.worse_served
    assert women.difference == pytest.approx(women.value - men.value)


def test_a_reference_for_one_attribute_narrows_that_of_the_cells():
    result = run(people(), threshold=0.5, reference={"race": "B"})
    cells = [g for g in result.group_records if g.reference and len(g.levels) == 2]
    assert len(cells) == 8 and {cell.levels["race"] for cell in cells} == {"B"}


def test_unknown_outcomes_are_counted_and_cautioned_when_uneven():
    table = people().astype({"y": float})
    table.loc[::50, "y"] = np.nan
    assert "Caution" not in str(run(table))
    table.loc[(table["race"] == "C") & (table["w"] > 1), "y"] = np.nan
    result = run(table)
    assert result.rows.missing_outcome == table["y"].isna().sum() and not result.rows.missing_score
    counts = result.unknown_outcomes.query("sex.isna()").set_index("race")["unknown"]
    assert counts.to_dict() == table["y"].isna().groupby(table["race"]).sum().to_dict()
    assert "Caution: The outcome is unknown for" in str(result)


def test_the_test_of_large_cells_is_pearsons():
    hits, trials = np.array([3000, 3150, 6100]), np.array([10_000, 10_000, 20_000])
    expected = stats.chi2_contingency([hits, trials - hits]).pvalue
    assert homogeneity_p(rates(hits, trials)) == pytest.approx(expected, rel=0.01)


def test_the_test_keeps_its_level_in_sparse_cells():
    rng, trials = np.random.default_rng(0), np.geomspace(5, 300, 60).round()
    p = [homogeneity_p(rates(rng.binomial(trials.astype(int), 0.01), trials)) for _ in range(2000)]
    assert np.mean(np.array(p) < 0.01) < 0.016


def test_steadying_helps_small_cells_and_leaves_large_ones():
    rng = np.random.default_rng(0)
    levels = np.indices((10, 12)).reshape(2, -1).T
    truth = rng.normal(size=10)[levels[:, 0]] + rng.normal(size=12)[levels[:, 1]]
    truth[:3] += 2
    variance = np.where(np.arange(120) < 3, 1e-4, 2.0)
    raw = truth + rng.normal(size=120) * variance**0.5
    fitted = steadied(raw, variance, levels)
    assert ((fitted - truth) ** 2).mean() < ((raw - truth) ** 2).mean() / 3
    assert_allclose(fitted[:3], raw[:3], atol=0.02)


def test_steadying_is_the_same_on_a_sparse_design():
    rng = np.random.default_rng(0)
    levels = np.indices((40, 40)).reshape(2, -1).T
    truth = rng.normal(size=40)[levels[:, 0]]
    fitted = steadied(truth + rng.normal(size=1600), np.ones(1600), levels)
    assert ((fitted - truth) ** 2).mean() < 0.06


def test_a_limit_without_a_better_end_holds_between_any_two_sizeable_groups():
    table = {"g": list("aabbcc"), "y": [0, 1] * 3, "s": [0, 1] * 3}
    table["n"] = [7000, 3000, 40_000, 40_000, 3000, 7000]  # each is within 23 points of the rest

    def rule(limit, **keywords):
        limits = {"selection_rate": limit}
        return run(table, "g", count="n", max_difference=limits, **keywords).rule_records[0]

    assert rule(0.3).status == "fail" and "40.0 points as measured" in rule(0.3).reason
    assert "g a" in rule(0.3).reason and "g c" in rule(0.3).reason
    assert rule(0.45).status == "pass"
    named = rule(0.3, reference={"g": "b"})
    assert named.status == "pass" and "not between any two groups" in named.reason


def test_a_score_that_runs_against_the_outcome_is_told():
    table = people()
    backward = table.assign(s=1 - table["s"])
    assert str(run(backward)).startswith("Caution: The AUC is 0.2")
    assert "Caution" not in str(run(backward, positive={"y": [0]}))
    assert "Caution" not in str(run(table.assign(s=table["w"])))


def test_the_group_that_a_biased_score_gets_right_is_not_the_worst_served():
    table = policies(20_000).assign(sex=lambda t: np.where(t.race == "C", "F", "M"))
    table["s"] *= np.where(table.sex == "M", 1.5, 1)
    result = run(table, ["sex"], exposure="years")
    for metric in ("bias", "actual_to_expected"):
        assert row(result, metric, sex="F").differs
        assert line(result, metric)["worst"] == "sex M"


def test_a_right_frequency_is_not_blamed_for_short_exposure():
    rng, sex = np.random.default_rng(0), np.arange(20_000) % 2
    years = np.where(sex, 0.3, 1.0)
    table = {"sex": sex, "years": years, "claims": rng.poisson(0.14 * years)}
    table["frequency"] = rng.normal(0.14, 0.001, len(sex))
    result = jf.performance(table, "frequency", "sex", outcome="claims", exposure="years")
    text = " ".join(str(result).split())
    assert "are larger for some groups" in text and "equally well" not in text
