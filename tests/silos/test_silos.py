"""What merged sketches give, against the rows that they came from."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import LAWS, audit, names, people, plug_in, shapley

import jointfair as jf

PLUG_IN = {"min_cell": 1, "n_permutations": 0, "n_bootstrap": 0}


def sketch(table, **settings):
    return jf.sketch(table, "score", names(pl.DataFrame(table).columns), **settings)


def merged(tables, sketching=None, **settings):
    sketches = [sketch(table, **sketching or {}) for table in tables]
    return jf.merge(sketches, **PLUG_IN | settings).to_dict()


def pooled(tables, least=10, by=()):
    """The rows that sketches share."""
    frames = [pl.DataFrame(table) for table in tables]
    large = pl.len().over(*names(frames[0].columns), *by) >= least
    return pl.concat(frame.filter(large) for frame in frames).to_dict()


def with_extras(table, seed):
    rng, rows = np.random.default_rng(seed), len(table["score"])
    return table | {"w": rng.lognormal(size=rows), "c": rng.choice(2, rows)}


def test_silos_that_look_fair_alone_are_unfair_together():
    north = {"a0": [0] * 80 + [1] * 20, "score": [0] * 100}
    south = {"a0": [0] * 20 + [1] * 80, "score": [1] * 100}
    found = merged([north, south])
    assert found["joint"]["plug_in"] == pytest.approx(0.15)
    assert found["split"] == pytest.approx({"mixing": 0.16, "heterogeneity": 0.19, "cross": -0.2})
    assert [(s["name"], s["rows"], s["plug_in"]) for s in found["silos"]] == [
        ("silo 1", 100, 0),
        ("silo 2", 100, 0),
    ]


@pytest.mark.parametrize("grid", [None, 12])
def test_the_split_matches_its_definition(grid):
    sizes = np.array([[[12, 6], [4, 12]], [[3, 0], [12, 6]]])  # silo, stratum, cell
    rng, levels = np.random.default_rng(0), (np.arange(grid or 720) + 0.5) / (grid or 720)
    scores = {key: rng.normal(key[0] + key[2], size=n) for key, n in np.ndenumerate(sizes) if n}

    def curve(values):
        return np.quantile(values, levels, method="inverted_cdf")

    expected = np.zeros(3)
    for c in (0, 1):
        cells = [[v for key, v in scores.items() if key[1:] == (c, s)] for s in (0, 1)]
        rows = sizes[:, c].sum(axis=0)
        mixture = np.array([curve(np.concatenate(parts)) for parts in cells])
        mean = np.array([sum(len(v) * curve(v) for v in parts) for parts in cells]) / rows[:, None]
        first, second = mixture - mean, mean - rows @ mixture / rows.sum()
        expected += np.mean([first**2, second**2, 2 * first * second], axis=2) @ rows / sizes.sum()
    records = [(*key, value) for key, values in scores.items() for value in values]
    table = pl.DataFrame(records, ["silo", "c", "a0", "score"], orient="row")
    found = merged(table.partition_by("silo"), {"control": "c", "min_slice": 1}, grid=grid)
    assert list(found["split"].values()) == pytest.approx(expected)


@given(
    st.sampled_from(list(LAWS)),
    st.integers(0, 999),
    st.sampled_from([1, 4, 64]),
    st.sampled_from([{}, {"weight": "w"}, {"control": "c"}]),
    st.sampled_from([1, 40]),
)
def test_the_gap_is_within_its_stated_bound(law, seed, n_slices, roles, min_cell):
    tables = [with_extras(people(300 * k, (2, 2), law, 0.5 * k, seed + k), k) for k in (1, 2)]
    found = merged(tables, {"n_slices": n_slices, **roles}, min_cell=min_cell)
    exact = plug_in(pooled(tables, by=["c"] * ("control" in roles)), min_cell=min_cell, **roles)
    assert abs(found["joint"]["gap"] - exact["joint"]["gap"]) <= found["data"]["rounding"] + 1e-7
    assert found["rows"]["used"] == exact["rows"]["used"]
    assert sum(found["rows"].values()) == 2 * found["rows"]["read"] == 2 * 900


@pytest.mark.parametrize(
    ("law", "error"),
    [("binary", 1e-9), ("rare", 1e-9), ("tied", 0.01), ("zero-inflated", 0.02), ("normal", 0.01)],
)
@pytest.mark.parametrize("weight", [None, "w"])
def test_the_merged_audit_is_close_to_the_pooled_one(law, error, weight):
    tables = [with_extras(people(2000, law=law, effect=1, seed=k), k) for k in range(3)]
    found, exact = merged(tables, {"weight": weight}), plug_in(pooled(tables), weight=weight)
    assert found["joint"]["plug_in"] == pytest.approx(exact["joint"]["plug_in"], rel=error)
    assert shapley(found) == pytest.approx(shapley(exact), abs=error * exact["joint"]["plug_in"])
    assert found["data"]["binary"] == exact["data"]["binary"] == (found["data"]["rounding"] == 0)


def test_without_slicing_it_is_the_pooled_audit_with_each_silo_s_own():
    tables = [people(150, (2, 2), seed=k) for k in range(2)]
    resamples = {"n_permutations": 19, "n_bootstrap": 19, "min_cell": 1}
    found = merged(tables, {"min_slice": 1, "n_slices": 1000}, **resamples)
    exact = audit(pooled(tables, 1), **resamples)
    assert found.keys() == exact.keys() | {"silos", "split"}
    assert found["joint"]["plug_in"] == pytest.approx(exact["joint"]["plug_in"])
    own = found["silos"][1]
    assert own["plug_in"] == pytest.approx(plug_in(tables[1])["joint"]["plug_in"])
    assert own["low"] <= own["estimate"] <= own["high"]


@pytest.mark.parametrize("law", ["normal", "tied", "zero-inflated"])
def test_under_parity_small_cells_get_no_more_disparity_than_their_rows_have(law):
    # A cell of 10 to 19 rows is one slice. Its mean alone would give several times the disparity.
    rng, ratios = np.random.default_rng(0), []
    cells = np.repeat(np.arange(12), [300, 300, *range(10, 20)])
    for _ in range(30):  # one ratio has a standard deviation of up to 0.1
        tables = [{"a0": cells, "score": LAWS[law](rng.normal(size=len(cells)))} for _ in range(3)]
        exact = plug_in(pooled(tables))["joint"]["plug_in"]
        ratios.append(merged(tables)["joint"]["plug_in"] / exact)
    assert np.mean(ratios) == pytest.approx(1, abs=0.06)


@given(st.sampled_from(list(LAWS)), st.integers(0, 999), st.integers(1, 30), st.integers(1, 20))
def test_slices_are_consecutive_runs_of_enough_people(law, seed, min_slice, n_slices):
    table = people(400, (4,), law, seed=seed)
    document = sketch(table, min_slice=min_slice, n_slices=n_slices).to_dict()
    assert len(document["cells"]) == 4
    for cell in document["cells"]:
        scores = np.sort(table["score"][table["a0"] == int(cell["levels"]["a0"])])
        runs = np.split(scores, np.cumsum(cell["rows"])[:-1])
        assert min(cell["rows"]) >= min_slice and sum(cell["rows"]) == len(scores)
        assert cell["mean"] == pytest.approx([run.mean() for run in runs])
        assert cell["sd"] == pytest.approx([run.std() for run in runs], abs=1e-9)
    assert min(document["outlines"][0]["weight"]) >= min_slice


def test_a_sketch_names_nobody_in_a_small_cell_and_holds_nobody_s_score():
    scores = np.random.default_rng(0).random(109)
    text = sketch({"a0": ["many"] * 100 + ["few"] * 9, "score": scores}).to_json()
    assert "few" not in text
    assert not any(repr(score)[:12] in text for score in scores.tolist())


def test_a_large_silo_has_a_small_sketch_and_keeps_its_sampling_noise():
    table = people(300_000, (3,), effect=0)
    assert max(len(cell["rows"]) for cell in sketch(table).to_dict()["cells"]) <= 72
    exact = plug_in(table)["joint"]["plug_in"]
    assert merged([table])["joint"]["plug_in"] == pytest.approx(exact, rel=0.15)


def test_neither_the_order_of_rows_or_silos_nor_the_scale_of_weights_matters():
    tables = [pl.DataFrame(with_extras(people(law="tied", seed=k), k)) for k in range(3)]
    roles = {"weight": "w", "control": "c"}
    assert sketch(tables[0], **roles) == sketch(tables[0].reverse(), **roles)
    expected = merged(tables, roles)["joint"]["plug_in"]
    others = [table.with_columns(pl.col("w") * 1024) for table in tables[::-1]]
    assert merged(others, roles)["joint"]["plug_in"] == pytest.approx(expected, rel=1e-9)


def test_what_lies_in_unused_memory_changes_nothing(monkeypatch):
    def unused(*shape, **options):
        array = empty(*shape, **options)
        array.fill(np.nan if array.dtype.kind == "f" else 0)
        return array

    table, empty = pl.DataFrame(with_extras(people(law="tied"), 0)), np.empty
    expected = sketch(table, weight="w")
    monkeypatch.setattr(np, "empty", unused)
    assert sketch(table, weight="w") == expected


def test_a_large_offset_changes_nothing():
    tables = [people(seed=k) for k in range(2)]
    moved = merged([table | {"score": table["score"] + 2.0**30} for table in tables])
    assert moved["joint"]["plug_in"] == pytest.approx(merged(tables)["joint"]["plug_in"], rel=1e-3)


@pytest.mark.parametrize("weight", [None, "w"])
def test_a_lazy_frame_is_sketched_in_its_engine(weight):
    table = pl.DataFrame(with_extras(people(3000, effect=1), 0))
    lazy = jf.sketch(table.lazy(), "score", names(table.columns), weight=weight)
    found, exact = jf.merge([lazy], **PLUG_IN).to_dict(), plug_in(table.to_dict(), weight=weight)
    assert lazy.to_dict()["rounding"] > 0
    assert found["joint"]["plug_in"] == pytest.approx(exact["joint"]["plug_in"], rel=0.01)


def test_levels_and_spellings_are_united_and_every_row_is_counted():
    labels = ["Female"] * 30 + ["(missing)"] * 20 + [None] * 20 + ["rare"] * 4 + ["unscored"] * 12
    north = {"a0": labels, "score": [None, *range(73), *[None] * 12], "w": [1, 0] + [1] * 84}
    south = {"a0": ["FEMALE"] * 20, "score": range(20), "w": [2] * 20}
    tiny = {"a0": ["Female"] * 5, "score": range(5), "w": [1] * 5}
    found = merged([north, south, tiny], {"weight": "w"})
    assert [(c["levels"]["a0"], c["n"], c["missing_score"]) for c in found["cells"]] == [
        ('"(missing)"', 20, 0),
        ("Female", 48, 0),
        ("unscored", 0, 12),
        ("(missing)", 20, 0),
    ]
    left_out = {"missing_score": 13, "zero_weight": 1, "small_cells": 0, "withheld": 9}
    assert found["rows"] == {"read": 111, "used": 88, "partly_withheld": 0, **left_out}
    assert [silo["plug_in"] is None for silo in found["silos"]] == [False, True, True]


def test_withheld_rows_cannot_earn_a_pass():
    scores = np.random.default_rng(0).normal(size=2180)
    table = {"a0": np.r_[np.arange(2000) % 2, 2 + np.arange(180) // 9], "score": scores}
    settings = {"tolerance": 0.3, "n_permutations": 99, "n_bootstrap": 99}
    assert merged([table], **settings)["verdict"] == "inconclusive"
    assert merged([pooled([table])], **settings)["verdict"] == "pass"


def test_cells_are_left_out_only_where_withholding_could_pass_for_a_disparity():
    def left_out(shift, harm=0, **sketching):
        rng = np.random.default_rng(0)
        cells = [np.repeat([0, 1, 2], [250, 250, small]) for small in (12, 9)]
        tables = [
            {"a0": cell, "c": 0 * cell + k, "score": rng.normal(k * shift - harm * (cell == 2))}
            for k, cell in enumerate(cells)
        ]
        rows = merged(tables, sketching)["rows"]
        assert sum(rows.values()) == 2 * rows["read"] == 2 * 1021
        return rows["partly_withheld"]

    assert left_out(2) == 12
    assert left_out(0) == left_out(2, control="c") == left_out(2, harm=5) == 0


def test_a_merge_takes_a_ratio_rule_against_a_named_reference():
    table = {"a0": np.arange(2000) % 2, "score": np.arange(2000) % 2 * 0.5 + np.arange(2000) / 2000}
    assert merged([table], min_ratio=0.8, reference={"a0": "1"})["verdict"] == "fail"


def test_rounding_is_not_told_as_a_part_of_the_split():
    table = {"group": ["a"] * 100 + ["b"] * 100, "score": [*range(100), *range(10, 110)]}
    told = " ".join(str(jf.merge([jf.sketch(table, "score", "group")])).split())
    assert "is 0 mixing" in told and "and 0 cross term" in told
