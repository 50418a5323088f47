"""The parallel sort against NumPy's stable one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jointfair._core.sorting import ascending, sort

ROWS = 300_000  # enough to be split into pieces
SHAPES = {
    "normal": lambda rng: rng.normal(size=ROWS),
    "constant": lambda rng: np.full(ROWS, 3.0),
    "two values": lambda rng: rng.integers(2, size=ROWS) * 1.0,
    "mostly zeros": lambda rng: rng.lognormal(0, 3, ROWS) * (rng.random(ROWS) < 0.05),
    "signed zeros": lambda rng: rng.choice([-0.0, 0.0, 1.0], ROWS),
    "close beside far": lambda rng: np.append(1 + rng.random(ROWS) * 1e-13, [-1e300, 1e70]),
    "ascending": lambda rng: np.arange(ROWS) // 3 * 1.0,
    "descending": lambda rng: np.arange(ROWS)[::-1] // 3 * 1e-300,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_many_values_sort_stably(shape):
    values = SHAPES[shape](np.random.default_rng(0))
    ranked, order = sort(values)
    assert np.array_equal(order, np.argsort(values, kind="stable"))
    assert np.array_equal(ranked, values[order])


@given(st.lists(st.tuples(st.floats(-1e70, 1e70) | st.sampled_from([0, 1]), st.integers(0, 3))))
def test_ties_follow_an_earlier_order(rows):
    first, second = np.array(rows, float).reshape(-1, 2).T
    assert np.array_equal(ascending(first, ascending(second)), np.lexsort([second, first]))
