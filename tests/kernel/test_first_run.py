"""What a small job pays before any work: for the compiler, and in statements."""

import duckdb
import pytest

import sqlsim
from sqlsim.engines.duck import DuckDB
from sqlsim.kernel import readiness


@pytest.fixture
def uncompiled(tmp_path, monkeypatch):
    monkeypatch.setenv("SQLSIM_CACHE_DIR", str(tmp_path))
    readiness.obstacle.cache_clear()
    yield
    readiness.obstacle.cache_clear()


@pytest.fixture
def ratings():
    rows = "SELECT n // 10 AS user_id, n % 97 AS item_id, 1 + n % 5 AS rating FROM range(6000) t(n)"
    with duckdb.connect() as connection:
        yield sqlsim.connect(connection.execute(f"CREATE TABLE ratings AS {rows}"))


def test_a_first_small_build_does_not_start_the_compiler(uncompiled, ratings):
    report = ratings.similarity().build("top").report
    assert report.route == "sql"
    assert "sooner than the kernel could start" in report.declined
    assert not readiness.obstacle.cache_info().currsize


def test_small_jobs_compile_once_they_have_lost_as_much_as_that_costs(uncompiled):
    third = readiness.COMPILING_SECONDS * 0.35
    assert [readiness.repays(third) for _ in range(3)] == [False, False, True]


def test_a_long_job_compiles_at_once(uncompiled):
    assert readiness.repays(2 * readiness.COMPILING_SECONDS)


def test_a_rebuild_by_the_kernel_opens_no_database_and_seldom_lists_tables(ratings, monkeypatch):
    similarity = ratings.similarity("cosine")
    similarity.build("top", route="kernel")
    asked, rows = [], DuckDB.rows
    monkeypatch.setattr(DuckDB, "rows", lambda *call: asked.append(call[1]) or rows(*call))
    monkeypatch.setattr(duckdb, "connect", None)
    similarity.build("top", route="kernel")
    assert 0 < sum("duckdb_views()" in sql for sql in asked) <= 6
