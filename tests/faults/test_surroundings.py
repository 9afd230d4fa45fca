"""Notebooks, Windows and too little memory."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import sqlsim
from sqlsim.engines import paths
from tests.cases import TEXTBOOK

# DuckDB takes this for Jupyter.
IN_A_BARE_NOTEBOOK = """
import sys, types
shell = types.SimpleNamespace(config={"IPKernelApp": {}})
sys.modules["IPython"] = types.SimpleNamespace(get_ipython=lambda: shell)
sys.modules["ipywidgets"] = None
import sqlsim
print(sqlsim.load([(1, 2, 3.0)]).inspect().ratings)
"""


def test_load_works_in_a_notebook_without_ipywidgets():
    command = [sys.executable, "-c", IN_A_BARE_NOTEBOOK]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.stdout.strip() == "1", done.stderr


def test_an_open_duckdb_file_opens_again_where_it_cannot_be_read(tmp_path, monkeypatch):
    def unshared(*_):
        raise PermissionError(13, "Permission denied")

    (tmp_path / "notes.txt").write_text("no database")
    with sqlsim.load(TEXTBOOK, db=tmp_path / "a.duckdb"), monkeypatch.context() as windows:
        windows.setattr(paths, "sys", SimpleNamespace(platform="win32"))
        windows.setattr(Path, "open", unshared)
        second = sqlsim.connect(tmp_path / "a.duckdb")
        with pytest.raises(sqlsim.Error, match="Permission denied"):
            sqlsim.connect(tmp_path / "notes.txt")
        windows.undo()
        with second:
            assert second.inspect().ratings == 21


def test_running_out_of_memory_is_our_error():
    def exhausting():
        yield 101
        bytes(2**62)

    with pytest.raises(sqlsim.Error, match="Out of memory"):
        sqlsim.load((1, item, 1.0) for item in exhausting())
    ratings = sqlsim.load(TEXTBOOK)
    with pytest.raises(sqlsim.Error, match="Out of memory"):
        ratings.add((1, item, 1.0) for item in exhausting())
    items = ratings.similarity("cosine")
    for each in (items, items.build("near")):
        with pytest.raises(sqlsim.Error, match="Out of memory") as raised:
            each.neighbours(102, among=exhausting())
        assert isinstance(raised.value, MemoryError)
        assert each.neighbours(102)
