"""The project as it is shipped: its wheel, its git URL, a generated page and the stored format."""

import gzip
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import sqlsim
from tests import reference
from tests.cases import TEXTBOOK

ROOT = Path(__file__).parent.parent
RELEASED = sorted((ROOT / "tests" / "released").glob("format-*"))


@pytest.mark.parametrize("maker", ["metric_reference.py", "api_reference.py"])
def test_a_reference_is_up_to_date(maker):
    script = runpy.run_path(ROOT / "docs" / maker)
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), f"run docs/{maker}"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_outside_the_checkout(tmp_path, origin):
    if origin == "wheel":
        # By way of the sdist, as a release is made.
        build = [sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, ROOT]
        subprocess.run(build, check=True, capture_output=True)
        [package] = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--target", tmp_path / "site", package], check=True, capture_output=True)

    def run(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment)

    where = run("-c", "from sqlsim.query.renderer import ROOT; print(ROOT)")
    assert Path(where.decode().strip()) == tmp_path / "site" / "sqlsim"
    (tmp_path / "ratings.csv").write_text("\n".join(",".join(map(str, row)) for row in TEXTBOOK))
    run("-m", "sqlsim", "load", "ratings.csv", "--db", "films.db")
    question = ["neighbours", "films.db", "--user", "1", "--metric", "pearson", "--format", "json"]
    assert json.loads(run("-m", "sqlsim", *question))[0] == {"id": 4, "score": 1, "overlap": 2}


@pytest.mark.parametrize("file", RELEASED, ids=lambda file: file.name)
def test_a_database_of_each_released_format_opens_whole(tmp_path, file):
    copy = tmp_path / file.stem
    copy.write_bytes(gzip.decompress(file.read_bytes()))

    def check(rows):
        lists = reference.neighbours(rows, "pearson", "users", k=2, shrinkage=2)
        for user, wanted in lists.items():
            assert top.neighbours(user, k=2) == [pytest.approx(each) for each in wanted]

    with sqlsim.connect(copy) as ratings:
        assert ratings.inspect().ratings == len(TEXTBOOK)
        assert [each.name for each in ratings.status()] == [
            "lists",
            "similar_items",
            "similar_users",
            "user_shrunk",
        ]
        top = ratings.stored("similar_users")
        assert not top.is_stale()
        check(TEXTBOOK)
        assert ratings.stored("similar_items").recommend(1)[0].item == 104
        ratings.add([(3, 102, 1.0)])
        top.refresh()
        check([*TEXTBOOK, (3, 102, 1.0)])
