"""The kernel's answer to a formula, and DuckDB's from a plain self-join."""

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from sqlsim.kernel.matrix import Matrix
from sqlsim.kernel.recipe import Recipe
from sqlsim.kernel.search import Search

STATISTICS = """
    SELECT id, count(*)::DOUBLE AS count, sum(value) AS total, sum(value * value) AS squares
    FROM data GROUP BY id
"""


def ratings(entities, raters, size, values, seed=0):
    """Distinct pairs with skewed entities, in several chunks."""
    random = np.random.default_rng(seed)
    drawn = (random.random(size) ** 2.5 * entities).astype(int)
    pairs = random.permutation(np.unique(drawn * raters + random.integers(raters, size=size)))
    ids = random.permutation(entities)[pairs // raters]
    chosen = random.choice(np.array(values, float), len(pairs))
    table = pa.table({"id": ids, "rater": pairs % raters, "value": chosen})
    return pa.Table.from_batches(table.to_batches(size // 3))


def search(formula, data, threads=2):
    matrix = Matrix(data["id"], data["rater"], data["value"], threads)
    return Search(Recipe.of(formula), matrix, matrix)


def expected(formula, data, k=None):
    shift = "- min({}.value) OVER (PARTITION BY a.id, b.id)" if formula.shift_invariant else ""
    sums = "".join(f"sum({term})::DOUBLE AS {name}, " for name, term in formula.sums.items())
    sql = f"""
        WITH statistics AS ({STATISTICS})
        SELECT pairs.*, COLUMNS(x.* EXCLUDE id) AS 'x_\\0', COLUMNS(y.* EXCLUDE id) AS 'y_\\0',
            (SELECT count(DISTINCT id)::DOUBLE FROM data) AS entities,
            (SELECT count(DISTINCT rater)::DOUBLE FROM data) AS raters
        FROM (
            SELECT id, neighbour_id, {sums} count(*)::DOUBLE AS n FROM (
                SELECT a.id, b.id AS neighbour_id,
                    a.value {shift.format("a")} AS x, b.value {shift.format("b")} AS y
                FROM data a JOIN data b ON a.rater = b.rater AND a.id <> b.id
            ) GROUP BY ALL
        ) pairs
        JOIN statistics x ON x.id = pairs.id JOIN statistics y ON y.id = neighbour_id
    """
    for name, expression in formula.steps:
        sql = f"SELECT *, ({expression})::DOUBLE AS {name} FROM ({sql})"
    return _query(
        f"""
        SELECT id, neighbour_id, score, n::INTEGER AS overlap, row_number() OVER (
            PARTITION BY id ORDER BY {formula.sort_key} DESC, n DESC, neighbour_id) AS rank
        FROM ({sql}) WHERE abs(score) < 1e300 QUALIFY rank <= {k or 10**9}
        """,
        data,
    )


def assert_same(found, wanted):
    order = [(name, "ascending") for name in ("id", "neighbour_id")]
    found, wanted = found.sort_by(order), wanted.sort_by(order)
    assert found.column_names == wanted.column_names
    assert found.drop_columns("score").to_pydict() == wanted.drop_columns("score").to_pydict()
    np.testing.assert_allclose(found["score"], wanted["score"], rtol=1e-12, atol=1e-10)


_connection = duckdb.connect()


def _query(sql, data):
    _connection.register("data", data)
    try:
        return _connection.sql(sql).to_arrow_table()
    except duckdb.OutOfRangeException:
        if duckdb.__version__.startswith("1."):
            pytest.skip("DuckDB 1 refuses the root or logarithm of a negative number")
        raise
