"""Through the facade, the kernel does what plain SQL does, and runs only when it should."""

import random
import subprocess
import sys

import duckdb
import pytest

import sqlsim
from sqlsim.compute import placement
from sqlsim.kernel import readiness

assert not readiness.obstacle()  # a kernel that has started is always worth using


def star_rows(size, text=False, seed=0):
    draw = random.Random(seed)
    name = (lambda number: f"n{number}") if text else int
    return [
        (name(draw.randrange(60)), name(int(draw.random() ** 2 * 90)), float(draw.randint(1, 5)))
        for _ in range(size)
    ]


@pytest.fixture
def shop():
    with duckdb.connect() as connection:

        def make(rows, **options):
            kind = "TEXT" if isinstance(rows[0][0], str) else "INTEGER"
            connection.execute(f"CREATE OR REPLACE TABLE r (u {kind}, i {kind}, s DOUBLE)")
            connection.execute(f"INSERT INTO r VALUES {str(rows)[1:-1]}")
            return sqlsim.connect(connection, table="r", user="u", item="i", rating="s", **options)

        make.rows = lambda table: connection.sql(f"FROM {table} ORDER BY 1, rank").fetchall()
        yield make


@pytest.fixture
def both_ways(monkeypatch):
    def agree(work):
        monkeypatch.setattr(placement, "FEW_RATINGS", 10**9)
        plain = work()
        monkeypatch.setattr(placement, "FEW_RATINGS", 0)
        assert work() == [pytest.approx(tuple(row), abs=1e-9) for row in plain]
        return plain

    return agree


@pytest.mark.parametrize(
    ("metric", "of", "text", "options"),
    [
        (None, "items", False, {}),
        ("cooccurrence", "items", True, {"n": 3, "exclude": ["n0", "n2"], "liked": 1}),
        ("pearson", "users", True, {"n": 500, "repeats": True}),
        ("jaccard", "users", False, {"among": range(0, 90, 3)}),
    ],
)
def test_lists_for_everyone(shop, both_ways, metric, of, text, options):
    top = shop(star_rows(1500, text)).similarity(metric, of=of).build("top", k=30)
    assert (
        len(both_ways(lambda: top.recommend_all("lists", **options) and shop.rows("lists"))) > 150
    )


@pytest.mark.parametrize("options", [{"among": []}, {"liked": 6}])
def test_lists_with_nothing_to_offer(shop, both_ways, options):
    top = shop(star_rows(300, text=True)).similarity().build("top")
    assert both_ways(lambda: top.recommend_all("lists", **options) or shop.rows("lists")) == []


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(("of", "method"), [("items", "baseline"), ("users", "z_score")])
def test_many_predictions(shop, both_ways, of, method, stored):
    pairs = [(user, item) for user in range(55, 62) for item in range(95)] + [("none", 1)]

    def predict():
        similarity = shop(star_rows(1500)).similarity("cosine", of=of)
        similarity = similarity.build("top", k=20) if stored else similarity
        return list(map(tuple, similarity.predict_many(pairs, k=4, method=method)))

    assert {support for _, support, *_ in both_ways(predict)} >= {0, 4}


def test_evaluation(shop, both_ways):
    ratings = shop(star_rows(1500))
    both_ways(lambda: list(map(tuple, ratings.evaluate(folds=2))))


@pytest.mark.parametrize(
    "value",
    ["ln(CASE WHEN rating > 2 THEN rating - 2 END)", "rating * rater_mean / sqrt(entity_total)"],
)
def test_a_metric_of_ones_own(shop, tmp_path, value):
    path = tmp_path / "mine.sql"
    path.write_text(
        f"-- Mine.\nSELECT {value} AS value FROM ratings;\n"
        "SELECT sum(CASE WHEN x > y THEN x END) / x_count + y_squares / raters AS score FROM pairs;"
    )
    mine = shop(star_rows(600), max_per_user=8).similarity(path)
    for route in ("sql", "kernel"):
        assert mine.build(f"by_{route}", route=route).report.route == route
    assert len(shop.rows("by_sql")) > 100
    assert shop.rows("by_kernel") == [pytest.approx(row) for row in shop.rows("by_sql")]


@pytest.mark.parametrize("first", [0, -70, 2**31 - 50])
def test_big_integer_ids_stay_so_and_a_refresh_sees_one_that_outgrows_four_bytes(first):
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE ratings (user_id BIGINT, item_id BIGINT, rating DOUBLE)")
        rows = [(first + user, first + item // 2, stars) for user, item, stars in star_rows(900)]
        connection.execute(f"INSERT INTO ratings VALUES {str(rows)[1:-1]}")
        items = sqlsim.connect(connection).similarity("cosine")
        top = items.build("top", k=5, route="kernel")
        connection.execute(f"INSERT INTO ratings VALUES ({first}, {2**40}, 3)")
        assert top.is_stale()
        assert top.refresh().changed == 1
        items.build("plain", k=5, route="database")
        ours, plain = (
            connection.sql(f"FROM {name} ORDER BY id, rank") for name in ("top", "plain")
        )
        assert ours.types == plain.types
        assert ours.fetchall() == [pytest.approx(row, rel=0, abs=1e-9) for row in plain.fetchall()]


def test_the_report_says_when_the_kernel_could_not_serve(shop, tmp_path):
    (tmp_path / "centred.sql").write_text(
        "SELECT value - avg(value) OVER (PARTITION BY id, neighbour_id) AS value FROM overlap;"
        "SELECT sum(x * y) AS score FROM pairs"
    )
    items = shop(star_rows(100)).similarity(tmp_path / "centred.sql")
    assert items.build("top", route="kernel").report.route == "sql"


def test_without_the_extra(shop, monkeypatch):
    items = shop(star_rows(6000)).similarity("cosine")
    top = items.build("top")
    assert top.report.route == "kernel"
    monkeypatch.setattr(readiness, "start_seconds", lambda: float("inf"))
    monkeypatch.setattr(readiness, "obstacle", lambda: "Numba is not installed")
    assert items.build("plain").report.route == "sql"
    with pytest.raises(sqlsim.Error, match="fast extra"):
        items.build("top", route="kernel")


def test_a_small_job_never_imports_numba():
    script = """
import sys, sqlsim
rows = [(user, (user + step * step) % 900, 3.0) for user in range(500) for step in range(8)]
top = sqlsim.load(rows).similarity("cosine").build("top", k=5)
top.recommend_all("lists")
print(top.report.route, "numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "sql",
        "False",
    ]
