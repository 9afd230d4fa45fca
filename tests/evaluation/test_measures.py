import random
from math import log2, sqrt
from statistics import fmean

import duckdb
import pytest

import sqlsim


def tastes(seed=0):
    """Two groups of users, each mostly rating, and liking, its own half of the items."""
    rng = random.Random(seed)
    return [
        (user, item, rng.choice([4, 5] if user % 2 == item % 2 else [1, 2]), rng.randrange(10**9))
        for user in range(40)
        for item in range(30)
        if rng.random() < (0.7 if user % 2 == item % 2 else 0.15)
    ]


def by_name(table):
    return {row.predictor: row for row in table}


def test_measures_equal_those_of_a_model_that_never_saw_the_test_rows():
    rows = [row[:3] for row in tastes()]
    test, train = rows[::5], [row for at, row in enumerate(rows) if at % 5]
    found = by_name(sqlsim.load(rows).evaluate(test=test, n=3))["default"]

    model = sqlsim.load(train).similarity()
    predicted = model.predict_many(row[:2] for row in test)
    errors = [each.rating - row[2] for each, row in zip(predicted, test, strict=True)]
    assert found.rmse == pytest.approx(sqrt(fmean(error**2 for error in errors)))
    assert found.mae == pytest.approx(fmean(map(abs, errors)))

    top, measures, listed = model.build("best"), [], set()
    for user in {row[0] for row in test}:
        relevant = {item for who, item, _ in test if who == user}
        items = [each.item for each in top.recommend(user, n=3)]
        gains = [1 / log2(at + 2) for at, item in enumerate(items) if item in relevant]
        ideal = sum(1 / log2(at + 2) for at in range(min(3, len(relevant))))
        measures.append((len(gains) / 3, len(gains) / len(relevant), sum(gains) / ideal))
        listed |= set(items)
    assert found[3:7] == pytest.approx((*map(fmean, zip(*measures, strict=True)), len(listed) / 30))


def test_each_k_has_its_own_errors():
    rows = [row[:3] for row in tastes()]
    test, model = (
        rows[::5],
        sqlsim.load([row for at, row in enumerate(rows) if at % 5]).similarity(),
    )
    for found in sqlsim.load(rows).evaluate(test=test, k=[1, 9], only="ratings")[:2]:
        predicted = model.predict_many((row[:2] for row in test), k=found.k)
        errors = [abs(each.rating - row[2]) for each, row in zip(predicted, test, strict=True)]
        assert found.mae == pytest.approx(fmean(errors))


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres"])
@pytest.mark.parametrize("split", ["kfold", "time"])
def test_neighbours_beat_the_predictors_without_them(database, split):
    table = by_name(database.ratings(tastes()).evaluate([None, "pearson"], split=split, folds=2))
    assert list(table) == ["default", "pearson", "baseline", "popular", "trending"]
    assert table["default"].rmse < table["baseline"].rmse
    assert table["default"].ndcg > table["popular"].ndcg


def test_a_time_split_holds_out_the_latest_rows():
    rows = sorted(tastes(), key=lambda row: row[3])[:500]
    ratings = sqlsim.load(rows)
    by_time = ratings.evaluate(split="time", test_share=0.1, only="ratings")
    assert by_time[0].rmse == pytest.approx(
        ratings.evaluate(test=rows[450:], only="ratings")[0].rmse
    )


def test_the_seed_alone_decides_the_folds():
    def rmse(rows, seed):
        return sqlsim.load(rows).evaluate(folds=2, seed=seed, only="ratings")[0].rmse

    assert rmse(tastes(), 1) == pytest.approx(rmse(tastes()[::-1], 1), abs=1e-12)
    assert rmse(tastes(), 1) != pytest.approx(rmse(tastes(), 2), abs=1e-6)


@pytest.mark.parametrize(
    ("options", "named"),
    [({"split": "time"}, "time column"), ({"folds": 1}, "folds"), ({"fold": 3}, "'folds'")],
)
def test_a_mistake_is_named(options, named):
    with pytest.raises(sqlsim.Error, match=named):
        sqlsim.load([row[:3] for row in tastes()]).evaluate(**options)


def test_the_defaults_on_movielens(shared_data):
    rows = duckdb.read_csv(shared_data / "ml-latest-small" / "ratings.csv").fetchall()
    rated = by_name(sqlsim.load(rows).evaluate(test=rows[::5]))
    assert rated["default"].rmse <= 0.870
    assert rated["default"].ndcg > 1.5 * rated["popular"].ndcg
    assert rated["popular"].ndcg == pytest.approx(0.174, abs=0.001)  # the published baseline
    pairs = [row[:2] for row in rows]
    assert sqlsim.load(pairs).evaluate(test=pairs[::5])[0].ndcg >= 0.30


def test_the_defaults_on_online_retail(shared_data):
    lines = duckdb.read_parquet(str(shared_data / "online-retail" / "order_lines.parquet"))
    bought = lines.filter("customer_id IS NOT NULL AND quantity > 0").select("customer_id, sku")
    pairs = bought.distinct().order("customer_id, sku").fetchall()
    assert sqlsim.load(pairs).evaluate(test=pairs[::5])[0].ndcg >= 0.285
