"""What ratings, weights and times do to a recommender's lists."""

import datetime as dt
import random

import duckdb
import pytest

import sqlsim
from tests.learned.shoppers import bare, history


def rows_of(**users):
    return [(user, *pair) for user, items in users.items() for pair in items.items()]


def tasted(listed):
    return [each.item for each in listed if each.basis != "popular"]


def scores(listed):
    return {each.item: each.score for each in listed}


def test_an_item_that_all_disliked_is_never_similar_taste(shop):
    a = {"X": 1, "Y": -1}
    picks = shop(rows_of(a=a, b=a | {"Z": 1}, c=a, d={"X": 1}), rating="amount").recommender()
    listed = picks.build("picks").recommend("d")
    assert listed[0].item == "Z"
    assert tasted(listed) == ["Z"]


def test_a_disliked_item_promotes_nothing(shop):
    rows = rows_of(a={"X": 5, "Y": 5}, b={"X": 5, "Y": 4}, c={"P": 5, "Q": 5}, d={"X": 1, "P": 4})
    assert tasted(shop(rows, rating="amount").recommender().build("picks").recommend("d")) == ["Q"]


@pytest.mark.parametrize("column", ["rating", "weight"])
def test_a_higher_rating_or_weight_counts_for_more(shop, column):
    rows = rows_of(
        a={"A": 4, "B": 4}, b={"X": 4, "Y": 4}, me={"A": 3, "X": 5}, you={"A": 5, "X": 3}
    )
    picks = shop(rows, **{column: "amount"}).recommender().build("picks")
    assert [tasted(picks.recommend(user)) for user in ("me", "you")] == [["Y", "B"], ["B", "Y"]]


def test_a_small_quantity_is_no_dislike(shop):
    rows = rows_of(a={"X": 1, "Y": 2}, b={"X": 4, "Y": 1}, c={"X": 3, "Y": 2}, d={"X": 1})
    assert tasted(shop(rows, weight="amount").recommender().build("picks").recommend("d")) == ["Y"]


def test_a_returned_purchase_teaches_nothing(shop):
    rows = [
        ("a", "X", 1),
        ("a", "Y", 2),
        ("a", "Y", -2),
        ("a", "Z", 1),
        ("b", "X", 1),
        ("c", "Y", 1),
    ]
    assert tasted(shop(rows, weight="amount").recommender().build("picks").recommend("b")) == ["Z"]


def test_weights_with_no_emphasis_are_bare_pairs(shop):
    rows = history(users=30, items=20, each=5)
    weighted = scores(shop(rows, weight="amount").recommender(emphasis=0).build("a").recommend(3))
    assert weighted == pytest.approx(scores(shop(bare(rows)).recommender().build("b").recommend(3)))


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ([], {}),
        ([], {"rating": "amount", "time": "at"}),
        ([(1, "A", 2, 5)], {"rating": "amount", "time": "at"}),
        ([(1, "A", -1, 5), (2, "A", 0, 6)], {"weight": "amount", "time": "at"}),
        ([(n, n, 1, n) for n in range(1200)], {"weight": "amount", "time": "at"}),
        ([(1, n, 1, 7) for n in range(1001)], {"time": "at"}),
    ],
    ids=["no rows", "no ratings", "one row", "all returned", "strangers", "one user"],
)
def test_data_with_nothing_to_learn_builds(shop, rows, options):
    assert (
        tasted(shop(rows, **options).recommender().build("picks").recommend(1 if rows else None))
        == []
    )


def fashions():
    """Forty people took `old` with a teapot. Then 200 other things sold, and twenty took `new`."""
    rows = [(user, item) for user in range(40) for item in ("teapot", "old")]
    rows += [(100 + n, f"other{n % 50}") for n in range(200)]
    rows += [(user, item) for user in range(40, 60) for item in ("teapot", "new")]
    return [(user, item, 1, at) for at, (user, item) in enumerate([*rows, (999, "teapot")])]


def test_lists_follow_what_is_rising(shop):
    timeless = shop(fashions()).recommender().build("timeless")
    assert tasted(timeless.recommend(999)) == ["old", "new"]
    timed = shop(fashions(), time="at").recommender().build("timed")
    assert tasted(timed.recommend(999))[0] == "new"
    assert [each.item for each in timed.popular(2)] == ["teapot", "new"]


def test_a_users_recent_item_counts_for_more(shop):
    rows = [("a", "A", 1, 1), ("a", "B", 1, 1), ("b", "X", 1, 1), ("b", "Y", 1, 1)]
    rows += [("me", "A", 1, 2), ("me", "X", 1, 3), ("you", "A", 1, 3), ("you", "X", 1, 2)]
    picks = shop(rows, time="at").recommender().build("picks")
    assert [tasted(picks.recommend(user)) for user in ("me", "you")] == [["Y", "B"], ["B", "Y"]]


@pytest.mark.parametrize(
    "time",
    [
        "1.7e9 + n * 0.5",
        "1700000000000 + n + CASE WHEN n > 300 THEN 604800000 ELSE 0 END",  # with a quiet week
        "DATE '2020-01-01' + n",
        "TIMESTAMP '2020-01-01' + to_minutes(n)",
        "TIMESTAMPTZ '2020-01-01 00:00:00+02' + to_minutes(n)",
        "CAST(TIMESTAMP '2020-01-01' + to_minutes(n) AS TEXT)",
        "CASE WHEN n > 0 THEN n END",  # no time is the oldest
        "DATE '2020-01-01' + CASE n WHEN 0 THEN -18262 WHEN 320 THEN 28855 ELSE n END",
    ],
)
def test_only_the_order_of_the_times_matters(shop, time):
    wanted = shop(fashions(), time="at").recommender().build("picks").recommend(999)
    rows = ", ".join(str(row) for row in fashions())
    with duckdb.connect() as connection:
        events = f"SELECT who, what, {time} AS t FROM (VALUES {rows}) AS v (who, what, one, n)"
        connection.execute(f"CREATE TABLE events AS {events}")
        ratings = sqlsim.connect(connection, table="events", user="who", item="what", time="t")
        found = ratings.recommender().build("picks").recommend(999)
    assert scores(found) == pytest.approx(scores(wanted))


def test_a_stray_date_is_not_the_present(shop):
    rows = [(*row[:3], str(dt.date(2020, 1, 1) + dt.timedelta(row[3]))) for row in fashions()]
    strays = [(500, "old", 1, "2099-01-01"), (501, "new", 1, "1970-01-01")]
    picks = shop(rows + strays, time="at").recommender().build("picks")
    assert [each.item for each in picks.popular(2)] == ["teapot", "new"]


@pytest.mark.parametrize("at", [None, 7])
def test_times_that_say_nothing_change_nothing(shop, at):
    rows = [(user, item, 1, at) for user, item in bare(history(users=200, items=30, each=8))]
    timeless = shop(rows).recommender().build("timeless")
    timed = shop(rows, time="at").recommender().build("timed")
    assert (timed.label, timed.recommend(3)) == (timeless.label, timeless.recommend(3))
    with sqlsim.load(bare(rows)) as loaded:
        assert loaded.recommender().build("picks").label == timeless.label


def test_a_few_rows_after_a_bulk_import_are_not_the_whole_trend(shop):
    rows = [(user, "classic", 1, 0) for user in range(500)] + [(1, "odd", 1, 1)]
    listed = shop(rows, time="at").recommender().build("picks").popular(2)
    assert [each.item for each in listed] == ["classic", "odd"]


@pytest.mark.parametrize("seed", range(5))
def test_a_list_is_full_new_and_in_order(shop, seed):
    draw = random.Random(seed)
    rows = history(draw.randint(5, 40), items=25, each=draw.randint(2, 8), seed=seed)
    options = draw.choice([{}, {"rating": "amount"}, {"weight": "amount"}])
    picks = shop(rows, **options, time=draw.choice([None, "at"])).recommender().build("picks")
    for user in range(5):
        unseen = {row[1] for row in rows} - {row[1] for row in rows if row[0] == user}
        listed = picks.recommend(user, n=25)
        assert sorted(each.item for each in listed) == sorted(unseen)
        found = [round(each.score, 10) for each in listed]
        assert found == sorted(found, reverse=True)


def test_one_stray_rating_leaves_everyones_list(shared_data):
    with sqlsim.load(shared_data / "ml-latest-small" / "ratings.csv") as ratings:
        picks = ratings.recommender().build("picks")
        before = [set(scores(picks.recommend(user))) for user in range(1, 672, 10)]
        ratings.add([{"user": 1, "item": 1, "rating": 10, "time": 1260759144}])
        picks.refresh()
        after = [set(scores(picks.recommend(user))) for user in range(1, 672, 10)]
    assert sum(len(a & b) for a, b in zip(before, after, strict=True)) > 0.97 * 10 * len(before)
