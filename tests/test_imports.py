"""A process that serves stored lists pays for nothing else."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import sqlsim

ROOT = Path(__file__).parents[1]
SERVE = """
import sys, sqlsim
assert sqlsim.connect(sys.argv[1]).stored("picks").recommend("Ada")
print(*sys.modules)
"""
UNUSED = (
    *("sqlsim.build", "sqlsim.evaluation", "sqlsim.reading", "sqlsim.kernel"),
    *("sqlsim.models.metric.parsing", "sqlsim.models.learned.learner", "numpy", "pyarrow"),
)


@pytest.mark.parametrize("model", ["recommender", "similarity"])
@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_a_stored_list_imports_nothing_for_building(tmp_path, engine, model):
    path = tmp_path / f"films.{engine}"
    with sqlsim.load(ROOT / "examples" / "films.csv", path) as ratings:
        getattr(ratings, model)().build("picks")
    loaded = subprocess.check_output([sys.executable, "-c", SERVE, path], cwd=ROOT, text=True)
    unused = {*UNUSED, "duckdb"} - {engine}
    assert unused & set(loaded.split()) == set()
    assert all(map(find_spec, unused)), "a module has moved"


def test_the_command_starts_without_the_libraries_for_building():
    script = "import sys, sqlsim.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert {"sqlsim.build", "numpy", "pyarrow"} & set(loaded.split()) == set()


def test_every_public_name_is_there():
    assert [getattr(sqlsim, name).__name__ for name in sqlsim.__all__] == sqlsim.__all__
    assert set(sqlsim.__all__) <= set(dir(sqlsim))
    assert not hasattr(sqlsim, "lode")
