"""Raw figures, rules, the proxy, New York City's summary, and what is stored or withheld."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from impact_support import FACTORS, REFERENCE, applicants, figures, group, said
from numpy.testing import assert_allclose

import jointfair as jf
from benchmarks import impact as benchmark

BOTH = ["race", "sex"]
PROXY = {"proxy": {"race": ["p_a", "p_b"]}, "reference": {"race": "p_a"}}


def test_raw_figures_are_plain_arithmetic_and_the_audits():
    table = applicants()
    result = jf.impact(table, "approved", BOTH, reference=REFERENCE)
    rates = table.groupby(BOTH)["approved"].mean()
    a, b = rates["Black", "Female"], rates["White", "Male"]
    own = group(result, race="Black", sex="Female")
    assert_allclose(
        [own.mean, own.difference, own.ratio, own.odds_ratio, own.standardized_mean_difference],
        [a, a - b, a / b, a / (1 - a) * (1 - b) / b, (a - b) / table.approved.std(ddof=0)],
    )
    audit = jf.audit(table, "approved", BOTH, reference=REFERENCE, n_permutations=0, n_bootstrap=0)
    ratios = ["ratio", "ratio_low", "ratio_high"]
    assert_allclose(result.groups[ratios], audit.impact_ratios[ratios])
    assert_allclose(result.gap.measured, audit.gap.measured)
    assert result.attributes.set_index("name")["share"]["race"] > 0.9


@pytest.mark.parametrize("score", ["approved", "pay"])
def test_an_engine_gives_the_same(score):
    table, settings = applicants(), {"weight": "w", "where": "debt<0.9", "reference": REFERENCE}
    lazy = jf.impact(pl.from_pandas(table).lazy(), score, BOTH, **settings)
    assert_allclose(figures(lazy), figures(jf.impact(table, score, BOTH, **settings)), atol=1e-3)


def test_direction_threshold_and_percent():
    table = applicants().assign(denied=lambda t: 1 - t.approved)
    turned = jf.impact(table, "denied", "race", lower_is_better=True)
    assert_allclose(figures(turned), figures(jf.impact(table, "approved", "race")))
    rate = group(jf.impact(table, "pay", "race", threshold=110), race="Black").mean
    assert_allclose(rate, (table.pay[table.race == "Black"] > 110).mean())
    price = {"relative": True, "lower_is_better": True}  # the others pay about 30% more
    verdicts = [
        jf.impact(table, "pay", "race", max_difference=k, **price).verdict for k in (0.2, 0.45)
    ]
    assert verdicts == ["fail", "pass"]


def test_rules_are_about_the_adjusted_figures():
    settings = {"reference": {"race": "White"}, "max_difference": 0.06}
    table = applicants(20_000, harm=0)
    assert jf.impact(table, "approved", "race", **settings).verdict == "fail"
    result = jf.impact(table, "approved", "race", adjust=FACTORS, **settings)
    result.assert_pass()
    assert result.gap.low > 0.03 and result.adjusted_gap.low == 0
    result = jf.impact(applicants(), "approved", "race", adjust=FACTORS, **settings)
    assert [g.status for g in result.group_records][1:] == ["fail", "pass"]
    table.loc[::10, "approved"] = np.nan
    assert (
        jf.impact(table, "approved", "race", adjust=FACTORS, **settings).verdict == "inconclusive"
    )


def test_harm_to_the_group_that_looks_best_off_is_found():
    table = applicants().assign(merit=lambda t: t.debt * 4 + (t.sex == "Female"))
    table["y"] = 10 * table.merit - 5 * (table.sex == "Female") + table.income
    result = jf.impact(table, "y", "sex", adjust="merit", max_difference=2)
    own = group(result, sex="Female")
    assert result.verdict == "fail" and own.difference > 0 > own.adjusted_difference


def test_unknowns_are_neither_the_reference_nor_judged():
    table = applicants()
    table.loc[:299, ["race", "approved"]] = "Not provided", 1
    own = group(jf.impact(table, "approved", "race", min_ratio=0.8), race="Not provided")
    assert own.unknown and not own.reference and own.status is None


@pytest.mark.parametrize("design", ["unequal-variances", "decisions-cells-of-20"])
def test_fair_scores_seldom_raise_an_alarm(design):
    alarms = [benchmark.trial(benchmark.DESIGNS[design], seed, 0.0) for seed in range(25)]
    assert np.sum(alarms, axis=0).max() <= 4


@pytest.mark.parametrize("score", ["approved", "pay"])
def test_a_lone_persons_score_changes_no_groups_figure(score):
    table = applicants(600)
    table.loc[(table.race == "Asian") & (table.sex == "Female"), "sex"] = "Male"
    table.loc[0, BOTH] = "Asian", "Female"
    other = table.assign(
        **{score: table[score].where(table.index > 0, 1 - min(table[score][0], 1))}
    )
    one, two = (jf.impact(t, score, BOTH, adjust=FACTORS) for t in (table, other))
    assert_allclose(figures(one), figures(two), rtol=1e-9)
    assert_allclose(one.sd, two.sd)
    assert_allclose(one.explained.amount, two.explained.amount)
    assert one.protected == 1 and group(one, race="Asian").used == group(one, race="Asian").n - 1


def test_a_factor_that_marks_one_person_is_not_used():
    table = applicants().assign(flag=lambda t: 1 * (t.index == 0), job=lambda t: t.index == 1)
    result = jf.impact(table.astype({"job": str}), "pay", "race", adjust=["flag", "job"])
    assert (result.explained.amount == 0).all()


def guessed(rows=6000):
    rng = np.random.default_rng(0)
    p, x = rng.beta(0.8, 1.6, rows), rng.normal(size=rows)
    y = 5 - 2 * (rng.random(rows) < p) + x + rng.normal(size=rows)
    return pd.DataFrame({"p_a": 1 - p, "p_b": p, "x": x, "y": y, "sex": np.arange(rows) % 2})


@pytest.mark.parametrize("adjust", [[], ["x"]])
def test_a_proxy_is_least_squares_on_the_probabilities(adjust):
    table = guessed()
    result = jf.impact(table, "y", "race", adjust=adjust, linear=bool(adjust), **PROXY)
    theirs = sm.OLS(table.y, table[["p_a", "p_b", *adjust]]).fit(cov_type="HC1").t_test("p_b - p_a")
    value, low, high = group(result, race="p_b").figure("difference", bool(adjust))
    assert_allclose(value, theirs.effect[0], rtol=1e-9)
    assert_allclose([low, high], theirs.conf_int()[0], atol=0.01)
    assert low < -2 < high
    a, b = (np.average(table.y, weights=table[p]) for p in ("p_a", "p_b"))
    assert_allclose(group(result, race="p_b").weighted_difference, b - a)


@pytest.mark.parametrize("design", [{}, {"cluster": "home", "weight": "w"}], ids=str)
def test_certain_probabilities_are_the_attribute_itself(design):
    table = applicants().assign(p_a=lambda t: 1.0 * (t.race != "Black"), p_b=lambda t: 1 - t.p_a)
    settings = {"adjust": FACTORS, "reference": {"race": "p_a", "sex": "Male"}} | design
    proxied = jf.impact(table, "pay", ["sex", "race"], proxy=PROXY["proxy"], **settings)
    table["race"] = np.where(table.p_a, "p_a", "p_b")
    known = jf.impact(table, "pay", ["sex", "race"], **settings)
    columns = ["n", "mean", "difference", "adjusted_difference"]
    assert_allclose(proxied.groups[columns], known.groups[columns], atol=1e-7)
    assert_allclose(proxied.explained.amount, known.explained.amount, atol=1e-7)
    ends = [each.groups.adjusted_difference_low for each in (proxied, known)]
    assert_allclose(*ends, atol=0.8)


def test_a_proxys_rule_needs_both_estimates():
    table = guessed()  # the regression gives about −2, and the weighted means −0.6
    verdicts = [
        jf.impact(table, "y", "race", max_difference=k, **PROXY).verdict for k in (0.3, 1, 3)
    ]
    assert verdicts == ["fail", "inconclusive", "pass"]


def test_probabilities_that_are_wrong_or_absent():
    table = guessed()
    table.loc[:9, ["p_a", "p_b"]] = np.nan
    assert jf.impact(table, "y", BOTH, **PROXY).rows.missing_label == 10
    table.loc[41, ["p_a", "p_b", "sex"]] = 0.5, 0.3, 1
    with pytest.raises(jf.InputError, match=r"Row 41 of the data .* sum to 0\.8"):
        jf.impact(table, "y", "race", where="sex=1", **PROXY)


def hires():
    cells = {("Asian", "F"): (9, 10), ("Black", "F"): (90, 300), ("Black", "M"): (80, 200)}
    cells |= {("White", "F"): (150, 300), ("White", "M"): (240, 400), ("Unknown", "M"): (30, 30)}
    rows = [(*cell, y, k if y else n - k) for cell, (k, n) in cells.items() for y in (0, 1)]
    return pd.DataFrame(rows, columns=[*BOTH, "hired", "k"])


def test_new_yorks_summary():
    settings = {"count": "k", "preset": "ll144", "audit_date": "2026-03-01"}
    result = jf.impact(hires(), "hired", BOTH, **settings)
    assert_allclose(result.categories.impact_ratio[:3], np.array([0.9, 0.34, 39 / 70]) / 0.9)
    assert [each.n for each in result.publication.unknown] == [30, 0, 30]
    assert "supply distribution_date and data_source" in said(result)
    settings |= {"distribution_date": "2025-01-01", "data_source": "All of 2025"}
    result = jf.impact(hires(), "hired", BOTH, exclude_small="Only ten.", **settings)
    assert_allclose(result.categories.impact_ratio[:3], [np.nan, 0.34 / (39 / 70), 1])
    page = result.to_markdown()
    assert "| Asian | 10 | 9 | 90.0% | excluded |" in page and "Only ten." in page
    assert "Not ready" not in page and "All of 2025" in result.to_html()


def test_new_yorks_scoring_rate_is_above_the_median():
    table = applicants().assign(race=lambda t: t.race + t.region)
    result = jf.impact(table, "pay", BOTH, preset="ll144")
    expected = (table.pay > table.pay.median()).groupby([table.race, table.sex]).mean()
    assert_allclose(result.categories.rate[-18:], expected)
    assert result.to_markdown().count("sex F") + result.to_markdown().count("Female") >= 10


@pytest.mark.parametrize(
    ("score", "settings", "message"),
    [
        ("approved", {"relative": True}, "is for amounts"),
        ("income", {"min_ratio": 0.8}, "negative values"),
        ("pay", {"linear": True}, "needs some factors"),
        ("pay", {"adjust": "race"}, "more than once"),
        ("pay", {"adjust": "home", "bins": {"home": "codes"}}, "limit is 500"),
        ("pay", {"preset": "ll144", "adjust": "debt"}, "cannot honour `adjust`"),
        ("pay", {"audit_date": "2026"}, "preset"),
        ("pay", {"proxy": {"race": ["debt"]}}, "at least two"),
        ("pay", {"proxy": {"race": ["debt", "region"]}}, "needs probabilities"),
        ("pay", {"control": "region"}, "cannot honour"),
    ],
)
def test_refusals(score, settings, message):
    with pytest.raises(jf.InputError, match=message):
        jf.impact(applicants(), score, BOTH, **settings)


def test_a_result_comes_back_and_labels_stay_text(tmp_path):
    table = applicants().replace({"Black": "<b>$x$</b>"})
    result = jf.impact(table, "approved", BOTH, adjust=FACTORS, min_ratio=0.9)
    result.to_json(tmp_path / "r.json")
    again = jf.load(tmp_path / "r.json")
    assert again == result and str(again) == str(result)
    assert "<b>" not in again.to_html() and again.figures == ("levels", "cells", "explained")
    assert "adjusted_ratio/race/Asian/sex/Male" in again.to_metrics()


def test_the_stored_format_opens_whole():
    result = jf.load(Path(__file__).parent.parent / "stored/result-v1-impact.json")
    assert result.verdict == "fail" and len(result.groups) == 11 and len(result.explained) == 24
    assert "Black" in result.to_markdown() and result.adjusted_gap.low > 0


@pytest.mark.parametrize(
    ("score", "settings", "message"),
    [
        ("approved", {"max_difference": 5}, "For 5 points, give 0.05"),
        ("pay", {"max_difference": 5, "threshold": 110}, "For 5 points, give 0.05"),
        ("pay", {"max_difference": 1, "relative": True}, "For 1%, give 0.01"),
        ("pay", {"threshold": 0.5}, "Every 'pay' is strictly above"),
        ("approved", {"threshold": 1}, "No 'approved' is strictly above"),
        ("approved", {"threshold": 0, "lower_is_better": True}, "No 'approved' is strictly below"),
        ("approved", {"adjust": ["debt", "reason"]}, "'reason' has one value for everyone"),
        ("approved", {"adjust": "action"}, "'action' has no value that occurs with both"),
        ("approved", {"adjust": "outcome"}, "'outcome' has no value that occurs with both"),
        ("approved", {"adjust": "interest"}, "'interest' is missing for everyone .* few"),
        ("approved", {"adjust": "buyer"}, "'buyer' is missing for everyone .* few"),
    ],
)
def test_what_any_scores_would_pass_is_refused(score, settings, message):
    table = applicants()
    made = (table.approved == 1) & (table.index % 25 > 0)
    table["reason"] = np.where(table.approved, 10, 1 + table.index % 4)
    table["action"] = 2 * table.approved + table.index % 2
    table["outcome"] = table.action.map(dict(enumerate(["Denied 1", "Denied 2", "Made", "Left"])))
    table["interest"], table["buyer"] = table.debt.where(made), table.region.where(made)
    with pytest.raises(jf.InputError, match=message):
        jf.impact(table, score, "race", **settings)


def test_a_score_that_is_named_like_a_harm_needs_its_direction():
    table = applicants().assign(denied=lambda t: 1 - t.approved)
    table["action"] = np.where(table.denied, "Application denied", "Made")
    named = {"reference": {"race": "White"}}
    rule, recoded = named | {"min_ratio": 0.95}, {"positive": {"action": "Application denied"}}
    for call in (jf.audit, jf.impact):
        with pytest.raises(jf.InputError, match=r"'denied' sounds .*--no-lower-is-better"):
            call(table, "denied", "race", **rule)
    with pytest.raises(jf.InputError, match="'Application denied' sounds"):
        jf.impact(table, "action", "race", max_difference=0.1, **named, **recoded)
    verdicts = [
        jf.impact(table, "denied", "race", lower_is_better=way, **rule).verdict
        for way in (True, False)
    ]
    assert verdicts[0] == "fail" != verdicts[1]


def test_categories_that_together_decide_every_case_get_no_odds():
    table = applicants()
    table["clean"], table["secured"] = (np.where(table.index % k, "yes", "no") for k in (3, 4))
    table["approved"] = ((table.clean == "yes") & (table.secured == "yes")) * 1
    result = jf.impact(table, "approved", "race", adjust=["clean", "secured"])
    assert "decide" in said(result) and "odds of" not in said(result)


def test_an_audit_says_what_a_recoded_rate_counts():
    table = applicants().assign(action=lambda t: np.where(t.approved, 1 + t.index % 2, 3))
    assert "share whose action is 3." in said(
        jf.audit(table, "action", "race", positive={"action": 3})
    )


def test_a_factor_that_rules_some_people_out_is_a_factor():
    table = applicants()
    table.loc[table.index % 10 == 0, ["income", "approved"]] = [np.nan, 0]
    result = jf.impact(table, "approved", "race", adjust="income", min_ratio=0.95)
    assert result.verdict == "fail"


def test_a_recoded_decision_is_named_by_the_files_own_values():
    table = applicants().assign(action=lambda t: np.where(t.approved, 1 + t.index % 2, 3))
    rate = f"is {table.approved[table.race == 'Black'].mean():.1%}"
    approvals = jf.impact(table, "action", "race", positive={"Action": [1, 2]})
    denials = jf.impact(table, "action", "race", positive={"action": 3}, lower_is_better=True)
    assert f"rate of action = 1 or 2 {rate}" in said(approvals)
    assert f"rate of action other than 3 {rate}" in said(denials)


def test_the_direction_is_told_where_nobody_is_worse_off():
    table = applicants().assign(denied=lambda t: 1 - t.approved)
    text = said(jf.impact(table, "denied", "race", reference={"race": "White"}))
    assert "No group is shown" in text and "favourable result is taken to be denied = 1" in text


def test_an_adjusted_finding_has_the_raw_ratio_and_the_factors_part():
    table, settings = applicants(), {"adjust": FACTORS, "reference": {"race": "White"}}
    result = jf.impact(table, "approved", "race", **settings)
    rates, own = table.groupby("race").approved.mean(), group(result, race="Black")
    raw = 100 * (rates["White"] - rates["Black"])
    part = raw + 100 * own.adjusted_difference
    assert f"a ratio of {rates['Black'] / rates['White']:.2f}" in said(result)
    assert f"account for {part:.1f} of the raw {raw:.1f} points, led by income" in said(result)
    favoured = jf.impact(applicants(9000, harm=-0.3), "approved", "race", **settings)
    assert "The factors alone would make it" in said(favoured)


def test_a_pass_beside_an_interval_past_the_limit_is_explained():
    def at(limit):
        return jf.impact(applicants(), "approved", BOTH, reference=REFERENCE, max_difference=limit)

    shown = -at(0.9).groups.difference_low.min()
    assert at(shown - 0.005).verdict == "pass" and "one-sided 95%" in said(at(shown - 0.005))
    assert "one-sided" not in said(at(shown + 0.005))


def test_an_audit_does_not_pass_on_a_threshold_that_everyone_is_beyond():
    quick = {"min_ratio": 0.8, "n_permutations": 0, "n_bootstrap": 0}
    result = jf.audit(applicants(), "pay", "race", threshold=0.5, **quick)
    assert result.verdict == "inconclusive" and "separates nobody" in said(result)
    assert jf.audit(applicants(), "pay", "race", threshold=60, **quick).verdict == "pass"


def test_new_yorks_summary_says_when_the_highest_rate_is_passed_over():
    settings = {"count": "k", "preset": "ll144"}
    assert "by the highest in its table" in said(jf.impact(hires(), "hired", BOTH, **settings))
    result = jf.impact(hires(), "hired", BOTH, exclude_small="Only ten.", **settings)
    assert "highest that is neither withheld nor excluded" in said(result)


def test_an_interval_that_excludes_zero_without_a_mark_is_explained():
    cells = {"a": (66, 100), "b": (1280, 2000), "c": (1120, 2000)}
    rows = [(g, y, k if y else n - k) for g, (k, n) in cells.items() for y in (0, 1)]
    result = jf.impact(pd.DataFrame(rows, columns=["g", "y", "k"]), "y", "g", count="k")
    own = group(result, g="c")
    assert own.difference_high < 0 and own.p_adjusted > 0.05
    assert "can exclude 0 without a ▼" in said(result)
