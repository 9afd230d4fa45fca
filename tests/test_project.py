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
from tests.embedding.shops import Shop, right_list, right_table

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

    where = run("-c", "from sqlsim.query.templates import ROOT; print(ROOT)")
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
        later = {"picked", "picks"} if not file.name.startswith("format-3") else set()
        assert [each.name for each in ratings.status() if each.name not in later] == [
            "lists",
            "similar_items",
            "similar_users",
            "user_shrunk",
        ]
        top = ratings.stored("similar_users")
        assert not top.is_stale()
        check(TEXTBOOK)
        assert ratings.stored("similar_items").recommend(1)[0].item == 104
        if later:
            assert not any(each.stale or each.problem for each in ratings.status())
            assert [each.item for each in ratings.stored("picks").recommend(1, 2)] == [104, 106]
        ratings.add([(3, 102, 1.0)])
        top.refresh()
        check([*TEXTBOOK, (3, 102, 1.0)])


@pytest.mark.parametrize("file", sorted(RELEASED[0].parent.glob("routes-*")), ids=lambda f: f.name)
@pytest.mark.parametrize("route", ["kernel", "sql", "database"])
def test_a_released_table_of_each_route_answers_and_refreshes(tmp_path, file, route):
    """These were built by 0.1.0, from an application's own table that has a key."""
    shop = Shop("duckdb" if "duckdb" in file.name else "sqlite", tmp_path)
    shop.path.write_bytes(gzip.decompress(file.read_bytes()))
    top = sqlsim.connect(shop.connection).stored(f"by_{route}")
    assert not top.is_stale()
    assert top.neighbours(101) == right_list(TEXTBOOK, "cosine", "items", 101, norms="whole")
    listed, popular = top.recommend(1), top.recommend(99)
    assert top.refresh().rows_written == 21  # it gains its companions
    assert (top.recommend(1), top.recommend(99)) == (listed, popular)
    assert (listed[0].item, popular[0].item) == (104, 101)  # 3 like each, and 101 sorts first
    shop.insert("reviews", [(3, 102, 1.0)])
    top.refresh()
    right = right_table([*TEXTBOOK, (3, 102, 1.0)], "cosine", norms="whole")
    assert shop.stored(f"by_{route}") == right
    shop.close()


@pytest.mark.parametrize("file", sorted(RELEASED[0].parent.glob("signals-*")), ids=lambda f: f.name)
def test_a_released_database_with_kinds_and_attributes_gives_the_lists_that_it_stored(
    tmp_path, file
):
    shop = Shop("duckdb" if "duckdb" in file.name else "sqlite", tmp_path)
    shop.path.write_bytes(gzip.decompress(file.read_bytes()))
    events = sqlsim.connect(shop.connection)
    assert [(each.stale, each.problem) for each in events.status()] == [(False, None)] * 3
    picks = events.stored("picks")
    listed = [(user, *each[:2]) for user in range(1, 6) for each in picks.recommend(user, 3)]
    stored = shop.rows("SELECT user_id, item_id, score FROM picked ORDER BY user_id, rank")
    assert listed == [pytest.approx(row) for row in stored]
    assert picks.neighbours(108)[0].id == events.stored("alike").neighbours(108)[0].id == 101
    shop.close()
