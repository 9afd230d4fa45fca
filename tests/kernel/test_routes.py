"""Through the facade, the kernel does what plain SQL does, and runs only when it should."""

import os
import random
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import ExitStack
from itertools import permutations
from unittest.mock import patch

import duckdb
import pytest

import sqlsim
from sqlsim.kernel import readiness, rowwise
from sqlsim.kernel.polling import poll
from sqlsim.kernel.voting import recommend
from sqlsim.routes import choosing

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
            return sqlsim.connect(
                connection, table="r", user="u", item="i", **{"rating": "s"} | options
            )

        make.rows = lambda table: connection.sql(f"FROM {table} ORDER BY 1, rank").fetchall()
        yield make


@pytest.fixture
def prefer(monkeypatch):
    assert not readiness.obstacle()  # which starts it, so that small jobs take it too

    def choose(route):
        monkeypatch.setattr(choosing, "FEW_RATINGS", 0 if route == "kernel" else 10**9)

    return choose


@pytest.fixture
def both_ways(prefer):
    def agree(work, *native):
        """Each of the `native` functions must run the second time, and only then."""
        results = {}
        for route in ("sql", "kernel"):
            prefer(route)
            with ExitStack() as stack:
                spies = [
                    stack.enter_context(patch(f"{f.__module__}.{f.__name__}", wraps=f))
                    for f in native
                ]
                results[route] = work()
            assert {spy.called for spy in spies} == {route == "kernel"}
        assert results["kernel"] == [pytest.approx(tuple(row), abs=1e-9) for row in results["sql"]]
        return results["sql"]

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
    lists = both_ways(
        lambda: top.recommend_all("lists", **options) and shop.rows("lists"), recommend
    )
    assert len(lists) > 150


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("model", ["recommender", "items", "users"])
def test_lists_with_boosts_families_and_barred_pairs(shop, both_ways, model, text):
    ratings, draw = shop(star_rows(1500, text)), random.Random(3)
    name = (lambda number: f"n{number}") if text else int
    ids = [name(number) for number in (*range(90), 2**40)]  # one is too large for the column
    unbuilt = (
        ratings.recommender() if model == "recommender" else ratings.similarity("jaccard", model)
    )
    top = unbuilt.build("top")
    members = [(id, draw.randrange(40)) for id in ids[10:] + ids[::3]]  # some are in two families
    options = {
        "boost": {id: draw.choice([0, 0.5, 3]) for id in ids[::2]},
        "one_per": f"SELECT * FROM (VALUES {str(members)[1:-1]})",
        "exclude_pairs": [(draw.choice(ids), draw.choice(ids)) for _ in range(900)],
    }
    for given in (options, *({role: options[role]} for role in options)):
        lists = both_ways(
            lambda given=given: top.recommend_all("lists", 5, **given) and shop.rows("lists"),
            recommend,
        )
        assert lists != [pytest.approx(tuple(row)) for row in top.recommend_all(n=5)]


@pytest.mark.parametrize("time", [False, "s"])
def test_lists_that_may_repeat(shop, both_ways, time):
    picks = shop(star_rows(1500, text=True), rating=None, time=time).recommender().build("picks")
    lists = both_ways(
        lambda: picks.recommend_all("lists", 4, repeats=True) and shop.rows("lists"), recommend
    )
    alone = [
        each
        for user in sorted({row[0] for row in lists})
        for each in picks.recommend(user, 4, repeats=True)
    ]
    assert [row[1] for row in lists] == [each.item for each in alone]
    assert any(row[1] == row[4] for row in lists)  # an item that is its own reason


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("support", [0, 0.1, 0.3, 1])
def test_rules(shop, both_ways, text, support):
    rows = star_rows(1500, text)
    has = defaultdict(set)
    for user, item, _ in rows:
        has[item].add(user)
    found = both_ways(lambda: shop(rows).rules(min_support=support), rowwise.top)
    shared = {(a, b): len(has[a] & has[b]) for a, b in permutations(has, 2)}
    assert {row[:2]: row[2] for row in found} == {
        pair: users for pair, users in shared.items() if users >= max(support * 60, 1)
    }


@pytest.mark.parametrize("options", [{"among": []}, {"liked": 6}])
def test_lists_with_nothing_to_offer(shop, both_ways, options):
    top = shop(star_rows(300, text=True)).similarity().build("top")
    assert (
        both_ways(lambda: top.recommend_all("lists", **options) or shop.rows("lists"), recommend)
        == []
    )


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(("of", "method"), [("items", "baseline"), ("users", "z_score")])
def test_many_predictions(shop, both_ways, of, method, stored):
    pairs = [(user, item) for user in range(55, 62) for item in range(95)] + [("none", 1)]

    def predict():
        similarity = shop(star_rows(1500)).similarity("cosine", of=of)
        similarity = similarity.build("top", k=20) if stored else similarity
        return list(map(tuple, similarity.predict_many(pairs, k=4, method=method)))

    assert {support for _, support, *_ in both_ways(predict, poll)} >= {0, 4}


def test_evaluation(shop, both_ways):
    ratings = shop(star_rows(1500))
    both_ways(lambda: list(map(tuple, ratings.evaluate(folds=2))), poll, recommend)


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


@pytest.mark.parametrize(("of", "text"), [("items", True), ("users", False)])
def test_a_bare_pair_counts_once_however_often_it_comes(shop, of, text):
    rows = star_rows(900, text)
    bought = shop(rows, rating=False, time="s").similarity("cooccurrence", of=of)
    top = bought.build("top", k=100, route="kernel")
    sets = defaultdict(set)
    for user, item, _ in rows:
        sets[item if of == "items" else user].add(user if of == "items" else item)
    shared = {(a, b): len(sets[a] & sets[b]) for a, b in permutations(sets, 2) if sets[a] & sets[b]}
    assert {(a, b): score for a, b, score, *_ in shop.rows("top")} == shared
    buyers = Counter(item for _, item in {row[:2] for row in rows})
    assert {each.item: each.score for each in top.popular(n=100)} == buyers


@pytest.mark.parametrize("of", ["items", "users"])
def test_popular_items_are_those_most_liked(shop, of):
    stars = {row[:2]: row[2] for row in star_rows(900)} | {(0, 0): 40.0}  # a stray
    ratings = shop([(*pair, rating) for pair, rating in stars.items()])
    top = ratings.similarity("adjusted_cosine", of=of).build("top", route="kernel")
    fans = Counter(item for (_, item), rating in stars.items() if rating >= 3)
    best = sorted(fans.items(), key=lambda each: (-each[1], each[0]))[:30]
    assert [(each.item, each.score) for each in top.popular(n=30)] == best


@pytest.mark.parametrize("first", [0, -70, 2**31 - 50])
def test_big_integer_ids_keep_their_type_through_a_refresh(first):
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE ratings (user_id BIGINT, item_id BIGINT, rating DOUBLE)")
        rows = [(first + user, first + item // 2, stars) for user, item, stars in star_rows(900)]
        connection.execute(f"INSERT INTO ratings VALUES {str(rows)[1:-1]}")
        items = sqlsim.connect(connection).similarity("cosine")
        top = items.build("top", k=5, route="kernel")
        connection.execute(f"INSERT INTO ratings VALUES ({first}, {2**40}, 3)")
        assert top.is_stale()
        assert top.refresh().rebuilt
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


@pytest.mark.parametrize("routes", [("sql", "kernel"), ("kernel", "sql")])
@pytest.mark.parametrize(
    ("metric", "text"), [("pearson", False), ("jaccard", True), ("tfidf", True), (None, False)]
)
def test_one_route_refreshes_what_the_other_built(shop, prefer, metric, text, routes):
    rows = [(u, i, s) for (u, i), s in {row[:2]: row[2] for row in star_rows(900, text)}.items()]
    loner, item, other = ("new", "n87", "n88") if text else (99, 87, 88)
    prefer(routes[0])
    items = shop([*rows, (loner, item, 1.0)]).similarity(metric)
    top = items.build("top", k=5)
    shop([*rows, (loner, other, 1.0)])
    prefer(routes[1])
    built, report = top.report, top.refresh()
    assert (built.route, report.route, report.rebuilt) == (*routes, True)
    items.build("fresh", k=5, route="database")
    assert shop.rows("top") == [pytest.approx(row, abs=1e-9) for row in shop.rows("fresh")]


def run(script, **environment):
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, text=True, env=os.environ | environment).splitlines()


BUILD = """
import duckdb, sqlsim, sys
from sqlsim.kernel import readiness
readiness.COMPILING_SECONDS = 0.2  # so that a quick job repays it
db = duckdb.connect()
db.execute(
    "CREATE TABLE ratings AS SELECT range // 4 AS user_id, 'i' || range * range % 97 AS item_id"
    " FROM range({})"
)
items = sqlsim.connect(db).similarity()
report = items.build("top", k=5).report
print(report.route)
"""


@pytest.mark.parametrize(
    ("package", "code", "reason"),
    [
        ("numba", "raise ImportError('needs an older NumPy')", "needs an older NumPy"),
        ("llvmlite", "raise OSError('no shared library')", "no shared library"),
        ("sitecustomize", "import sys; sys.modules['numba'] = None", "not installed"),
    ],
)
def test_a_compiler_that_is_broken_or_missing_leads_to_plain_sql(tmp_path, package, code, reason):
    (tmp_path / f"{package}.py").write_text(code)
    insist = """
print(report.declined)
try:
    items.build("top", route="kernel")
except sqlsim.Error as error:
    print(error)
"""
    path = os.pathsep.join([str(tmp_path), *sys.path])
    route, declined, refusal = run(BUILD.format(60_000) + insist, PYTHONPATH=path)
    assert route == "sql"
    assert reason in declined
    assert reason in refusal


def test_a_compiler_that_breaks_after_its_probe_leads_to_plain_sql(tmp_path):
    probe = "from sqlsim.kernel import readiness; print(readiness.obstacle())"
    assert run(probe, SQLSIM_CACHE_DIR=str(tmp_path)) == ["None"]
    broken = "import sys; sys.modules['numba.core'] = None" + BUILD.format(60_000)
    assert run(broken, SQLSIM_CACHE_DIR=str(tmp_path)) == ["sql"]


def test_a_second_build_of_middle_size_imports_no_compiler_and_no_pandas():
    script = BUILD.format(60_000) + "print({'numba', 'pandas', 'scipy'} & set(sys.modules))"
    assert run(script)[0] == "kernel"
    assert run(script) == ["kernel", "set()"]


def test_a_small_job_never_starts_the_kernel():
    assert run(BUILD.format(4_000) + "print('llvmlite' in sys.modules)") == ["sql", "False"]
