"""`load` and `add` with kinds of event and attributes."""

from io import StringIO

import pytest

import sqlsim

EVENTS = """event_time,event_type,product_id,price,user_id
2024-03-01 10:00:00 UTC,view,1,5.50,71
2024-03-01 10:01:00 UTC,purchase,1,5.50,71
2024-03-02 10:02:00 UTC,remove_from_cart,2,,71
2024-03-04 10:00:00 UTC,remove_from_cart,2,,72
2024-03-04 11:00:00 UTC,,3,,72
"""


@pytest.fixture
def events(tmp_path):
    (file := tmp_path / "events.csv").write_text(EVENTS)
    return file


@pytest.fixture(params=["shop.db", "shop.duckdb"])
def shop(tmp_path, request):
    return tmp_path / request.param


def other_kinds(ratings):
    return sorted(ratings._db.rows("SELECT user_id, item_id, kind FROM sqlsim_evidence"))


def test_load_asks_what_counts(events, shop):
    for options in {}, {"event": "event_type"}, {"goal": "buy"}:
        with pytest.raises(sqlsim.Error, match="'purchase', 'remove_from_cart', 'view'"):
            sqlsim.load(events, shop, **options)
    assert not shop.exists()
    assert sqlsim.load(events, event=False).report.loaded == 4


def test_kinds_are_kept_added_to_and_removed(events, shop):
    with sqlsim.load(events, shop, goal="purchase") as ratings:
        report = ratings.report
        assert (report.loaded, report.evidence, report.left_out, report.merged) == (1, 3, 1, 0)
        assert [each.item for each in ratings.similarity().popular()] == [1]
        ratings.recommender().build("picks")
    with sqlsim.connect(shop) as ratings:
        ratings.add([{"user": 73, "item": 1, "event": "view"}])
        assert ratings.stored("picks").is_stale()
        ratings.add([(73, 2)])
        ratings.remove(71)
        assert ratings.most_rated() == [2]
        assert other_kinds(ratings) == [(72, 2, "remove_from_cart"), (73, 1, "view")]
    with pytest.raises(sqlsim.Error, match="with the goal"):
        sqlsim.load(events, shop, goal="view", if_exists="append")
    with sqlsim.load([(1, 2)], shop, if_exists="replace") as ratings:
        assert not ratings._db.find("sqlsim_evidence")


def test_other_kinds_need_no_weight_and_share_the_type_of_ids():
    rows = "who,what,how,many\n1,7,4,2\n1,x,1,\n"
    columns = {"user": "who", "item": "what", "weight": "many", "event": "how"}
    ratings = sqlsim.load(StringIO(rows), **columns, goal=4)
    assert (ratings.most_rated(), other_kinds(ratings)) == (["7"], [(1, "x", "1")])


def test_attributes_are_kept_in_the_database(tmp_path, shop):
    (file := tmp_path / "products.csv").write_text("sku,title\n1,red teapot\n2,blue mug\n")
    with sqlsim.load([(1, 1)], shop, attributes=file) as ratings:
        ratings.similarity(by="attributes").build("alike")
    file.unlink()
    with sqlsim.connect(shop) as ratings:
        ratings.add(attributes={3: "red mug", 2: "spoon"})
        ratings.refresh()
        assert [each.id for each in ratings.stored("alike").neighbours(3, complete=False)] == [1]


def test_a_table_keeps_the_data_frame_that_it_was_built_from(shop):
    sqlsim.load([(1, 1)], shop).close()
    with sqlsim.connect(shop, attributes={1: "red teapot", 2: "red mug"}) as ratings:
        ratings.similarity(by="attributes").build("alike")
    with sqlsim.connect(shop) as ratings:
        assert not ratings.stored("alike").refresh().rebuilt
        ratings.drop("alike")
        assert not ratings._db.find("sqlsim_attributes_alike")
