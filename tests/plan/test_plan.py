"""A plan is the separate calls, on one reading, and its mistakes cost no work."""

import json
import tomllib

import numpy as np
import polars as pl
import pytest
from plan_support import QUICK, TOP, WHOLE, loans, written
from report_support import Page
from stored_support import FIXTURES

import jointfair as jf
from jointfair._io import csv


def separate_calls(data):
    shared = {"threshold": 0.5, "where": ["lien=1"], "about": {"model": "limit-v7"}}
    both = shared | {"sensitive": ["sex", "age"], "bins": {"age": [40]}}
    quick = {"n_permutations": 99, "n_bootstrap": 99}
    return [
        jf.impact(
            data, "risk", adjust=["income"], missing={"income": [99999]}, min_ratio=0.5, **both
        ),
        jf.audit(data, "risk", tolerance=0.3, **both, **quick),
        jf.performance(data, "risk", outcome="defaulted", **both),
        jf.compare(data, ["risk", "challenger"], baseline="risk", **both, **quick),
        jf.audit(data, "risk", "sex", **shared | {"where": ["lien=1", "age<30"]}, **quick),
    ]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return jf.run(written(tmp_path_factory.mktemp("plan"), WHOLE))


@pytest.mark.parametrize("ending", ["csv", "parquet", "dta", "xlsx", "lazy"])
def test_the_sections_are_the_separate_calls(ending, tmp_path):
    table, data = loans(600), tmp_path / f"other.{ending}"
    if ending == "lazy":
        data = pl.from_pandas(table).lazy()
    else:
        getattr(table, "to_" + {"dta": "stata", "xlsx": "excel"}.get(ending, ending))(data)
    result = jf.run(written(tmp_path, WHOLE), data=data)
    assert result.to_dict()["sections"] == [each.to_dict() for each in separate_calls(data)]


def test_the_file_is_read_once(tmp_path, monkeypatch):
    fetches, fetch = [], csv._Rows.fetch
    monkeypatch.setattr(csv._Rows, "fetch", lambda *given: fetches.append(1) or fetch(*given))
    assert jf.run(written(tmp_path, WHOLE)).source.name == "loans.csv"
    assert len(fetches) == 1


def test_one_verdict_over_all_the_rules(whole, tmp_path):
    assert whole.rules[["section", "rule", "status"]].to_numpy().tolist() == [
        ["Adverse impact", "min_ratio", "pass"],
        ["Joint audit", "tolerance", "pass"],
    ]
    whole.assert_pass()
    assert "says nothing of sections 3, 4 and 5" in whole.to_markdown()
    failed = jf.run(written(tmp_path, WHOLE, loans(penalty=1.0)))
    with pytest.raises(AssertionError, match=r"Joint audit, tolerance 0\.3: fail"):
        failed.assert_pass()


def test_the_page_opens_with_what_was_reviewed_and_holds_every_section(whole):
    page = Page(whole.to_html())
    first = page.text.partition("What this does and does not cover")[0]
    assert all(
        text in first for text in ("Fourth quarter", "limit-v7", "loans.csv", "5. The young")
    )
    ids = [attributes["id"] for tag, attributes in page.elements if tag == "input"]
    assert len(ids) == len(set(ids)) and page.html.count("<svg") == len(whole.figures)
    assert whole.plot("2/cells") is not None


def test_a_run_comes_back_whole(whole, tmp_path):
    whole.to_json(tmp_path / "run.json")
    loaded = jf.load(tmp_path / "run.json")
    assert (loaded.to_dict(), loaded.to_markdown()) == (whole.to_dict(), whole.to_markdown())


def test_the_stored_run_opens_whole():
    stored = json.loads((FIXTURES / "result-v1-plan.json").read_text("utf-8"))
    loaded = jf.load(FIXTURES / "result-v1-plan.json")
    (errors,) = (each for each in stored["sections"] if each["kind"] == "performance")
    errors["settings"]["lower_is_better"] = False  # the file has no such key
    assert loaded.to_dict() == stored and not loaded.changes.empty


def test_a_section_of_an_older_version_is_migrated(whole, tmp_path):
    old = json.loads((FIXTURES / "result-v1-audit.json").read_text("utf-8"))
    document = whole.to_dict()
    document["sections"][1] = old
    (tmp_path / "run.json").write_text(json.dumps(document))
    expected = jf.load(FIXTURES / "result-v1-audit.json").to_dict()
    assert jf.load(tmp_path / "run.json").sections[1].to_dict() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[audit]]\ntolerence = 0.1", r"\[\[audit\]\]: .*'tolerence'.*Did you mean 'tolerance'"),
        ("[[audits]]", "'audits'.*Did you mean 'audit'"),
        ("min-ratio = 0.8\n[[audit]]", "Did you mean 'min_ratio'"),
        ("[[audit]]\n[[audit]]\ntolerance = 7", r"number 2: `tolerance`.*below 1"),
        ("[[audit]]\nadjust = ['income']", r"`adjust` cannot be honoured here.*\[\[impact\]\]"),
        ("outcome = 'defaulted'\n[[audit]]", "No section of the plan can honour `outcome`"),
        ("missing = { rsk = [9] }\n[[audit]]", "'rsk'.*Did you mean 'risk'"),
        ("[about]\ntolerance = 0.1\n[[audit]]", r"stands under \[about\]"),
        ("[[audit]]\ndata = 'b.csv'", "belongs at the top"),
        ("[[audit]]\n[[performance]]", "`outcome` is not given"),
        (
            "[[audit]]\n[[performance]]\noutcome = 'default'",
            r"performance.*Did you mean 'defaulted'",
        ),
        ("[[audit]]\ntitle = 'A'\n[[impact]]\ntitle = 'A'", "Two sections have the title"),
        ("audit = true", "must be a section"),
        ("", "needs from 1 to 100 sections"),
        ("[[audit]]\nscore = risk", "not valid TOML.*line"),
        ("[[audit]]\nwhere = \"__import__('os').getcwd()\"", "where"),
    ],
)
def test_a_mistake_is_refused_before_any_work(text, message, tmp_path, monkeypatch):
    monkeypatch.setattr(csv._Rows, "fetch", None)
    with pytest.raises(jf.InputError, match=message):
        jf.run(written(tmp_path, TOP + text, loans(50)))


def test_a_closing_total_in_every_column_is_no_person(tmp_path):
    table = loans(50)
    table.loc[50] = ["Total", *table.iloc[:, 1:].sum()]
    with pytest.raises(jf.InputError, match="ends with a 'Total' line"):
        jf.run(written(tmp_path, f"{TOP}[[impact]]", table))


def test_a_plan_as_windows_saves_it(tmp_path):
    plan = written(tmp_path, f"{TOP}[audit]\nseed = 3\n{QUICK}")
    plan.write_bytes(b"\xef\xbb\xbf" + plan.read_bytes().replace(b"\n", b"\r\n"))
    assert jf.run(plan).sections[0].settings.rng == 3


def test_a_control_that_a_section_does_not_use_is_told(tmp_path):
    result = jf.run(written(tmp_path, f"{TOP}control = 'lien'\n[[audit]]\n{QUICK}[[impact]]"))
    assert "Section 2 does not use the plan's control." in result.to_markdown()


@pytest.mark.parametrize("low", [False, True])
def test_one_threshold_cuts_the_same_people_in_every_section(low, tmp_path):
    table = loans(2000).assign(risk=lambda t: t["risk"].round(1))
    text = f"threshold = 0.5\nlower_is_better = {str(low).lower()}\n[[impact]]\n[[performance]]\n"
    impact, errors = jf.run(written(tmp_path, f"{TOP}{text}outcome = 'defaulted'", table)).sections
    risk = table["risk"]
    assert (risk == 0.5).any()
    predicted = errors.summary.set_index("metric")["overall"]["selection_rate"]
    favoured = (risk < 0.5 if low else risk > 0.5).mean()
    assert (1 - predicted if low else predicted) == pytest.approx(favoured)
    by_sex = impact.groups[impact.groups["age"].isna()]
    assert np.average(by_sex["mean"], weights=by_sex["n"]) == pytest.approx(favoured)


def test_a_first_plan_runs_from_any_folder_and_replaces_nothing(tmp_path):
    written(tmp_path, "")
    (tmp_path / "plans").mkdir()
    text = jf.init(tmp_path / "loans.csv", output=(plan := tmp_path / "plans/first.toml"))
    keys = tomllib.loads(text)
    assert (keys["score"], keys["sensitive"], keys["bins"]) == ("risk", ["sex", "age"], {"age": 4})
    assert [type(each) for each in jf.run(plan).sections] == [
        jf.AuditResult,
        jf.ImpactResult,
        jf.PerformanceResult,
    ]
    with pytest.raises(jf.InputError, match="there already"):
        jf.init(tmp_path / "loans.csv", output=plan)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_first_plan_finds_the_header_beside_a_saved_index(ending, tmp_path):
    getattr(loans(50), "to_excel" if ending == "xlsx" else "to_csv")(tmp_path / f"a.{ending}")
    assert tomllib.loads(jf.init(tmp_path / f"a.{ending}"))["score"] == "risk"


def test_no_metric_is_named_as_the_folder_of_another(whole):
    names = whole.to_metrics().keys()
    assert "Adverse_impact/mean/sex/F/age/under_40" in names
    assert not names & {name.rpartition("/")[0] for name in names}


def test_a_first_plan_for_a_motor_portfolio():
    rows = range(120)
    table = {"policy_id": [k // 2 for k in rows], "vehicle_age": [k % 9 for k in rows]}
    keys = tomllib.loads(jf.init(table | {"driver_age": [*rows], "premium": [*rows]}))
    assert (keys["sensitive"], keys["cluster"], keys["lower_is_better"]) == (
        ["driver_age"],
        "policy_id",
        True,
    )


def test_names_stay_text_in_a_first_plan():
    name = 'score"\n[[compare]]\x7f 東京'
    keys = tomllib.loads(jf.init({name: [0.1, 0.2], "a\nb = 1": ["x", "y"]}))
    assert keys["score"] == name and keys.keys() == {
        "title",
        "score",
        "lower_is_better",
        "about",
        "audit",
        "impact",
    }


@pytest.mark.heavy
def test_mlflow_takes_the_metrics_and_the_page(whole, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    import mlflow

    mlflow.set_tracking_uri((tmp_path / "store").as_uri())
    with mlflow.start_run() as run:
        mlflow.log_metrics(whole.to_metrics())
        mlflow.log_text(whole.to_html(), "review.html")
    assert mlflow.get_run(run.info.run_id).data.metrics == whole.to_metrics()
    assert whole.to_metrics()["passed"] == 1 and list(tmp_path.rglob("review.html"))


def test_a_first_plan_for_denials():
    table = {"credit_score_type": [1, 2, 3], "denial_reason": [1, 4, 10], "denied": [1, 1, 0]}
    keys = tomllib.loads(jf.init(table))
    assert (keys["score"], keys["lower_is_better"]) == ("denied", True)


def test_the_terminal_says_which_rows_were_left_out(whole):
    used = (loans().lien == 1).sum()
    assert f"Used {used:,} of 4,000 rows" in " ".join(str(whole).split())
