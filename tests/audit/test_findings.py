"""Tables that are built to draw a misleading sentence."""

import numpy as np
import pytest
from scipy.special import expit, ndtr

import jointfair as jf


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def said(result):
    return " ".join(str(result).split())


def test_a_heavy_tail_does_not_hide_a_surcharge(rng):
    for _ in range(5):
        a, b = rng.integers(2, size=4000), rng.integers(4, size=4000)
        z = (1 + rng.pareto(2.5, 4000)) * (1 + 0.15 * a)
        assert jf.audit({"a": a, "b": b, "z": z}, "z", ["a", "b"]).p_value == 0.001


def test_an_attribute_alone_is_audited_on_all_rows(rng):
    race, post = np.repeat(["A", "B"], [600, 120]), np.arange(720) % 8
    table = {"race": race, "post": post, "mark": rng.normal(size=720) - (race == "B")}
    result = jf.audit(table, "mark", ["race", "post"])
    assert result.attributes.marginal_p_value[0] == 0.001 and not result.attributes.compared[0]
    assert result.finding == "groups" and not said(result).count("No overall disparity")


def test_dropping_small_cells_does_not_flag_an_innocent_attribute(rng):
    # The minority's cells are large only at the site where everyone scores high.
    flagged = 0
    for _ in range(20):
        site = rng.choice(21, 3000, p=[0.4] + [0.03] * 20)
        table = {
            "g": rng.random(3000) < 0.1,
            "site": site,
            "z": rng.normal(size=3000) + (site == 0),
        }
        flagged += jf.audit(table, "z", ["g", "site"], n_bootstrap=0).attributes.differs_alone[0]
    assert flagged <= 3


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_the_worse_off_come_first_however_extreme_the_others(rng, lower_is_better):
    g = np.repeat(["Lucky", "Rest", "Young"], [13, 4000, 1000])
    z = rng.normal(size=5013) + 3 * (g == "Lucky") - 0.5 * (g == "Young")
    z *= -1 if lower_is_better else 1
    result = jf.audit({"g": g, "z": z}, "z", "g", lower_is_better=lower_is_better)
    first = result.cells.sort_values("rank").iloc[0]
    assert (first.g, first.worse_off) == ("Young", True)
    assert first["mean"] == pytest.approx(z[g == "Young"].mean())
    assert said(result).index("Young") < said(result).index("Lucky")


def test_the_quoted_shift_is_not_a_noisy_extreme(rng):
    ratios, share = [], np.r_[0.2, 0.4, np.full(40, 0.01)]
    for _ in range(30):
        g = rng.choice(42, 4000, p=share)
        effect = -0.25 * (np.arange(42) != 1)
        table = {"g": g, "z": rng.normal(size=4000) + effect[g]}
        cells = jf.audit(table, "z", "g", bins={"g": "codes"}, n_bootstrap=0).cells
        first = cells.sort_values("rank").iloc[0]
        ratios.append(first["shift"] / (effect[int(first.g)] - share @ effect))
    assert 0.8 < np.median(ratios) < 1.4


def test_offsetting_error_rates_are_both_told():
    g, y = np.repeat(["a", "b"], 4000), np.tile(np.repeat([0, 1], 2000), 2)
    table = {"g": g, "y": y, "z": (np.arange(8000) % 10 < np.repeat([1, 9, 3, 7], 2000)) * 1}
    text = said(jf.audit(table, "z", "g", control="y"))
    assert all(rate in text for rate in ("90.0%", "70.0%", "10.0%", "30.0%"))


@pytest.mark.parametrize(
    "label", ["Unknown", "Race Not Available", "Prefer not to say", "N/A", "?"]
)
def test_unknowns_are_no_benchmark(label):
    g = np.repeat(["A", "B", label], 500)
    z = (np.arange(1500) % 10 < np.repeat([5, 5, 9], 500)) * 1
    ratios = jf.audit({"g": g, "z": z}, "z", "g").impact_ratios.set_index("g")
    assert ratios.ratio[["A", "B"]].tolist() == [1, 1] and ratios.unknown[label]


def test_a_tiny_group_is_no_benchmark():
    g = np.repeat(["A", "B", "C"], [150, 150, 5])
    z = np.r_[np.arange(150) < 75, np.arange(150) < 74, [True] * 5] * 1
    ratios = jf.audit({"g": g, "z": z}, "z", "g").impact_ratios
    assert ratios.ratio[:2].tolist() == pytest.approx([1, 74 / 75])
    assert not ratios.under_four_fifths.any()


def test_ratios_work_when_the_median_is_the_top_value():
    z = np.repeat([5, 4, 3, 5, 4], [140, 40, 20, 190, 10])
    ratios = jf.audit({"g": np.repeat(["F", "M"], 200), "z": z}, "z", "g").impact_ratios
    assert ratios.rate.tolist() == pytest.approx([0.7, 0.95])
    assert ratios.ratio_low[0] < ratios.ratio[0] == pytest.approx(70 / 95)


def test_a_rate_under_four_fifths_is_never_nothing(rng):
    g, z = np.arange(6000) % 2, rng.normal(size=6000)
    z[(g == 0) & (z > 2.2)] = 2.19  # a ceiling for one group, which hardly moves its distribution
    result = jf.audit({"g": g, "z": z}, "z", "g", threshold=2.2)
    assert result.finding != "nothing" and "under four-fifths" in said(result)


SQUEEZED = {
    "noise": lambda x, noise: noise,
    "rating": lambda x, noise: np.clip(np.round(x + noise), -2, 2),
    "decile": lambda x, noise: np.ceil(10 * ndtr(x + noise)),
    "probability": lambda x, noise: expit(x + noise),
    "decision": lambda x, noise: (x + noise > 0) * 1,
}


@pytest.mark.parametrize("law", SQUEEZED)
@pytest.mark.parametrize("rows", [2000, 100_000])
def test_additive_effects_are_not_called_an_interaction(rng, law, rows):
    a, b = rng.integers(2, size=rows), rng.integers(3, size=rows)
    z = SQUEEZED[law](0.5 * a + 0.3 * b - 0.5, rng.normal(size=rows))
    result = jf.audit({"a": a, "b": b, "z": z}, "z", ["a", "b"])
    assert result.intersectional_share is None and result.coalitions.reading.isna().all()
    assert "Interaction:" not in result.to_html() and "combined" not in said(result)


@pytest.mark.parametrize("law", ["rating", "probability", "decision"])
def test_a_true_interaction_is_named_everywhere(rng, law):
    a, b = rng.integers(2, size=(2, 4000))
    z = SQUEEZED[law](0.8 * (a == b), rng.normal(size=4000))
    result = jf.audit({"a": a, "b": b, "z": z}, "z", ["a", "b"])
    assert result.coalitions.reading.dropna().tolist() == ["interaction"]
    assert "Interaction:" in result.to_html() and "combined" in said(result)


def test_a_banded_control_gets_a_caution(rng):
    table = {"g": np.arange(500) % 2, "income": rng.random(500), "z": rng.normal(size=500)}
    assert "one band of income" in said(
        jf.audit(table, "z", "g", control="income", bins={"income": 2})
    )


def test_a_rate_of_other_values_than_0_and_1_says_what_it_counts():
    table = {"sex": np.repeat(["F", "M"], 100), "z": np.repeat([3, 5, 3, 5], [30, 70, 5, 95])}
    told = said(jf.audit(table, "z", "sex", lower_is_better=True))
    assert "sex M (100 people) has a rate of 95.0%" in told
    assert "A rate is the share who score 5 rather than 3." in told
    assert "A rate is" not in said(jf.audit(table | {"z": table["z"] > 3}, "z", "sex"))


def test_a_share_of_nothing_is_not_called_one_of_the_largest():
    unclear = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        a, b = rng.integers(2, size=(2, 600))
        result = jf.audit({"a": a, "b": b, "z": rng.random(600) < 0.4 + 0.13 * a}, "z", ["a", "b"])
        first, second = result.attribute_records
        if first.share and second.share < 0.1 and first.share_low <= second.share_high:
            unclear += 1
            assert "largest share" not in said(result)
    assert unclear


def test_a_group_that_is_worse_off_by_rank_alone_is_explained():
    rng = np.random.default_rng(0)
    group = np.repeat(["a", "b"], 1000)
    score = rng.normal(size=2000) - 0.5 * (group == "a")
    note = "its mean alone does not show it"
    assert note not in jf.audit({"g": group, "s": score}, "s", "g").to_html()
    score[:10] += 50
    result = jf.audit({"g": group, "s": score}, "s", "g")
    worse = result.cells.query("worse_off == True").iloc[0]
    assert worse.g == "a" and worse.shift_low < 0 < worse.shift_high
    assert note in " ".join(result.to_markdown().split())


def test_spreads_that_reverse_between_strata_make_nobody_worse_off(rng):
    for _ in range(5):
        a, k = rng.integers(2, size=(2, 4000))
        table = {"a": a, "k": k, "z": rng.normal(size=4000) * (1 + (a == k))}
        result = jf.audit(table, "z", "a", control="k")
        assert result.cells.differs.all() and set(result.cells.direction) == {"mixed"}
        assert "in no one direction" in said(result) and "worse off" not in said(result)


def test_a_group_is_on_the_side_of_the_stratum_that_is_quoted():
    # Far lower in a small stratum, and by chance a little higher in a large one.
    table = {
        "a": list("ffffmmmm"),
        "k": ["small", "small", "large", "large"] * 2,
        "z": [1, 0] * 4,
        "n": [5, 45, 5050, 4950, 45, 5, 4950, 5050],
    }
    cells = jf.audit(table, "z", "a", control="k", count="n").cells.set_index("a")
    assert cells["shift"]["f"] > 0 and cells.worse_off.to_dict() == {"f": True, "m": False}


def test_another_shape_with_the_same_spread_is_not_called_wider(rng):
    a = rng.integers(2, size=20_000)
    humps = rng.choice([-1, 1], 20_000) + rng.normal(0, 0.2, 20_000)
    z = np.where(a, humps / humps.std(), rng.normal(size=20_000))
    result = jf.audit({"a": a, "z": z}, "z", "a")
    assert result.cells.differs.all() and "spread" not in said(result)


def test_an_interaction_in_a_ratings_mean_is_not_all_of_its_disparity(rng):
    a, b = rng.integers(2, size=(2, 8000))
    z = np.clip(np.round(5.5 + rng.normal(size=8000) * (0.7 + 2 * a) + 0.5 * (a == b)), 1, 10)
    result = jf.audit({"a": a, "b": b, "z": z}, "z", ["a", "b"])
    assert "only when" not in said(result) and "largest share belongs to a" in said(result)
    assert "of the disparity in mean scores is intersectional" in result.to_html()


def test_the_largest_groups_are_the_largest():
    sizes = [40] * 9 + [400]
    table = {"a": np.repeat(list("abcdefghiz"), sizes), "z": np.tile(np.arange(40), 19)}
    page = jf.audit(table, "z", "a").to_markdown()
    assert "The largest groups" in page and " 400 " in page


def test_a_test_that_was_not_or_could_not_be_run_finds_nothing_in_no_words(rng):
    a, b = rng.integers(2, size=(2, 2000))
    table = {"a": a, "b": b, "z": rng.normal(size=2000) + a}
    untested = said(jf.audit(table, "z", ["a", "b"], n_permutations=0, n_bootstrap=0))
    assert "No overall test was run" in untested and "does not show it" not in untested
    few = said(jf.audit(table, "z", ["a", "b"], n_permutations=9))
    assert few.startswith("Caution: There were too few permutations") and "nothing found" not in few


def test_a_score_that_the_control_decides_has_no_detectable_gap(rng):
    a, b, k = rng.integers(2, size=(3, 2000))
    text = said(jf.audit({"a": a, "b": b, "k": k, "z": k}, "z", ["a", "b"], control="k"))
    assert "reliably detect" not in text and "told from noise" not in text
