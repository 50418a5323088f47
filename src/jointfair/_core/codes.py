"""Combinations of integer codes, numbered without gaps."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from jointfair._errors import InputError
from jointfair._limits import MAX_CELLS
from jointfair._threads import run_batches, slices


def combine(
    codes: Sequence[np.ndarray], limit: int | None = MAX_CELLS
) -> tuple[np.ndarray, np.ndarray]:
    """Number the combinations of codes that occur, in lexical order.

    Returns each entry's number and the (combinations, columns) codes. The full product of the
    levels is never allocated.
    """
    room = max(4 * len(codes[0]), 1 << 12)
    number, known = np.zeros(len(codes[0]), np.int32), np.zeros((1, 0), np.int64)
    sizes = [int(column.max()) + 1 for column in codes]
    while known.shape[1] < len(codes):
        shape, first = [len(known)], known.shape[1]
        for size in sizes[first:]:
            if size * math.prod(shape) > min(room, 1 << 22):
                if len(shape) > 1:
                    break
                number = number.astype(np.int64)
            shape.append(size)
        run_batches(
            partial(_extend, number, codes[first:], shape[1:]), slices(len(number)), "Cells"
        )
        number, occupied = renumber(number, math.prod(shape))
        if limit is not None and len(occupied) > limit:
            raise InputError(
                f"These columns form more than {limit:,} cells, which is the limit. "
                "Use fewer attributes or controls, or give them fewer levels."
            )
        earlier, *added = np.unravel_index(occupied, shape)
        known = np.column_stack([known[earlier], *added])
    return number, known


def _extend(number: np.ndarray, codes: Sequence[np.ndarray], sizes: list[int], rows: slice) -> None:
    """Append a digit to `number` from each of the first columns of `codes`, in those bases."""
    own = number[rows]
    for column, size in zip(codes, sizes, strict=False):
        own *= size
        np.add(own, column[rows], out=own, casting="unsafe")


def counted(codes: np.ndarray, size: int) -> tuple[list[slice], np.ndarray]:
    """Some batches of rows, and (batches, size) how often each code is in each."""
    batches = slices(len(codes), max(1 << 18, 16 * size))
    counts = run_batches(lambda rows: np.bincount(codes[rows], None, size), batches, "Counting")
    return batches, np.array(counts, np.int64).reshape(len(batches), size)


def totals_by(
    codes: np.ndarray, size: int, terms: Callable[[slice], Sequence[np.ndarray | None]]
) -> np.ndarray:
    """(terms, size) sums by code of the `terms` of each batch of rows. None counts the rows."""

    def add(rows: slice) -> list[np.ndarray]:
        own = codes[rows].astype(np.intp, copy=False)
        return [np.bincount(own, term, size) for term in terms(rows)]

    batches = slices(len(codes), max(1 << 16, 16 * size)) or [slice(0)]
    return np.sum(run_batches(add, batches, "Adding"), axis=0, dtype=float)


def by_code(codes: np.ndarray) -> np.ndarray:
    """The stable order of codes from 0, which for up to 16 bits takes linear time."""
    return np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")


def members(group: np.ndarray, size: int = 0) -> list[np.ndarray]:
    """The rows of each group 0, 1, 2, ... in rising order. There are at least `size` groups."""
    return np.split(by_code(group), np.cumsum(np.bincount(group, minlength=size))[:-1])


def renumber(keys: np.ndarray, span: int) -> tuple[np.ndarray, np.ndarray]:
    """Keys below `span` as 0, 1, 2, ... in the same order, and the distinct keys."""
    if span > max(16 * len(keys), 1 << 12):
        occupied, number = np.unique(keys, return_inverse=True)
        return number.astype(np.int32), occupied
    seen = np.zeros(span, bool)
    run_batches(lambda rows: seen.put(keys[rows], True), slices(len(keys)), "Cells")
    if seen.all():
        return keys.astype(np.int32, copy=False), np.arange(span)
    return (np.cumsum(seen, dtype=np.int32) - 1)[keys], np.flatnonzero(seen)
