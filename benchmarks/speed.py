"""A default audit and `joint_disparity`, each beside its peers, as ratios from one run.

    python -m benchmarks.speed [--equipy PYTHON]

EquiPy needs an older NumPy, so it runs under the interpreter given with --equipy.
"""

import argparse
import subprocess
import sys
import tempfile
import timeit
import tracemalloc
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import ot
import polars as pl
from scipy import stats

import jointfair as jf
from benchmarks import baseline

NAMES = ["a", "b", "c"]
LAWS = {
    "beta": lambda rng, shift: rng.beta(2 + shift, 5),
    "Student t": lambda rng, shift: rng.standard_t(4, len(shift)) + shift,
    "counts": lambda rng, shift: rng.poisson(3 + shift).astype(float),
}
EQUIPY = """
import sys, timeit, numpy as np, pandas as pd
from equipy.metrics import unfairness
saved = np.load(sys.argv[1])
scores, table = saved["scores"], pd.DataFrame(saved["codes"], columns=list("abc"))
print(min(timeit.repeat(lambda: unfairness(scores, table), number=1, repeat=5)))
"""


def sample(rows, law):
    """32 uneven cells."""
    rng = np.random.default_rng(rows)
    shares = [(0.45, 0.55), (0.4, 0.3, 0.2, 0.1), (0.15, 0.35, 0.3, 0.2)]
    codes = np.column_stack([rng.choice(len(p), rows, p=p) for p in shares])
    return LAWS[law](rng, 0.1 * codes[:, 0] * codes[:, 2]), codes


def table_of(scores, codes):
    return {"score": scores} | {name: codes[:, j].copy() for j, name in enumerate(NAMES)}


def seconds(work, repeat=3):
    return min(timeit.repeat(work, number=1, repeat=repeat))


def for_999(work, rows):
    """The time for 999 resamples, scaled up from fewer when the rows are many."""
    few = int(np.clip(4e7 // rows, 4, 998))
    once, more = (seconds(partial(work, count), 1 if rows > 1e5 else 3) for count in (1, 1 + few))
    return once + (more - once) * 998 / few


def scipy_test(scores, codes, resamples):
    cell = np.ravel_multi_index(codes.T, codes.max(axis=0) + 1)
    cells, share = [scores[cell == s] for s in range(32)], np.bincount(cell) / len(cell)

    def joint(*samples, axis):
        ranks = [(x.shape[axis] * (np.arange(100) + 0.5) / 100).astype(int) for x in samples]
        curves = np.array([np.sort(x)[..., rank] for x, rank in zip(samples, ranks, strict=True)])
        return share @ ((curves - np.tensordot(share, curves, 1)) ** 2).mean(axis=-1)

    stats.permutation_test(cells, joint, n_resamples=resamples, batch=20, alternative="greater")


def pairwise_pot(scores, codes):
    cell = np.ravel_multi_index(codes.T, codes.max(axis=0) + 1)
    cells = [scores[cell == s] for s in range(32)]
    pairs = (len(x) * len(y) * ot.wasserstein_1d(x, y, p=2) for x, y in combinations(cells, 2))
    return sum(pairs) / len(scores) ** 2


def audits():
    print("| rows | score | jointfair | baseline | ratio | SciPy's test alone | ratio |")
    print("|---" * 7 + "|")
    for rows in (9000, 1_000_000, 10_000_000):
        for law in LAWS:
            scores, codes = sample(rows, law)
            ours = partial(jf.audit, table_of(scores, codes), "score", NAMES)
            on_grid = ours(grid=100, n_permutations=0, n_bootstrap=0).joint["plug_in"]
            assert np.isclose(on_grid, baseline.audit(scores, codes, 1)[0], rtol=0.02)
            times = [for_999(partial(baseline.audit, scores, codes), rows)]
            if rows <= 1_000_000:
                times.append(for_999(partial(scipy_test, scores, codes), 4 * rows))
            time = seconds(ours, 10 if rows < 1e5 else 3)
            peers = " | ".join(f"{peer:.3g} s | {peer / time:.0f}x" for peer in times)
            print(f"| {rows:,} | {law} | {time:.3g} s | {peers} |", flush=True)


def one_number(equipy, folder):
    print(
        "\n| rows | joint_disparity | pairwise POT | ratio | EquiPy | ratio |\n" + "|---" * 6 + "|"
    )
    for rows in (9000, 1_000_000):
        scores, codes = sample(rows, "beta")
        assert np.isclose(jf.joint_disparity(scores, codes), pairwise_pot(scores, codes), rtol=1e-9)
        time = seconds(partial(jf.joint_disparity, scores, codes), 10)
        times = [seconds(partial(pairwise_pot, scores, codes))]
        if equipy:
            np.savez(folder / "sample.npz", scores=scores, codes=codes)
            times.append(
                float(subprocess.check_output([equipy, "-c", EQUIPY, folder / "sample.npz"]))
            )
        peers = " | ".join(f"{1000 * peer:.4g} ms | {peer / time:.1f}x" for peer in times)
        print(f"| {rows:,} | {1000 * time:.3g} ms | {peers} |", flush=True)


def others(folder):
    rng = np.random.default_rng(0)
    bits = {f"a{j}": rng.integers(0, 2, 1_000_000) for j in range(10)}
    wide = partial(jf.audit, bits | {"score": rng.normal(size=1_000_000)}, "score", list(bits))
    print(f"\n10 binary attributes, 1M rows: {seconds(wide, 1):.2f} s")

    scores, codes = sample(10_000_000, "beta")
    table = table_of(scores, codes.astype(np.int8))
    tracemalloc.start()
    jf.audit(table, "score", NAMES)
    ratio = tracemalloc.get_traced_memory()[1] / sum(column.nbytes for column in table.values())
    tracemalloc.stop()
    print(f"Peak of arrays at 10M rows: {ratio:.1f}x the columns (a float and three bytes a row)")

    pl.DataFrame(table_of(*sample(9000, "beta"))).write_csv(folder / "a.csv")
    audit = ["audit", folder / "a.csv", "--score", "score", "-s", "a", "-s", "b", "-s", "c"]
    commands = {
        "--help": ["--help"],
        "audit": audit,
        "audit --html": [*audit, "--html", folder / "a.html"],
    }
    for name, flags in commands.items():
        run = partial(
            subprocess.run,
            [sys.executable, "-m", "jointfair", *flags],
            capture_output=True,
            check=True,
        )
        print(f"jointfair {name}: {seconds(run):.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--equipy", metavar="PYTHON")
    equipy = parser.parse_args().equipy
    audits()
    with tempfile.TemporaryDirectory() as folder:
        one_number(equipy, Path(folder))
        others(Path(folder))


if __name__ == "__main__":
    main()
