"""The shop runs, and so does every example in the README and the docs.

A page's blocks run in order, in a folder that has a copy of examples/. Python blocks share their
names. A SQL block runs on the last database file that the page has named and made. A block after
the line `<!-- not run -->` is skipped.
"""

import os
import re
import runpy
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
from click.testing import CliRunner

from sqlsim.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
DATABASE = re.compile(r"[\w-]+\.(?:db|duckdb)\b")


SHOP_PAGES = {
    "With a teapot": "tea (neighbours), cup (neighbours), mug (neighbours)",  # no cosy in stock
    "With a press and beans": "mug (neighbours), grinder (neighbours), teapot (popular)",
    "For customer 6": "press (neighbours), tea (neighbours), teapot (neighbours)",
    "For a new visitor": "beans (popular), teapot (popular), mug (popular)",
}


def test_the_shop(capsys):
    runpy.run_path(str(ROOT / "examples/shop/shop.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [": ".join(x) for x in SHOP_PAGES.items()]


@pytest.mark.parametrize("shell", ["sqlite3", "duckdb"])
def test_the_shop_from_sql_alone(shell, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    if not shutil.which(shell):
        pytest.skip(f"needs the {shell} shell")
    printed = subprocess.check_output(["bash", ROOT / "examples/shop/pages.sh", shell], text=True)
    rows = (line.split("|") for line in printed.splitlines())
    assert ", ".join(f"{item} ({basis})" for item, _, basis in rows) == ", ".join(
        SHOP_PAGES.values()
    )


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
