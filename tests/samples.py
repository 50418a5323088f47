"""Seeded tables, and a short way to audit them."""

import numpy as np

import jointfair as jf

LAWS = {
    "normal": lambda x: x,
    "tied": lambda x: np.round(2 * x),
    "binary": lambda x: (x > 0.3) * 1.0,
    "rare": lambda x: (x > 2.2) * 1.0,
    "heavy": lambda x: np.exp(3 * x),
    "zero-inflated": lambda x: np.maximum(x, 0) ** 2,
}


def people(rows=600, levels=(2, 3, 2), law="normal", effect=0.4, seed=0):
    """Attributes a0, a1, ... with uneven shares; the score depends on the first and the last."""
    rng = np.random.default_rng(seed)
    table = {
        f"a{j}": rng.choice(size, rows, p=np.arange(2, size + 2) / np.arange(2, size + 2).sum())
        for j, size in enumerate(levels)
    }
    shift = effect * table["a0"] * (1 - 0.5 * table[f"a{len(levels) - 1}"])
    return table | {"score": LAWS[law](rng.normal(size=rows) + shift)}


def names(table):
    return [name for name in table if name[0] == "a" and name[1:].isdigit()]


def codes(table):
    return np.column_stack([table[name] for name in names(table)])


def audit(table, **settings):
    return jf.audit(table, "score", names(table), **settings).to_dict()


def plug_in(table, **settings):
    return audit(table, **{"min_cell": 1, "n_permutations": 0, "n_bootstrap": 0} | settings)


def shapley(result, key="plug_in"):
    return np.array([attribute["shapley"][key] for attribute in result["attributes"]])


def take(table, chosen):
    return {name: column[chosen] for name, column in table.items()}
