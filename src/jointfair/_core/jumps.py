"""The jumps of several step functions, in order of probability.

A jump has an integer key: its probability within a span, from 0 to `WHOLE`, with its curve's number
in the last bits. A tournament tree of each curve's next key has the earliest at its root, so
merging k curves costs log k a jump. Indexes are unsigned, which spares Numba its check for
negative ones.
"""

import numpy as np

from jointfair._kernels import inlined

WHOLE = 2.0**62
NEVER = np.uint64(2**63)  # the key of a curve that has no more jumps
ONE = np.uint64(1)


@inlined
def next_jump(
    values: np.ndarray,
    cumulative: np.ndarray,
    step: np.uint64,
    last: np.uint64,
    first: np.uint64,
    unit: float,
    low: float,
) -> tuple[np.uint64, np.uint64]:
    """A curve's first higher step after `step`, up to `last`, and when in the span it gets there.

    The curve begins at `first`. Its running mass times `unit`, less `low`, is 0 where the span
    begins and 1 where it ends.
    """
    while step < last and values[step + ONE] == values[step]:
        step += ONE
    if step >= last:
        return step, NEVER
    reached = cumulative[step] if len(cumulative) else np.int64(step - first) + 1.0
    within = reached * unit - low
    return step + ONE, np.uint64(np.int64((within if within > 0 else 0.0) * WHOLE))


@inlined
def enter(tree: np.ndarray, leaf: np.uint64, key: np.uint64) -> np.uint64:
    """Put `key` at a leaf, and return the least key of all. Node i is above 2i and 2i + 1."""
    while leaf > ONE:
        tree[leaf] = key
        rival = tree[leaf ^ ONE]
        key = rival if rival < key else key
        leaf >>= ONE
    return key
