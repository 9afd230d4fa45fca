"""The shop runs, and so does every example in the README and the docs.

A page's blocks run in order, in a folder that has a copy of examples/. Python blocks share their
names. A SQL block runs on the last database file that the page has named and made. A block after
the line `<!-- not run -->` is skipped, and so is one that needs the peers extra without it.

What a block prints must be in a `text` block right below it, where `...` stands for anything.
`pytest tests/test_examples.py --rewrite-docs` writes in those that are missing or have changed.
"""

import doctest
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
from importlib.util import find_spec
from pathlib import Path

import duckdb
import pytest
from click.testing import CliRunner

import sqlsim
from sqlsim.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"(<!-- not run -->\s*)?^```(python|sh|sql)\n(.*?)^```$(\s+```text\n(.*?)^```$)?",
    re.MULTILINE | re.DOTALL,
)
TIMING = re.compile(r"in [\d.]+ s by the \w+ route|\d+ seconds?|roughly [\d.e-]+ s")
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


def test_the_set_up_command_prints_what_the_readme_shows(monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = BLOCK.finditer(PAGES[0].read_text(encoding="utf-8"))
    [block] = [each for each in blocks if ".venv/bin/sqlsim" in each[3]]
    assert shows(block[5], run_commands(block[3].rpartition(".venv/bin/")[2]))


def test_a_result_may_differ_only_in_timings_and_what_it_leaves_out():
    printed = "Built top in 0.31 s by the sql route.\ntea  0.5\ncup  0.4\n"
    assert shows("Built top in 1.20 s by the kernel route.\ntea  0.5\n...\n", printed)
    assert not shows(printed.replace("0.4", "0.3"), printed)
    assert not shows("", printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_print_what_it_shows(page, tmp_path, monkeypatch, pytestconfig):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}

    def with_its_result(block):
        skipped, language, code, _, shown = block.groups("")
        if skipped or ("from implicit" in code and not find_spec("implicit")):
            return block[0]
        printed = run(language, code, text[: block.start(3)], page, names)
        if shows(shown, printed):
            return block[0]
        return f"```{language}\n{code}```" + f"\n\n```text\n{printed}```" * bool(printed)

    right = BLOCK.sub(with_its_result, text)
    if pytestconfig.getoption("rewrite_docs"):
        page.write_text(right, encoding="utf-8")
    assert page.read_text(encoding="utf-8") == right, "see --rewrite-docs"


def test_the_docs_links_lead_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall(r"(?m)^#+ (.*)", prose_of(target)) if anchor else [""]
            anchors = [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings]
            assert anchor in anchors, f"{page.name}: {path}#{anchor}"


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def shows(shown, printed):
    leeway = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(
        TIMING.sub("", shown), TIMING.sub("", printed), leeway
    )


def run(language, code, before, page, names):
    """What a block prints."""
    if language == "sh":
        return run_commands(code)
    if language == "sql":
        made = [name for name in DATABASE.findall(before) if Path(name).exists()]
        assert made, f"no database to run this on:\n{code}"
        return run_sql(made[-1], code)
    with redirect_stdout(io.StringIO()) as printed:
        # The padding gives a traceback the page's own line numbers.
        exec(compile("\n" * before.count("\n") + code, page, "exec"), names)
    return printed.getvalue()


def run_commands(code):
    printed = ""
    for line in code.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words[:1] == ["sqlsim"] and not {"|", "<", "&&"} & set(words):
            words, file = (words[:-2], words[-1]) if words[-2] == ">" else (words, None)
            result = CliRunner().invoke(main, words[1:], catch_exceptions=False)
            assert result.exit_code == 0, f"{line}\n{result.output}"
            if file:
                Path(file).write_text(result.stdout, encoding="utf-8")
            printed += result.stderr if file else result.output
        elif words:
            if "sqlite3" in words and not shutil.which("sqlite3"):
                pytest.skip("needs the sqlite3 shell")
            printed += subprocess.check_output(["bash", "-o", "pipefail", "-c", line], text=True)
    return printed


def run_sql(file, code):
    """Each query's rows as a table."""
    connection = duckdb.connect(file) if file.endswith(".duckdb") else sqlite3.connect(file)
    tables = []
    with closing(connection):
        for statement in filter(str.strip, code.split(";\n")):
            cursor = connection.execute(statement)
            if cursor.description:
                columns = [name for name, *_ in cursor.description]
                tables.append(f"{sqlsim.Rows(columns, cursor.fetchall())}\n")
        connection.commit()
    return "\n".join(tables)
