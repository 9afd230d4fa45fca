"""The shop runs, and so does every example in the README and the docs.

A page's blocks run in order, in a folder that has a copy of examples/. Python blocks share their
names. A SQL block runs on the last database file that the page has named and made. A block after
the line `<!-- not run -->` is skipped.
"""

import io
import os
import re
import runpy
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, redirect_stdout
from pathlib import Path

import duckdb
import pytest
from click.testing import CliRunner

import sqlsim
from sqlsim.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
DATABASE = re.compile(r"[\w-]+\.(?:db|duckdb)\b")


@pytest.fixture(scope="module")
def shop():
    """What examples/shop/shop.py defines, and the ids on each page that it prints."""
    with redirect_stdout(io.StringIO()) as printed:
        names = runpy.run_path(str(ROOT / "examples/shop/shop.py"), run_name="__main__")
    lines = (line.split(": ") for line in printed.getvalue().splitlines())
    return names, {title: ids.split(", ") for title, ids in lines}


def test_the_shop(shop):
    _, pages = shop
    assert [len(ids) for ids in pages.values()] == [3] * 10
    assert not any("cosy" in ids for ids in pages.values())  # it is out of stock
    assert pages["With a teapot"][:2] == ["tea", "cup"]
    assert "mug" not in pages["With a teapot"]  # it is of the cup's family
    assert pages["With a teapot, in the sale"][:2] == ["mug", "tea"]
    assert pages["With the new decaf"][0] == "beans"
    assert "decaf" in pages["For customer 2's cart"]
    assert pages["For customer 6"][0] == "press"
    assert set(pages["For one who only looked"]) == {"beans", "press", "grinder"}
    assert pages["For a new visitor"][:2] == ["beans", "teapot"]  # four customers have each
    assert set(pages["Coffee for customer 1"]) < {"beans", "press", "grinder", "decaf"}
    assert pages["Customer 1 buys again"][0] == "tea"
    assert set(pages["Tell of the grinder"][:2]) == {"4", "7"}  # they looked, and did not buy


def test_the_shops_pages_read_no_other_customers_rows(shop, tmp_path):
    names, _ = shop
    names["set_up"](tmp_path / "shop.db")
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        picks = sqlsim.connect(connection).stored("picks")

        def steps():
            ticks = []
            connection.set_progress_handler(lambda: ticks.append(1), 20)
            assert all(found for _, found in names["pages"](picks))
            return len(ticks)

        before, others = steps(), [(id,) for id in range(100, 3100)]
        connection.executemany("INSERT INTO orders VALUES (?1, nullif(?1 % 2 * ?1, 0))", others)
        connection.executemany("INSERT INTO order_lines VALUES (?, 'tea', 1)", others)
        connection.executemany("INSERT INTO views VALUES (?, 'tea')", others)
        assert steps() < 1.2 * before


@pytest.mark.parametrize("shell", ["sqlite3", "duckdb"])
def test_the_shop_from_sql_alone(shop, shell, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    if not shutil.which(shell):
        pytest.skip(f"needs the {shell} shell")
    printed = subprocess.check_output(["bash", ROOT / "examples/shop/pages.sh", shell], text=True)
    in_python = [id for ids in shop[1].values() for id in ids]
    assert [line.split("|")[0] for line in printed.splitlines()] == in_python


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        skipped, language, code = block.groups()
        before = text[: block.start(3)]
        if skipped:
            continue
        if language == "python":
            if "from implicit" in code:
                pytest.importorskip("implicit", reason="needs the peers extra")
            # The padding gives a traceback the page's own line numbers.
            exec(compile("\n" * before.count("\n") + code, page, "exec"), names)
        elif language in ("sh", "bash"):
            run_commands(code)
        elif language == "sql":
            made = [name for name in DATABASE.findall(before) if Path(name).exists()]
            assert made, f"no database to run this on:\n{code}"
            run_sql(made[-1], code)


def run_commands(code):
    for line in code.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words[:1] == ["sqlsim"] and not {"|", "<", ">", "&&"} & set(words):
            result = CliRunner().invoke(main, words[1:], catch_exceptions=False)
            assert result.exit_code == 0, f"{line}\n{result.output}"
        elif words:
            if "sqlite3" in words and not shutil.which("sqlite3"):
                pytest.skip("needs the sqlite3 shell")
            subprocess.run(["bash", "-o", "pipefail", "-c", line], check=True)


def run_sql(file, code):
    if file.endswith(".duckdb"):
        with duckdb.connect(file) as connection:
            connection.execute(code).fetchall()
    else:
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript(code)
