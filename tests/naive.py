"""The definitions, written slowly and obviously. Nothing here comes from the package."""

from itertools import combinations, permutations

import numpy as np


class Audit:
    """Plug-in values for `scores` by the columns of `codes`, within one stratum."""

    def __init__(self, scores, codes, weights=None, grid=None):
        self.scores, self.codes, self.grid = np.asarray(scores, float), np.asarray(codes), grid
        self.weights = np.ones(len(scores)) if weights is None else np.asarray(weights, float)
        self.all = tuple(range(self.codes.shape[1]))
        self.cells, self.shares, self.quantiles, self.widths = self.curves(self.all)
        self.centered = self.quantiles - self.shares @ self.quantiles
        self.distances = self.centered**2 @ self.widths
        self.joint = self.shares @ self.distances

    def curves(self, attributes):
        """Groups, their shares, and their quantile functions on intervals where all are flat."""
        groups, group = np.unique(self.codes[:, list(attributes)], axis=0, return_inverse=True)
        steps = []
        for g in range(len(groups)):
            order = np.argsort(self.scores[group == g])
            mass = self.weights[group == g][order]
            steps.append((self.scores[group == g][order], np.cumsum(mass) / mass.sum()))
        edges = np.unique(np.concatenate([[0]] + [reached for _, reached in steps]))
        if self.grid:
            edges = np.linspace(0, 1, self.grid + 1)
        middles = (edges[1:] + edges[:-1]) / 2 - (1e-12 if self.grid else 0)
        quantiles = [x[np.searchsorted(reached[:-1], middles)] for x, reached in steps]
        shares = np.bincount(group, self.weights) / self.weights.sum()
        return groups, shares, np.array(quantiles), np.diff(edges)

    def value(self, coalition):
        total = 0.0
        keys = [tuple(cell[list(coalition)]) for cell in self.cells]
        for key in set(keys):
            inside = np.array([other == key for other in keys])
            mean = np.average(self.centered[inside], axis=0, weights=self.shares[inside])
            total += self.shares[inside].sum() * mean**2 @ self.widths
        return total

    def increments(self, order):
        return np.diff([self.value(order[:k]) for k in range(len(order) + 1)])

    def shapley(self):
        orders = list(permutations(self.all))
        return np.mean([self.increments(order)[np.argsort(order)] for order in orders], axis=0)

    def dividend(self, coalition):
        sizes = range(len(coalition) + 1)
        parts = [part for size in sizes for part in combinations(coalition, size)]
        return sum((-1) ** (len(coalition) - len(part)) * self.value(part) for part in parts)

    def conditional(self, j, given=()):
        total, keys = 0.0, [tuple(row) for row in self.codes[:, list(given)]]
        for key in set(keys):
            inside = np.array([other == key for other in keys])
            part = Audit(
                self.scores[inside], self.codes[inside][:, [j]], self.weights[inside], self.grid
            )
            total += self.weights[inside].sum() / self.weights.sum() * part.joint
        return total

    def sequential(self, order):
        return [self.conditional(j, order[:k]) for k, j in enumerate(order)]

    def intersectional(self):
        dummies = np.hstack([c[:, None] == np.unique(c) for c in self.cells.T]).astype(float)
        root = np.sqrt(self.shares)[:, None]
        effects = np.linalg.lstsq(root * dummies, root * self.centered, rcond=1e-10)[0]
        return self.shares @ ((self.centered - dummies @ effects) ** 2 @ self.widths)

    def mean_shift(self):
        return self.shares @ (self.centered @ self.widths) ** 2
