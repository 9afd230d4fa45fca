"""Connect, then fork, as a pre-forking server or a task queue does."""

import ctypes
import os
import pickle
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import pytest

import sqlsim
from tests.cases import TEXTBOOK
from tests.embedding.shops import COLUMNS, on_duckdb, on_files, on_sqlite, right_list
from tests.faults.locks import is_locked

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
NEW = (3, 102, 1.0)
RIGHT = right_list(TEXTBOOK, "cosine", "items", 101)


def in_child(function, fork=os.fork):
    """What the function returns or raises in a forked child."""
    reading, writing = os.pipe()
    if not (child := fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            try:
                result = function()
            except Exception as error:
                result = error
            os.write(writing, pickle.dumps(result))
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        assert os.waitpid(child, 0)[1] == 0, "the child hung or crashed"
        return pickle.load(pipe)


def nearest(ratings):
    return [tuple(each) for each in ratings.similarity("cosine").neighbours(101)]


def picks(ratings):
    return [tuple(each) for each in ratings.similarity("cosine").recommend(1)]


@contextmanager
def meanwhile(function):
    """Call it again and again on three other threads."""
    finished = threading.Event()

    def repeat():
        while not finished.is_set():
            function()

    threads = [threading.Thread(target=repeat) for _ in range(3)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        finished.set()
        for thread in threads:
            thread.join()


@pytest.mark.parametrize("db", [None, "sqlite://"])
def test_ratings_in_memory_become_the_childs_own(db):
    def work():
        ratings.add([NEW])
        top = ratings.similarity("cosine").build("top")
        answer = [tuple(each) for each in top.neighbours(101)], in_child(lambda: nearest(ratings))
        ratings.close()
        return answer

    with sqlsim.load(TEXTBOOK, db=db) as ratings:
        assert nearest(ratings) == RIGHT
        assert in_child(work) == (right_list([*TEXTBOOK, NEW], "cosine", "items", 101),) * 2
        assert nearest(ratings) == RIGHT


@on_files
def test_a_child_answers_and_closes_after_live_calls_in_the_parent(shop):
    shop.close()
    with sqlsim.connect(shop.path, "reviews", **COLUMNS, read_only=True) as ratings:
        before = picks(ratings)
        answers = in_child(lambda: (nearest(ratings), picks(ratings), ratings.close()))
        assert answers == (RIGHT, before, None)
        assert picks(ratings) == before


@on_sqlite
def test_a_child_holds_sqlite_locks_of_its_own(shop):
    """Or another process, thinking itself the last, deletes the log that the child writes to."""
    shop.rows("PRAGMA journal_mode = WAL")
    shop.close()

    def work():
        nearest(ratings)
        with closing(sqlite3.connect(shop.path)) as application:
            application.execute("SELECT * FROM reviews").fetchall()
            return is_locked(shop.path, by=os.getpid())

    with sqlsim.connect(shop.path, "reviews", **COLUMNS) as ratings:
        assert in_child(work) is True
        nearest(ratings)
        as_uwsgi_does = ctypes.PyDLL(None).fork  # with none of Python's hooks
        assert in_child(lambda: ratings._db.rows("SELECT 1"), as_uwsgi_does) == [(1,)]


@pytest.mark.parametrize("db", [None, "shop.db"])
def test_a_fork_among_busy_threads(db, tmp_path):
    with sqlsim.load(TEXTBOOK, db=db and tmp_path / db) as ratings:
        items = ratings.similarity("cosine")
        items.neighbours(101)
        with meanwhile(lambda: items.neighbours(101)):
            for _ in range(3):
                assert in_child(lambda: nearest(ratings)) == RIGHT


def test_a_call_that_a_fork_waits_for_can_still_start_threads():
    script = f"""
import os, sys, threading, time, sqlsim
from concurrent.futures import ThreadPoolExecutor

def call():
    with ratings._db.pool, ThreadPoolExecutor() as pool:
        begun.set()
        time.sleep(0.1)
        pool.submit(int)

ratings, begun = sqlsim.load({TEXTBOOK}), threading.Event()
threading.Thread(target=call).start()
begun.wait()
child = os.fork()
sys.exit(os.waitpid(child, 0)[1] != 0 if child else not ratings.most_rated())
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60, check=False).returncode == 0


def test_a_call_that_outlasts_the_forks_patience_is_named_in_the_child(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlsim.engines.pools.FORK_PATIENCE", 0.01)
    path, steps = tmp_path / "shop.db", threading.Barrier(2)

    def write_slowly():
        with ratings._db.transaction():
            ratings.add([NEW])
            steps.wait()
            steps.wait()

    with sqlsim.load(TEXTBOOK, db=path) as ratings:
        writer = threading.Thread(target=write_slowly)
        writer.start()
        steps.wait()
        errors = [in_child(lambda: nearest(ratings)), in_child(lambda: sqlsim.connect(path))]
        closed = in_child(ratings.close)
        steps.wait()
        writer.join()
        assert all("in use when the process forked" in str(each) for each in errors)
        assert closed is None
        assert nearest(ratings) == right_list([*TEXTBOOK, NEW], "cosine", "items", 101)


@on_duckdb
def test_a_duckdb_file_that_is_open_for_writing_stays_the_parents(shop):
    shop.close()
    with sqlsim.connect(shop.path, "reviews", **COLUMNS) as ratings:
        for call in (lambda: nearest(ratings), lambda: sqlsim.connect(shop.path, "reviews")):
            assert "read_only=True" in str(in_child(call))
        assert in_child(ratings.close) is None
        assert ratings.similarity("cosine").build("top").neighbours(101) == RIGHT


@on_files
def test_a_child_does_not_use_the_applications_connection(shop):
    ratings = shop.ratings()
    assert "before the process forked" in str(in_child(lambda: nearest(ratings)))
    assert nearest(ratings) == RIGHT


def test_both_processes_exit_in_silence(tmp_path):
    script = f"""
import os, sys, sqlsim

places = None, "a.db", "a.duckdb"
kept = [sqlsim.load({TEXTBOOK}, db=db).similarity("cosine") for db in places]
for items in kept:
    items.recommend(1), items.build("top")
child = os.fork()
kept[0].recommend(1), kept[1].recommend(1)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) if child else 0)
"""
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", script]
    ended = subprocess.run(command, cwd=tmp_path, timeout=60, capture_output=True, check=False)
    assert (ended.returncode, ended.stderr) == (0, b"")
