"""Batches on a shared pool: order, errors and nesting."""

import threading

import pytest

from jointfair._threads import alongside, run_batches


def test_nested_and_overlapping_calls_keep_their_order():
    def inner(k):
        return run_batches(lambda j: (k, j), range(20), "")

    beside = alongside(lambda: run_batches(inner, range(20), ""), 10**6)
    expected = [[(k, j) for j in range(20)] for k in range(20)]
    assert run_batches(inner, range(20), "") == expected == beside()


def test_the_first_failing_batch_raises_whichever_fails_sooner():
    later_failed, started = threading.Event(), []

    def work(k):
        started.append(k)
        if k == 0:
            later_failed.wait(1)
        later_failed.set()
        raise IndexError(k)

    with pytest.raises(IndexError, match=r"^0$"):
        run_batches(work, range(1000), "")
    assert len(started) < 1000
