"""The application's locks on its own database file outlast whatever sqlsim is asked to do."""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

import sqlsim
from tests.cases import TEXTBOOK
from tests.embedding.shops import COLUMNS, Shop, on_files, on_sqlite, right_list
from tests.faults.locks import is_locked
from tests.faults.processes import Child

RIGHT = right_list(TEXTBOOK, "cosine", "items", 101)


def try_everything_on(path):
    """Gives what Python itself opened."""
    opened = []
    sys.addaudithook(lambda event, about: event == "open" and opened.append(str(about[0])))
    with sqlsim.load(TEXTBOOK) as ratings:
        ratings.similarity("cosine").build("top")
        for call in (
            lambda: sqlsim.connect(path, "reviews", **COLUMNS).close(),
            lambda: sqlsim.load(path),
            lambda: ratings.labels(path),
            lambda: ratings.export("top", path, "csv"),
        ):
            with suppress(sqlsim.Error):
                call()
    return opened


@on_files
def test_only_the_engine_opens_a_database(shop):
    shop.close()
    assert str(shop.path) not in Child(try_everything_on, shop.path).result()


@on_files
@pytest.mark.parametrize("name", ["shop.duckdb", "shop.db"])
def test_the_applications_lock_stays(engine, name, tmp_path):
    shop = Shop(engine, tmp_path)
    shop.create().close()
    shop.path = shop.path.rename(tmp_path / name)
    shop.rows("BEGIN")
    shop.rows("SELECT * FROM reviews")
    assert is_locked(shop.path, by=os.getpid())
    sqlsim.connect(shop.path, "reviews", **COLUMNS).close()
    for call in (sqlsim.load, sqlsim.load(TEXTBOOK).labels):
        with pytest.raises(sqlsim.Error, match="database"):
            call(shop.path)
    assert is_locked(shop.path, by=os.getpid())
    shop.close()


@on_sqlite
def test_a_slow_call_does_not_hold_up_other_threads(shop):
    steps, answers = threading.Barrier(2, timeout=10), []

    def pause():
        steps.wait()
        steps.wait()

    def slow():
        with ratings._db.driver() as connection:
            connection.dbapi.create_function("pause", 0, pause)
            connection.execute("SELECT pause() FROM reviews LIMIT 1").fetchall()
            answers.append("slow")

    with sqlsim.connect(shop.path, "reviews", **COLUMNS) as ratings:
        top = ratings.similarity("cosine").build("top")
        thread = threading.Thread(target=slow)
        thread.start()
        steps.wait()
        answers.append(top.neighbours(101))
        steps.wait()
        thread.join()
    assert answers == [RIGHT, "slow"]


@on_sqlite
def test_connections_are_bounded_as_threads_come_and_go(shop):
    def descriptors():
        return sum(each.resolve() == shop.path for each in Path("/dev/fd").iterdir())

    def ask():
        with ratings._db.pool:
            time.sleep(0.005)
            answers.append(top.neighbours(101))

    shop.close()
    answers = []
    with sqlsim.connect(shop.path, "reviews", **COLUMNS) as ratings:
        top = ratings.similarity("cosine").build("top")
        threads = [threading.Thread(target=ask) for _ in range(40)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert 1 < descriptors() < 10
    assert descriptors() == 0
    assert answers == [RIGHT] * 40


@on_sqlite
def test_a_file_that_is_swapped_in_is_the_one_that_answers(shop, tmp_path):
    rows = [*TEXTBOOK, (3, 102, 1.0)]
    newer = Shop("sqlite", tmp_path, "newer").create(rows=rows)
    newer.close()
    with sqlsim.connect(shop.path, "reviews", **COLUMNS) as ratings:
        items = ratings.similarity("cosine")
        assert items.neighbours(101) == RIGHT
        newer.path.replace(shop.path)
        assert items.neighbours(101) == right_list(rows, "cosine", "items", 101)
