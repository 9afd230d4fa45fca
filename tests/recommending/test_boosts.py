"""Boosts and families apply before the limit, and a filter costs the same in any catalogue."""

import random

import pytest

import sqlsim
from tests.databases import MariaDB, Spark
from tests.embedding.shops import on_sqlite
from tests.recommending.test_full_pages import IN_STOCK, on_servers_too, shop, timed_shop
from tests.recommending.test_pages import ROWS, printed_list, scores
from tests.recommending.test_recommend import items_of

PROMOTED, FAMILIES = "SELECT sku, factor FROM promotions", "SELECT sku, family FROM products"
VISITORS = ({"user": 5}, {"basket": ["s03"]}, {"user": 10, "basket": ["s01"]}, {"user": 99}, {})


def promote(database, factors):
    text = database.types.get("TEXT", "TEXT")
    database.rows(f"CREATE TABLE promotions (sku {text}, factor FLOAT)")
    database.insert("promotions", factors)


@on_servers_too
def test_a_boosted_page_is_the_top_of_the_whole_list_times_the_factors(database):
    picks, _, products = timed_shop(database)
    rng = random.Random(2)
    factors = {sku: rng.choice([0.125, 0.5, 3, 64]) for sku, *_ in rng.sample(products, 14)}
    promote(database, list(factors.items()))
    popularity = dict(scores(picks.popular(None)))
    for visitor in VISITORS:
        whole = picks.recommend(n=None, among=IN_STOCK, **visitor)
        right = [(each.item, each.score * factors.get(each.item, 1)) for each in whole]
        # Those with no votes are in the order of their boosted popularity.
        right.sort(key=lambda x: (-x[1], -popularity.get(x[0], 0) * factors.get(x[0], 1)))
        right = [(item, pytest.approx(x)) for item, x in right]
        for boost, n in ((factors, 2), (PROMOTED, 4), (PROMOTED, 30)):
            assert scores(picks.recommend(n=n, among=IN_STOCK, boost=boost, **visitor)) == right[:n]


@pytest.mark.parametrize("stored", [True, False])
def test_odd_factors_in_a_query_have_one_meaning(database, stored):
    model = database.ratings(ROWS).similarity("cooccurrence")
    model = model.build("top") if stored else model
    odd = [("B", -2.0), ("C", None), ("D", 2.0), ("D", 8.0), (None, 9.0)]
    promote(database, odd)
    for text in () if isinstance(database, MariaDB) else ("NaN", "Infinity"):  # MySQL has neither
        number = f"float('{text}')" if isinstance(database, Spark) else f"'{text}'"
        database.rows(f"INSERT INTO promotions SELECT 'C', {number}")
    assert scores(model.recommend(1, boost=PROMOTED)) == [("D", 8), ("C", 2), ("B", 0)]
    assert scores(model.popular(2, boost=PROMOTED)) == [("D", 8), ("A", 7)]


@on_sqlite
def test_bad_boosts_are_named(database):
    top = database.ratings(ROWS).similarity("cooccurrence").build("top")
    assert scores(top.recommend(1, 2, boost={"B": None, "unheard of": 9})) == [("B", 3), ("C", 2)]
    for factor in (-1, float("nan"), float("inf"), "2"):
        with pytest.raises(sqlsim.Error, match="factor in boost must be a number from 0"):
            top.recommend(1, boost={"B": factor})
    for boost in (["B"], "SELECT 'B'", 2):
        with pytest.raises(sqlsim.Error, match="items and factors"):
            top.recommend(1, boost=boost)


@on_servers_too
def test_families_are_found_however_far_down_they_are(database):
    picks, _, products = timed_shop(database)
    database.rows("UPDATE products SET family = 'p' WHERE sku < 's22' OR sku = 's27'")
    families = {sku: family or sku for sku, family in database.rows(FAMILIES)}
    among, boost = [sku for sku, *_ in products], {"s23": 0.5, "s09": 9}
    for visitor in VISITORS:
        whole = picks.recommend(n=None, among=among, boost=boost, **visitor)
        firsts = {families[each.item]: each for each in reversed(whole)}.values()
        for n in (2, 12):
            found = picks.recommend(n=n, among=among, one_per=FAMILIES, boost=boost, **visitor)
            right = [(each.item, pytest.approx(each.score)) for each in whole if each in firsts]
            assert scores(found) == right[:n]


@on_sqlite
@pytest.mark.parametrize("filters", [{"among": IN_STOCK}, {"exclude": f"{IN_STOCK} AND sku > 'E'"}])
def test_the_work_does_not_grow_with_the_catalogue(database, filters):
    picks = shop(database, ROWS, [(sku, 1, sku) for sku in "ABCDEF"])
    database.rows("CREATE INDEX by_sku ON products (sku)")
    near, filters = filters, {**filters, "one_per": FAMILIES}

    def steps():
        printed, ticks = picks.sql("basket", **filters), []
        database.connection.set_progress_handler(lambda: ticks.append(1), 20)
        found = picks.recommend(basket=["A"], n=2, **filters)
        assert printed_list(database, printed, ["A"], 2) == scores(found)
        assert items_of(found) == ["B", "C"]
        assert [each.id for each in picks.neighbours("A", 2, **near)] == ["B", "C"]
        database.connection.set_progress_handler(None, 0)
        return len(ticks)

    steps()
    few = steps()
    database.insert("products", [(f"new {at}", 1, "new") for at in range(5000)])
    assert steps() < 1.2 * few


@on_sqlite
@pytest.mark.parametrize("among", [IN_STOCK, "SELECT DISTINCT lower(sku) FROM products"])
def test_a_filter_with_no_index_is_not_read_for_each_candidate(database, among):
    picks = shop(database, ROWS, [(sku, 1, sku) for sku in "ABCDEF"])
    assert "sqlsim_id)" not in picks.sql("basket", among=among)


@on_servers_too
def test_a_boost_orders_the_items_that_have_no_votes(database):
    rows = [(user, item) for user, had in enumerate(["ab", "ab", "a", "c", "d"]) for item in had]
    picks, boost = database.ratings(rows).recommender().build("picks"), {"c": 10, "a": 0.5}
    assert items_of(picks.popular(boost=boost)) == ["c", "b", "a", "d"]
    assert items_of(picks.recommend(99, boost=boost)) == ["c", "b", "a", "d"]
    assert items_of(picks.recommend(basket=["d"], n=3, boost=boost)) == ["c", "b", "a"]
    lists = picks.recommend_all(users=[4], boost=boost)
    assert [row.item_id for row in lists] == ["c", "b", "a"]
