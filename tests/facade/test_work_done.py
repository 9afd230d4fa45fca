"""One entity's neighbours join only its co-raters.

Beside the textbook's ratings lies a crowd that shares nothing with them. It adds rows in proportion
to its size, which some metrics have to scan, and pairs in proportion to the square of its size.
"""

import json
import sqlite3

import duckdb
import pytest

import sqlsim
from tests import reference
from tests.cases import TEXTBOOK
from tests.databases import SQLite

SEEDS = {"users": 1, "items": 101}
EVERY_VIEW = [(metric, of) for metric in reference.METRICS for of in SEEDS]


def with_crowd(size):
    crowd = [(1000 + n, 900 + side, 1 + (n + side) % 5) for n in range(size) for side in (0, 1)]
    return TEXTBOOK + crowd + [(item, user, rating) for user, item, rating in crowd]


def queries(connection, rows):
    """Functions that each fetch one list: by the facade, and through the ready view."""
    ratings = sqlsim.load(rows, db=connection)
    for metric, of in EVERY_VIEW:
        similarity, id = ratings.similarity(metric, of=of), SEEDS[of]
        view = f"SELECT * FROM {of[:-1]}_{metric} WHERE id = {id} ORDER BY score DESC"
        yield (metric, of, "facade"), lambda s=similarity, id=id: s.neighbours(id)
        yield (metric, of, "view"), lambda view=view: connection.execute(view).fetchall()
    yield "all pairs", lambda: connection.execute("SELECT * FROM user_cosine").fetchall()


def sqlite_steps(size):
    connection, steps = sqlite3.connect(":memory:"), {}
    for name, query in queries(connection, with_crowd(size)):
        ticks = []
        connection.set_progress_handler(lambda ticks=ticks: ticks.append(1), 100)
        assert query(), name
        steps[name] = len(ticks)
    connection.close()
    return steps


def test_sqlites_steps_grow_no_faster_than_the_rows():
    small, large = sqlite_steps(25), sqlite_steps(100)
    growth = {name: large[name] / small[name] for name in small}
    assert growth.pop("all pairs") > 10
    assert {name for name in growth if growth[name] > 5} == set()
    for metric in ("pearson", "euclidean", "cosine", "spearman"):  # these scan nothing at all
        assert all(growth[metric, of, way] < 1.5 for of in SEEDS for way in ("facade", "view"))


def most_rows(node):
    below = (most_rows(child) for child in node.get("operator", node.get("children", [])))
    return max(node.get("intermediate_rows", 0), *below, 0)


@pytest.mark.skipif(duckdb.__version__.startswith("1.4"), reason="it gives no profile to Python")
def test_no_step_of_duckdbs_plan_handles_more_rows_than_the_table_has():
    rows, largest = with_crowd(100), {}
    with duckdb.connect() as connection:
        connection.execute("PRAGMA enable_profiling = 'no_output'")
        for name, query in queries(connection, rows):
            assert query(), name
            largest[name] = most_rows(json.loads(connection.get_profiling_information()))
    assert largest.pop("all pairs") > 100 * 99
    assert {name for name in largest if not 0 < largest[name] <= len(rows)} == set()


def test_a_view_of_an_applications_table_narrows_too():
    """It has repeats to merge, and no key to say otherwise."""

    def steps(size, metric, **parameters):
        database = SQLite(None)
        ratings = database.ratings(with_crowd(size))
        database.connection.executescript("\n".join(ratings.inspect().missing_indexes))
        ratings.similarity(metric, **parameters).create_view("near")
        ticks = []
        database.connection.set_progress_handler(lambda: ticks.append(1), 100)
        assert database.rows("SELECT * FROM near WHERE id IN (101, 102) ORDER BY score DESC")
        database.close()
        return len(ticks)

    for metric, parameters in ((None, {}), ("pearson", {}), ("spearman", {"ranks": "whole"})):
        assert steps(100, metric, **parameters) < 5 * steps(25, metric, **parameters), metric
