"""Where users wait: a first run, many cells, many rows and many columns. Prints one table.

    python -m benchmarks.scaling [--only TEXT]

Each job runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import jointfair as jf
from benchmarks.replicates import header, row

NAMES = ["a", "b", "c"]


def people(rows, sizes=(2, 5, 3)):
    rng = np.random.default_rng(rows)
    codes = np.unravel_index(rng.permutation(rows) % np.prod(sizes), sizes)
    table = {name: column.astype(np.int8) for name, column in zip(NAMES, codes, strict=True)}
    return table | {"score": rng.gumbel(size=rows) + 0.1 * (table["a"] % 2)}


def cells(count, folder):
    sizes = {1000: (10, 10, 10), 10_000: (25, 20, 20), 100_000: (50, 50, 40)}[count]
    codes = dict.fromkeys(NAMES, "codes")
    return partial(jf.audit, people(20 * count, sizes), "score", NAMES, bins=codes)


def dependence(rows, folder):
    rng = np.random.default_rng(rows)
    table = {"age": rng.uniform(18, 80, rows), "income": rng.lognormal(0, 0.6, rows)}
    table |= {"sex": rng.integers(2, size=rows, dtype=np.int8), "score": rng.gumbel(size=rows)}
    return partial(jf.dependence, table, "score", ["age", "income", "sex"], bins={"sex": "codes"})


def sketch(rows, folder):
    return partial(jf.sketch, people(rows), "score", NAMES)


def repair(rows, folder):
    return partial(jf.repair, people(rows), "score", NAMES)


def estimator(rows, folder):
    table = people(rows)
    return partial(
        jf.BarycenterRepair().fit_transform, table.pop("score"), sensitive_features=table
    )


def repair_output(columns, folder):
    filler = (pl.col("score").round(2).alias(f"x{k}") for k in range(columns - 4))
    pl.DataFrame(people(2000)).with_columns(filler).write_csv(folder / "wide.csv")
    return partial(jf.repair, folder / "wide.csv", "score", NAMES, output=folder / "fair.csv")


def timed(job, small, size):
    """Seconds and peak gigabytes, after a `small` run has loaded everything."""
    with tempfile.TemporaryDirectory() as folder:
        job(small, Path(folder))()
        work, times = job(size, Path(folder)), []
        while len(times) < 3 and sum(times) < 5:
            started = time.perf_counter()
            work()
            times.append(time.perf_counter() - started)
    return min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def command(folder, *arguments):
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "jointfair", *arguments],
        cwd=folder,
        env=os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")},
        capture_output=True,
        check=True,
    )
    return time.perf_counter() - started


def first_run(folder):
    pl.DataFrame(people(9000)).write_csv(folder / "a.csv")
    audit = ["audit", "a.csv", "--score=score", *(f"-s{name}" for name in NAMES)]
    cold, *warm = (command(folder, *audit) for _ in range(4))
    row(
        "first `jointfair audit`, then a warm one",
        "9,000 rows",
        f"{cold:.2g}, {min(warm):.2g}",
        f"{cold / min(warm):.1f}x",
        "",
    )


def plan(folder):
    table = pl.DataFrame(jf.demo_table()).sample(1_000_000, with_replacement=True, seed=0)
    table.write_csv(data := folder / "loans.csv")
    (path := folder / "plan.toml").write_text(
        'data = "loans.csv"\nscore = "approval"\nsensitive = ["sex", "race"]\n'
        '[[audit]]\n[[impact]]\n[[performance]]\noutcome = "repaid"'
    )
    calls = {"audit": {}, "impact": {}, "performance": {"outcome": "repaid"}}
    flags = ["loans.csv", "--score=approval", "-ssex", "-srace"]

    def in_python(together):
        started = time.perf_counter()
        if together:
            jf.run(path)
        for name, more in () if together else calls.items():
            getattr(jf, name)(data, "approval", ["sex", "race"], **more)
        return time.perf_counter() - started

    def as_commands(together):
        if together:
            return command(folder, "run", "plan.toml")
        return sum(
            command(folder, name, *flags, *(f"--{k}={v}" for k, v in more.items()))
            for name, more in calls.items()
        )

    for name, how in (("in Python", in_python), ("as commands", as_commands)):
        one, apart = (min(how(together) for _ in range(3)) for together in (True, False))
        row(
            f"a plan, then its three calls, {name}",
            "1,000,000 rows",
            f"{one:.2g}, {apart:.2g}",
            f"{one / apart:.2f}x",
            "",
        )


def far_strata(folder):
    """Not a time: the error that an engine's speed costs, where it is hardest to keep small."""
    table = people(1_000_000)
    site = table["c"]
    table["score"] = np.array([0, 1e3, 1e9])[site] + np.array([1e-3, 1, 10])[site] * table["score"]
    frame = pl.DataFrame(table)
    exact, summarized = (
        jf.audit(data, "score", ["a", "b"], control="c").standardized_gap.measured
        for data in (frame, frame.lazy())
    )
    error = f"{abs(summarized / exact - 1):.3%} off"
    row("the gap in an engine, with strata up to 10⁹ apart", "1,000,000 rows", "", error, "")


JOBS = {
    "`dependence`": (dependence, "rows", 100, [1500, 1_000_000, 10_000_000]),
    "`sketch`": (sketch, "rows", 10_000, [1_000_000, 10_000_000]),
    "`BarycenterRepair`": (estimator, "rows", 10_000, [1_000_000, 10_000_000]),
    "`repair`": (repair, "rows", 10_000, [1_000_000, 10_000_000]),
    "`repair` with `output`, 2,000 rows": (repair_output, "columns", 10, [500, 5000]),
    "`audit`, 20 rows a cell": (cells, "cells", 1000, [10_000, 100_000]),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the jobs whose name has this text")
    only = parser.parse_args().only
    header("job", "size", "seconds", "ratio", "peak memory")
    with tempfile.TemporaryDirectory() as folder:
        for special in (each for each in (first_run, plan, far_strata) if only in each.__name__):
            special(Path(folder))
    for name, (job, unit, small, sizes) in JOBS.items():
        before = None
        for size in sizes if only in name else ():
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                seconds, peak = pool.submit(timed, job, small, size).result()
            tenfold = f"{seconds / before:.1f}x the last" if size // 10 in sizes else ""
            row(name, f"{size:,} {unit}", f"{seconds:.3g}", tenfold, f"{peak:.1f} GB")
            before = seconds


if __name__ == "__main__":
    main()
