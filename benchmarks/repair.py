"""What the repair removes and costs, and how it compares with EquiPy's `MultiWasserstein`.

python benchmarks/repair.py [--acs FOLDER] [--equipy PYTHON] [--time ROWS] [--figure PATH]

FOLDER has one CSV file per state, with the columns sex, race, age, over_50k and score. PYTHON is
the interpreter of a separate environment with EquiPy, which runs this file as a worker.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

ATTRIBUTES = ["sex", "race", "age"]
LAWS = {
    "normal": lambda x: x,
    "probability": lambda x: 1 / (1 + np.exp(-1.5 * x)),
    "skewed": lambda x: np.exp(0.7 * x),
}
SPLITS = 3


def people(rows, law, rng):
    sex = rng.choice(2, rows)
    race = rng.choice(4, rows, p=[0.6, 0.2, 0.12, 0.08])
    age = rng.choice(4, rows, p=[0.2, 0.3, 0.3, 0.2])
    shift = 0.2 * (sex - 0.5) + np.take([0, -0.4, 0.2, -0.2], race)
    shift += np.take([-0.75, 0, 0.35, 0.3], age)
    score = LAWS[law](shift + rng.normal(size=rows))
    return pd.DataFrame({"sex": sex, "race": race, "age": age, "score": score})


def timed(repair, train, test):
    """The repaired test scores, and the seconds that fit and transform took."""
    start = time.perf_counter()
    repair.fit(train["score"].to_numpy(), sensitive_features=train[ATTRIBUTES])
    repaired = repair.transform(test["score"].to_numpy(), sensitive_features=test[ATTRIBUTES])
    return repaired, time.perf_counter() - start


def equipy_worker(folder):
    from equipy.fairness import MultiWasserstein

    train, test = (pd.read_csv(folder / f"{name}.csv") for name in ("train", "test"))
    repaired, seconds = timed(MultiWasserstein(), train, test)
    np.savez(folder / "out.npz", repaired=repaired, seconds=seconds)


def with_equipy(python, train, test):
    with tempfile.TemporaryDirectory() as name:
        for part, table in (("train", train), ("test", test)):
            table[[*ATTRIBUTES, "score"]].to_csv(Path(name, f"{part}.csv"), index=False)
        subprocess.run([python, __file__, "--worker", name], check=True)
        with np.load(Path(name, "out.npz")) as found:
            return found["repaired"], float(found["seconds"])


def large_samples(jf):
    print("Fitted on 500,000 rows, judged on 500,000 others. Targets: 98% removed, change 1 ± 0.05")
    for law in LAWS:
        rng = np.random.default_rng(0)
        train, test = people(500_000, law, rng), people(500_000, law, rng)
        repair = jf.BarycenterRepair().fit(train["score"], sensitive_features=train[ATTRIBUTES])
        found = repair.evaluate(test["score"], sensitive_features=test[ATTRIBUTES]).to_dict()
        before, after = found["before"]["disparity"], found["after"]["disparity"]
        print(
            f"  {law:12} removed {1 - after / before:.2%}, "
            f"change / disparity {found['mean_squared_change'] / before:.3f}"
        )


def halves(path, seed):
    """Each cell is halved, as EquiPy refuses a cell that it was not fitted on."""
    table = pd.read_csv(path).sample(frac=1, random_state=seed)
    table["age"] = np.digitize(table["age"], [30, 45, 60])
    table = table[table.groupby(ATTRIBUTES)["score"].transform("size") >= 4]
    first = table.groupby(ATTRIBUTES).cumcount() % 2 == 0
    return table[first].reset_index(drop=True), table[~first].reset_index(drop=True)


def states(jf, folder, python):
    print(f"Held-out disparity, mean of {SPLITS} halvings: before, jointfair, EquiPy")
    for path in sorted(folder.glob("*.csv")):
        found = []
        for seed in range(SPLITS):
            train, test = halves(path, seed)
            scores = [test["score"], timed(jf.BarycenterRepair(), train, test)[0]]
            scores += [with_equipy(python, train, test)[0]] if python else []
            found.append([jf.joint_disparity(each, test[ATTRIBUTES]) for each in scores])
        wins = f"  lower in {sum(row[1] <= row[2] for row in found)}" if python else ""
        print(f"  {path.stem}", *(f"{mean:.5f}" for mean in np.mean(found, axis=0)), wins)


def speed(jf, rows, python):
    table = people(rows, "probability", np.random.default_rng(0))
    timed(jf.BarycenterRepair(), table, table)  # compiles
    seconds = np.median([timed(jf.BarycenterRepair(), table, table)[1] for _ in range(5)])
    print(f"Fit and transform of {rows:,} rows: {seconds:.3f} s")
    if python:
        theirs = with_equipy(python, table, table)[1]
        print(f"  EquiPy: {theirs:.1f} s, {theirs / seconds:,.0f} times as long (target: 100)")


def figure(jf, source, path):
    train, test = halves(source, 0)
    repair = jf.BarycenterRepair().fit(train["score"], sensitive_features=train[ATTRIBUTES])
    result = repair.evaluate(test["score"], test["over_50k"], sensitive_features=test[ATTRIBUTES])
    result.plot("tradeoff").figure.savefig(path, dpi=150)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--acs", type=Path, metavar="FOLDER")
    parser.add_argument("--equipy", metavar="PYTHON")
    parser.add_argument("--time", type=int, metavar="ROWS")
    parser.add_argument("--figure", type=Path, metavar="PATH", help="of the first state")
    arguments = parser.parse_args()
    if arguments.figure and not arguments.acs:
        parser.error("--figure needs --acs")
    import jointfair as jf  # not at the top: the worker's environment does not have it

    if arguments.time:
        speed(jf, arguments.time, arguments.equipy)
        return
    large_samples(jf)
    if arguments.acs:
        states(jf, arguments.acs, arguments.equipy)
    if arguments.figure:
        figure(jf, min(arguments.acs.glob("*.csv")), arguments.figure)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--worker"]:
        equipy_worker(Path(sys.argv[2]))
    else:
        main()
