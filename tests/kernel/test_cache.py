"""Numba's work is kept between processes, but is not lost when it cannot be."""

import subprocess
import sys

from sqlsim.kernel.native import compiled

SCRIPT = """
import pyarrow as pa
from sqlsim.kernel import axis
axis.Axis(pa.chunked_array([[1, 2, 2]]))
print(sum(axis._count.stats.cache_hits.values()), sum(axis._count.stats.cache_misses.values()))
"""


def test_a_second_process_compiles_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    runs = [subprocess.check_output([sys.executable, "-c", SCRIPT], text=True) for _ in range(2)]
    assert [each.split() for each in runs] == [["0", "1"], ["1", "0"]]


def test_code_with_nowhere_to_be_cached_still_runs():
    assert compiled(eval("lambda x: x + 1"))(2) == 3


def test_asking_whether_a_formula_is_served_does_not_import_numba():
    script = "import sys, sqlsim.kernel.recipe; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
