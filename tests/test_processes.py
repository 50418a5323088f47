"""Forks, caches, full disks and notebooks."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

FORKED = """
import multiprocessing, sys
import jointfair as jf

table = {"g": ["a", "b"] * 50, "z": list(range(50)) * 2}
open(sys.argv[1], "w").write("g,z\\n" + "a,1\\nb,2\\n" * 50)
CALLS = [
    lambda: jf.audit(table, "z", "g"),
    lambda: jf.audit(sys.argv[1], "z", "g"),
    lambda: jf.dependence(table, "z", "g"),
    lambda: jf.query_audit(lambda rows: [1] * len(rows["g"]), table, sensitive="g", tolerance=0.5),
]

def attempt(k):
    try:
        return CALLS[k]() and "works"
    except jf.InputError as error:
        return "spawn" in str(error) and "refused"

list(map(attempt, range(4)))
with multiprocessing.get_context("fork").Pool(4) as pool:
    print(*pool.map_async(attempt, range(4), 1).get(30))
"""


def run(*arguments, **how):
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | how
    return subprocess.run([sys.executable, *arguments], check=False, timeout=200, **how)


@pytest.mark.skipif(sys.platform != "linux", reason="others do not fork")
def test_after_a_fork_a_call_works_or_is_refused(tmp_path):
    first, *others = run("-c", FORKED, tmp_path / "a.csv").stdout.split()
    assert first == b"works" and len(others) == 3 and set(others) <= {b"works", b"refused"}


def test_a_broken_or_outdated_cache_is_rebuilt(tmp_path):
    code = (
        "import sys, numpy; from jointfair import _kernels\n"
        "if sys.argv[1:]: _kernels._source_stamp = lambda: b'another version'\n"
        "from jointfair._core.quantiles import equal_steps\n"
        "print(equal_steps(numpy.ones((1, 3))).moments)"
    )
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, warm, upgraded = (run("-c", code, *more, env=env) for more in ([], [], ["new"]))
    assert [b"compiling" in each.stderr for each in (fresh, warm, upgraded)] == [True, False, True]
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(b"")
    rebuilt, warm = (run("-c", code, env=env) for _ in range(2))
    assert rebuilt.stdout == fresh.stdout != b"" and b"compiling" not in warm.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it has /dev/full")
def test_standard_output_that_is_full_or_not_utf_8(tmp_path):
    saved = Path(__file__).parent / "stored/result-v1-audit.json"
    command = ["-m", "jointfair", "report", saved, "--html", "-"]
    with Path("/dev/full").open("w") as full:
        ended = run(*command, stdout=full)
    assert (
        ended.returncode == 2 and b"No space" in ended.stderr and b"Traceback" not in ended.stderr
    )
    page = run(*command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).stdout
    assert "“" in page.decode("utf-8")


@pytest.mark.heavy
def test_a_notebook_shows_the_page_and_the_figures_without_warnings():
    import nbclient
    import nbformat

    cells = [
        "import jointfair as jf, jointfair._threads as threads; threads._QUIET_SECONDS = 0",
        "result = jf.audit(jf.demo_table(), 'approval', ['sex', 'race']); result",
        "result.plot('heat_map')",
    ]
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.NotebookClient(book, kernel_name="python3", timeout=200).execute()
    outputs = [output for cell in book.cells for output in cell.outputs]
    assert not [each for each in outputs if "warn" in each.get("text", "").lower()]
    shown = [each["data"] for each in outputs if each.output_type == "execute_result"]
    assert "<iframe" in shown[0]["text/html"] and "image/png" in shown[1]
