"""An object that has lived through other people's changes answers as a new one would."""

import gc
import os
import random
import sqlite3
import sys
import threading
from pathlib import Path

import pytest
import sqlalchemy as sa

import sqlsim
from tests.cases import TEXTBOOK, random_ratings
from tests.embedding.shops import COLUMNS, on_duckdb, on_files, on_sqlite, right_list, right_table

ROWS = random_ratings(seed=3, users=12, items=14, values=[1.0, 2.0, 3.0, 4.0, 5.0])


def answers(top, a, b, user):
    return top.k, top.metric, top.of, top.between(a, b), top.neighbours(a, 3), top.recommend(user)


@on_files
def test_a_stored_object_follows_every_kind_of_rebuild(blank):
    ratings = blank.create(rows=ROWS).ratings()
    old = ratings.similarity("cosine").build("top", k=20)
    last = right_list(ROWS, "euclidean", "items", 101)[-1]

    ratings.similarity("euclidean").build("top", k=2)
    assert (old.between(101, last[0]), old.k, old.metric) == (last[1], 2, "euclidean")

    ratings.similarity(of="users").build("top", k=5)
    assert old.recommend(1) == ratings.stored("top").recommend(1) != []
    assert old.neighbours(1, 2) == right_list(ROWS, "agreement", "users", 1, 2, shrinkage=10)

    blank.rows("UPDATE reviews SET stars = stars * 20")
    ratings.similarity().build("top")
    assert old.recommend(1) == ratings.stored("top").recommend(1) != []

    texts = [(user, f"0{item}", stars) for user, item, stars in ROWS]
    blank.rows("DROP TABLE reviews")
    blank.create("reviews (customer_id INTEGER, sku TEXT, stars DOUBLE)", texts)
    ratings.similarity("euclidean").build("top")
    assert old.neighbours("0101", 3) == right_list(texts, "euclidean", "items", "0101", 3)
    with pytest.raises(sqlsim.UnknownId):
        old.neighbours("101")


@on_files
def test_a_stored_object_follows_a_refresh_that_moves_the_scale(blank):
    ratings = blank.create(rows=ROWS).ratings()
    old = ratings.similarity().build("top")
    blank.rows("UPDATE reviews SET stars = stars * 20")
    ratings.stored("top").refresh()
    assert answers(old, 101, 102, 1) == answers(ratings.stored("top"), 101, 102, 1)


@on_files
def test_a_live_object_follows_a_change_of_type(blank):
    live = blank.create().ratings().similarity("euclidean")
    assert live.neighbours(101)
    texts = [(user, f"0{item}", stars) for user, item, stars in TEXTBOOK]
    blank.rows("DROP TABLE reviews")
    blank.create("reviews (customer_id INTEGER, sku TEXT, stars DOUBLE)", texts)
    assert live.neighbours("0101") == right_list(texts, "euclidean", "items", "0101")


@on_files
def test_nothing_relies_on_a_key_that_has_since_been_dropped(shop):
    shop.rows("CREATE UNIQUE INDEX once ON reviews (customer_id, sku)")
    live = shop.ratings().similarity("cosine")
    top, printed = live.build("top", k=3), live.sql("neighbours")
    live.create_view("alike")
    assert live.neighbours(101)
    listed = top.recommend(1)
    shop.rows("DROP INDEX once")
    shop.insert("reviews", [(1, 101, 5.0), (2, 101, 4.0)])
    right = right_list([*TEXTBOOK, (1, 101, 5.0), (2, 101, 4.0)], "cosine", "items", 101)
    assert live.neighbours(101) == right
    assert shop.connection.execute(printed, {"id": 101, "k": 10}).fetchall() == right
    view = shop.rows("SELECT neighbour_id, score, overlap FROM alike WHERE id = 101")
    assert sorted(view) == sorted(right, key=lambda row: row[0])
    assert top.recommend(1) == listed


@pytest.mark.parametrize("engine", ["postgres"])
@pytest.mark.parametrize("gap", ["deferred", "inherited"])
def test_nor_on_a_key_that_does_not_cover_every_row(database, gap):
    key = "UNIQUE (who, what)" + " DEFERRABLE INITIALLY DEFERRED" * (gap == "deferred")
    database.rows(f"CREATE TABLE reviews (who INT, what INT, stars FLOAT, {key})")
    database.rows("CREATE TABLE more () INHERITS (reviews)")
    database.insert("reviews", TEXTBOOK)
    columns = {"user": "who", "item": "what", "rating": "stars"}
    live = sqlsim.connect(database.connection, "reviews", **columns).similarity("cosine")
    with database.connection.transaction(force_rollback=True):
        database.insert("reviews" if gap == "deferred" else "more", [(1, 101, 1.0)])
        right = right_list([*TEXTBOOK, (1, 101, 1.0)], "cosine", "items", 101)
        assert live.neighbours(101) == right
        assert live.build("top").neighbours(101) == right


@pytest.mark.parametrize("engine", ["postgres"])
def test_a_kept_copy_never_crosses_from_one_tenant_to_another(database):
    role = f"{database.schema}_app"
    database.rows("CREATE TABLE orders (tenant TEXT, who INT, what TEXT)")
    pairs = [(1, "a"), (2, "a"), (2, "b")]
    database.insert("orders", [(t, user, f"{t}-{x}") for t in ("p", "q") for user, x in pairs])
    database.rows(
        f"""ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON orders USING (tenant = current_setting('app.tenant'));
        CREATE ROLE {role}; GRANT USAGE ON SCHEMA {database.schema} TO {role};
        GRANT SELECT ON orders TO {role}; SET ROLE {role}; SET app.tenant = 'p'"""
    )
    live = sqlsim.connect(database.connection, "orders", user="who", item="what").similarity()
    for tenant in "pqp":
        database.rows(f"SET app.tenant = '{tenant}'")
        assert [each.item for each in live.recommend(1)] == [f"{tenant}-b"]


@on_sqlite
def test_a_query_that_changes_with_no_write_is_read_again(blank):
    tenant = ["p"]
    blank.connection.create_function("tenant", 0, lambda: tenant[0])
    rows = [(t, user, f"{t}-{x}") for t in "pq" for user, x in [(1, "a"), (2, "a"), (2, "b")]]
    blank.create("orders (tenant TEXT, user_id INT, item_id TEXT)", rows)
    query = "SELECT user_id, item_id FROM orders WHERE tenant = tenant()"
    live = sqlsim.connect(blank.connection, query=query).similarity()
    for tenant[0] in "pqp":
        assert [each.item for each in live.recommend(1)] == [f"{tenant[0]}-b"]


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
@on_sqlite
def test_replaced_copies_are_closed(shop):
    def threads():
        return len(list(Path(f"/proc/{os.getpid()}/task").iterdir()))

    live = shop.ratings().similarity()
    live.recommend(1)
    gc.disable()
    try:
        before = threads()
        for user in range(50, 56):
            shop.insert("reviews", [(user, 101, 4.0)])
            live.recommend(user)
            shop.ratings().similarity().recommend(user)  # and those of objects that are let go
        assert threads() <= before + 2
    finally:
        gc.enable()


@on_sqlite
def test_a_pool_of_connections_reads_unchanged_rows_once_each(shop):
    reads = []

    def connect():
        connection = sqlite3.connect(shop.path, check_same_thread=False)
        connection.set_trace_callback(lambda sql: "AS rater" in sql and reads.append(sql))
        return connection

    pool = sa.create_engine("sqlite://", creator=connect, poolclass=sa.QueuePool, pool_size=5)
    for each in [pool.connect() for _ in range(5)]:
        each.close()
    live = sqlsim.connect(pool, "reviews", **COLUMNS).similarity()
    first = [live.recommend(1) for _ in range(25)]
    assert reads
    reads.clear()
    assert [live.recommend(1) for _ in range(10)] == first[:10]
    assert reads == []
    pool.dispose()


@on_sqlite
def test_threads_share_a_live_object_while_the_rows_change(shop):
    live = sqlsim.connect(shop.path, "reviews", **COLUMNS).similarity("cosine")
    right, failures = [each.item for each in live.recommend(1)], []

    def ask():
        try:
            for _ in range(4):
                assert [each.item for each in live.recommend(1)] == right
        except BaseException as error:
            failures.append(error)

    threads = [threading.Thread(target=ask) for _ in range(3)]
    for thread in threads:
        thread.start()
    for user in range(50, 54):
        shop.insert("reviews", [(user, 900, 3.0)])
    for thread in threads:
        thread.join()
    assert failures == []


@on_files
@pytest.mark.parametrize("route", [None, "database"])
def test_a_refresh_in_the_middle_of_a_reload_keeps_what_is_served(shop, route):
    top = shop.ratings().similarity("cosine").build("top", k=3, route=route)
    top.recommend_all("lists")
    shop.rows("DELETE FROM reviews")
    before = shop.dump()
    for refresh in (top.refresh, sqlsim.connect(shop.connection).refresh):
        with pytest.raises(sqlsim.Error, match=r"no ratings in reviews.*force=True"):
            refresh()
    assert shop.dump() == before
    assert top.refresh(force=True).rows == 0
    assert shop.rows("SELECT * FROM lists") == []
    assert top.refresh().rows_written == 0


@pytest.mark.parametrize("stray", [10, 6, 1000, -40])
def test_one_stray_rating_leaves_the_lists_nearly_as_they_were(stray):
    rng = random.Random(1)
    rows = [
        (u, i, rng.choice([1, 2, 3, 4, 4, 5])) for u in range(40) for i in rng.sample(range(30), 9)
    ]
    clean = sqlsim.load(rows).similarity("jaccard")
    strayed = sqlsim.load([*rows, (99, 99, stray)]).similarity("jaccard")
    stored = strayed.build("top")
    for user in range(0, 40, 13):
        right = [each.item for each in clean.recommend(user, liked=3)]
        assert right
        assert [[r.item for r in each.recommend(user)] for each in (strayed, stored)] == [right] * 2


@on_duckdb
def test_duckdbs_default_order_changes_nothing(blank):
    def everything():
        ratings = blank.ratings()
        live, counts = ratings.similarity("spearman"), ratings.similarity("cooccurrence")
        top = counts.build("top", k=3, route="database")
        top.recommend_all("lists")
        return (
            [live.neighbours(101), counts.neighbours(101), top.neighbours(101, 3)],
            [top.recommend(1), top.recommend(99), top.predict(1, 101), ratings.most_rated()],
            [live.explain(101, 102).shared, blank.stored("top"), sorted(blank.rows("FROM lists"))],
        )

    blank.create(rows=ROWS)
    usual = everything()
    blank.rows("SET default_order = 'DESC'")
    blank.rows("SET default_null_order = 'NULLS_FIRST'")
    assert everything() == usual
    assert blank.stored("top") == right_table(ROWS, "cooccurrence")


@on_duckdb
def test_a_macro_of_a_stored_table_gives_that_tables_scores(shop, tmp_path):
    (own := tmp_path / "cosine.sql").write_text("SELECT n * 7 AS score FROM pairs;")
    shop.ratings().similarity(own).build("top")
    own.unlink()
    sqlsim.connect(shop.connection).stored("top").create_macro("alike")
    shop.rows("DELETE FROM reviews")
    counts = right_list(TEXTBOOK, "cooccurrence", "items", 101, 2)
    assert shop.rows("FROM alike(101, k := 2)") == [(id, 7 * n, n) for id, _, n in counts]


def test_a_result_that_cannot_fit_is_refused_before_the_work():
    import pyarrow as pa

    everyone = pa.table({"user": range(400_000), "item": [1] * 400_000})
    with pytest.raises(sqlsim.Error, match=r"GiB of memory.*smaller k"):
        sqlsim.load(everyone).similarity("jaccard", of="users").build("top", k=400_000)


@on_sqlite
@pytest.mark.parametrize(
    "key",
    [
        "(customer_id, sku, stars)",
        "(customer_id, sku) WHERE stars > 4",
        "(sku, customer_id + stars)",
    ],
)
def test_a_key_that_allows_repeats_does_not_spare_the_merge(blank, key):
    rows = [(1, 101, 1.0), (1, 101, 2.5), (1, 102, 4.0), (7, 101, 5.0), (7, 102, 3.0)]
    blank.create(rows=rows).rows(f"CREATE UNIQUE INDEX almost ON reviews {key}")
    found = blank.ratings().similarity("cosine").neighbours(101)
    assert found == right_list(rows, "cosine", "items", 101)
