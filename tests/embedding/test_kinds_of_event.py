"""Only the goal's events are had. The other kinds are an input of their own."""

from contextlib import closing
from enum import Enum, IntEnum

import duckdb
import pytest

import sqlsim
from sqlsim.source.dataset import locate
from sqlsim.source.snapshot import Snapshot

EVENTS = [
    (1, "tea", "buy", 1),
    (1, "pot", "buy", 2),
    (2, "tea", "buy", 3),
    (2, "pot", "gift", 4),
    (2, "mug", "view", 5),
    (3, "mug", "view", 6),
    (3, "mug", None, 7),
]
COLUMNS = {"user": "who", "item": "what", "time": "moment", "event": "deed"}


def shop(database, rows=EVENTS, kind="TEXT", **options):
    database.table, text = "events", database.types.get("TEXT", "TEXT")
    kind = database.types.get(kind, kind)
    database.create(["who BIGINT", f"what {text}", f"deed {kind}", "moment BIGINT"], False)
    database.insert("events", rows)
    return sqlsim.connect(database.connection, "events", **COLUMNS, **options)


def test_only_the_goal_is_compared_owned_and_popular(database):
    pairs = shop(database, goal=["buy", "gift"]).similarity("cooccurrence")
    assert [(each.id, each.score) for each in pairs.neighbours("tea")] == [("pot", 2)]
    stored = pairs.build("together")
    assert {each.item for each in stored.recommend(3)} == {"tea", "pot"}


def test_the_other_kinds_are_evidence(database):
    ratings = shop(database, goal="buy")
    data = locate(ratings._db, ratings._source, True, ["evidence"])
    expected = [(2, "mug", 5, "view"), (2, "pot", 4, "gift"), (3, "mug", 6, "view")]
    assert sorted(data.rows("evidence")) == expected
    if data.db.copies_out:
        with closing(Snapshot(data)) as copy:
            assert sorted(copy.rows("evidence")) == expected
            assert len(copy.rows("source")) == 3


def test_a_view_makes_stale_only_what_reads_it(database):
    ratings = shop(database, goal="buy")
    ratings.similarity().build("alike")
    ratings.recommender().build("picks")
    database.insert("events", [(3, "tea", "view", 8)])
    assert {each.name: each.stale for each in ratings.status()} == {"alike": False, "picks": True}


def test_the_times_of_other_kinds_must_sort_too():
    connection = duckdb.connect()
    rows = "(1, 1, 'buy', '2024-01-02'), (1, 2, 'view', '5/1/2024')"
    query = f"FROM (VALUES {rows}) AS events (who, what, deed, moment)"
    with pytest.raises(sqlsim.Error, match="5/1/2024"):
        sqlsim.connect(connection, query=query, **COLUMNS, goal="buy").recommender().build("picks")


class Deed(IntEnum):
    BUY = 4


@pytest.mark.parametrize("goal", [4, "4", 4.0, Deed.BUY])
def test_kinds_may_be_numbers(database, goal):
    rows = [(1, "tea", 4, 1), (1, "pot", 4, 2), (1, "mug", 1, 3)]
    assert sorted(shop(database, rows, "BIGINT", goal=goal).most_rated()) == ["pot", "tea"]


def test_a_plain_enum_is_found_by_its_name(database):
    assert shop(database, goal=Enum("Deed", ["gift"]).gift).most_rated() == ["pot"]


@pytest.mark.parametrize("goal", [None, [], "Buy", ["buy", "order"]])
def test_a_goal_that_is_missing_names_the_kinds(database, goal):
    with pytest.raises(sqlsim.Error, match=r"goal.*'buy', 'gift', 'view'"):
        shop(database, goal=goal)


def test_a_shop_with_views_and_no_sale_yet_has_pages(database):
    rows = [(user, item, "view", user) for user in range(4) for item in ("tea", "pot")]
    titles = {"tea": "green tea", "pot": "china teapot", "mug": "china mug"}
    picks = shop(database, rows, goal="buy", attributes=titles).recommender().build("picks")
    assert picks.neighbours("mug")[0].id == "pot"
    assert picks.recommend(basket=["pot"], n=1)[0].item == "mug"


def test_a_goal_needs_its_column(database):
    with pytest.raises(sqlsim.Error, match="column of kinds"):
        database.ratings([(1, 2)], goal="buy")
