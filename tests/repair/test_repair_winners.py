"""Who gains and who loses by a repair."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose
from stored_support import FIXTURES

import jointfair as jf

pytestmark = pytest.mark.filterwarnings("ignore:.*not fitted")


def people(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"sex": rng.choice(["F", "M"], rows), "town": rng.choice(["a", "b"], rows)}
    )
    score = rng.lognormal((table.sex == "M") / 2, 0.3)
    return table.assign(score=score, y=score + rng.normal(0, 0.2, rows), w=rng.uniform(1, 3, rows))


def evaluate(table):
    fitted = people(seed=1)
    repair = jf.BarycenterRepair().fit(fitted.score, sensitive_features=fitted[["sex", "town"]])
    features = {"sensitive_features": table[["sex", "town"]]}
    result = repair.evaluate(table.score, table.y, sample_weight=table.w, **features)
    return result, np.ravel(repair.transform(table.score, **features))


def test_each_group_and_the_total_match_plain_averages():
    table = people()
    table.loc[:30, "y"], table.loc[100:120, "town"] = np.nan, "new"
    result, after = evaluate(table)
    table = table.assign(after=after, town=table.town.replace("new", "(unseen)"))
    assert len(result.groups) == 2 + 3 + 6
    for group in result.groups.itertuples():
        own = table[
            (pd.isna(group.sex) | (table.sex == group.sex))
            & (pd.isna(group.town) | (table.town == group.town))
        ]
        means = [
            np.average(z, weights=own.w) for z in (own.score, own.after, own.after < own.score)
        ]
        assert group.n == len(own)
        assert_allclose([group.mean_before, group.mean_after, group.share_down], means)
        assert group.change_low < means[1] - means[0] < group.change_high
        known = own.dropna()
        old, new = (
            np.average((z - known.y) ** 2, weights=known.w) for z in (known.score, known.after)
        )
        assert_allclose([group.error_before, group.error_change], [old, new - old])
    assert result.groups.direction[:2].tolist() == ["up", "down"]
    assert_allclose(result.total_change, table.w @ after / (table.w @ table.score) - 1)
    assert "Who gains and who loses" in result.to_html()


def test_no_subtraction_reveals_a_few_peoples_scores():
    table = people()
    table.loc[:2, "town"] = "new"
    result, _ = evaluate(table)
    assert result.winners == replace(evaluate(table[3:])[0].winners, withheld=3)

    table.loc[:7, ["town", "sex"]] = [["new", "F"]] * 4 + [["new", "M"]] * 4
    winners = evaluate(table)[0].winners  # eight may count in the total, though in no group
    assert (winners.rows, winners.withheld, len(winners.groups)) == (600, 8, 8)


def test_a_mean_that_rests_on_one_score_is_withheld():
    table = people()
    women = table.index[(table.sex == "F") & (table.town == "a")]
    table.loc[women[1:], "score"] = 0.0
    winners = evaluate(table)[0].winners
    assert winners.withheld == len(women) and winners.rows == 600 - len(women)
    assert {"sex": "F", "town": "a"} not in [group.levels for group in winners.groups]


def test_an_older_result_has_no_groups():
    result = jf.load(FIXTURES / "result-v1-evaluation.json")
    assert result.groups.empty and result.total_change is None


def test_the_order_of_the_rows_changes_no_digit():
    table = people().round({"score": 1})
    assert evaluate(table)[0].winners == evaluate(table.sample(frac=1, random_state=0))[0].winners


def test_a_weighted_total_says_so_and_is_not_rounded_into_equality():
    table = people().assign(score=lambda t: 1000 * t.score)
    words = " ".join(str(jf.repair(table, "score", "sex", weight="w")).split())
    assert f"each times its w, goes from {(table.score * table.w).sum():,.0f} to" in words
    assert "shown to fall for sex M: from" in words and "Left by ties" not in words
    assert "each times" not in " ".join(str(jf.repair(table, "score", "sex")).split())


def test_another_word_for_a_level_is_the_first_thing_said():
    table = people()
    result = jf.repair(table.replace({"sex": {"F": "W"}}), "score", "sex", fit_on=table)
    caution = f"Caution: the fit never saw the level of {(table.sex == 'F').sum()} rows"
    assert str(result).startswith(caution) and caution in result.to_html()
    assert "Caution" not in str(jf.repair(table, "score", "sex"))


def test_a_loaded_or_evaluated_repair_names_its_weight(tmp_path):
    jf.repair(people(), "score", "sex", save=tmp_path / "r.json")
    result = jf.repair(people(), "score", load=tmp_path / "r.json", weight="w", about={"a": "b"})
    assert (result.settings.weight, result.settings.about) == ("w", {"a": "b"})
    assert evaluate(people())[0].settings.weight == "sample_weight"


def test_a_rating_that_rises_is_not_called_less_accurate():
    table = people().assign(y=lambda t: (t.y > 1.3) * 1, score=lambda t: 5 * t.score)
    result = jf.repair(table, "score", "sex", outcome="y")
    assert set(result.groups.direction) == {"up", "down"}
    assert result.groups.error_change.isna().all()
    assert "AUC" in str(result) and "accurate" not in str(result) and "error" not in str(result)
    chances = jf.repair(table.assign(score=table.score.rank(pct=True)), "score", "sex", outcome="y")
    assert chances.groups.error_change.notna().all() and "Mean squared error" in str(chances)
