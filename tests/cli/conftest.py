import json
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from sqlsim.cli import main

ROOT = Path(__file__).parents[2]
# The example of Mahout in Action, chapter 2.
BOOK = {
    1: {101: 5.0, 102: 3.0, 103: 2.5},
    2: {101: 2.0, 102: 2.5, 103: 5.0, 104: 2.0},
    3: {101: 2.5, 104: 4.0, 105: 4.5, 107: 5.0},
    4: {101: 5.0, 103: 3.0, 104: 4.5, 106: 4.0},
    5: {101: 4.0, 102: 3.0, 103: 2.0, 104: 4.0, 105: 3.5, 106: 4.0},
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A working folder with book.csv, titles.csv and the example that ships."""
    monkeypatch.chdir(tmp_path)
    rows = [f"{user},{item},{r}\n" for user in BOOK for item, r in BOOK[user].items()]
    Path("book.csv").write_text("".join(rows))
    Path("titles.csv").write_text(
        "id,title\n" + "".join(f"{n},Film {n}\n" for n in range(101, 108))
    )
    Path("examples").mkdir()
    shutil.copy(ROOT / "examples" / "films.csv", "examples")
    return tmp_path


@pytest.fixture
def run():
    def run(line, status=0, input=None):
        result = CliRunner().invoke(main, shlex.split(line), input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def ask(run):
    return lambda line: json.loads(run(f"{line} --format json").stdout)


@pytest.fixture(params=["book.db", "book.duckdb"])
def db(request, run):
    run(f"load book.csv --db {request.param}")
    return request.param
