"""The test of independence: its statistic, its level, and what it does with awkward columns."""

import json
from itertools import permutations
from unittest.mock import ANY

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from test_hsic import naive_gaussian, naive_hsic, naive_match

import jointfair as jf
from jointfair._dependence import independence
from jointfair._dependence.features import Features
from jointfair._dependence.kernels import Variable, criterion
from jointfair._dependence.shuffles import PileSwaps
from jointfair._dependence.sums import add_up_cells

NAMES = ["age", "income", "sex"]


def people(n, seed=0, interaction=0.0):
    rng = np.random.default_rng(seed)
    age, income = rng.integers(20, 70, n), rng.lognormal(size=n)
    score = interaction * np.sign(age - 44.5) * np.sign(income - 1) + rng.normal(size=n)
    return {"risk": score, "age": age, "income": income, "sex": rng.choice(["F", "M"], n)}


def run(data, sensitive=NAMES, **options):
    document = jf.dependence(data, score="risk", sensitive=sensitive, **options).to_dict()
    return json.loads(json.dumps(document, allow_nan=False))


@pytest.fixture(params=["rows", "piles"])
def shuffle(request, monkeypatch):
    """Both ways to permute. Piles normally serve only large samples."""
    if request.param == "piles":
        monkeypatch.setattr(independence, "ROW_SHUFFLE_ROWS", 0)


@pytest.mark.parametrize("seed", range(6))
def test_statistics_match_the_definition(seed):
    data = people(20 + 7 * seed, seed, 0.5)
    if seed % 2:
        data["risk"] = (data["risk"] > 0.8) * 1.0  # the median of all distances is 0
    score = naive_gaussian(data["risk"])
    alone = [naive_gaussian(data["age"]), naive_gaussian(data["income"]), naive_match(data["sex"])]
    result = run(data, n_permutations=0)
    for test, kernel in zip(
        [result, *result["attributes"]], [np.prod(alone, 0), *alone], strict=True
    ):
        expected = naive_hsic(score, kernel)
        scale = np.sqrt(naive_hsic(score, score) * naive_hsic(kernel, kernel))
        assert_allclose(
            [test["statistic"], test["effect_size"]], [expected, expected / scale], 1e-10
        )
        assert test["p_value"] is None


@pytest.mark.parametrize("score", [[0.1, 0.5, 0.2, 0.9, 1.4, 0.7], [0, 0, 0, 1, 1, 1]])
def test_p_value_and_chance_match_all_permutations(score):
    age = [20, 25, 31, 40, 58, 66]
    first, second = naive_gaussian(score), naive_gaussian(age)
    null = np.array([naive_hsic(first[np.ix_(p, p)], second) for p in permutations(range(6))])
    result = run({"risk": score, "age": age}, "age", n_permutations=19_999)
    assert result["p_value"] == pytest.approx(np.mean(null >= null[0] - 1e-12), abs=0.01)
    ratio = result["chance_effect_size"] / result["effect_size"]
    assert ratio == pytest.approx(null.mean() / null[0])


def test_pile_shuffles_equal_moving_the_rows():
    data, rng = people(16 * 9), np.random.default_rng(0)
    joint = Variable.product(
        [Variable.of_numbers(data["income"]), Variable.of_categories(data["age"] % 7)]
    )
    other, scores = Features.of(joint, 50, rng), rng.normal(size=(16 * 9, 3))
    add_up_cells(other, swaps := PileSwaps(scores))
    draws = swaps.draws(3, np.random.default_rng(1))
    kernel = other.at(slice(None)).T @ other.at(slice(None)) * naive_match(joint.cells)
    replay = np.random.default_rng(1)
    for draw, order in zip(
        draws, [range(16), *(replay.permutation(16) for _ in "abc")], strict=True
    ):
        moved = scores.reshape(9, 16, 3)[:, order].reshape(-1, 3)
        assert draw == pytest.approx(np.sum(moved @ moved.T * kernel))


def test_holds_its_level(shuffle):
    p_values = np.array(
        [run(people(50, seed), n_permutations=19)["p_value"] for seed in range(200)]
    )
    assert np.mean(p_values <= 0.05) <= 0.09  # 2.6 standard errors above the level
    assert np.mean(p_values) == pytest.approx(0.525, abs=0.06)


def test_finds_an_interaction_that_single_attributes_miss(shuffle):
    # Mirror images balance the sample: each age and each income has each score and its negative.
    base = pd.DataFrame(people(200, interaction=0.6))
    half = pd.concat([base, base.assign(age=89 - base.age, risk=-base.risk)])
    result = run(pd.concat([half, half.assign(income=1 / half.income, risk=-half.risk)]))
    assert result["p_value"] == 0.001
    assert all(attribute["p_value"] > 0.05 for attribute in result["attributes"])


def test_features_approach_the_exact_statistic(monkeypatch):
    data = people(900, interaction=0.5)
    exact = run(data, n_permutations=0)
    monkeypatch.setattr(independence, "EXACT_ROWS", 0)
    approximate = run(data, n_permutations=0)
    assert approximate["statistic"] != exact["statistic"]
    for key in ("statistic", "effect_size", "chance_effect_size"):
        assert approximate[key] == pytest.approx(exact[key], rel=2e-3)


def test_a_large_sample():
    result = run(people(30_001, interaction=0.1), n_permutations=99)
    assert (result["p_value"], result["exact"]) == (0.01, False)
    assert result["kernel_share"] > 0.99


@pytest.mark.parametrize("n", [120, 2100])
def test_row_order_and_container_change_nothing(n, tmp_path):
    data = people(n)
    data["risk"] = data["risk"].round(1) + 0.0
    data["income"][::9] = np.nan
    frame = pd.DataFrame(data).sample(frac=1, random_state=0)
    frame.to_csv(tmp_path / "people.csv", index=False, sep=";", decimal=",")
    expected = run(data, n_permutations=49)
    assert run(frame, n_permutations=49) == expected
    assert run(pl.DataFrame(data).reverse().lazy(), n_permutations=49) == expected
    assert run(tmp_path / "people.csv", n_permutations=49, decimal=",") == expected | {
        "source": ANY
    }


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e12), (1e-200, 0), (1e60, 0)])
def test_units_change_nothing(scale, offset):
    data = people(80)
    data["risk"] = (data["risk"] * 8).round()
    moved = {**data, **{name: data[name] * scale + offset for name in ("risk", "age")}}
    assert run(moved)["statistic"] == pytest.approx(run(data)["statistic"], rel=1e-10)


def test_missing_values_are_counted_and_tested():
    data = people(200)
    data["income"][data["risk"] > 0.5] = np.nan
    data["risk"][:7] = np.nan
    result = run(data, "income")
    (income,) = result["attributes"]
    assert result["rows"] == {"read": 200, "used": 193, "missing_score": 7}
    assert income["n_missing"] == np.isnan(data["income"][7:]).sum()
    assert sum(group["n"] for group in income["profile"]) == 193
    assert result["p_value"] == 0.001


@pytest.mark.parametrize("constant", [0.1, "same", np.nan, None])
def test_a_constant_attribute_adds_nothing(constant):
    data = {**people(60), "flat": [constant] * 60}
    result = run(data, ["age", "flat"])
    age, flat = result["attributes"]
    assert (flat["statistic"], flat["effect_size"], flat["p_value"]) == (0, None, 1)
    assert result["statistic"] == pytest.approx(age["statistic"])


def test_a_constant_score_is_independent():
    result = run({**people(60), "risk": np.full(60, 0.3)})
    assert (result["statistic"], result["effect_size"], result["p_value"]) == (0, None, 1)


def test_codes_are_categories_and_small_groups_show_nothing():
    risk, codes = people(64)["risk"], np.repeat([10001, 10002, 94110], [30, 30, 4])
    result = run({"risk": risk, "zip": codes}, "zip", bins={"zip": "codes"})
    assert result["statistic"] == pytest.approx(criterion(naive_gaussian(risk), naive_match(codes)))
    first, _, small = result["attributes"][0]["profile"]
    assert first["median"] == pytest.approx(np.sort(risk[:30])[12:17].mean())
    assert {key for key, value in small.items() if value is not None} == {"label", "n"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensitive": ["agee"]}, "Did you mean 'age'"),
        ({"sensitive": []}, "sensitive"),
        ({"sensitive": ["age", "age"]}, "more than once"),
        ({"sensitive": ["risk"]}, "more than once"),
        ({"n_permutations": -1}, "n_permutations"),
        ({"rng": "seed"}, "rng"),
        ({"bins": {"zip": "codes"}}, "zip"),
        ({"weight": "income"}, "weight"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(jf.InputError, match=message):
        run(people(30), **options)


def test_too_few_scores():
    with pytest.raises(jf.InputError, match="at least 2 rows"):
        run({"risk": [1.0, None], "age": [1, 2]}, "age")


def test_views_agree_with_the_document():
    result = jf.dependence(people(400, interaction=1), "risk", NAMES)
    text, ax = str(result), result.plot()
    assert "a dependence of risk on age, income and sex together (p ≤ 0.001)" in text
    assert f"{result.effect_size:.4f}" in text
    assert list(result.attributes["name"]) == list(result.figures) == NAMES
    medians = [band["median"] for band in result.to_dict()["attributes"][0]["profile"]]
    assert list(ax.lines[0].get_ydata()) == medians


def test_labels_stay_text():
    name, data = "<b>$\\bad$\x1b[2J", people(200)
    columns = {"risk": data["risk"], name: data["age"], "kind": [name, "other"] * 100}
    result = jf.dependence(columns, "risk", [name, "kind"], n_permutations=0)
    page = result.to_html()
    assert page.count("<svg") == 2
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "\x1b" not in page + str(result)


def test_a_coarse_approximation_is_disclosed():
    rng = np.random.default_rng(0)
    data = {name: rng.normal(size=2100) for name in ["risk", *"abcdefgh"]}
    result = jf.dependence(data, "risk", list("abcdefgh"), n_permutations=0)
    assert "The effect sizes are rough" in " ".join(str(result).split())


def test_a_test_that_could_find_nothing_does_not_say_that_it_found_nothing():
    table = people(200)
    few = jf.dependence(table | {"risk": table["age"]}, "risk", "age", n_permutations=9)
    assert "too few permutations" in " ".join(str(few).split())
    constant = jf.dependence(table | {"risk": np.ones(200)}, "risk", "age")
    assert "cannot be measured" in str(constant) and "missed" not in str(constant)


def test_counted_people_are_not_called_rows():
    table = {"risk": [0, 1, 0, 1], "sex": list("FFMM"), "k": [30, 20, 10, 40]}
    assert "Used all 100 people." in str(jf.dependence(table, "risk", "sex", count="k"))
