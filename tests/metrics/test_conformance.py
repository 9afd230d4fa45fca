"""Every metric, axis, engine and route gives the reference's answer, on plain and awkward data."""

import random

import pytest

import sqlsim
from tests import reference
from tests.cases import random_ratings, without_ratings

K = 3
STARS = random_ratings(seed=1)
TEXT_IDS = ["007", "7", "7.0", "O'Brien", 'say "hi"', "a b", "A", "a", "é", "%s", ":x", "NULL"]

both_axes = pytest.mark.parametrize("of", ["users", "items"])


def every(settings):
    ids = map(reference.label, settings)
    return pytest.mark.parametrize(("metric", "params"), settings, ids=ids)


def close(score):
    return pytest.approx(score, rel=1e-9, abs=1e-9)


def all_pairs(rows):
    """Rows of (id, neighbour_id, score, overlap) in the form that the reference gives."""
    found = {(a, b): (score, n) for a, b, score, n in rows}
    assert len(found) == len(rows), "a pair came twice"
    return found


def expected_pairs(rows, metric, of, params):
    scores = reference.scores(rows, metric, of, **params)
    return {pair: (close(score), n) for pair, (score, n) in scores.items()}


def build(database, similarity, k, route):
    """The rows of a table built by this route, as (id, neighbour_id, score, overlap, rank)."""
    table = database.name()
    similarity.build(table, k=k, route=route)
    return database.rows(f"SELECT id, neighbour_id, score, overlap, rank FROM {table}")


def check_live(similarity, lists, entity):
    """One entity's whole list, and its score against its last neighbour and against a stranger."""
    found = [(n.id, n.score, n.overlap) for n in similarity.neighbours(entity, k=None)]
    assert found == [(other, close(score), n) for other, score, n in lists[entity]]
    for other, score, _ in lists[entity][-1:]:
        assert similarity.between(entity, other) == close(score)
    strangers = lists.keys() - {entity} - {other for other, _, _ in lists[entity]}
    for other in sorted(strangers)[:1]:
        assert similarity.between(entity, other) is None


def check_every_route(database, rows, metric, of, params, **table):
    similarity = database.ratings(rows, **table).similarity(metric, of=of, **params)
    pairs = expected_pairs(rows, metric, of, params)
    assert pairs
    assert all_pairs(database.rows(similarity.sql())) == pairs

    view = database.name()
    similarity.create_view(view)
    assert all_pairs(database.rows(f"SELECT id, neighbour_id, score, overlap FROM {view}")) == pairs

    lists = reference.neighbours(rows, metric, of, **params)
    check_live(similarity, lists, random.Random(metric).choice(sorted({a for a, _ in pairs})))

    top = {
        (entity, rank): (other, close(score), n)
        for entity, found in lists.items()
        for rank, (other, score, n) in enumerate(found[:K], start=1)
    }
    for route in database.routes:
        stored = build(database, similarity, K, route)
        assert len(stored) == len(top), route
        assert {(a, rank): (b, score, n) for a, b, score, n, rank in stored} == top, route


@both_axes
@every(reference.SETTINGS)
def test_every_route_agrees_with_the_reference(database, metric, params, of):
    # A unique key lets the query skip merging repeats, so each axis takes one of the two forms.
    check_every_route(database, STARS, metric, of, params, unique=of == "items")


@every([(metric, {}) for metric in reference.METRICS if metric not in reference.NEED_RATINGS])
def test_purchases_count_once_each(database, metric, params):
    purchases = without_ratings(STARS + STARS[::3])
    check_every_route(database, purchases, metric, "items", params)


@both_axes
@pytest.mark.parametrize("metric", ["pearson", "rp3beta"])
def test_text_ids_stay_distinct(database, metric, of):
    rows = [(TEXT_IDS[user], TEXT_IDS[item - 101], rating) for user, item, rating in STARS]
    check_every_route(database, rows, metric, of, {})


@pytest.mark.parametrize("columns", [3, 4], ids=["mean", "latest"])
@pytest.mark.parametrize("metric", ["adjusted_cosine", "bm25", "loglikelihood", "spearman"])
def test_repeats_are_merged_and_nulls_left_out(database, metric, columns):
    rows = STARS + random_ratings(seed=2)
    random.Random(3).shuffle(rows)
    rows += [(None, 101, 4.0), (1, None, 4.0), (*STARS[0][:2], None), (99, 199, None)]
    timed = [(*row, time)[:columns] for time, row in enumerate(rows)]
    random.Random(4).shuffle(timed)
    check_every_route(database, timed, metric, "users", {})


@pytest.mark.parametrize(("of", "params"), [("items", {}), ("users", {"within": 3})])
def test_order_holds_with_ties_and_repeats(database, of, params):
    rng = random.Random(5)
    rows = [(*row, rng.randrange(9)) for row in STARS + STARS[::4]] + [(1, 199, 1.0, None)]
    rng.shuffle(rows)
    check_every_route(database, rows, "follows", of, params)


AWKWARD_VALUES = {
    "tenths": [0.1, 0.2, 0.3, 0.4],
    "nearly-constant": [0.7] * 5 + [0.1],
    "constant": [0.7],
    "zeros": [0.0, 0.0, 0.0, 1.0, 2.0],
    "negatives": [-10.0, -2.5, -0.1, 0.0, 0.1, 2.5],
    "play-counts": [1, 2, 349_999, 350_000],
    "large-offset": [1e9 + quarters / 4 for quarters in range(5)],
    "huge": [1e90, 2e90, 3e90, 7e90],
    "tiny": [1e-90, 2e-90, 3e-90, 7e-90],
}
ARITHMETIC = [
    *((metric, {}) for metric in sorted(reference.NEED_RATINGS | reference.REFUSE_NEGATIVES)),
    ("pearson", {"weighted": True}),
    ("cosine", {}),
    ("adjusted_cosine", {"subtract": "item_mean", "norms": "whole"}),
    ("asymmetric_cosine", {"alpha": 0.7, "damping": 0.5}),
]


@pytest.mark.parametrize("kind", AWKWARD_VALUES)
@every(ARITHMETIC)
def test_awkward_values_lose_no_accuracy(database, metric, params, kind):
    values = AWKWARD_VALUES[kind]
    if metric in reference.REFUSE_NEGATIVES:
        values = [abs(value) for value in values]
    rng = random.Random(f"{metric} {params} {kind}")
    rows, of = random_ratings(rng.random(), values), rng.choice(["users", "items"])
    ratings = database.ratings(rows, rating_type="INTEGER" if kind == "play-counts" else "DOUBLE")
    similarity = ratings.similarity(metric, of=of, **params)
    pairs = expected_pairs(rows, metric, of, params)

    assert all_pairs(database.rows(similarity.sql())) == pairs
    stored = build(database, similarity, len(rows), rng.choice(list(database.routes)))
    assert all_pairs([row[:4] for row in stored]) == pairs


@pytest.mark.parametrize("metric", sorted(reference.NEED_RATINGS))
def test_a_metric_of_ratings_refuses_purchases(database, metric):
    purchases = database.ratings(without_ratings(STARS))
    with pytest.raises(sqlsim.Error, match="jaccard"):
        purchases.similarity(metric, of="items")


@pytest.mark.parametrize("metric", sorted(reference.UNBOUNDED))
def test_an_unbounded_metric_refuses_weighting(database, metric):
    ratings = database.ratings(STARS)
    with pytest.raises(sqlsim.Error, match="weighted"):
        ratings.similarity(metric, of="items", weighted=True)


@pytest.mark.parametrize("metric", sorted(reference.REFUSE_NEGATIVES))
def test_a_metric_of_counts_refuses_negative_values(database, metric):
    ratings = database.ratings([*STARS, (99, 101, -1.0)])
    with pytest.raises(sqlsim.Error, match="negative"):
        ratings.similarity(metric, of="items").neighbours(101)
