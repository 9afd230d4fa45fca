"""A recommender's list has n items whenever n eligible ones exist, by every way of asking."""

import random
from collections import defaultdict

import pytest
import sqlalchemy as sa

import sqlsim
from tests.embedding.shops import on_sqlite
from tests.recommending.test_pages import assert_printed_as_python, printed_list, scores
from tests.recommending.test_recommend import baskets, items_of

ROWS = baskets("A", "AB", "AB", "AB", "AC", "AC", "D", "D", "D", "D", "E")
IN_STOCK = "SELECT sku FROM products WHERE stock > 0"
on_servers_too = pytest.mark.parametrize(
    "engine", ["sqlite", "duckdb", "postgres", "mariadb", "mysql"]
)


def shop(database, rows, products, **settings):
    picks = database.ratings(rows).recommender(**settings).build("picks")
    text = database.types.get("TEXT", "TEXT")
    database.rows(f"CREATE TABLE products (sku {text}, stock INT, family {text})")
    database.insert("products", products)
    return picks


def bases(found):
    return [(each.item, each.basis) for each in found]


def test_votes_then_popular_items_then_those_that_nobody_has_had(database):
    picks = shop(database, ROWS, [(sku, int(sku != "C"), None) for sku in "ZABCDEY"])
    full = [("B", "neighbours"), ("D", "popular"), ("E", "popular"), ("Y", "new"), ("Z", "new")]
    assert bases(picks.recommend(1, among=IN_STOCK)) == full
    assert bases(picks.recommend(basket=["A"], among=[*"ZBDEY", "Z"])) == full
    assert bases(picks.recommend(1, 2, offset=3, among=IN_STOCK)) == full[3:]
    assert items_of(picks.popular(among=IN_STOCK, exclude=["B", "Y"])) == [*"ADEZ"]


@on_servers_too
def test_a_new_product_a_new_visitor_and_an_empty_cart(database):
    picks = database.ratings(ROWS).recommender().build("picks")
    for who in ({"user": 99}, {"basket": []}, {"basket": ["new"]}, {}):
        assert bases(picks.recommend(n=3, **who)) == [(each, "popular") for each in "ADB"]


def timed_shop(database):
    rng = random.Random(5)
    skus = [f"s{at:02}" for at in range(30)]
    rows = [
        (rng.randrange(40), skus[int(rng.random() ** 2 * 26)], float(rng.randint(1, 5)), at)
        for at in range(260)
    ]
    products = [(sku, rng.randrange(3), rng.choice([None, *"pqrs"])) for sku in skus]
    return shop(database, rows, products, blend=0.3, memory=3, emphasis=0.5), rows, products


def by_hand(database, picks, rows, user, allowed):
    """From the two tables, with the strengths that the recommender's page gives."""
    voting, liked = picks._model().strengths, picks._links().liked
    latest = {item: (stars, at) for who, item, stars, at in rows if who == user}
    likes = sorted(
        (each for each in latest if latest[each][0] >= liked), key=lambda x: -latest[x][1]
    )
    strengths = {}
    for newer, item in enumerate(likes):
        above = latest[item][0] - voting.origin
        amount = above / (voting.flat * above + voting.unit)
        strengths[item] = amount * voting.memory / (voting.memory + newer)
    totals, rises = defaultdict(float), {}
    for item, trend, rise in database.rows("SELECT item_id, score, rise FROM sqlsim_items_picks"):
        totals[item], rises[item] = voting.blend * trend, rise
    for source, item, weight in database.rows("SELECT id, neighbour_id, score FROM picks"):
        totals[item] += strengths.get(source, 0) * weight * rises[item]
    listed = [item for item in allowed if item not in latest]
    return sorted((totals[item] for item in listed), reverse=True)


@on_servers_too
def test_random_pages_equal_ranking_every_item(database):
    picks, rows, products = timed_shop(database)
    rng, families = random.Random(1), {sku: family or sku for sku, _, family in products}
    for user in (*range(0, 40, 5), 99):
        among, n = rng.sample(sorted(families), rng.randint(1, 30)), rng.randint(1, 8)
        whole = picks.recommend(user, None, among=among)
        right = by_hand(database, picks, rows, user, among)
        assert [each.score for each in whole] == pytest.approx(right)
        assert items_of(picks.recommend(user, n, offset=2, among=among)) == items_of(whole)[2:][:n]
        firsts = {families[each.item]: each.item for each in reversed(whole)}.values()
        varied = picks.recommend(user, n, among=among, one_per="SELECT sku, family FROM products")
        assert items_of(varied) == [each for each in items_of(whole) if each in firsts][:n]


@pytest.mark.parametrize("filters", [{}, {"among": IN_STOCK}])
def test_printed_lists_and_everyones_are_pythons(database, filters):
    picks, *_ = timed_shop(database)
    assert_printed_as_python(database, picks, [3, 99], [["s01", "s20"], ["new"]], **filters)
    picks.recommend_all("lists", 20, **filters)
    for user in (3, 17):
        listed = f"SELECT item_id, because_1 FROM lists WHERE user_id = {user} ORDER BY rank"
        found = picks.recommend(user, 20, **filters)
        assert database.rows(listed) == [(r.item, (*r.because, None)[0]) for r in found]


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
def test_macros_give_pythons_lists(database):
    picks, *_ = timed_shop(database)
    picks.create_macro("for_user", among=IN_STOCK)
    picks.create_macro("for_cart", "basket", one_per="SELECT sku, family FROM products")
    found = database.rows("SELECT item_id, basis FROM for_user(3, n := 25)")
    assert found == bases(picks.recommend(3, 25, among=IN_STOCK))
    found = database.rows("SELECT item_id, basis FROM for_cart(ARRAY['s01'])")
    assert found == bases(
        picks.recommend(basket=["s01"], one_per="SELECT sku, family FROM products")
    )


@on_sqlite
def test_a_list_joins_to_the_applications_own_tables(database):
    shop(database, ROWS, [(sku, 1, sku.lower()) for sku in "ABCDEY"])
    pool = {"creator": lambda: database.connection, "poolclass": sa.StaticPool}
    engine = sa.create_engine("sqlite://", **pool)
    products = sa.table("products", sa.column("sku"), sa.column("family"))
    among = sa.select(products.c.sku).where(products.c.family != "c")
    listed = sqlsim.connect(engine).stored("picks").list_selectable(1, among=among)
    query = sa.select(products.c.family).join(listed, listed.c.item_id == products.c.sku)
    with engine.connect() as connection:
        assert connection.scalars(query.order_by(listed.c.rank)).all() == [*"bdey"]


@on_servers_too
def test_a_printed_list_outlasts_a_refresh(database):
    picks, rows, _ = timed_shop(database)
    sql = picks.sql("recommend")
    database.insert(database.table, [(user + 50, *rest) for user, *rest in rows[::2]])
    picks.refresh()
    assert printed_list(database, sql, 3, 9) == scores(picks.recommend(3, 9))


@on_sqlite
def test_times_that_would_sort_wrongly_are_refused(database):
    database.ratings([(*row, 1, f"{1 + at % 12}/1/2010") for at, row in enumerate(ROWS)])
    ratings = sqlsim.connect(
        database.connection, database.table, user="who", item="what", time="moment"
    )
    with pytest.raises(sqlsim.Error, match=r"'1/1/2010', which does not sort by time"):
        ratings.recommender().build("picks")
