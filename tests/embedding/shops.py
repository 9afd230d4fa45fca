"""An application's database in a file, and checks against the reference."""

import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import sqlsim
from tests import reference
from tests.cases import TEXTBOOK

COLUMNS = {"user": "customer_id", "item": "sku", "rating": "stars"}
REVIEWS = "reviews (customer_id INTEGER, sku INTEGER, stars DOUBLE)"

on_files = pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
on_sqlite = pytest.mark.parametrize("engine", ["sqlite"])
on_duckdb = pytest.mark.parametrize("engine", ["duckdb"])


class Shop:
    """Its connection opens on first use, so that another process can have the file before that."""

    def __init__(self, engine, folder, name="shop"):
        self.engine, self.path = engine, folder / f"{name}.{engine}"
        self._connection = None

    def open(self, **options):
        if self.engine == "duckdb":
            return duckdb.connect(str(self.path), **options)
        options = {"isolation_level": None, "check_same_thread": False, **options}
        return sqlite3.connect(self.path, **options)

    @property
    def connection(self):
        self._connection = self._connection or self.open()
        return self._connection

    def rows(self, sql, *values):
        return self.connection.execute(sql, values).fetchall()

    def create(self, table=REVIEWS, rows=TEXTBOOK):
        self.rows(f"CREATE TABLE {table}")
        self.insert(table.rpartition(" (")[0], rows)
        return self

    def insert(self, table, rows):
        if rows:
            marks = ", ".join([f"({', '.join('?' * len(rows[0]))})"] * len(rows))
            self.rows(f"INSERT INTO {table} VALUES {marks}", *(v for row in rows for v in row))

    def ratings(self, table="reviews", **options):
        return sqlsim.connect(self.connection, table, **(COLUMNS | options))

    def names(self):
        return {name for (name,) in self.rows("SELECT name FROM sqlite_master")}

    def dump(self):
        """Every definition, and every row of every table."""
        schema = self.rows("SELECT name, type, sql FROM sqlite_master ORDER BY name")
        tables = [name for name, kind, _ in schema if kind == "table"]
        return schema, [sorted(self.rows(f'SELECT * FROM "{t}"'), key=repr) for t in tables]

    def stored(self, table):
        return sorted(self.rows(f"SELECT id, rank, neighbour_id, score, overlap FROM {table}"))

    def shell(self, script):
        """Rows of text, from the engine's own command-line program."""
        program = "sqlite3" if self.engine == "sqlite" else "duckdb"
        found = shutil.which(program, path=Path(sys.executable).parent) or shutil.which(program)
        if not found:
            pytest.skip(f"needs the {program} shell")
        self.close()
        command = [found, "-bail", "-list", "-noheader", self.path]
        done = subprocess.run(command, input=script, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [line.split("|") for line in done.stdout.splitlines()]

    def close(self):
        if self._connection:
            self._connection.close()
        self._connection = None


def near(score):
    return pytest.approx(score, rel=1e-9, abs=1e-9)


def right_list(rows, metric, of, id, k=None, **parameters):
    found = reference.neighbours(rows, metric, of, k, **parameters)[id]
    return [(other, near(score), overlap) for other, score, overlap in found]


def right_table(rows, metric, of="items", k=3, **parameters):
    """In the form that `Shop.stored` gives."""
    lists = reference.neighbours(rows, metric, of, k, **parameters)
    return [
        (id, rank, other, near(score), overlap)
        for id in sorted(lists)
        for rank, (other, score, overlap) in enumerate(lists[id], 1)
    ]


def check(ratings, rows, metric="euclidean", of="items"):
    """The lists are the reference's: live, and stored by each route."""
    live = ratings.similarity(metric, of=of)
    expected = {
        id: right_list(rows, metric, of, id) for id in reference.neighbours(rows, metric, of)
    }
    assert any(expected.values())
    for id in list(expected)[::3]:
        assert live.neighbours(id, None) == expected[id]
    for route in (None, "database"):
        stored = live.build("checked", k=100, route=route)
        assert stored.report.rows == sum(map(len, expected.values()))
        assert {id: stored.neighbours(id, 2) for id in expected} == {
            id: found[:2] for id, found in expected.items()
        }
