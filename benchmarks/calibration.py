"""Do an audit's intervals, tests and verdicts hold their levels? Prints tables for the docs.

python -m benchmarks.calibration [--replicates 1000] [--only TEXT]
"""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import jointfair as jf
from benchmarks.designs import CLUSTERED, Design
from benchmarks.replicates import header, options, row

CLUSTER_LAWS = ("probability", "skewed", "binary")
DESIGNS = [
    Design("probability", (0.2, 0.4, 0.5), 9000),
    Design("probability", (0.2, 0.4, 0.5), 2000),
    Design("probability", (0.15, 0, 0), 2000),
    Design("probability", (0.3, 0.2, 0.2), 9000, "dependent"),
    Design("probability", (0.3, 0.1, 0.2), 9000, "controls"),
    Design("probability", (0.2, 0.3, 0.1), 9000, "weights"),
    Design("probability", (0.2, 0.1, 0.2), 30_000, "silos"),
    Design("probability", (0.05, 0.03, 0), 1_000_000),
    Design("normal", (0.3,), 2000),
    Design("normal", (0.2, 0.2, 0, 0.3, 0), 20_000),
    Design("normal", (0.08,), 20_000, "outliers"),
    Design("normal", (0.2, 0.2, 0), 20_000, "outliers"),
    Design("skewed", (0.2, 0.2, 0), 2000),
    Design("skewed", (0.2, 0.1, 0.2), 20_000, "engine"),
    Design("log-normal", (0.2, 0.2, 0), 9000),
    Design("log-normal", (0.3, 0.2), 50_000),
    Design("Pareto", (0.2,), 4000),
    Design("Pareto", (0.2, 0.2, 0), 9000),
    Design("zero-inflated", (0.3, 0, 0.2), 5000),
    Design("decile", (0.2, 0.2, 0), 2000),
    Design("binary", (0.3,), 2000),
    Design("binary", (0.2, 0.2, 0), 2000),
    Design("binary", (0.3, 0.1, 0.2), 9000, "controls"),
    Design("binary", (0.2, 0.3, 0.1), 9000, "weights"),
    Design("1% events", (0.2, 0.2, 0), 9000),
    Design("1% events", (0.3, 0.2), 50_000),
    *(Design(law, (0.3, 0.2, 0), 12_000, twist) for twist in CLUSTERED for law in CLUSTER_LAWS),
]
FAIR = [
    Design("normal", (0, 0, 0), 2000),
    Design("normal", (0, 0, 0), 9000, "controls"),
    Design("normal", (0, 0, 0), 30_000, "silos"),
    Design("normal", (0, 0, 0), 20_000, "outliers"),
    Design("probability", (0, 0, 0), 20_000, "engine"),
    Design("skewed", (0, 0, 0), 3000, "weights"),
    Design("skewed", (0, 0, 0), 200_000),
    Design("log-normal", (0, 0, 0), 9000),
    Design("Pareto", (0, 0, 0), 4000),
    Design("binary", (0, 0, 0), 2000),
    Design("binary", (0, 0, 0), 3000, "weights"),
    Design("1% events", (0, 0, 0), 9000),
    *(Design(law, (0, 0, 0), 12_000, twist) for twist in CLUSTERED for law in CLUSTER_LAWS),
]


def auditor(design, table, seed):
    """A function from rules to the audit of `table`, by the design's path."""
    if design.twist == "silos":
        parts = ({name: column[k::6] for name, column in table.items()} for k in range(6))
        sketches = [jf.sketch(part, "score", **design.columns) for part in parts]
        return partial(jf.merge, sketches, threshold=design.threshold, rng=seed)
    data = pl.LazyFrame(table) if design.twist == "engine" else table
    return partial(jf.audit, data, "score", **design.columns, threshold=design.threshold, rng=seed)


def limits(design, truth, table):
    """Rules at the true values: of the worst sizeable group, and of the worst of all."""
    gaps, ratios, sizeable = [], [], []
    rows = pd.DataFrame({name: table[name] for name in design.names})
    rows["w"] = table.get("w", 1.0)
    for names in [[name] for name in design.names] + [design.names]:
        share = rows.groupby(names)["w"].agg(["sum", "size"]).reset_index()
        keys = [
            tuple(zip(names, map(str, labels), strict=True)) for labels in share[names].to_numpy()
        ]
        gap, _, rate = np.array([design.groups()[key] for key in keys]).T
        large = (share["sum"] >= 0.02 * rows["w"].sum()).to_numpy()
        gaps += [gap]
        sizeable += [large]
        ratios += [rate / rate[large & (share["size"] >= 20)].max()]
    gaps, ratios, sizeable = map(np.concatenate, (gaps, ratios, sizeable))
    return [
        {
            "tolerance": max(truth.standardized_gap, 1e-6),
            "group_tolerance": max(gaps[among].max(), 1e-6),
            "min_ratio": min(ratios[among].min(), 1 - 1e-6),
        }
        for among in (sizeable, slice(None))
    ]


def audit_once(design, seed):
    table = design.draw(np.random.default_rng([design.rows, seed]))
    people = (
        pd.DataFrame(table).drop_duplicates(["block", "cluster"]) if "cluster" in table else table
    )
    sizes = np.bincount(people["block"], minlength=len(design.population[2]))
    truth = design.truth(tuple(np.flatnonzero(sizes < 20).tolist()))
    audit = auditor(design, table, seed)
    no_pass, no_fail = limits(design, truth, table)
    result = audit(**no_pass)
    joint, attributes = result.joint_record, result.attribute_records
    groups = result.cell_records + result.level_records

    def covers(low, value, high):
        return np.nan if low is None else float(low - 1e-12 <= value <= high + 1e-12)

    found = {
        "gap": covers(
            result.standardized_gap.low, truth.standardized_gap, result.standardized_gap.high
        ),
        "joint": covers(joint.low, truth.disparity[0], joint.high),
        "shifts": all(
            covers(g.shift_low, design.groups()[tuple(g.levels.items())][1], g.shift_high)
            for g in groups
        ),
        "heavy tail": result.data.heavy_tail is not None,
        "test": result.p_value <= 0.05,
        "search": any(group.differs for group in groups),
        "interaction": result.intersectional_share is not None,
        "fail": audit(**no_fail).verdict == "fail",
    }
    for j, each in enumerate(attributes):
        found[f"shapley {j}"] = covers(each.shapley.low, truth.disparity[1 + j], each.shapley.high)
        found[f"share {j}"] = covers(each.share_low, truth.shares[j], each.share_high)
    luck = design.luck(table) if sizes.min() >= 20 and design.twist != "outliers" else 0.0
    found |= {
        name: getattr(joint, name) - luck - truth.disparity[0] for name in ("plug_in", "estimate")
    }
    return found | {f"pass {rule.rule}": rule.status == "pass" for rule in result.rule_records}


def calibrate(design, replicates, mapper=map):
    """Rates. A share counts where it is shown, if that is in a fifth of the results."""
    runs = pd.DataFrame(list(mapper(partial(audit_once, design), range(replicates))), dtype=float)
    rates = runs.mean()
    covered = rates[runs.count() >= replicates / 5]
    rates["bias"] = rates["estimate"] / rates["plug_in"]
    for name in ("gap", "joint", "shifts", "shapley", "share"):
        rates[f"covers {name}"] = covered.filter(regex=f"^{name}").min()
    return rates


def main():
    with options(__doc__) as (replicates, wanted, mapper):
        covers = ["gap", "joint", "shapley", "share", "shifts"]
        passes = ["pass tolerance", "pass group_tolerance", "pass min_ratio"]
        covered = ["covers gap", "U", "worst φ", "worst share", "all shifts"]
        wrong = ["wrong pass: overall", "group", "ratio", "wrong fail"]
        header("design", "true gap", "bias left", "tail too heavy", *covered, *wrong)
        for design in filter(wanted, DESIGNS):
            r = calibrate(design, replicates, mapper)
            figures = [
                r["heavy tail"],
                *(r[f"covers {name}"] for name in covers),
                *r[passes],
                r["fail"],
            ]
            row(
                design,
                f"{design.truth().standardized_gap:.3f}",
                f"{r['bias']:.0%}" * (len(design.sizes) > 2),
                *figures,
            )
        header("fair design", "joint test", "a group differs", "covers all shifts", "wrong fail")
        for design in filter(wanted, FAIR):
            r = calibrate(design, replicates, mapper)
            row(design, r["test"], r["search"], r["covers shifts"], r["fail"])


if __name__ == "__main__":
    main()
