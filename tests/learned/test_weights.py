"""The stored weights, against linear algebra done the dense way."""

from contextlib import closing

import numpy as np
import pytest

import sqlsim
from sqlsim.models.learned import native_sums, sums, weights
from tests.databases import SQLite
from tests.learned.shoppers import EXACT, bare, dense, ease, history

LINKS = "SELECT id, neighbour_id, score, overlap, rank FROM {} ORDER BY id, rank"


def as_matrix(links, size):
    matrix = np.zeros((size, size))
    for source, target, score, *_ in links:
        matrix[source, target] = score
    return matrix


def test_with_every_candidate_and_no_cuts_it_has_the_positive_weights_of_ease(database):
    rows = bare(history(users=40, items=24, each=4))
    matrix = dense(rows)
    assert (matrix.T @ matrix == 0).any()  # items that share no user have a weight too
    ratings = database.ratings(rows)
    for route in database.routes:
        ratings.recommender(**EXACT, penalty=3, damping=0).build("picks", route=route)
        stored = as_matrix(database.rows(LINKS.format("picks")), 24)
        assert stored == pytest.approx(ease(matrix, 3).clip(0), abs=1e-11)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("route", ["kernel", "sql"])
def test_each_item_is_regressed_on_its_nearest(shop, route, seed, monkeypatch):
    monkeypatch.setattr(weights, "CELLS_HELD", 300)  # so that there are many batches
    monkeypatch.setattr("sqlsim.build.solvers.VOTERS_AT_ONCE", 7)
    rows = bare(history(users=60, items=40, each=6, seed=seed))
    settings = {"penalty": 2, "relative_penalty": 0.5, "sharpness": 1.5, "candidates": 8, "k": 5}
    shop(rows).recommender(**settings).build("picks", route=route)

    has = dense(rows)
    counts, overlaps = has.sum(axis=0), has.T @ has
    values = has / has.sum(axis=1, keepdims=True) ** 0.2
    values /= np.sqrt((values**2).sum() / has.sum())
    wanted = np.zeros((40, 40))
    for target in range(40):
        nearness = (values.T @ values[:, target] / (counts + 20) ** 0.8).round(12)
        others = [i for i in range(40) if i != target and overlaps[i, target]]
        others.sort(key=lambda i: (-nearness[i], -overlaps[i, target], i))
        near = others[: min(8, int(counts[target]) + 1)]
        penalties = np.diag(np.sqrt(2 + 0.5 * (values[:, near] ** 2).sum(axis=0)))
        aim = np.append(values[:, target], np.zeros(len(near)))
        fitted = np.linalg.lstsq(np.vstack([values[:, near], penalties]), aim, rcond=None)[0]
        wanted[near, target] = fitted.clip(0) ** 1.5

    links = shop.rows(LINKS.format("picks"))
    for source in range(40):
        own = [link for link in links if link[0] == source]
        best = np.sort(wanted[source][wanted[source] > 0])[::-1][:5]
        assert [link[2] for link in own] == pytest.approx(list(best), abs=1e-11)
        for place, (_, target, score, overlap, rank) in enumerate(own, 1):
            assert score == pytest.approx(wanted[source, target], abs=1e-11)
            assert (overlap, rank) == (overlaps[source, target], place)


@pytest.mark.parametrize("columns", [2, 4], ids=["pairs", "ratings and times"])
def test_engines_and_routes_choose_and_learn_alike(database, columns):
    rows = history(users=300, items=60, each=9)
    rows = [(f"u{user}", f"{'aB'[item % 2]}{item}", *rest)[:columns] for user, item, *rest in rows]

    def built(application, rows, route):
        picks = application.ratings(rows).recommender().build("picks", route=route)
        links = sorted(application.rows(LINKS.format("picks")))
        return picks.parameters, links, [each[:2] for each in picks.recommend("u7", n=60)]

    with closing(SQLite(None)) as other:
        settings, links, listed = built(other, rows[::-1], "sql")
    for route in database.routes[:2]:
        found = built(database, rows, route)
        assert found[0] == settings
        assert [link[:2] + link[3:] for link in found[1]] == [link[:2] + link[3:] for link in links]
        assert [link[2] for link in found[1]] == pytest.approx([link[2] for link in links], 1e-9)
        assert found[2] == [(item, pytest.approx(score, 1e-9)) for item, score in listed]


def test_near_copies_of_an_item_share_one_vote(shop):
    copies = [f"bag{n}" for n in range(10)]
    rows = [(user, item) for user in range(50) for item in [*copies, "strap"]]
    rows += [(user, item) for user in range(50, 100) for item in ["teapot", "tea"]]
    picks = shop(rows).recommender(penalty=1, relative_penalty=0, sharpness=1).build("picks")
    scores = {each.item: each.score for each in picks.recommend(basket=[*copies, "teapot"], n=2)}
    assert scores == pytest.approx({"strap": 1, "tea": 1}, abs=0.02)


def test_equal_weights_are_in_the_order_of_their_ids(database):
    rows = [(user, item) for user in range(3) for item in ["b", "Z", "a", "é"]]
    database.ratings(rows).recommender().build("picks")
    listed = database.rows("SELECT neighbour_id FROM picks WHERE id = 'b' ORDER BY rank")
    assert listed == [("Z",), ("a",), ("é",)]


def test_every_candidate_is_refused_for_a_large_catalogue(shop):
    ratings = shop([(item % 7, item) for item in range(1001)])
    with pytest.raises(sqlsim.Error, match="up to 1,000 items, and there are 1,001"):
        ratings.recommender(candidates="all").build("picks")


@pytest.mark.parametrize("engine", ["spark"])
def test_spark_collects_no_rows_and_leaves_no_scratch(database, monkeypatch):
    from sqlsim.engines.spark import Spark

    ratings, execute, sizes = database.ratings(history(200, 60, each=8)), Spark._execute, []

    def counted(self, connection, sql, values):
        rows = execute(self, connection, sql, values)
        if not str(sql).startswith(("SHOW", "DESCRIBE")):
            sizes.append(len(rows))
        return rows

    monkeypatch.setattr(Spark, "_execute", counted)
    ratings.recommender().build("picks")
    assert max(sizes) == 1
    tables = {name for _, name, _ in database.rows("SHOW TABLES")}
    beside = {f"sqlsim_{kind}_picks" for kind in ("items", "settings", "links", "signals")}
    assert tables == {database.table, "picks", *beside}


@pytest.mark.parametrize("loops", [sums, native_sums], ids=["numpy", "native"])
def test_systems_of_every_width_are_solved_one_after_another(loops):
    draw, lengths = np.random.default_rng(0), np.array([37, 1, 2, 36, 5, 8, 33, 4])
    has = (draw.random((8, 37, 20)) < 0.3) * (np.arange(37) < lengths[:, None])[..., None] * 1.0
    grams, sides = has @ has.transpose(0, 2, 1), has[..., 0].copy()
    loops.solve(np.ascontiguousarray(grams[:, *np.tril_indices(37)]), lengths, 0.01, 0.5, sides)
    systems = grams + np.eye(37) * (0.01 + 0.5 * grams)
    assert np.einsum("sij,sj->si", systems, sides) == pytest.approx(has[..., 0], abs=1e-12)
