"""Peak memory and time of auditing a Parquet file too large to hold. Target: under 2 GB.

python benchmarks/engines.py [--rows 100000000] [--engine path|polars|duckdb]
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

PART_ROWS = 2_000_000
TARGET_GB = 2.0


def write_parts(folder: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    for start in range(0, rows, PART_ROWS):
        n = min(PART_ROWS, rows - start)
        sex, race, age = rng.integers(0, 2, n), rng.integers(0, 4, n), rng.integers(18, 90, n)
        pl.DataFrame(
            {
                "score": rng.lognormal(0.1 * sex + 0.05 * race + 0.002 * age),
                "sex": pl.Series(["Female", "Male"]).gather(sex),
                "race": pl.Series(["Asian", "Black", "Other", "White"]).gather(race),
                "age": age,
            }
        ).write_parquet(folder / f"part-{start}.parquet")


def audit(folder: Path, engine: str) -> None:
    import jointfair

    data: object = folder
    if engine == "polars":
        data = pl.scan_parquet(folder)
    elif engine == "duckdb":
        import duckdb

        data = duckdb.read_parquet(str(folder / "*.parquet"))
    start = time.perf_counter()
    result = jointfair.audit(
        data, score="score", sensitive=["sex", "race", "age"], bins={"age": [30, 45, 60]}
    ).to_dict()
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    print(
        f"{engine}: {result['rows']['read']:,} rows in {seconds:.1f} s, joint disparity "
        f"{result['joint']['plug_in']:.6g}, peak {peak:.2f} GB (target: under {TARGET_GB:g})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--engine", choices=["path", "polars", "duckdb"], default="path")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Each step gets a fresh process, so the peak is the audit's own.
        for step, setting in ((write_parts, arguments.rows), (audit, arguments.engine)):
            process = multiprocessing.get_context("spawn").Process(
                target=step, args=(folder, setting)
            )
            process.start()
            process.join()
            if process.exitcode:
                sys.exit(process.exitcode)


if __name__ == "__main__":
    main()
