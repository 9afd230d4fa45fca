"""A loaded table keeps the events of its repeated pairs."""

import gzip
import random
from contextlib import closing
from datetime import datetime
from pathlib import Path
from statistics import fmean

import pytest

import sqlsim
from sqlsim.source.dataset import locate
from sqlsim.source.snapshot import Snapshot

on_writable = pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres"])
TWICE = [(1, 1, 2.0, datetime(2024, 1, 1)), (1, 1, 4.0, datetime(2024, 1, 2))]


def day(number):
    return datetime(2024, 1, number)


def states(ratings):
    """The value of each (user, item, day), by the seam that evaluation and the recommender use."""
    with closing(Snapshot(locate(ratings._db, ratings._source, with_time=True))) as copy:
        rows = copy.events().rows("states")
    return {(u, i, at and int(str(at)[8:10])): value for u, i, at, value, _ in rows}


def expected(events, rule):
    found = {}
    for user, item, _, at in events:
        so_far = [(v, t) for u, i, v, t in events if (u, i) == (user, item) and t <= at]
        values = [v for v, t in so_far if rule != "latest" or t == at]
        found[user, item, at.day] = {"sum": sum, "max": max}.get(rule, fmean)(values)
    return found


def tables(database):
    return {each.name for each in sqlsim.connect(database.connection)._db.relations()}


@on_writable
@pytest.mark.parametrize("rule", ["latest", "sum", "max"])
def test_rows_that_arrive_in_any_order_leave_the_states_of_all_of_them(database, rule):
    rng = random.Random(rule)
    moments = rng.sample([(u, i, d) for u in (1, 2, 3) for i in (1, 2, 3) for d in range(1, 9)], 30)
    events = [(u, i, float(rng.randint(1, 9)), day(d)) for u, i, d in moments]
    for start, end in ((0, 1), (1, 12), (12, 13), (13, 30)):
        batch = events[start:end]
        ratings = sqlsim.load(batch, database.connection, duplicates=rule, if_exists="append")
        assert states(ratings) == expected(events[:end], rule)


@pytest.mark.parametrize("rule", ["latest", "sum", "max", "mean"])
def test_one_load_keeps_each_rules_running_value(rule):
    events = [*TWICE, (1, 1, 1.0, day(2)), (1, 1, 3.0, day(5)), (2, 1, 5.0, day(3))]
    assert states(sqlsim.load(events, duplicates=rule)) == pytest.approx(expected(events, rule))


@on_writable
def test_add_remove_replace_and_uninstall_keep_them_right(database):
    ratings = sqlsim.load([TWICE[0], (2, 1, 1.0, day(1))], database.connection)
    ratings.add([(3, 1, 1.0, day(1))])
    assert "sqlsim_events" not in tables(database)

    ratings.add([TWICE[1], (2, 1, 3.0, day(4))])
    others = {(2, 1, 1): 1, (2, 1, 4): 3, (3, 1, 1): 1}
    assert states(ratings) == {(1, 1, 1): 2, (1, 1, 2): 4, **others}
    assert not ratings.status()
    ratings.remove(user=1)
    assert database.rows("SELECT DISTINCT user_id FROM sqlsim_events") == [(2,)]

    database.rows("DELETE FROM ratings WHERE user_id = 2")
    assert states(ratings) == {(3, 1, 1): 1}
    ratings.add([(2, 1, 5.0, day(9))])
    assert states(ratings) == {(2, 1, 9): 5, (3, 1, 1): 1}

    sqlsim.load(TWICE[1:], database.connection, if_exists="replace")
    assert database.rows("SELECT * FROM sqlsim_events") == []
    sqlsim.load(TWICE, database.connection, if_exists="replace").uninstall()
    assert not {"sqlsim_events", "sqlsim_objects"} & tables(database)


@on_writable
@pytest.mark.parametrize("rule", ["sum", "max", "mean"])
def test_a_pair_that_plain_sql_has_changed_is_one_event(database, rule):
    events = [*TWICE, *((2, *rest) for _, *rest in TWICE)]
    ratings = sqlsim.load(events, database.connection, duplicates=rule)
    database.rows("UPDATE ratings SET rating = 1 WHERE user_id = 1")
    assert states(ratings) == {(1, 1, 2): 1} | expected(events[2:], rule)


@on_writable
def test_a_rating_that_replaces_another_leaves_the_earlier_times(database):
    ratings = sqlsim.load(TWICE, database.connection, duplicates="sum")
    ratings.add([(1, 1, 5.0, day(2))])
    assert states(ratings) == {(1, 1, 1): 2, (1, 1, 2): 5}


@on_writable
@pytest.mark.parametrize(("column", "last"), [("weight", 5), ("rating", 1)])
def test_the_states_that_format_4_kept_are_read_as_events_and_moved_by_add(database, column, last):
    def row(user, value, at):
        return {"user": user, "item": 1, column: value, "time": day(at)}

    ratings = sqlsim.load([row(1, 4, 3), row(2, 3, 1)], database.connection, **{column: column})
    database.rows(
        "CREATE TABLE sqlsim_superseded /* made by sqlsim */"
        " (user_id BIGINT, item_id BIGINT, rating FLOAT8, rated_at TIMESTAMP)"
    )
    ratings._db.mark("table", "sqlsim_superseded")
    database.rows(
        "INSERT INTO sqlsim_superseded VALUES (1, 1, 2, '2024-01-01 00:00:00'),"
        " (1, 1, 5, '2024-01-02 00:00:00'), (9, 1, 1, '2024-01-01 00:00:00')"
    )
    kept = {(1, 1, 1): 2, (1, 1, 2): 5, (1, 1, 3): 4, (2, 1, 1): 3}
    assert states(ratings) == kept
    ratings.add([row(3, 1, 1)])
    assert states(ratings) == kept | {(3, 1, 1): 1}
    assert "sqlsim_superseded" not in tables(database)
    ratings.add([row(1, 1, 7)])
    assert states(ratings) == kept | {(3, 1, 1): 1, (1, 1, 7): last}


def test_a_purchase_that_arrives_late_or_without_a_time_is_an_earlier_one():
    ratings = sqlsim.load([{"user": 1, "item": 1, "time": day(5)}])
    ratings.add([{"user": 1, "item": 1, "time": day(2)}])
    ratings.add([(1, 1)])
    assert states(ratings) == {(1, 1, None): 1, (1, 1, 2): 1, (1, 1, 5): 1}


@pytest.mark.parametrize("suffix", ["db", "duckdb"])
@pytest.mark.parametrize(
    "write",
    [
        lambda ratings: ratings.add([(9, 101, 1.0)]),
        lambda ratings: ratings.remove(user=1),
        lambda ratings: ratings.similarity().build("more"),
        lambda ratings: ratings.refresh(force=True),
    ],
)
def test_format_3_is_read_as_it_is_and_upgraded_by_a_write(tmp_path, suffix, write):
    file = tmp_path / f"old.{suffix}"
    released = Path(__file__).parent.parent / "released" / f"format-3.{suffix}.gz"
    file.write_bytes(gzip.decompress(released.read_bytes()))
    ledger = "SELECT max(version) FROM sqlsim_migrations"
    with sqlsim.connect(file) as ratings:
        assert ratings.stored("similar_items").recommend(1)[0].item == 104
        assert ratings._db.value(ledger) == 3
        write(ratings)
        assert ratings._db.value(ledger) == 5
