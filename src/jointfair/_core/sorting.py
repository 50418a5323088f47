"""Stable sorting on all cores: split by value into pieces that fit in cache, then sort each."""

from itertools import pairwise

import numpy as np

from jointfair._core.quantiles import NONE
from jointfair._kernels import jit
from jointfair._threads import run_batches, slices

_PIECE = 1 << 16  # with its keys, a core's own cache; `benchmarks/speed.py` at 10M rows tests it
_MOST_PIECES = 256  # so that a piece's number fits one byte
_GRID = 1 << 14  # even ranges of values, each of which goes whole to one piece


def ascending(values: np.ndarray, ties: np.ndarray | None = None) -> np.ndarray:
    """The order that sorts `values`, with equal ones as they come, or as in the order `ties`."""
    return sort(values)[1] if ties is None else gather(ties, sort(gather(values, ties))[1])


def sort(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Finite `values` sorted, and the order that does it. Equal ones stay as they come."""
    out, order, bounds = _in_pieces(np.ascontiguousarray(values, float))
    pieces = [slice(a, b) for a, b in pairwise(bounds) if a < b]
    run_batches(lambda piece: _sort_piece(out[piece], order[piece]), pieces, "Sorting")
    return out, order


def gather(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """`values[order]`, on all cores."""
    values = np.ascontiguousarray(values)  # or each batch would copy it all
    out = np.empty((len(order), *values.shape[1:]), values.dtype)
    run_batches(
        lambda part: values.take(order[part], 0, out[part], "wrap"), slices(len(order)), "Sorting"
    )
    return out


def _sort_piece(values: np.ndarray, rows: np.ndarray) -> None:
    """Sort `values` in place, and `rows` along with them.

    Positive floats sort as their bits do, so one integer holds a value's leading bits and then its
    position. Sorting those is several times as fast as `argsort`.
    """
    least, position = values.min(), (1 << len(values).bit_length()) - 1
    if least == values.max():
        return
    keys = (values - least).view(np.int64)
    keys &= np.iinfo(np.int64).max - position
    keys |= np.arange(len(values))
    keys.sort()
    keys &= position
    moved = values[keys]
    if (moved[1:] < moved[:-1]).any():  # some differ only in the bits that gave way
        keys = keys[np.argsort(moved, kind="stable")]
        moved = values[keys]
    values[:], rows[:] = moved, rows[keys]


def _in_pieces(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """The values in pieces of rising range, where each value came from, and the pieces' bounds."""
    size, pieces = len(values), min(len(values) // _PIECE, _MOST_PIECES)
    if pieces < 4:
        return values.copy(), np.arange(size), [0, size]
    probe = np.sort(values[:: size // 8192])
    low, high = probe[[len(probe) // pieces, -len(probe) // pieces]]
    scale = (_GRID - 3) / max(high - low, 1e-150)
    edges = np.searchsorted(probe, low + (np.arange(_GRID + 1) - 1.5) / scale)
    # By the rank of a range's middle, so that a large tie is a piece to itself.
    piece_of = ((edges[:-1] + edges[1:]) * pieces // (2 * len(probe) + 1)).astype(np.uint8)

    source, parts = values.view(), slices(size)
    source.flags.writeable = False  # as the caller's may be; Numba would compile both kinds
    cursors, order = np.zeros((len(parts), pieces), np.int64), np.empty(size, np.int64)

    def deal(out: np.ndarray) -> None:
        def part(k: int) -> None:
            _deal(source[parts[k]], parts[k].start, low, scale, piece_of, cursors[k], out, order)

        run_batches(part, range(len(parts)), "Sorting")

    deal(NONE)
    cursors[:] = (np.cumsum(cursors.T) - cursors.T.ravel()).reshape(pieces, -1).T
    bounds = [*cursors[0].tolist(), size]
    deal(out := np.empty(size))
    return out, order, bounds


@jit
def _deal(
    values: np.ndarray,
    first: int,
    low: float,
    scale: float,
    piece_of: np.ndarray,
    cursor: np.ndarray,
    out: np.ndarray,
    order: np.ndarray,
) -> None:
    """Write each value, and its row counted from `first`, at its piece's `cursor`, which advances.

    Without an `out`, that only counts them.
    """
    for i in range(len(values)):
        step = (values[i] - low) * scale + 1.5
        piece = piece_of[np.uint32(0.0 if step < 0 else step if step < _GRID - 1 else _GRID - 1.0)]
        at = np.uint64(cursor[piece])
        cursor[piece] += 1
        if len(out):
            out[at], order[at] = values[i], first + i
