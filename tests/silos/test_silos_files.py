"""Sketches as files, the commands, and what must be refused."""

import json
import shutil

import polars as pl
import pytest
from samples import people
from stored_support import FIXTURES, mangled
from typer.testing import CliRunner

import jointfair as jf
from jointfair._cli.app import app

PLUG_IN = {"n_permutations": 0, "n_bootstrap": 0}
NORTH, SOUTH = (FIXTURES / f"sketch-v1-{name}.json" for name in ("north", "south"))


def run(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


def test_the_commands_agree_with_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sketches = []
    for seed, name in enumerate(("a", "b")):
        table = pl.DataFrame(people(effect=2, seed=seed))
        table.write_csv(f"{name}.csv")
        done = run(
            f"sketch {name}.csv --score score -s a0 -s a1 --bins a1=1.0 --output {name}.json"
        )
        assert done.exit_code == 0 and "600 of 600 rows" in done.stdout
        sketches.append(jf.sketch(table, "score", ["a0", "a1"], bins={"a1": [1]}, name=name))
    done = run("merge a.json b.json --tolerance 0.1 --n-permutations 99 --n-bootstrap 99 --json -")
    expected = jf.merge(sketches, tolerance=0.1, n_permutations=99, n_bootstrap=99)
    assert (done.exit_code, json.loads(done.stdout)) == (3, expected.to_dict())
    for command in (
        "merge a.json b.json --json b.json",
        "sketch a.csv --score score -s a0 --output a.csv",
    ):
        with pytest.raises(jf.InputError, match="overwrite"):
            run(command)


def test_version_1_always_loads():
    # Weighted, with a control. The rows themselves have this disparity.
    found = jf.merge([NORTH, SOUTH], **PLUG_IN).to_dict()
    assert found["joint"]["plug_in"] == pytest.approx(2.1729, rel=0.02)
    assert [silo["name"] for silo in found["silos"]] == ["north", "sketch-v1-south"]
    assert (found["rows"]["withheld"], found["rows"]["missing_score"]) == (6, 20)


def test_version_2_always_loads():
    # Two groups of 100 people, with the scores 0 to 99 and 10 to 109: each is 5 from the middle.
    merged = jf.merge([FIXTURES / "sketch-v2.json"], **PLUG_IN)
    assert merged.joint["plug_in"] == pytest.approx(25, rel=0.02)  # from nine slices a group
    assert merged.cells["n"].tolist() == [100, 100]


def test_another_program_may_reformat_a_sketch(tmp_path):
    path = tmp_path / "copy.json"
    text = json.dumps(json.loads(NORTH.read_text()), indent=2, sort_keys=True)
    path.write_text(text.replace(".0\n", "\n"), encoding="utf-16")
    assert jf.merge([path], **PLUG_IN) == jf.merge([NORTH], **PLUG_IN)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:500], "cut short"),
        (lambda text: "[]", "not a sketch file"),
        (lambda text: text.replace('"sketch"', '"audit"'), "not a sketch file"),
        (lambda text: text.replace('"schema_version": 1', '"schema_version": 99'), "Upgrade"),
        (lambda text: text.replace('"withheld": 3', '"withheld": 4'), "changed after it was saved"),
        (lambda text: text.replace("checksum", "x"), "no entry 'checksum'"),
    ],
)
def test_a_damaged_file_is_named(damage, message, tmp_path):
    (tmp_path / "bad.json").write_text(damage(NORTH.read_text()))
    with pytest.raises(jf.InputError, match=f"bad.json.*{message}"):
        jf.merge([SOUTH, tmp_path / "bad.json"])


def test_a_mangled_file_is_refused_or_still_works(tmp_path):
    refused = 0
    for damage in mangled(NORTH, tmp_path / "bad.json"):
        try:
            assert jf.merge([tmp_path / "bad.json"], **PLUG_IN).to_dict()["joint"]["gap"], damage
        except jf.InputError:
            refused += 1
    assert refused > 200


def test_the_same_sketch_twice_is_refused_under_any_name(tmp_path):
    shutil.copy(SOUTH, tmp_path / "copy.json")
    renamed = [jf.sketch(people(), "score", "a0", name=name) for name in "ab"]
    for twins in ([NORTH, SOUTH, NORTH], [SOUTH, tmp_path / "copy.json"], renamed):
        with pytest.raises(jf.InputError, match="the same sketch"):
            jf.merge(twins)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"score": "a2"}, "the score column: 'score' against 'a2'"),
        ({"sensitive": "a1"}, "the sensitive columns"),
        ({"sensitive": "a1", "control": "a0"}, "the sensitive columns"),
        ({"control": "a2"}, "the control columns: none against 'a2'"),
        ({"weight": "a2"}, "the weight column"),
        ({"bins": {"a1": [2]}}, "the cut points of 'a1': 1 against 2"),
        ({"bins": None}, "the cut points of 'a1': 1 against none"),
    ],
)
def test_a_different_coding_is_named(change, message):
    coding = {"score": "score", "sensitive": ["a0", "a1"], "bins": {"a1": [1]}}
    sketches = [jf.sketch(people(), **coding), jf.sketch(people(seed=1), **coding | change)]
    with pytest.raises(jf.InputError, match=message):
        jf.merge(sketches)


def test_the_order_of_the_attributes_is_no_part_of_the_coding():
    first = jf.sketch(people(), "score", ["a0", "a1"])
    same, swapped = (jf.sketch(people(seed=1), "score", s) for s in (["a0", "a1"], ["a1", "a0"]))
    found, expected = (jf.merge([first, second], **PLUG_IN).to_dict() for second in (swapped, same))
    assert [c["n"] for c in found["cells"]] == [c["n"] for c in expected["cells"]]


def test_silos_with_no_level_in_common_warn():
    tables = [{"sex": labels * 20, "score": range(40)} for labels in (["F", "M"], ["1", "2"])]
    with pytest.warns(UserWarning, match="shares no level of 'sex'"):
        jf.merge([jf.sketch(table, "score", "sex") for table in tables], **PLUG_IN)


def test_what_cannot_be_sketched_or_merged_is_named(tmp_path):
    with pytest.raises(jf.InputError, match="Agree on cut points"):
        jf.sketch(people(), "score", "a1", bins={"a1": 2})
    with pytest.raises(jf.InputError, match="min_slice"):
        jf.sketch(people(), "score", "a1", min_slice=0)
    empty = jf.sketch(people(rows=9), "score", "a1")
    refusals = {"no sketches": [], "withheld": [empty], "Cannot read": [tmp_path], "int": [3]}
    for message, sketches in refusals.items():
        with pytest.raises(jf.InputError, match=message):
            jf.merge(sketches)


def test_another_word_for_one_level_warns():
    tables = [{"sex": [word, "M"] * 20, "score": range(k, 40 + k)} for k, word in enumerate("FFW")]
    with pytest.warns(UserWarning, match="alone has 'W' in 'sex', and alone lacks 'F'"):
        jf.merge([jf.sketch(table, "score", "sex") for table in tables], **PLUG_IN)


@pytest.mark.parametrize("rate", [1, 4.3])
def test_a_silo_in_another_currency_brings_a_caution(rate):
    tables = [
        {"sex": ["F", "M"] * 100, "score": [factor * (300 + k + shift) for k in range(200)]}
        for shift, factor in enumerate([1, rate])
    ]
    result = jf.merge([jf.sketch(table, "score", "sex") for table in tables], **PLUG_IN)
    assert ("differ more between silos" in str(result)) == (rate != 1)
