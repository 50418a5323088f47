"""The paper's Table 4 and Figures 1 and 3, regenerated.

python -m benchmarks.paper [--replicates 500] [--images docs/images]
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import jointfair as jf

PLUG_IN = {"min_cell": 1, "n_permutations": 0, "n_bootstrap": 0}
BLUE, ORANGE = "#0072b2", "#d55e00"


def signs(rng, d, rows):
    return {f"s{j + 1}": rng.choice([-1, 1], rows) for j in range(d)}


def table_4_row(d, rows, replicates):
    """Pure interaction: mean U, its RMSE, the largest strict V, φ's RMSE, last increment / U."""
    rng, runs = np.random.default_rng([d, rows]), []
    for _ in range(replicates):
        table = signs(rng, d, rows)
        score = np.prod(list(table.values()), axis=0) + rng.normal(0, 0.5, rows)
        result = jf.audit(table | {"score": score}, "score", list(table), **PLUG_IN).to_dict()
        joint = result["joint"]["plug_in"]
        errors = [(a["shapley"]["plug_in"] - 1 / d) ** 2 for a in result["attributes"]]
        strict = max(coalition["plug_in"] for coalition in result["coalitions"][:-1])
        last = result["orders"][0]["increments"][-1] / joint
        runs.append([joint, (joint - 1) ** 2, strict, np.mean(errors) ** 0.5, last])
    return np.mean(runs, axis=0) ** [1, 0.5, 1, 1, 1]


def rejection_rates(interaction, size, replicates, rows=500):
    """Of the joint test and of the marginal sum, at 5%, with three attributes."""
    rng, rejected = np.random.default_rng([interaction, round(1000 * size)]), []
    for seed in range(replicates):
        table = signs(rng, 3, rows)
        effect = np.prod(list(table.values()), axis=0) if interaction else table["s1"]
        data = table | {"score": size * effect + rng.normal(size=rows)}
        result = jf.audit(data, "score", list(table), **PLUG_IN | {"n_permutations": 199}, rng=seed)
        rejected.append(
            [result.p_value <= 0.05, result.to_dict()["marginal_sum"]["p_value"] <= 0.05]
        )
    return np.mean(rejected, axis=0)


def figure_1(replicates):
    figure, sizes = Figure(figsize=(8, 3.2), layout="constrained"), np.linspace(0, 0.3, 7)
    for ax, title in zip(
        figure.subplots(1, 2, sharey=True), ["Main effect", "Pure interaction"], strict=True
    ):
        rates = np.array([rejection_rates(title != "Main effect", s, replicates) for s in sizes])
        print(f"\n{title}: joint {rates[:, 0]}, marginal sum {rates[:, 1]}")
        ax.plot(sizes, rates[:, 0], "o-", color=BLUE, label="Joint test")
        ax.plot(sizes, rates[:, 1], "s--", color=ORANGE, label="Sum of marginal audits")
        ax.axhline(0.05, color="gray", linewidth=0.8)
        ax.set(title=title, xlabel="Effect, in standard deviations of the noise")
    figure.axes[0].set_ylabel("Rejection rate at 5%")
    figure.axes[1].legend(frameon=False)
    return figure


def figure_3():
    figure, rhos = Figure(figsize=(8, 3.2), layout="constrained"), np.linspace(0, 0.95, 39)
    s1, s2 = np.array([-1, -1, 1, 1]), np.array([-1, 1, -1, 1])
    for ax, beta in zip(figure.subplots(1, 2, sharey=True), (-1, -1.5), strict=True):
        values = []
        for rho in rhos:
            table = {"s1": s1, "s2": s2, "score": beta * s1 + s2, "w": 1 + rho * s1 * s2}
            result = jf.audit(table, "score", ["s1", "s2"], weight="w", **PLUG_IN).to_dict()
            values.append(
                [result["coalitions"][1]["plug_in"], result["orders"][0]["increments"][1]]
            )
        alone, after = np.transpose(values)
        ax.plot(rhos, alone, color=BLUE, label="Attribute 2 alone, V({2})")
        ax.plot(rhos, after, "--", color=ORANGE, label="Attribute 2 after 1, H(2|1)")
        ax.set(title=f"β = ({beta:g}, 1)", xlabel="Correlation ρ between the attributes")
    figure.axes[0].set_ylabel("Squared score units")
    figure.legend(
        *ax.get_legend_handles_labels(), frameon=False, loc="outside lower center", ncols=2
    )
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=500)
    parser.add_argument("--images", type=Path, default=Path("docs/images"))
    args = parser.parse_args()
    print(
        "| d | n | mean U | RMSE | largest strict V | φ RMSE | last increment / U |\n"
        + "|---" * 7
        + "|"
    )
    for d, rows in [(3, 500), (3, 1000), (3, 5000), (3, 10_000), (4, 500), (4, 1000)]:
        row = table_4_row(d, rows, args.replicates)
        print("| {} | {} | {:.3f} | {:.3f} | {:.4f} | {:.4f} | {:.3f} |".format(d, rows, *row))
    figure_1(args.replicates).savefig(args.images / "paper-figure-1.png", dpi=110)
    figure_3().savefig(args.images / "paper-figure-3.png", dpi=110)


if __name__ == "__main__":
    main()
