"""A comparison says which rows it used, how, and what a group is set against."""

import numpy as np
import pandas as pd
import pytest

import jointfair as jf


def tariffs():
    rng = np.random.default_rng(0)
    policy = np.tile(np.arange(400), 2)
    table = pd.DataFrame({"policy_id": policy, "year": np.repeat([2003, 2004], 400)})
    table["sex"], table["area"] = np.where(policy % 2, "F", "M"), np.where(policy % 3, "a", "b")
    table["old"], table["exposure"] = rng.normal(500, 80, 800), rng.uniform(0.5, 1, 800)
    return table.assign(new=table.old + np.where(table.sex == "F", 50, 20))


def said(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(("cluster", "name"), [(None, "identifier"), ("policy_id", "policy_id")])
def test_people_paired_across_years_are_not_called_different(cluster, name, tmp_path):
    jf.compare(tariffs(), "old", "sex", by="year", cluster=cluster).to_json(tmp_path / "c.json")
    result = jf.load(tmp_path / "c.json")
    for words in (said(result), result.to_html()):
        assert f"Rows with the same {name} are taken to belong together" in words
        assert "a different person" not in words


def test_a_rise_for_everyone_shows_beside_a_change_for_the_better():
    table = tariffs().query("year == 2003")
    table.loc[:9, "new"] = np.nan
    words = said(jf.compare(table, ["old", "new"], "sex", weight="exposure", lower_is_better=True))
    both = table.dropna()
    old, new = (np.average(both[name], weights=both.exposure) for name in ("old", "new"))
    assert "for the better" in words and f"{old:.1f} for old and {new:.1f} for new" in words
    assert "390 of 400" in words and "Rows without a score are left out" in words
    assert "weighted by exposure" in words and "a different person" in words


def test_the_controls_are_named():
    result = jf.compare(tariffs(), ["old", "new"], "sex", control="area", cluster="policy_id")
    assert "across sex among people alike in area" in said(result)


def test_a_group_that_differed_only_in_spread_has_not_reversed():
    rng = np.random.default_rng(0)
    noise, a = np.repeat(rng.normal(size=2000), 2), np.tile([0, 1], 2000)
    noise -= noise.mean()
    table = {"a": a, "old": noise * (1 + a) + 0.01 * a, "new": noise - a}
    text = str(jf.compare(table, ["old", "new"], "a"))
    assert "Groups changed" in " ".join(text.split()) and "reversed" not in text


def test_the_chance_of_a_false_alarm_follows_the_confidence_level():
    rng = np.random.default_rng(0)
    table = {"a": [0, 1] * 100, "old": rng.random(200), "new": rng.random(200)}
    assert "a 10% chance" in jf.compare(table, ["old", "new"], "a", confidence_level=0.9).to_html()
