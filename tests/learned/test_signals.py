"""Kinds of event, order and attributes, learned and served as one sum."""

import random

import pytest

import sqlsim
from tests.recommending.test_pages import printed_list

COLUMNS = {"user": "who", "item": "what"}
KINDS = {"event": "deed", "goal": "buy"}
TITLES = {
    "teapot": "blue china teapot",
    "cup": "china tea cup",
    "spade": "steel garden spade",
    "rake": "steel garden rake",
    "seeds": "garden flower seeds",
}


def shop(database, rows, titles=None, **options):
    """From (who, what, deed, moment)."""
    text = database.types.get("TEXT", "TEXT")
    if titles:
        database.table = "products"
        database.create([f"sku {text}", f"title {text}"], False)
        database.insert("products", list(titles.items()))
        options["attributes"] = "SELECT sku, title FROM products"
    database.table = "events"
    database.create(["who BIGINT", f"what {text}", f"deed {text}", "moment BIGINT"], False)
    if rows:
        database.insert("events", [(*row, *("buy", 0)[len(row) - 2 :]) for row in rows])
    return sqlsim.connect(database.connection, "events", **COLUMNS, **options)


def voted(found):
    return [each.item for each in found if each.because]


def together(first, *items, users=3):
    return [(first + user, item) for user in range(users) for item in items]


def test_a_purchase_outvotes_two_views_and_a_viewed_item_may_come_back(database):
    rows = together(10, "P", "X") + together(20, "V", "Y") + together(30, "W", "Y")
    rows += [(1, "P", "buy"), (1, "V", "view"), (1, "W", "view")]
    picks = shop(database, rows, **KINDS).recommender().build("picks")
    for found in picks.recommend(1), picks.recommend(basket={"P": "buy", "V": "view", "W": "view"}):
        assert found[0].item == "X"
        assert set(voted(found)) == {"X", "Y", "V", "W"}
        item, _, because, basis = found[0]
        assert (item, because, basis, found[0].kinds) == ("X", ("P",), "neighbours", ("had",))
        assert next(each.kinds for each in found if each.item == "Y") == ("view", "view")
    with pytest.raises(sqlsim.Error, match="veiw"):
        picks.recommend(basket={"V": "veiw"})


def test_an_item_that_was_only_removed_is_only_a_filler(database):
    rows = together(1, "A", "B") + [(4, "A")] + [(user, "R", "remove") for user in range(1, 9)]
    picks = shop(database, rows, **KINDS).recommender().build("picks")
    assert [(each.item, each.score > 0) for each in picks.popular()][-1] == ("R", False)
    assert voted(picks.recommend(4)) == ["B"]
    assert "R" not in voted(picks.recommend(8)) + voted(picks.recommend(basket=["A"]))


def test_a_new_product_has_a_page_and_is_on_others_after_one_refresh(database):
    rows = together(1, "teapot", "cup") + together(4, "spade", "rake", "seeds") + [(9, "teapot")]
    picks = shop(database, rows, TITLES).recommender(k=2).build("picks")
    database.insert("products", [("hoe", "steel garden hoe")])
    assert picks.refresh().rebuilt
    assert {each.id for each in picks.neighbours("hoe")} == {"spade", "rake"}
    assert "hoe" in [each.id for each in picks.neighbours("spade")]
    assert (voted(picks.recommend(4)), voted(picks.recommend(9))) == (["hoe"], ["cup"])


def test_a_shop_with_no_sales_has_pages(database):
    picks = shop(database, [], TITLES).recommender().build("picks")
    assert [each.id for each in picks.neighbours("spade")] == ["rake", "seeds"]
    assert voted(picks.recommend(basket=["teapot"])) == ["cup"]


def test_the_last_items_of_a_visit_count_most(database):
    picks = shop(database, together(1, "A", "X") + together(4, "B", "Y")).recommender().build("p")
    assert voted(picks.recommend(basket=["A", "B"], in_order=True)) == ["Y", "X"]
    assert voted(picks.recommend(basket=["B", "A"], in_order=True)) == ["X", "Y"]
    with pytest.raises(sqlsim.Error, match="no order"):
        picks.recommend(basket={"A", "B"}, in_order=True)


def viewers(views_are_bought, users=300):
    """Each watches a run of episodes, and views two: their next, or ones they never take."""
    chance, rows = random.Random(1), []
    for user in range(users):
        first, began = chance.randrange(40), chance.randrange(200)
        for step in range(5):
            episode, moment = f"e{first + step:02}", began + 20 * step
            rows.append((user, episode, "buy", moment))
            if views_are_bought:
                rows.append((user, episode, "view", moment - 30))
        if not views_are_bought:
            rows.append((user, f"e{first + 5:02}", "view", began))
            rows.append((user, f"e{first - 1:02}", "view", began))
    return rows


def test_episodes_are_followed_in_their_order(database):
    rows = [(user, f"e{user % 9 + at + 15}", "buy", at) for user in range(60) for at in range(6)]
    picks = shop(database, rows, time="moment").recommender().build("picks")
    found = picks.recommend(basket=["e20"])
    scores = {each.item: each.score for each in found}
    assert (found[0].item, found[0].kinds) == ("e21", ("follows",))
    assert scores["e19"] < 0.6 * scores["e21"]


@pytest.mark.parametrize("views_are_bought", [True, False])
def test_every_way_to_ask_gives_the_same_lists(database, views_are_bought):
    titles = {f"e{at:02}": f"season{at // 5} part{at % 5}" for at in range(48)}
    rows = [*viewers(views_are_bought), (900, "e20", "view", 300), (900, "e30", "view", 301)]
    picks = shop(database, rows, titles, time="moment", **KINDS).recommender().build("picks")
    assert ("e30" in [each.item for each in picks.recommend(900, 48)]) == views_are_bought

    picks.recommend_all("lists", n=5)
    for user in (3, 900):
        found = picks.recommend(user, 5)
        columns = "item_id, score, because_1, because_2, because_3"
        table = database.rows(f"SELECT {columns} FROM lists WHERE user_id = {user} ORDER BY 2 DESC")
        assert [tuple(row) for row in table] == [
            (each.item, pytest.approx(each.score), *(*each.because, None, None, None)[:3])
            for each in found
        ]
        printed = printed_list(database, picks.sql("recommend"), user, 5)
        assert printed == [(each.item, pytest.approx(each.score)) for each in found]
        prospects = {each.user: each.score for each in picks.audience(found[0].item, n=None)}
        assert prospects[user] == pytest.approx(found[0].score)
