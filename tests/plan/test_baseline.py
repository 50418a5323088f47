"""A run against a saved one."""

import re

import pandas as pd
import pytest
from plan_support import QUICK, TOP, loans, written

import jointfair as jf

AUDIT = f"{TOP}max_increase = 0.1\n[[audit]]\n{QUICK}"
OTHERS = (
    f"{TOP}threshold = 0.5\n[[impact]]\nreference = "
    f"{{ sex = 'M', age = '<40' }}\n[[performance]]\noutcome = 'defaulted'\n"
)


def since(folder, text, earlier, later, then=None):
    jf.run(written(folder, then or text), data=earlier).to_json(folder / "last.json")
    return jf.run(written(folder, text), data=later, baseline=folder / "last.json")


def said(result):
    return " ".join(str(result).split())


def test_a_new_disparity_fails_and_its_group_is_named(tmp_path):
    result = since(tmp_path, AUDIT, loans(), loans(seed=1, penalty=0.8))
    worst = result.changes.iloc[0]
    assert (result.verdict, worst.sex, worst.worse) == ("fail", "F", True)
    assert "the standardized gap grew" in result.to_markdown()


def test_a_fix_passes_and_so_do_the_same_scores(tmp_path):
    assert since(tmp_path, AUDIT, loans(penalty=0.8), loans(seed=1)).verdict == "pass"
    same = since(tmp_path, AUDIT.replace("0.1", "0.001"), loans(), loans()[::-1])
    assert same.verdict == "pass" and "very same scores" in same.to_markdown()


def test_what_was_not_compared_does_not_pass(tmp_path):
    assert jf.run(written(tmp_path, AUDIT)).verdict == "inconclusive"
    result = since(tmp_path, AUDIT, loans(), loans(), then=AUDIT + "control = 'lien'")
    assert result.verdict == "inconclusive" and "of `control`" in result.rules.reason[0]


def test_a_single_saved_audit_serves_and_the_limit_can_be_given(tmp_path):
    earlier = jf.audit(loans(), "challenger", ["sex", "age"], bins={"age": [40]})
    plan = written(tmp_path, f"{TOP}[[audit]]\n{QUICK}", loans(penalty=0.8))
    result = jf.run(plan, baseline=earlier, max_increase=0.05)
    assert result.verdict == "fail" and "setting of `score`" in said(result)
    with pytest.raises(jf.InputError, match="needs a `baseline`"):
        jf.run(plan, max_increase=0.05)


def test_sections_are_matched_by_their_question_not_their_place(tmp_path):
    one, other = (f"[[audit]]\n{QUICK}where = 'lien={k}'\n" for k in (1, 2))
    result = since(tmp_path, TOP + one + other, loans(), loans(), then=TOP + other + one)
    assert [part["change"]["same_data"] for part in result.to_dict()["parts"]] == [True, True]


def test_impact_and_error_rates_are_followed_group_by_group(tmp_path):
    changes = since(tmp_path, OTHERS, loans(), loans(seed=1, penalty=1.0)).changes
    older_women = changes[(changes.sex == "F") & changes.age.notna()]
    assert {"Adverse impact", "Performance"} == {*older_women.section}
    assert older_women[older_women.section == "Adverse impact"].worse.all()


def test_chance_is_seldom_called_a_change(tmp_path):
    plan = written(tmp_path, OTHERS)
    runs = [jf.run(plan, data=loans(1000, 0))]
    for seed in range(1, 21):
        runs.append(jf.run(plan, data=loans(1000, seed), baseline=runs[-1]))
    assert sum(not run.changes.empty for run in runs) <= 2


def test_another_kind_of_file_is_no_baseline(tmp_path):
    jf.dependence(loans(50), "risk", "age").to_json(tmp_path / "last.json")
    with pytest.raises(jf.InputError, match=r"`baseline`.* is of kind 'dependence'"):
        jf.run(written(tmp_path, AUDIT), baseline=tmp_path / "last.json")


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ("positive = { defaulted = 0 }", "positive = { defaulted = 1 }"),
        ("confidence_level = 0.6", "confidence_level = 0.95"),
    ],
)
def test_another_meaning_of_the_figures_is_no_change(then, now, tmp_path):
    text = AUDIT.replace('"risk"', '"defaulted"')
    result = since(tmp_path, text + now, loans(), loans(), then=text + then)
    assert result.verdict == "inconclusive" and result.changes.empty
    assert f"another setting of `{now.split()[0]}`" in result.rules.reason[0]


def test_other_bands_are_told_and_the_order_of_factors_does_not_count(tmp_path):
    text = f"{TOP}missing = {{ income = 99999 }}\n[[impact]]\nadjust = "
    now, then = text + "['income', 'lien']", text.replace("[40]", "[30]") + "['lien', 'income']"
    change = since(tmp_path, now, loans(), loans(), then=then).parts[0].change
    assert change.compared and "bins" in change.other_settings


def test_a_reference_that_moved_is_told(tmp_path):
    text = "score = 'risk'\nsensitive = 'sex'\n[[impact]]\nreference = "
    result = since(tmp_path, text + "{sex='F'}", loans(), loans(), then=text + "{sex='M'}")
    assert result.parts[0].change.other_settings == ("reference",)


def test_a_fall_lies_within_its_printed_interval(tmp_path):
    text = said(since(tmp_path, AUDIT, loans(penalty=0.8), loans(seed=1)))
    found = re.search(r"shrank by (\S+) standard deviations \((\S+) to (\S+)\)", text)
    size, low, high = map(float, found.groups())
    assert 0 < low < size < high


def test_no_increase_is_no_pass_against_a_baseline_that_left_a_group_out(tmp_path):
    earlier, lenient = pd.DataFrame(dict(loans())), AUDIT.replace("= 0.1\n", "= 0.5\n", 1)
    assert since(tmp_path, lenient, earlier, loans(seed=1)).verdict == "pass"
    earlier.loc[(earlier.sex == "F") & (earlier.index % 3 > 0), "risk"] = None
    result = since(tmp_path, lenient, earlier, loans(seed=1))
    assert result.verdict == "inconclusive" and "in the baseline" in result.rules.reason[0]
