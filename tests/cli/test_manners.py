"""Help, mistakes, pipes, terminals and signals."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import get_type_hints

import click
import pytest

import sqlsim
from sqlsim.cli import main
from sqlsim.reading import Options
from tests.cli.conftest import ROOT

SQLSIM = [sys.executable, "-m", "sqlsim"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
COMMANDS = {name: each for name, each in main.commands.items() if not isinstance(each, click.Group)}
COMMANDS |= {f"plot {name}": each for name, each in main.commands["plot"].commands.items()}

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_is_documented(run, name):
    assert re.search(rf"Example:\n.*sqlsim {name}", run(f"{name} --help").stdout)
    assert f"| `{name}" in (ROOT / "docs" / "cli.md").read_text(encoding="utf-8")


def test_the_help_has_each_command_in_one_group(run):
    groups = run("--help").stdout.partition("Show this message and exit.")[2]
    assert sorted(re.findall(r"(?m)^  ([a-z-]+)  ", groups)) == sorted(main.commands)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_option_is_described(name):
    for option in COMMANDS[name].params:
        if isinstance(option, click.Option) and not option.hidden:
            assert len(option.help.partition("[default")[0].split()) > 1, option.opts


def test_the_recommender_is_offered_only_to_commands_that_take_it():
    helps = {
        name: option.help
        for name, each in COMMANDS.items()
        for option in each.params
        if "--metric" in option.opts and "recommender" in option.help
    }
    assert set(helps) == {"recommend", "audience", "build", "evaluate", "plot evaluation"}
    by_default = {name for name, help in helps.items() if "[default: recommender]" in help}
    assert by_default == {"recommend", "audience"}


def test_the_examples_in_help_run(run):
    run("load examples/films.csv --db films.duckdb")
    last = ("drop", "uninstall")
    for name in sorted(COMMANDS, key=lambda name: (name != "load", name != "build", name in last)):
        for line in COMMANDS[name].example.replace("\\\n", "").splitlines():
            assert run(re.search(r"sqlsim ([^)]*)", line)[1]).output


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("neighbours book.csv", 2, "--user ID or --item ID"),
        ("neighbours book.csv --user 1 --item 101", 2, "not both"),
        ("neighbours book.csv --user 1 -k 0", 2, "-k"),
        ("neighbours book.csv --user 1 --table t", 2, "--table is for a database"),
        ("neighbours book.csv --user 1 -p shrinkage", 2, "NAME=VALUE"),
        ("recommend book.csv --user 1 --into lists", 2, "go with --all"),
        ("predict book.csv --user 1", 2, "--pairs"),
        ("neighbours boook.csv --user 1", 1, "Did you mean 'book.csv'"),
        ("neighbours missing.db --user 1", 1, "no file"),
        ("neighbours book.csv --user 9", 1, "no ratings"),
        ("neighbours book.csv --user 1 -m pearsn", 1, "Did you mean 'pearson'"),
        ("neighbours book.csv --user 1 --shrinkage lots", 1, "shrinkage must be"),
        ("neighbours book.csv --user 1 --labels missing.csv", 1, "no file"),
        ("neighbours book.csv --user 1 -o book.csv", 1, "input"),
        ("neighbours book.csv --user 1 -o missing/out.csv", 1, "Cannot write"),
        ("build book.csv top", 1, "sqlsim load book.csv --db"),
        ("plot heatmap book.csv -o out.txt", 1, ".png"),
        ("load titles.csv", 1, "Pass --user-column. If it is a matrix"),
        ("load plays.csv", 1, "--rating-column plays, or --no-rating"),
    ],
)
def test_mistakes_get_a_message(run, folder, line, status, message):
    Path("plays.csv").write_text("user,item,plays\n1,2,3\n")
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    result = run(line, status)
    assert message in result.stderr
    assert result.stdout == ""
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


def test_an_unknown_source_names_the_flags(run):
    with closing(sqlite3.connect("shop.db")) as shop:
        shop.execute("CREATE TABLE reviews (who, what)")
    assert "with --table or --query" in run("inspect shop.db", 1).stderr
    assert "--user-column and --item-column" in run("inspect shop.db --table reviews", 1).stderr


def test_a_second_load_names_the_flag(run, db):
    assert "--if-exists" in run(f"load book.csv --db {db}", 1).stderr
    assert "21 already had one" in run(f"load book.csv {db} --if-exists append").stdout


def test_a_password_is_never_printed(run):
    assert "hunter2" not in run("status book.db postgresql://ann:hunter2@localhost/shop", 2).output


def test_completion(run, monkeypatch, capsys):
    assert "_SQLSIM_COMPLETE" in run("completion zsh").stdout
    monkeypatch.setenv("_SQLSIM_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "sqlsim neighbours book.csv --metric jac")
    monkeypatch.setenv("COMP_CWORD", "4")
    with pytest.raises(SystemExit):
        main(prog_name="sqlsim")
    assert capsys.readouterr().out == "plain,jaccard\n"


def test_starting_imports_no_heavy_library():
    heavy = {"matplotlib", "numba", "numpy", "pandas", "pyarrow", "sqlalchemy", "tqdm"}
    script = f"import sys, sqlsim.cli; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_a_command_does_without_pandas_and_scipy():
    command = [sys.executable, "-X", "importtime", "-m", "sqlsim", "load", "book.csv", "book.db"]
    imported = subprocess.run(command, check=True, **PIPES).stderr
    assert "pyarrow.lib" in imported
    assert not re.search(r" (pandas|scipy)\.", imported)


def test_a_users_own_words_are_not_taken_for_options(run):
    Path("odd.csv").write_text("1,2,or min_overlap=2\n")
    assert "'or min_overlap=2'" in run("neighbours odd.csv --item 2", 1).stderr


def test_each_reading_option_is_a_keyword_a_flag_and_in_the_docs():
    page = (ROOT / "docs" / "loading.md").read_text(encoding="utf-8").partition("## Options")[2]
    keywords, flags = get_type_hints(sqlsim.load), [each.name for each in COMMANDS["load"].params]
    for name, kind in get_type_hints(Options).items():
        assert (keywords[name], name in flags, f"`{name}`" in page) == (kind, True, True)


@posix_only
@pytest.mark.parametrize("line", ["metrics", "export book.csv"])
def test_a_closed_pipe_is_quiet(line):
    with subprocess.Popen([*SQLSIM, *line.split()], **PIPES) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@posix_only
def test_ctrl_c_is_quiet():
    os.mkfifo("slow.csv")
    command = [*SQLSIM, "load", "slow.csv", "--db", "new.db"]
    with subprocess.Popen(command, **PIPES) as process, Path("slow.csv").open("w"):
        process.send_signal(signal.SIGINT)
        assert (process.communicate(), process.returncode) == (("", ""), 130)
    assert not Path("new.db").exists()


@posix_only
def test_long_work_shows_on_a_terminal():
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    pipes = PIPES | {"stdin": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen([*SQLSIM, "load", "-"], **pipes) as process:
        assert b"Reading" in os.read(screen, 100)
        assert "Reading" not in process.communicate("1,2,3\n")[0]
    os.close(screen)
    os.close(terminal)
