"""Rows leave and enter SQLite exactly as its own driver gives them, however they travel."""

import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pyarrow as pa
import pytest

from sqlsim.engines.base import NotPortable
from sqlsim.engines.opening import open_database

USUAL = {int: [0, 7, -3, 2**63 - 1, -(2**63)], float: [0.0, 4.5, -1.0, 2.0**60], str: ["a", "é"]}
AWKWARD = [
    *(None, 1, 2**53 + 1, 0.1, 1 / 3, 2.25, 4.000000000000001, 1e300, 1e-300, float("inf")),
    *("", "7", "1.5", ",", '","', '"', "\\", "a\nb", "a\tb", "\r", "\0", "null", "\ufeff", " a "),
    *(b"", b"\x00", b"\x13\x37", b"\x17a"),  # the last three are also SQLite's binary JSON
]


@pytest.fixture
def connection():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t (place, value)")
        yield connection


@pytest.mark.parametrize("kind", USUAL)
def test_one_awkward_value_among_many(connection, kind):
    db, chance = open_database(connection), random.Random(0)
    for awkward in [USUAL[kind][0], *AWKWARD]:
        for place in (0, 550, 600):
            values = chance.choices(USUAL[kind], k=600)
            values.insert(place, awkward)
            connection.execute("DELETE FROM t")
            connection.executemany("INSERT INTO t VALUES (?, ?)", enumerate(values))
            try:
                found = db.export("SELECT * FROM t")["value"].to_pylist()
            except NotPortable:
                assert awkward is not None and type(awkward) is not kind
            else:
                assert found == values, awkward


def test_order_and_names_are_kept(connection):
    connection.executemany("INSERT INTO t VALUES (?, ?)", ((n, f"x{n}") for n in range(2000)))
    sql = 'SELECT place AS "a b", value FROM t ORDER BY rowid DESC -- last first'
    assert open_database(connection).export(sql).to_pydict() == {
        "a b": list(range(2000))[::-1],
        "value": [f"x{n}" for n in range(2000)][::-1],
    }


@pytest.mark.parametrize("count", [0, 1, 50, 137])
def test_every_row_is_inserted(connection, count):
    rows = [(n / 3, None if n == 120 else f"x{n % 7}") for n in range(count + 1)]
    table = pa.table(list(zip(*rows, strict=True)), ["place", "value"]).slice(1)
    open_database(connection).insert("t", table)
    assert connection.execute("SELECT * FROM t").fetchall() == rows[1:]


def test_moving_rows_imports_no_pandas():
    script = """
import sys
from sqlsim.engines.opening import open_database

db = open_database("sqlite://")
db.rows("CREATE TABLE t (a, b, c)")
for step in ("0.5", "0.1"):
    db.insert("t", db.export(f'''WITH n (a) AS (SELECT 1 UNION SELECT a + 1 FROM n WHERE a < 999)
        SELECT a, 'x' || a AS b, a * {step} AS c FROM n'''))
sys.exit("pandas" in sys.modules or db.value("SELECT count(*) FROM t") != 1998)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
