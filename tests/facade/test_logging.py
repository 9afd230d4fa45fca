"""What an application's log hears, and the version."""

import logging
import subprocess
import sys
from pathlib import Path

import pytest

import sqlsim

ROOT = Path(__file__).parents[2]
ROWS = [(1, "a"), (1, "b"), (2, "a"), (2, "c")]


def test_each_build_and_refresh_is_logged_once(database, caplog):
    caplog.set_level(logging.INFO, "sqlsim")
    top = database.ratings(ROWS).similarity("jaccard").build("top", k=2)
    top.refresh()
    database.insert(database.table, [(2, "b")])
    top.refresh()
    starts = [each.partition(" rows")[0] for each in caplog.messages]
    assert starts == ["Built top: 4", "Kept top: 4", "Refreshed top: 6"]
    assert all(each.endswith(f"k=2, {top.label}") for each in caplog.messages)
    assert caplog.records[-1].report == top.report


@pytest.mark.parametrize("text", ["postgresql://me:hunter2@host/db", "host=h PASSWORD=hunter2 x"])
def test_statements_are_logged_once_and_without_passwords(database, caplog, text):
    top = database.ratings(ROWS).similarity("jaccard").build("top")
    caplog.set_level(logging.DEBUG, "sqlsim")
    assert top.neighbours("a", exclude=f"SELECT '{text}' AS id")
    assert sum("ORDER BY rank" in each.replace("`", "") for each in caplog.messages) == 1
    assert "***" in caplog.text
    assert "hunter2" not in caplog.text


def test_the_version_is_that_of_the_changelog():
    assert [type(each) for each in logging.getLogger("sqlsim").handlers] == [logging.NullHandler]
    shown = subprocess.check_output([sys.executable, "-m", "sqlsim", "--version"], cwd=ROOT)
    assert shown.decode().split()[-1] == sqlsim.__version__
    assert (
        (ROOT / "CHANGELOG.md").read_text("utf-8").split("\n## ")[1].startswith(sqlsim.__version__)
    )
