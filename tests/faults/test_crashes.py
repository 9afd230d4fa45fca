"""Killed, out of disk space or interrupted, a write is all or nothing, and the next one works."""

import os
import shutil
import signal
import subprocess
import sys
from functools import partial

import pandas
import pytest

import sqlsim
from tests.cases import TEXTBOOK, random_ratings, without_ratings
from tests.embedding.shops import COLUMNS, Shop, on_files, right_table
from tests.faults.processes import Child, interrupted_build, killed_at, refresh, with_little_room

ROWS = random_ratings(seed=5, users=12, items=40)
NEW = (13, 101, 1.0), (13, 102, 5.0)


def reload(db):
    frame = pandas.DataFrame(ROWS, columns=["user", "item", "rating"])  # needs no temporary file
    sqlsim.load(frame, db=db, if_exists="replace").close()


def build(db):
    with sqlsim.connect(db, "reviews", **COLUMNS) as ratings:
        ratings.similarity("euclidean").build("top", k=30)


def prepare(shop, case):
    """The operation, a query of what it writes, and that query's rows once it has run."""
    shop.create(rows=ROWS)
    if case == "load":
        sqlsim.load(without_ratings(TEXTBOOK), db=shop.connection)
        return reload, "SELECT user_id, item_id, rating FROM ratings", ROWS
    if case != "first build":  # which also applies the migrations
        shop.ratings().similarity("cosine").build("top", k=30)
    shop.insert("reviews", NEW)
    metric, operation = ("cosine", refresh) if case == "refresh" else ("euclidean", build)
    written = "SELECT id, rank, neighbour_id, score, overlap FROM top"
    return operation, written, right_table([*ROWS, *NEW], metric, k=30)


def copy_of(shop, name):
    copy = Shop(shop.engine, shop.path.parent, name)
    shutil.copy(shop.path, copy.path)
    return copy


@on_files
@pytest.mark.parametrize("case", ["load", "first build", "rebuild", "refresh"])
def test_a_killed_write_is_all_or_nothing(blank, case):
    operation, written, expected = prepare(blank, case)
    before = blank.dump()
    blank.close()
    count = Child(killed_at, None, operation, copy_of(blank, "counted")).result()
    # Just before the commit, when there is most to undo, and for one case just after it too.
    for step in [count - 2, count] if case == "refresh" else [count - 2]:
        victim = copy_of(blank, f"killed at {step}")
        child = Child(killed_at, step, operation, victim)
        assert child.result() is None
        assert child.process.exitcode == -signal.SIGKILL
        if step < count:
            assert victim.dump() == before
            operation(victim.connection)
        assert sorted(victim.rows(written)) == expected
        victim.close()
        assert list(victim.path.parent.glob(f"{victim.path.name}*")) == [victim.path]


@on_files
@pytest.mark.parametrize("case", ["load", "refresh"])
def test_a_full_disk_changes_nothing(blank, case):
    operation, written, expected = prepare(blank, case)
    before = blank.dump()
    blank.close()
    error = Child(with_little_room, 1000, operation, blank.path).result()
    assert isinstance(error, sqlsim.Error)
    assert "Free some disk space" in str(error)
    assert blank.dump() == before
    operation(blank.connection)
    assert sorted(blank.rows(written)) == expected


@on_files
def test_a_full_disk_leaves_no_new_file(blank):
    for room, load in ((3000, reload), (100, partial(sqlsim.load, ROWS))):
        assert isinstance(Child(with_little_room, room, load, blank.path).result(), sqlsim.Error)
        assert list(blank.path.parent.iterdir()) == []


@pytest.mark.parametrize(
    ("engine", "route"), [("sqlite", "database"), ("duckdb", "database"), ("duckdb", "sql")]
)
def test_ctrl_c_stops_a_build_that_would_take_many_minutes(shop, route):
    shop.ratings().similarity("cosine").build("top", k=3)
    shop.rows(
        "INSERT INTO reviews WITH RECURSIVE counter (n) AS"
        " (SELECT 0 UNION ALL SELECT n + 1 FROM counter WHERE n < 299)"
        " SELECT a.n % 3, 1000 + a.n * 100 + b.n, b.n % 5 FROM counter a, counter b WHERE b.n < 200"
    )
    before = shop.dump()
    shop.close()
    assert Child(interrupted_build, shop.path, route).result() == "cosine"
    assert shop.dump() == before


def test_the_next_process_clears_a_killed_ones_temporary_files_and_no_others(tmp_path):
    def start(ending):
        code = f"from sqlsim.scratch import *; scratch_path().touch(); print(flush=True); {ending}"
        process = subprocess.Popen(
            [sys.executable, "-c", code],
            env=os.environ | {"TMPDIR": str(tmp_path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        process.stdout.readline()
        return process

    (tmp_path / "sqlsim-notes").mkdir()
    with start("input()") as killed:
        killed.kill()
    [abandoned] = tmp_path.glob("sqlsim-scratch-*")
    with start("sys.stdin.read()"):
        [in_use] = tmp_path.glob("sqlsim-scratch-*")
        start("").communicate()
        assert in_use != abandoned
        assert list(tmp_path.glob("sqlsim-scratch-*")) == [in_use]
    assert [each.name for each in tmp_path.iterdir()] == ["sqlsim-notes"]
