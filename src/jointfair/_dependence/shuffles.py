"""n² · HSIC as observed, and then under independence. f and g are as in `independence.py`."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from jointfair._core.codes import members
from jointfair._core.piles import Piles
from jointfair._dependence.features import Features
from jointfair._inference.random import split_draws
from jointfair._threads import run_batches

PILES = 16
_SHUFFLED_AT_ONCE = 1 << 18  # features


def shuffle_rows(
    scores: np.ndarray, others: Sequence[Features], n_permutations: int, rng: np.random.Generator
) -> np.ndarray:
    """(others, 1 + draws) under shuffles of single rows' scores, which all the tests share."""
    n, width = scores.shape
    alike = defaultdict(list)  # tests whose variables have the same cells share one product
    for k, one in enumerate(others):
        alike[one.variable.cells.astype(np.int32).tobytes()].append(k)
    parts = [
        (rows, np.vstack([others[k].at(rows) for k in tests]), tests)
        for tests in alike.values()
        for rows in members(others[tests[0]].variable.cells)
        if rows.size
    ]
    sizes = np.array([len(one.whiten) for one in others])

    def statistics(batch: tuple[int, np.random.Generator | None]) -> np.ndarray:
        count, stream = batch
        orders = np.tile(np.arange(n), (count, 1))
        orders = orders if stream is None else stream.permuted(orders, axis=1, out=orders)
        out = np.zeros((len(others), count))
        for rows, g, tests in parts:
            cross = g @ scores.take(orders[:, rows].T, axis=0).reshape(len(rows), -1)
            cross = cross.reshape(len(g), count, width)
            first = np.cumsum(sizes[tests]) - sizes[tests]
            out[tests] += np.add.reduceat(np.vecdot(cross, cross), first)
        return out

    batches = split_draws(n_permutations, rng, max(16, _SHUFFLED_AT_ONCE // scores.size))
    return np.hstack(run_batches(statistics, [(1, None), *batches], "Permutations"))


class Unshuffled:
    """The scores' features. Subclasses gather a null distribution from the sums over piles."""

    def __init__(self, scores: np.ndarray) -> None:
        self.scores = scores  # (n, m)

    def pile_of_rows(self) -> np.ndarray:
        return np.zeros(len(self.scores), np.int8)

    def dealt(self, rows: np.ndarray) -> np.ndarray:
        """(rows, k) the features of the scores that each of these rows could be dealt."""
        return np.empty((len(rows), 0))

    def add(
        self, piles: np.ndarray, crosses: np.ndarray, pairs: np.ndarray, mean: np.ndarray
    ) -> None:
        """One cell: for each of its `piles`, Σ g fᵀ and the same for `dealt`; then Σ g / n."""

    def draws(self, n_permutations: int, rng: np.random.Generator) -> np.ndarray:
        return np.empty(0)


class PileSwaps(Unshuffled):
    """Shuffles that swap the scores of whole piles of rows.

    Row t lies in pile t mod PILES. These shuffles form a group, so the test stays exact, and one
    pass that pairs every pile of scores with every pile of attributes serves them all. The
    last few rows, which would make the piles uneven, sit the test out.
    """

    def __init__(self, scores: np.ndarray) -> None:
        super().__init__(scores)
        self.depth, self.products = len(scores) // PILES, np.zeros((PILES**2, PILES**2))
        self.layers = scores[: self.depth * PILES].reshape(self.depth, -1)

    def pile_of_rows(self) -> np.ndarray:
        even = np.tile(np.arange(PILES, dtype=np.int8), self.depth)
        return np.append(even, np.full(len(self.scores) % PILES, PILES, np.int8))

    def dealt(self, rows: np.ndarray) -> np.ndarray:
        return self.layers.take(rows // PILES, axis=0, mode="clip")

    def add(
        self, piles: np.ndarray, crosses: np.ndarray, pairs: np.ndarray, mean: np.ndarray
    ) -> None:
        whole = np.zeros((PILES + 1, *pairs.shape[1:]))
        whole[piles] = pairs
        pairings = whole[:PILES].reshape(PILES, len(mean), PILES, -1).swapaxes(1, 2)
        flat = pairings.reshape(PILES**2, -1)
        self.products += flat @ flat.T

    def draws(self, n_permutations: int, rng: np.random.Generator) -> np.ndarray:
        piles = np.arange(PILES)
        orders = [piles, *(rng.permutation(PILES) for _ in range(n_permutations))]
        pairings = (piles * PILES + order for order in orders)
        return np.array([self.products[np.ix_(each, each)].sum() for each in pairings])


class PileFlips(Unshuffled):
    """When rows come in clusters: each pile's part of Σ f gᵀ keeps or flips its sign."""

    def __init__(self, scores: np.ndarray, piles: Piles) -> None:
        super().__init__(scores)
        self.piles, self.products = piles, np.zeros((piles.count, piles.count))
        self.totals = np.array([np.bincount(piles.of_entry, f, piles.count) for f in scores.T]).T

    def pile_of_rows(self) -> np.ndarray:
        return self.piles.of_entry

    def add(
        self, piles: np.ndarray, crosses: np.ndarray, pairs: np.ndarray, mean: np.ndarray
    ) -> None:
        whole = -mean[:, None] * self.totals[:, None, :]
        whole[piles] += crosses
        flat = whole.reshape(self.piles.count, -1)
        self.products += flat @ flat.T

    def draws(self, n_permutations: int, rng: np.random.Generator) -> np.ndarray:
        signs = 2.0 * rng.integers(2, size=(n_permutations + 1, self.piles.count)) - 1
        signs[0] = 1
        return ((signs @ self.products) * signs).sum(axis=1)
