"""The query audit: its bounds, what it asks the model, and what survives a failure."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.optimize import brentq
from stored_support import FIXTURES

import jointfair as jf
from jointfair._query import betting as sequential
from jointfair._query.betting import LOG_SHARES, STAKES, Evidence, Schedule


def pool_of(n=4000, gap=0.0, seed=0):
    rng = np.random.default_rng(seed)
    sex = rng.choice(["F", "M"], n)
    return {
        "id": np.arange(n),
        "sex": sex,
        "output": (rng.random(n) < 0.4 + gap * (sex == "M")) * 1,
    }


class Model:
    """Returns the pool's `output` column, unless `fault` takes over on the fourth call."""

    def __init__(self, fault=None):
        self.fault, self.batches, self.answered = fault, [], []

    def __call__(self, rows):
        self.batches.append(rows)
        if self.fault and len(self.batches) == 4:
            return self.fault(rows)
        self.answered += np.asarray(rows["id"]).tolist()
        return rows["output"]


def run(pool, model=None, **options):
    options = {"sensitive": "sex", "tolerance": 0.05} | options
    return jf.query_audit(model or Model(), pool, **options)


def document(result):
    return json.loads(json.dumps(result.to_dict(), allow_nan=False))


def naive_bound(first, second, capital):
    differences = np.array([a - b for a, b in zip(first, second, strict=False)])

    def excess(gap):
        wealth = [np.prod((1 + stake * differences) / (1 + stake * gap)) for stake in STAKES]
        return np.log(np.exp(LOG_SHARES) @ wealth / capital)

    return brentq(excess, -1, 1, xtol=1e-13)


@pytest.mark.parametrize("seed", range(5))
def test_interval_matches_the_gamblers_capital(seed):
    rng = np.random.default_rng(seed)
    cells = np.repeat(range(3), rng.integers(40, 150, 3))
    schedule = Schedule.draw(np.arange(cells.size), cells, rng)
    answers = rng.beta(1 + 4 * schedule.cells, 3)
    evidence = Evidence.empty(3)
    for batch in np.array_split(answers, rng.integers(1, 200)):
        evidence = evidence.after(batch, schedule, 0.05)
    pairs = [
        (answers[schedule.cells == a], answers[schedule.cells == b])
        for a in range(3)
        for b in {0, 1, 2} - {a}
    ]
    low = max(naive_bound(*pair, 6 / 0.025) for pair in pairs)
    high = max(-naive_bound(*pair, 1 / 0.025) for pair in pairs)
    assert evidence.looks[-1] == pytest.approx((answers.size, low, high), abs=1e-8)


@pytest.mark.parametrize("means", [[0.3, 0.5], [0.02, 0.1], [0.4] * 4 + [0.5] * 4])
def test_interval_holds_at_every_look(means):
    rng, means = np.random.default_rng(0), np.array(means)
    schedule = Schedule.draw(np.arange(600), np.arange(600) % means.size, rng)
    misses = 0
    for _ in range(100):
        evidence = Evidence.empty(means.size)
        for batch in np.split((rng.random(600) < means[schedule.cells]) * 1.0, 20):
            evidence = evidence.after(batch, schedule, 0.2)
        misses += any(not low <= np.ptp(means) <= high for _, low, high in evidence.looks)
    assert misses <= 20


@pytest.mark.parametrize(
    ("gap", "options", "verdict", "stopped"),
    [
        (0.3, {}, "fail", "verdict"),
        (0.0, {"tolerance": 0.2}, "pass", "verdict"),
        (0.05, {"budget": 333}, "inconclusive", "budget"),
        (0.05, {}, "inconclusive", "pool"),
    ],
)
def test_verdicts(gap, options, verdict, stopped):
    model = Model()
    result = document(run(pool_of(gap=gap), model, batch_size=25, **options))
    assert (result["verdict"], result["stopped"]) == (verdict, stopped)
    assert result["n_queries"] == len(model.answered) == len(set(model.answered))
    assert result["n_queries"] == sum(cell["n_queries"] for cell in result["cells"])
    assert result["n_queries"] == options.get("budget", result["n_queries"])
    assert max(len(batch["id"]) for batch in model.batches) == 25
    assert result["low"] <= gap <= result["high"]
    tolerance = result["settings"]["tolerance"]
    assert all(look["low"] <= tolerance < look["high"] for look in result["history"][:-1])


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_container_and_row_order_change_nothing(container):
    pool, first, second = pool_of(gap=0.2), Model(), Model()
    order = np.random.default_rng(0).permutation(4000)
    shuffled = container({name: pool[name][order].tolist() for name in reversed(pool)})
    assert document(run(pool, first)) == document(run(shuffled, second))
    assert first.answered == second.answered
    assert type(second.batches[0]) is type(shuffled)


def test_columns_that_only_the_model_understands():
    pool = {**pool_of(gap=0.3), "embedding": np.ones((4000, 3))}
    model = Model()
    assert run(pool, model).verdict == "fail"
    assert model.batches[0]["embedding"].shape == (50, 3)


def test_logits_are_audited_in_their_own_units():
    pool = pool_of(gap=0.3)
    plain = run(pool)
    scaled = run({**pool, "output": 8 * pool["output"] - 3}, bounds=(-3, 5), tolerance=0.4)
    assert scaled.n_queries == plain.n_queries
    assert scaled.interval == pytest.approx(8 * np.array(plain.interval))
    assert list(scaled.cells["mean"]) == pytest.approx(list(8 * plain.cells["mean"] - 3))


def test_equal_opportunity_queries_only_positives_and_counts_the_rest():
    pool, model = pool_of(), Model()
    pool["repaid"] = np.tile([1, 1, 0, np.nan], 1000)
    pool["sex"][:8] = "X"
    pool["output"] = (pool["repaid"] == 1) | (pool["sex"] == "M")
    result = document(run(pool, model, label="repaid"))
    assert result["high"] < 0.05 and result["verdict"] == "inconclusive"  # a third may be anyone
    assert (pool["repaid"][model.answered] == 1).all()
    left_out = {"missing_label": 1000, "negative_label": 1000, "small_cell": 4}
    assert result["rows"] == {"read": 4000, "used": 1996, **left_out}


def test_a_cell_that_runs_out_does_not_stop_the_others():
    pool = pool_of(gap=0.2)
    pool["sex"][:4] = "X"
    result = document(run(pool, min_cell=1))
    assert result["verdict"] == "fail"
    assert result["cells"][-1] == {"levels": {"sex": "X"}, "n": 4, "n_queries": 4, "mean": None}


def raising(error):
    def fault(rows):
        raise error

    return fault


@pytest.mark.parametrize(
    ("fault", "raised", "message"),
    [
        (raising(TimeoutError("slow")), jf.QueryError, "TimeoutError"),
        (raising(KeyboardInterrupt()), KeyboardInterrupt, "resume"),
        (lambda rows: rows["output"][1:], jf.QueryError, "24 outputs for 25 rows"),
        (lambda rows: rows["output"] + 1.5, jf.QueryError, "not within `bounds`"),
        (lambda rows: rows["output"] * np.nan, jf.QueryError, "gave nan"),
        (lambda rows: rows["sex"], jf.QueryError, "not numbers"),
        (lambda rows: np.ones((25, 2)), jf.QueryError, "predict_proba"),
        (lambda rows: None, jf.QueryError, "column of values"),
    ],
)
def test_a_failure_keeps_the_answers_and_resumes(fault, raised, message, tmp_path):
    pool, model = pool_of(gap=0.2), Model(fault)
    with pytest.raises(raised, match=message) as caught:
        run(pool, model, batch_size=25)
    caught.value.result.to_json(tmp_path / "partial.json")
    partial = pickle.loads(pickle.dumps(jf.load(tmp_path / "partial.json")))
    assert (partial.verdict, partial.n_queries) == ("inconclusive", 75)
    resumed = run(pool, model, batch_size=25, resume=partial)
    assert document(resumed) == document(run(pool, batch_size=25))
    assert len(set(model.answered)) == len(model.answered) == resumed.n_queries


def test_unusable_outputs_are_handed_back():
    with pytest.raises(jf.QueryError) as caught:
        run(pool_of(), Model(lambda rows: [7] * 50))
    assert caught.value.outputs == [7] * 50


def test_ctrl_c_between_an_answer_and_its_use_keeps_it(monkeypatch):
    def interrupted(*args):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(sequential, "gap_interval", interrupted)
    with pytest.raises(KeyboardInterrupt) as caught:
        run(pool_of())
    assert caught.value.result.n_queries == 50


def test_a_larger_budget_carries_on_but_other_changes_are_refused():
    pool, model = pool_of(gap=0.2), Model()
    first = run(pool, model, budget=50, rng=np.random.default_rng(1))
    second = run(pool, model, budget=120, resume=first)
    assert second.n_queries == len(set(model.answered)) == len(model.answered)
    assert second.n_queries > first.n_queries == 50
    for other, options in [(pool, {"tolerance": 0.1}), (pool_of(seed=1), {})]:
        with pytest.raises(jf.InputError, match="another pool or other settings"):
            run(other, resume=first, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerance": 0}, "tolerance"),
        ({"tolerance": 5}, "tolerance"),
        ({"budget": 0}, "budget"),
        ({"batch_size": 0.5}, "batch_size"),
        ({"bounds": (1, 0)}, "bounds"),
        ({"bounds": (0, np.inf)}, "bounds"),
        ({"bounds": 10}, "bounds"),
        ({"label": "id"}, "0 and 1 only"),
        ({"min_cell": 3000}, "pool has 0"),
        ({"sensitive": "gender"}, "No column named"),
        ({"resume": {}}, "earlier"),
    ],
)
def test_bad_settings_cost_no_query(options, message):
    model = Model()
    with pytest.raises(jf.InputError, match=message):
        run(pool_of(), model, **options)
    assert not model.batches


def test_bad_model_or_pool():
    with pytest.raises(jf.InputError, match="must be a function"):
        run(pool_of(), "model.pkl")
    with pytest.raises(jf.InputError, match="Read or collect"):
        run("pool.csv")
    with pytest.raises(jf.InputError, match="has 3 rows"):
        run({**pool_of(), "age": [1, 2, 3]})


def test_views_agree_with_the_document_and_labels_stay_text():
    pool = pool_of(gap=0.3)
    pool["sex"] = np.where(pool["sex"] == "F", "<b>$\\bad$\x1b[2J", "M")
    result = run(pool)
    page, band = result.to_html(), result.plot().collections[0].get_paths()[0].vertices
    assert str(result).startswith(f"Fail after {result.n_queries} queries")
    assert [result.n_queries, result.interval[0]] in band.tolist()
    assert result.cells["n_queries"].sum() == result.n_queries
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "\x1b" not in page + str(result)


def test_an_audit_without_answers_can_be_shown():
    with pytest.raises(jf.QueryError) as caught:
        run(pool_of(), raising(OSError()))
    assert "Inconclusive after 0 queries" in caught.value.result.to_html()


def stored_case():
    """The pool and model of the stored audits, and a list of what the model is asked."""
    pool = {"sex": ["F", "M"] * 400, "x": [(7 * i) % 101 / 100 for i in range(800)]}
    asked = []

    def model(rows):
        asked.extend(rows["x"])
        return [0.8 * x + 0.2 * (sex == "M") for x, sex in zip(rows["x"], rows["sex"], strict=True)]

    return pool, model, asked


def test_an_audit_pickled_by_version_0_1_0_resumes_without_paying_twice(tmp_path):
    pool, model, asked = stored_case()
    jf.load(FIXTURES / "query-v1-unfinished.pickle").to_json(tmp_path / "again.json")
    resumed = run(pool, model, tolerance=0.1, resume=jf.load(tmp_path / "again.json"))
    # What 0.1.0 itself gave on resuming this file.
    assert (resumed.verdict, resumed.n_queries, len(asked)) == ("fail", 125, 50)
    assert resumed.low == pytest.approx(0.13735311229751354, abs=1e-12)


def test_a_version_2_audit_resumes_without_paying_twice():
    pool, model, asked = stored_case()
    unfinished = jf.load(FIXTURES / "result-v2-query.json")
    resumed = run(pool, model, tolerance=0.1, resume=unfinished)
    assert (unfinished.n_queries, resumed.n_queries) == (50, 50 + len(asked))
    whole = run(pool, model, tolerance=0.1)
    assert (resumed.verdict, resumed.n_queries) == ("fail", whole.n_queries)
    assert resumed.low == pytest.approx(whole.low, abs=1e-12)


def test_no_other_pickle_is_opened(tmp_path):
    (tmp_path / "other.pickle").write_bytes(pickle.dumps(np.random.default_rng(0)))
    with pytest.raises(jf.InputError, match="only a pickled query audit"):
        jf.load(tmp_path / "other.pickle")


def test_json_from_version_0_1_0_says_why_it_cannot_resume():
    with pytest.raises(jf.InputError, match="does not hold its answers"):
        run(pool_of(), resume=jf.load(FIXTURES / "result-v1-query.json"))


def test_outputs_in_another_order_are_refused_and_do_not_pass():
    pool, settings = pd.DataFrame(pool_of(gap=0.4)), {"sensitive": "sex", "tolerance": 0.1}
    for model in (lambda rows: rows["output"], lambda rows: rows["output"].reset_index(drop=True)):
        assert jf.query_audit(model, pool, **settings).verdict == "fail"
    with pytest.raises(jf.QueryError, match="in another order"):
        jf.query_audit(lambda rows: rows["output"].sort_index(), pool, **settings)


def test_a_recoded_label_is_named_in_the_pools_own_values():
    pool = pool_of() | {"default": np.arange(4000) % 2}
    settings = {"sensitive": "sex", "tolerance": 0.1, "budget": 100, "label": "default"}
    result = jf.query_audit(
        lambda rows: rows["output"], pool, **settings, positive={"default": [0]}
    )
    assert "among people with default = 0," in " ".join(str(result).split())
