"""Machine code is kept between processes, and nothing is lost when it cannot be."""

import os
import subprocess
import sys

import pytest

from sqlsim import cache

MODULE = """
from sqlsim.kernel.native import compiled

@compiled
def answer(x):
    return x + {}
"""
SCRIPT = """
import sys
from sqlsim.kernel import readiness
seconds = readiness.start_seconds()
assert not readiness.obstacle()
from own import answer
print(answer(40), "numba" in sys.modules, seconds)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SQLSIM_CACHE_DIR", str(tmp_path / "cache"))
    return cache.writable_folder()


def run(script, where):
    command = [sys.executable, "-B", "-c", script]
    return subprocess.check_output(command, text=True, cwd=where).split()


def test_only_the_first_process_and_an_edit_import_numba(folder, tmp_path):
    (tmp_path / "own.py").write_text(MODULE.format(2))
    assert run(SCRIPT, tmp_path) == ["42", "True", "4.0"]
    assert run(SCRIPT, tmp_path) == ["42", "False", "0.04"]
    (tmp_path / "own.py").write_text(MODULE.format(3))
    assert run(SCRIPT, tmp_path)[:2] == ["43", "True"]


def test_code_with_nowhere_to_be_kept_still_runs(tmp_path, monkeypatch):
    (tmp_path / "own.py").write_text(MODULE.format(2))
    monkeypatch.setenv("SQLSIM_CACHE_DIR", str(tmp_path / "own.py" / "below a file"))
    assert run(SCRIPT, tmp_path) == ["42", "True", "4.0"]


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:40] + b"?" + b[41:]]
)
def test_a_damaged_file_is_replaced(folder, damage):
    cache.write("key", b"code" * 9)
    [file] = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert cache.read("key") is None
    cache.write("key", b"anew")
    assert cache.read("key") == b"anew"


def test_a_file_under_the_name_of_another_is_not_used(folder):
    cache.write("one", b"1")
    cache.write("two", b"2")
    first, second = folder.iterdir()
    first.replace(second)
    assert cache.read("one") is cache.read("two") is None


def test_what_others_could_write_is_not_used(folder, monkeypatch):
    cache.write("key", b"code")
    [file] = folder.iterdir()
    file.chmod(0o666)
    assert cache.read("key") is None
    file.chmod(0o600)
    assert cache.read("key") == b"code"
    folder.chmod(0o777)
    assert cache.read("key") is cache.writable_folder() is None
    folder.chmod(0o700)
    monkeypatch.setattr(cache, "_folders", lambda: [folder])
    monkeypatch.setattr(os, "geteuid", lambda: file.stat().st_uid + 1)
    assert cache.read("key") is None


def test_an_account_with_no_home_uses_the_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "home").touch()
    for name in ("SQLSIM_CACHE_DIR", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    cache.write("key", b"code")
    assert cache.writable_folder().parent == tmp_path
    assert cache.read("key") == b"code"


def test_the_oldest_files_make_way(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_FILES", 4)
    for key in "abc":
        cache.write(key, b"old")
    for file in folder.iterdir():
        os.utime(file, (0, 0))
    cache.write("d", b"new")
    cache.write("e", b"new")
    assert [cache.read(key) for key in "abcde"] == [None, None, None, b"new", b"new"]


def test_a_template_is_compiled_once_and_again_when_it_changes(folder, tmp_path):
    script = """
import jinja2
from sqlsim.query.dialects import SQLITE
from sqlsim.query.templates import environment
jinja = environment(SQLITE)
jinja.loader, compile = jinja2.FileSystemLoader("."), jinja.compile
jinja.compile = lambda *given: print("compiled") or compile(*given)
print(jinja.get_template("own.sql").render())
"""
    (tmp_path / "own.sql").write_text("{{ 1 + 1 }} DOUBLE")
    assert run(script, tmp_path) == ["compiled", "2", "REAL"]
    assert run(script, tmp_path) == ["2", "REAL"]
    (tmp_path / "own.sql").write_text("{{ 1 + 2 }}")
    assert run(script, tmp_path) == ["compiled", "3"]
