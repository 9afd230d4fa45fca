"""Other readers and writers, during a build or a refresh."""

import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

import sqlsim
from sqlsim.engines import sqlite
from sqlsim.engines.duck import DuckDB
from tests.cases import TEXTBOOK
from tests.embedding.shops import COLUMNS, on_duckdb, on_files, on_sqlite, right_list, right_table
from tests.faults.processes import Child, refresh

NEW, NEWER = (3, 102, 1.0), (2, 107, 2.0)


@pytest.fixture
def just_before_writing(monkeypatch):
    """Have something happen once, after the scores are computed and before they are written."""

    def arrange(event):
        events = [event]

        def delayed(transaction):
            @contextmanager
            def after_event(db):
                if events:
                    events.pop()()
                with transaction(db):
                    yield

            return after_event

        for engine in (sqlite.SQLite, DuckDB):
            monkeypatch.setattr(engine, "transaction", delayed(engine.transaction))

    return arrange


@on_files
def test_readers_see_the_old_table_or_the_new_one(shop):
    ratings = sqlsim.connect(shop.path, "reviews", **COLUMNS)
    ratings.similarity("cosine").build("top", k=3)
    seen, finished = [shop.stored("top")], threading.Event()

    def read():
        while not finished.wait(0.001):
            try:
                seen.append(shop.stored("top"))
            except Exception as error:
                seen.append(error)

    reader = threading.Thread(target=read)
    reader.start()
    try:
        for metric in ("pearson", "cosine"):
            ratings.similarity(metric).build("top", k=3)
    finally:
        finished.set()
        reader.join()
        ratings.close()
    whole = [right_table(TEXTBOOK, metric) for metric in ("cosine", "pearson")]
    assert [table for table in seen if table not in whole] == []
    assert whole[1] in seen


@on_files
@pytest.mark.parametrize("route", [None, "database"])
def test_a_write_during_a_build_is_caught_by_the_next_refresh(shop, just_before_writing, route):
    just_before_writing(lambda: shop.insert("reviews", [NEW]))
    with sqlsim.connect(shop.path, "reviews", **COLUMNS) as ratings:
        top = ratings.similarity("cosine").build("top", k=3, route=route)
        assert top.is_stale()
        top.refresh()
    assert shop.stored("top") == right_table([*TEXTBOOK, NEW], "cosine")


@on_files
@pytest.mark.parametrize("rival", ["refresh", "build", "drop"])
def test_a_refresh_that_is_overtaken_does_not_undo_the_other(shop, just_before_writing, rival):
    ratings = shop.ratings()
    top = ratings.similarity("cosine").build("top", k=3)
    shop.insert("reviews", [NEW])
    rivals = {
        "refresh": top.refresh,
        "build": lambda: ratings.similarity("pearson").build("top", k=3),
        "drop": top.drop,
    }
    just_before_writing(lambda: (shop.insert("reviews", [NEWER]), rivals[rival]()))
    if rival == "drop":
        with pytest.raises(sqlsim.Error, match="no stored table"):
            refresh(shop.path)
        assert "top" not in shop.names()
    else:
        refresh(shop.path)
        metric = "pearson" if rival == "build" else "cosine"
        assert shop.stored("top") == right_table([*TEXTBOOK, NEW, NEWER], metric)


@on_files
def test_a_refresh_that_rebuilds_does_not_undo_a_new_build(shop, just_before_writing):
    ratings = shop.ratings()
    ratings.similarity("cosine").build("top", k=3, route="database")
    shop.insert("reviews", [NEW])
    just_before_writing(lambda: ratings.similarity("pearson").build("top", k=3))
    refresh(shop.path)
    assert shop.stored("top") == right_table([*TEXTBOOK, NEW], "pearson")


@on_files
def test_two_processes_refresh_at_once(shop):
    shop.ratings().similarity("cosine").build("top", k=3)
    shop.insert("reviews", [NEW])
    shop.close()
    results = [child.result() for child in [Child(refresh, shop.path) for _ in range(2)]]
    refused = [each for each in results if each != 21]
    assert len(refused) <= (shop.engine == "duckdb")
    assert all("Another process" in str(each) for each in refused)
    assert shop.stored("top") == right_table([*TEXTBOOK, NEW], "cosine")


@on_files
def test_a_load_that_loses_the_race_for_a_new_file_leaves_it_alone(blank, just_before_writing):
    just_before_writing(lambda: sqlsim.load(TEXTBOOK, db=blank.path).close())
    with pytest.raises(sqlsim.Error, match="already has ratings"):
        sqlsim.load([NEW], db=blank.path)
    assert blank.rows("SELECT count(*) FROM ratings") == [(21,)]


@on_files
def test_a_stored_object_follows_a_rebuild_by_someone_else(shop):
    top = shop.ratings().similarity("cosine").build("top", k=5)
    shop.ratings().similarity("euclidean").build("top", k=2)
    assert top.neighbours(101) == right_list(TEXTBOOK, "euclidean", "items", 101)
    shop.ratings().similarity("cosine").build("top", k=3)
    assert top.neighbours(101) == right_list(TEXTBOOK, "cosine", "items", 101)


@on_sqlite
def test_a_busy_sqlite_file_is_waited_for_and_then_named(shop, monkeypatch, just_before_writing):
    shop.rows("BEGIN IMMEDIATE")
    with sqlsim.connect(shop.path, "reviews", **COLUMNS) as patient:
        monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.01)
        with sqlsim.connect(shop.path, "reviews", **COLUMNS) as hasty:
            assert hasty.similarity("cosine").neighbours(101)
            with pytest.raises(sqlsim.Error, match="Another connection is writing"):
                hasty.similarity("cosine").build("top")
        just_before_writing(threading.Timer(0.1, shop.rows, ["COMMIT"]).start)
        patient.similarity("cosine").build("top", k=3)
    assert shop.stored("top") == right_table(TEXTBOOK, "cosine")


@on_sqlite
def test_a_commit_that_a_reader_blocks_is_rolled_back(shop):
    shop.rows("BEGIN")
    before = shop.dump()
    connection = sqlite3.connect(shop.path, timeout=0)
    with pytest.raises(sqlsim.Error, match="locked"):
        sqlsim.connect(connection, "reviews").similarity().build("top")
    assert not connection.in_transaction
    connection.close()
    shop.rows("COMMIT")
    assert shop.dump() == before


@on_duckdb
def test_a_duckdb_file_that_another_process_holds(shop):
    shop.ratings().similarity("cosine").build("top", k=3)
    assert "Another process has this DuckDB file open" in str(Child(refresh, shop.path).result())
    shop.insert("reviews", [NEW])
    shop.close()
    with shop.open(read_only=True):
        assert "Another process has this DuckDB file open" in str(
            Child(refresh, shop.path).result()
        )
    assert Child(refresh, shop.path).result() == 21


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_server_may_fork_after_a_build():
    script = f"""
import os, sys, sqlsim

def build():
    with sqlsim.load({TEXTBOOK}) as ratings:
        ratings.similarity().build("top")

build()
child = os.fork()
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) if child else build())
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60, check=False).returncode == 0
