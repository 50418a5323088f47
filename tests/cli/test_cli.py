"""The command, as a user runs it."""

import inspect
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import polars as pl
import pytest
from samples import people
from typer.main import get_command

import jointfair as jf
from jointfair._cli import app

COLUMNS = ["--score", "score", "-s", "a0", "-s", "a1"]


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame(
        people(5000, effect=1) | {"age": [18 + row % 60 for row in range(5000)]}
    ).write_csv("a.csv")

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["jointfair", *arguments])
        with pytest.raises(SystemExit) as stopped:
            app.main()
        return stopped.value.code, *capsys.readouterr()

    return command


def test_json_is_alone_on_standard_output_and_equals_pythons(run):
    status, out, _ = run(
        "audit", "a.csv", *COLUMNS, "-s", "age", "--bins", "age=30,45", "--seed", "3", "--json", "-"
    )
    expected = jf.audit("a.csv", "score", ["a0", "a1", "age"], bins={"age": [30, 45]}, rng=3)
    assert (status, json.loads(out)) == (0, expected.to_dict())


def test_exit_statuses(run):
    gap = jf.audit("a.csv", "score", ["a0", "a1"]).joint["corrected"]["standardized_gap"]
    tolerances = (0.9, 0.05, gap["high"] - 0.001)
    assert [run("audit", "a.csv", *COLUMNS, "--tolerance", str(t))[0] for t in tolerances[:2]] == [
        0,
        3,
    ]
    assert run("audit", "a.csv", "--score", "score", "-s", "a1", "--tolerance", "0.02")[0] == 4


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-s", "agee"], "Did you mean 'age'"),
        (["-s", "age"], "--bins age="),
        (["-s", "age", "--bins", "age"], "age=30,45,60"),
        (["-s", "age", "--bins", "age=40"], "age=40.0 to cut there"),
        (["--score", "age"], "jointfair compare"),
        (["--json", "a.csv"], "overwrite"),
        (["--json", "x", "--html", "x"], "same path"),
        (["--html", "nowhere/x.html"], "no folder"),
        (["--min-cell", "0"], "--min-cell"),
    ],
)
def test_bad_input_is_one_message_and_status_2(run, flags, message):
    status, out, error = run("audit", "a.csv", *COLUMNS, *flags)
    assert (status, out) == (2, "") and message in error and "Traceback" not in error
    assert os.listdir() == ["a.csv"]  # noqa: PTH208


@pytest.mark.parametrize(
    ("text", "levels"), [("40.0", 2), ("4", 4), ("15bands", 15), ("codes", 60)]
)
def test_the_forms_of_bins(run, text, levels):
    out = run(
        "audit", "a.csv", "--score", "score", "-s", "age", "--bins", f"age={text}", "--json", "-"
    )[1]
    assert len(json.loads(out)["cells"]) == levels


def test_a_saved_result_is_shown_again_without_gating(run):
    status, first, _ = run(
        "compare", "a.csv", *COLUMNS, "--by", "a2", "--tolerance", "0.01", "--json", "r.json"
    )
    assert status == 3 and run("report", "r.json")[:2] == (0, first)


def test_the_demo_is_fair_alone_and_unfair_jointly(run):
    status, out, _ = run("demo", "--json", "-")
    result, impact, performance = json.loads(out)["sections"]
    assert (status, impact["kind"], performance["kind"]) == (0, "impact", "performance")
    assert result["joint"]["p_value"] == 0.001
    assert min(attribute["marginal"]["p_value"] for attribute in result["attributes"]) > 0.1


@pytest.mark.parametrize(
    "name",
    [
        "audit",
        "impact",
        "performance",
        "compare",
        "run",
        "init",
        "sketch",
        "merge",
        "dependence",
        "repair",
    ],
)
def test_every_keyword_is_a_flag(name):
    flags = {flag for each in get_command(app.app).commands[name].params for flag in each.opts}
    _, *keywords = inspect.signature(getattr(jf, name)).parameters
    assert {
        "--" + keyword.replace("rng", "seed").replace("_", "-") for keyword in keywords
    } <= flags


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "jointfair", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {"numpy", "numba", "polars", "matplotlib"} & set(imports.split())


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_long_audit_and_writes_nothing(tmp_path):
    pl.DataFrame(people(200_000, levels=(2,) * 12)).write_parquet(tmp_path / "a.parquet")
    flags = [f"--sensitive=a{j}" for j in range(12)] + ["--n-bootstrap=100000", "--json=r.json"]
    start = (  # a shell that runs tests in the background would have the signal ignored
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "import jointfair._audit.api, jointfair._cli.app as app; print(flush=True); app.program()"
    )
    command = [sys.executable, "-c", start, "audit", "a.parquet", "--score=score", *flags]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as audit:
        audit.stdout.readline()
        time.sleep(1)
        audit.send_signal(signal.SIGINT)
        error = audit.communicate(timeout=60)[1]
    assert audit.returncode == 130 and b"Traceback" not in error
    assert not (tmp_path / "r.json").exists()


def test_a_plan_is_parsed_once_and_its_data_is_never_an_output(run, monkeypatch):
    plan = 'data = "a.csv"\nscore = "score"\nsensitive = "a0"\n[[impact]]\n'
    Path("plan.toml").write_text(plan, "utf-8")
    parsed, loads = [], tomllib.loads
    monkeypatch.setattr(tomllib, "loads", lambda text: parsed.append(text) or loads(text))
    assert run("run", "plan.toml")[0] == 0 and parsed.count(plan) == 1
    shutil.copy("a.csv", "b.csv")
    for output in ("a.csv", "b.csv"):
        status, _, error = run("run", "plan.toml", "--data", "b.csv", "--json", output)
        assert status == 2 and "would overwrite" in error


@pytest.mark.parametrize("command", [[], ["impact"]])
def test_help_shows_no_value_for_a_switch(run, command):
    status, text, _ = run(*command, "--help")
    assert status == 0 and "Show this message" in text and "bool" not in text.lower()
