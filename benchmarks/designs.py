"""Simulated populations whose true disparity and Shapley values are known."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations, product

import numpy as np
from scipy.special import expit, ndtr, ndtri

SHARES = [(0.5, 0.5), (0.6, 0.2, 0.12, 0.08), (0.2, 0.3, 0.3, 0.2), (0.7, 0.3), (0.4, 0.35, 0.25)]
EFFECTS = [(-0.5, 0.5), (0, -1, 0.5, -0.5), (-1.5, 0, 0.7, 0.6), (0, 1), (-1, 0, 1)]
NAMES = ["sex", "race", "age", "disability", "religion"]

# Each score is a rising function of x = the cell's effect + N(0, 1).
LAWS = {
    "probability": lambda x: expit(1.5 * x),
    "normal": lambda x: x,
    "skewed": lambda x: np.exp(0.7 * x),
    "decile": lambda x: np.ceil(10 * ndtr(x)),
    "binary": lambda x: (x > 0.5) * 1.0,
    "zero-inflated": lambda x: (x > 0) * np.exp(0.5 * x),
}


@dataclass(frozen=True)
class Design:
    law: str
    sizes: tuple  # of each attribute's effect
    rows: int
    twist: str = ""  # "dependent", "controls", "weights", or a path: "engine", "silos"

    def __str__(self):
        sizes = ", ".join(f"{size:g}" for size in self.sizes)
        return f"{self.law}, ({sizes}), {self.rows:,}" + (f", {self.twist}" if self.twist else "")

    @property
    def names(self):
        return NAMES[: len(self.sizes)]

    @cached_property
    def population(self):
        """The (stratum, cell) pairs: their stratum, levels, share and effect."""
        shares = SHARES[: len(self.sizes)]
        strata = range(3 if self.twist == "controls" else 1)
        stratum, *levels = np.array(list(product(strata, *(range(len(p)) for p in shares)))).T
        share = np.prod([np.array(p)[level] for p, level in zip(shares, levels, strict=True)], 0)
        parts = zip(self.sizes, EFFECTS, levels, strict=False)
        effect = sum(size * np.array(values)[level] for size, values, level in parts)
        if self.twist == "dependent":
            share *= np.exp(
                0.35 * (levels[1] - 1) * (levels[2] - 1.5) + 0.5 * levels[0] * levels[2]
            )
        if self.twist == "controls":  # a legitimate factor that goes with race
            share *= np.exp(0.3 * (stratum - 1) * (levels[1] - 1))
            effect = effect + 0.8 * (stratum - 1)
        return stratum, np.array(levels).T, share / share.sum(), effect

    def draw(self, rng):
        stratum, levels, share, effect = self.population
        spare = 8 if self.twist == "weights" else 1
        block = rng.choice(len(share), spare * self.rows, p=share)
        noise = rng.normal(size=len(block))
        table = {name: levels[block, j] for j, name in enumerate(self.names)}
        table |= {"score": LAWS[self.law](effect[block] + noise), "x": effect[block] + noise}
        table["block"] = block
        if self.twist == "controls":
            table["control"] = stratum[block]
        if self.twist == "weights":  # minorities, and men with high scores, are oversampled
            chance = (0.4 + 0.2 * table["race"]) * (
                0.3 + 0.7 * expit(2 * table["x"] * table["sex"])
            )
            kept = np.flatnonzero(rng.random(len(block)) < chance)[: self.rows]
            table = {name: column[kept] for name, column in (table | {"w": 1 / chance}).items()}
        return table

    @property
    def columns(self):
        extra = {"controls": {"control": "control"}, "weights": {"weight": "w"}}
        return {"sensitive": self.names, **extra.get(self.twist, {})}

    @cached_property
    def influence(self):
        """What one row adds to the joint disparity, to first order, by block and quantile level."""
        stratum, _, share, effect = self.population
        curves = LAWS[self.law](effect[:, None] + ndtri((np.arange(2000) + 0.5) / 2000))
        same = (stratum[:, None] == stratum) * share
        offset = curves - same @ curves / same.sum(axis=1, keepdims=True)
        steps = np.diff(curves) * (offset[:, 1:] + offset[:, :-1])
        potential = np.cumsum(np.column_stack([np.zeros(len(share)), steps]), axis=1)
        distance = (offset**2).mean(axis=1, keepdims=True)
        return potential - potential.mean(axis=1, keepdims=True) + distance - share @ distance

    def luck(self, table):
        """The first-order error of a sample. Its mean is 0, so taking it off shows bias sharply."""
        level = ndtr(table["x"] - self.population[3][table["block"]])
        rows = self.influence[table["block"], (level * 2000).astype(int).clip(max=1999)]
        return np.average(rows, weights=table.get("w"))

    @cached_property
    def truth(self):
        """From the definitions, on 100,000 quantile levels: (joint, *Shapley), variance, worst."""
        stratum, levels, share, effect = self.population
        curves = LAWS[self.law](effect[:, None] + ndtri((np.arange(100_000) + 0.5) / 100_000))
        gram, d = curves @ curves.T / curves.shape[1], len(self.sizes)

        def averaging(attributes):
            keys = np.column_stack([stratum, levels[:, list(attributes)]])
            same = (keys[:, None] == keys).all(axis=2) * share
            return same / same.sum(axis=1, keepdims=True)

        def distances(attributes):
            change = averaging(attributes) - averaging(())
            return np.einsum("st,st->s", change @ gram, change)

        shapley, orders = np.zeros(d), list(permutations(range(d)))
        for order in orders:
            path = [share @ distances(order[:k]) for k in range(d + 1)]
            shapley[list(order)] += np.diff(path) / len(orders)
        values = np.append(shapley.sum(), shapley)
        variance = share @ np.diag(gram) - (share @ curves.mean(axis=1)) ** 2
        return np.where(values > 1e-12, values, 0), variance, distances(range(d)).max()
