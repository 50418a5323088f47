"""Every version of every format has a stored file, and those that are computed with still work."""

import json

import msgspec
import pytest
from numpy.testing import assert_allclose
from stored_support import FIXTURES

import jointfair as jf
from jointfair._schema.stored import Stored


def formats(parent=Stored):
    for child in parent.__subclasses__():
        yield from formats(child) if child.__subclasses__() else [child]


def test_every_version_of_every_format_has_a_fixture():
    for name in jf.__all__:  # they are imported on first use
        getattr(jf, name)
    written = {
        (kind.__struct_config__.tag, version + 1)
        for kind in formats()
        for field in msgspec.structs.fields(kind)
        if field.name == "schema_version"
        for version in range(field.default)
    }
    documents = (json.loads(path.read_text("utf-8")) for path in FIXTURES.glob("*.json"))
    assert written == {(each["kind"], each["schema_version"]) for each in documents}


def test_a_version_2_repair_transforms():
    # Fitted on the scores 0 to 19 for (a, 20) and 10 to 29 for (b, 50), at amount 0.5.
    repair = jf.BarycenterRepair.load(FIXTURES / "repair-v2.json")
    new = {"group": ["a", "b"], "age": [25, 60]}
    assert_allclose(repair.transform([10, 20], sensitive_features=new), [12.5, 17.5])


def test_a_version_2_sketch_merges():
    # Two groups of 100 people, with the scores 0 to 99 and 10 to 109: each is 5 from the middle.
    merged = jf.merge([FIXTURES / "sketch-v2.json"], n_permutations=0, n_bootstrap=0)
    assert merged.joint["plug_in"] == pytest.approx(25, rel=0.02)  # from nine slices a group
    assert merged.cells["n"].tolist() == [100, 100]


def test_a_version_2_query_audit_resumes_without_paying_twice():
    pool = {"sex": ["F", "M"] * 400, "x": [(7 * i) % 101 / 100 for i in range(800)]}
    asked = []

    def model(rows):
        asked.extend(rows["x"])
        return [0.8 * x + 0.2 * (sex == "M") for x, sex in zip(rows["x"], rows["sex"], strict=True)]

    unfinished = jf.load(FIXTURES / "result-v2-query.json")
    resumed = jf.query_audit(model, pool, sensitive="sex", tolerance=0.1, resume=unfinished)
    assert (unfinished.n_queries, resumed.n_queries) == (50, 50 + len(asked))
    whole = jf.query_audit(model, pool, sensitive="sex", tolerance=0.1)
    assert (resumed.verdict, resumed.n_queries) == ("fail", whole.n_queries)
    assert resumed.low == pytest.approx(whole.low, abs=1e-12)
