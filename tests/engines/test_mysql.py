"""What is particular to MySQL and MariaDB. The suites run through each driver in through.py."""

import itertools
import os
import re
import signal
import sqlite3
import subprocess
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from decimal import Decimal

import pytest
import sqlalchemy as sa
from sqlalchemy.orm import Session

import sqlsim
from sqlsim.engines import mysql
from tests.cases import TEXTBOOK, random_ratings
from tests.databases import SQLite
from tests.embedding.shops import check, right_list
from tests.engines.hosts import ODD_MODES, Django
from tests.faults.processes import Child
from tests.test_examples import ROOT

pytestmark = pytest.mark.parametrize("engine", ["mariadb", "mysql"])
COLUMNS = {"user": "who", "item": "what", "rating": "stars"}
DRIVERS = ["pymysql", "MySQLdb"]
LOOKALIKES = ["a", "A", "a ", "á", "", "0", "00", "it's", "back\\slash", "100%"]


def shop(database, rows, user="BIGINT", item="BIGINT", connection=None, **options):
    columns = f"who {user}, what {item}, stars DOUBLE, KEY (who)"
    database.rows(f"CREATE TABLE reviews ({columns})")
    database.connection.cursor().executemany("INSERT INTO reviews VALUES (%s, %s, %s)", rows)
    return sqlsim.connect(connection or database.connection, "reviews", **COLUMNS, **options)


def renamed(users, items):
    return [(users[user - 1], items[item - 101], stars) for user, item, stars in TEXTBOOK]


def names(database):
    return {name for (name,) in database.rows("SHOW TABLES")}


def another(database, **options):
    return closing(database.server.connect(database.schema, **options))


def items(found):
    return [each.item for each in found]


def rows_read(database, call):
    def count():
        return sum(int(n) for _, n in database.rows("SHOW SESSION STATUS LIKE 'Handler_read%'"))

    before = count()
    call()
    return count() - before


@pytest.mark.parametrize("charset", ["utf8mb4 COLLATE utf8mb4_unicode_520_ci", "latin1"])
def test_ids_compare_by_their_bytes(database, charset):
    rows = renamed(LOOKALIKES, LOOKALIKES[::-1][:3] + LOOKALIKES[:4])
    ratings = shop(database, rows, f"VARCHAR(20) CHARSET {charset}", "VARCHAR(20) CHARSET utf8mb3")
    check(ratings, rows)
    check(ratings, rows, of="users")
    top = ratings.similarity("cosine").build("top")
    elsewhere = SQLite(None).ratings(rows).similarity("cosine")
    for user in LOOKALIKES[:4]:
        assert items(top.recommend(user)) == items(elsewhere.recommend(user)) != []
    assert top.recommend("\N{TEACUP WITHOUT HANDLE}") == top.popular()
    database.rows(
        "CREATE TABLE stock (sku VARCHAR(9) COLLATE utf8mb4_swedish_ci) SELECT 'a ' AS sku"
    )
    assert items(top.popular(among="SELECT sku FROM stock")) == ["a "]
    assert items(top.popular(among=["A", *map(str, range(1, 2000))])) == ["A"]


@pytest.mark.parametrize("user", ["VARCHAR(20)", "VARCHAR(20) CHARSET latin1", "BIGINT UNSIGNED"])
def test_a_users_list_uses_the_applications_index(database, user):
    rows = [(str(who), (who + step) % 9, 5) for who in range(3000) for step in (0, 1)]
    kinds = {"event": "stars", "goal": "5"} if user == "VARCHAR(20)" else {}
    rows += [(str(who), (who + 2) % 9, 4) for who in range(3000) if kinds]
    picks = shop(database, rows, user, **kinds).recommender().build("picks")
    database.rows("ANALYZE TABLE reviews")
    printed = picks.sql("recommend")
    assert 0 < rows_read(database, lambda: picks.recommend("7")) < 1000
    assert 0 < rows_read(database, lambda: database.printed(printed, {"user": 7, "n": 3})) < 1000


@pytest.mark.parametrize("of", ["items", "users"])
def test_printed_lists_need_no_build(database, of):
    live = shop(database, random_ratings(seed=2, users=9, items=14)).similarity("cosine", of=of)
    for user in (2, 3, 99):
        found = database.printed(live.sql("recommend"), {"user": user, "n": 4})
        right = [(each.item, pytest.approx(each.score)) for each in live.recommend(user, 4)]
        assert [row[1:3] for row in found] == right != []


def test_a_number_matches_no_other_text(database):
    rows = renamed("abcde", "mnopqrs")
    top = shop(database, rows, "VARCHAR(9)", "VARCHAR(9)").similarity("cosine").build("top")
    assert top.recommend(0) == top.recommend(basket=[0]) == top.popular()
    assert top.popular(among="SELECT 0") == top.popular(among=[0]) == []
    assert top.popular(exclude="SELECT 0") == top.popular()
    assert not [*database.printed(top.sql("neighbours"), {"id": 0, "k": 5})]
    for form, value in (("recommend", {"user": 0}), ("basket", {"basket": [0]})):
        found = database.printed(top.sql(form), {**value, "n": 2})
        assert [row[form == "recommend"] for row in found] == items(top.popular(2))


def test_text_matches_no_other_number(database):
    top = shop(database, renamed(range(5), range(7))).similarity("cosine").build("top")
    assert top.recommend("guest") == top.popular()
    assert items(top.popular(among="SELECT 'mug' UNION SELECT '1st' UNION SELECT '2'")) == [2]
    for id, count in (("mug", 0), ("1st", 0), ("1", 3), (1, 3)):
        assert database.printed(top.sql("neighbours"), {"id": id, "k": 3}).rowcount == count


@pytest.mark.parametrize(
    ("declared", "ids"),
    [
        ("BIGINT UNSIGNED", [2**64 - 9 + each for each in range(7)]),
        ("DECIMAL(30)", [10**29 + each for each in range(7)]),
        ("DECIMAL(9, 2)", [Decimal(each) / 4 for each in range(7)]),
        ("BINARY(16)", [uuid.UUID(int=each << 120).bytes for each in range(7)]),
        (
            "VARCHAR(255) CHARSET utf8mb4",
            ["\N{TEACUP WITHOUT HANDLE}" * 254 + each for each in "abcdefg"],
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_each_type_of_id(database, declared, ids):
    rows = renamed(ids, ids)
    ratings = shop(database, rows, declared, declared)
    check(ratings, rows)
    picks = ratings.recommender().build("picks")
    unseen = set(ids) - {item for user, item, _ in rows if user == ids[0]}
    assert {*items(picks.recommend(ids[0], among=ids))} == unseen
    assert items(picks.popular(among=[ids[1]] * 1001)) == [ids[1]]
    if declared == "BINARY(16)":
        assert picks.recommend(uuid.UUID(bytes=ids[0])) == picks.recommend(ids[0])
        assert picks.recommend(0) == picks.recommend(b"unknown")


def test_an_id_that_no_index_can_hold_is_refused(database):
    ratings = shop(database, renamed(range(5), [c * 800 for c in "abcdefg"]), item="TEXT")
    with pytest.raises(sqlsim.Error, match="800 characters"):
        ratings.similarity("cosine").build("top")
    assert "top" not in names(database)


def test_a_zero_date_is_no_time(database):
    database.rows("SET sql_mode = ''")
    database.rows("CREATE TABLE sales (who INT, what INT, stars DOUBLE, day DATETIME NOT NULL)")
    rows = [(user, item, stars, "2020-01-02") for user, item, stars in TEXTBOOK]
    zeros = [(1, 101, 1, "0000-00-00"), (2, 102, 1, "2021-00-00")]
    database.insert("sales", rows + zeros)
    database.rows("SET sql_mode = 'TRADITIONAL'")
    ratings = sqlsim.connect(database.connection, "sales", **COLUMNS, time="day")
    check(ratings, TEXTBOOK)
    assert ratings.recommender().build("picks").recommend(1)


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("mode", [ODD_MODES, "TRADITIONAL"])
def test_no_setting_changes_a_result_or_is_changed(database, driver, mode):
    rows = renamed(LOOKALIKES, LOOKALIKES[::-1])
    with another(database, driver=driver, sql_mode=mode) as connection:
        settings = "SELECT @@sql_mode, @@autocommit, @@lock_wait_timeout"
        (cursor := connection.cursor()).execute(settings)
        before = cursor.fetchall()
        ratings = shop(database, rows, "VARCHAR(20)", "VARCHAR(20)", connection)
        check(ratings, rows, "pearson")
        with pytest.raises(sqlsim.Error, match="one SELECT"):
            ratings.stored("checked").popular(among="SELECT 'a\\'', 1); DROP TABLE reviews; -- '")
        cursor.execute(settings)
        assert cursor.fetchall() == before
        sqlsim.load(TEXTBOOK, connection)
        with pytest.raises(sqlsim.Error, match=r"truncated|too long"):
            sqlsim.load([("x" * 256, "a", 1)], connection, if_exists="replace")
        check(sqlsim.connect(connection), TEXTBOOK)


@pytest.mark.parametrize("driver", DRIVERS)
def test_the_callers_transaction_is_never_committed(database, driver):
    with another(database, driver=driver) as connection:
        loaded = sqlsim.load(TEXTBOOK, connection)
        live = shop(database, TEXTBOOK, connection=connection).similarity("cosine")
        top, before = live.build("top"), names(database)
        connection.cursor().execute("INSERT INTO reviews VALUES (9, 101, 5)")
        assert top.recommend(9) != top.popular()
        loaded.add([(9, 101, 5.0)])
        for write in (
            top.refresh,
            top.drop,
            loaded.uninstall,
            lambda: live.create_view("near"),
            lambda: sqlsim.load(TEXTBOOK, connection, if_exists="replace"),
        ):
            with pytest.raises(sqlsim.Error, match="would commit your open transaction"):
                write()
        assert loaded.inspect().users == 6
        connection.rollback()
        assert names(database) == before
        assert loaded.inspect().users == 5
        assert database.rows("SELECT count(*) FROM reviews") == [(len(TEXTBOOK),)]
        # No read leaves a transaction open, which would hide these rows and hold up the rebuild.
        assert top.recommend(9) == top.popular()
        database.insert("reviews", [(9, 101, 5)])
        assert sqlsim.connect(database.connection).stored("top").refresh().rebuilt
        assert top.recommend(9) != top.popular()


def test_a_frameworks_transaction_is_never_committed(database):
    shop(database, TEXTBOOK)
    bind, django = sa.create_engine(database.url()), Django(database.url())
    reviews = sa.Table("reviews", sa.MetaData(), autoload_with=bind)
    liked = sa.select(reviews).where(reviews.c.stars > 0, sa.literal("100%\\") != "")
    with Session(bind) as session:
        session.execute(reviews.insert().values(who=9, what=101, stars=5))
        django.begin()
        django.run("INSERT INTO reviews VALUES (9, 101, 5)")
        for handle, source in ((session, liked), (django.handle, "reviews")):
            ratings = sqlsim.connect(handle, source, **COLUMNS)
            assert ratings.inspect().users == 6
            with pytest.raises(sqlsim.Error, match="would commit"):
                ratings.similarity("cosine").build("top")
        django.rollback()
    check(sqlsim.connect(bind, liked, **COLUMNS), TEXTBOOK)
    bind.dispose()
    django.close()


def test_readers_see_the_old_tables_or_the_new_ones(database):
    shop(database, TEXTBOOK)
    ratings, done = sqlsim.connect(database.url(), "reviews", **COLUMNS), threading.Event()
    models = [ratings.similarity("cosine"), ratings.recommender()]
    right = [model.build("top").recommend(1) for model in models]

    def read():
        top, seen = ratings.stored("top"), set()
        while not done.wait(0.002):
            seen |= {right.index(each.recommend(1)) for each in (top, ratings.stored("top"))}
        return seen

    with ratings, ThreadPoolExecutor(3) as pool:
        reader = pool.submit(read)
        try:
            list(pool.map(lambda model: model.build("top"), models * 5))
        finally:
            done.set()
        assert reader.result() == {0, 1}


def test_a_rebuild_waits_for_an_open_transaction_and_lets_readers_by(database, monkeypatch):
    monkeypatch.setattr(mysql, "PATIENCE", 0)
    ratings = shop(database, TEXTBOOK)
    top, before = ratings.similarity("cosine").build("top"), names(database)
    database.rows("CREATE INDEX theirs ON top (neighbour_id)")
    with another(database) as idle:
        idle.cursor().execute("SELECT * FROM top")
        with pytest.raises(sqlsim.Error, match="stays open"):
            ratings.similarity("pearson").build("top")
    assert names(database) == before
    assert top.neighbours(101, 3) == right_list(TEXTBOOK, "cosine", "items", 101, 3)
    ratings.similarity("pearson").build("top")
    assert "theirs" in {index[2] for index in database.rows("SHOW INDEX FROM top")}


def killed_before(statement, url, loads):
    """Before the change of that number or that first word, and at the latest after the rename."""
    redefine, counter = mysql.MySQL._redefine, itertools.count()

    def dying(db, connection, sql):
        if next(counter) == statement or (statement == "RENAME" and sql.startswith(statement)):
            os.kill(os.getpid(), signal.SIGKILL)
        redefine(db, connection, sql)
        if sql.startswith("RENAME"):
            os.kill(os.getpid(), signal.SIGKILL)

    mysql.MySQL._redefine = dying
    if loads:
        sqlsim.load(TEXTBOOK[:5], url, if_exists="replace")
    sqlsim.connect(url).similarity("pearson").build("top", k=3)


@pytest.mark.parametrize("loads", [False, True])
def test_a_killed_write_loses_nothing(database, loads):
    ratings = sqlsim.load(TEXTBOOK, database.connection)
    top = ratings.similarity("cosine").build("top", k=3)
    for statement in (1, "RENAME", None):
        child = Child(killed_before, statement, database.url(), loads)
        assert child.result() is None
        assert child.process.exitcode == -signal.SIGKILL
        metric = "cosine" if statement or loads else "pearson"
        assert top.metric == metric
        assert top.neighbours(101, 3) == right_list(TEXTBOOK, metric, "items", 101, 3)
        assert ratings.inspect().rows == (5 if loads and not statement else len(TEXTBOOK))
    ratings.uninstall()
    assert names(database) == {"ratings"}


def test_a_temporary_table_that_hides_ours_is_the_applications(database):
    live = shop(database, TEXTBOOK).similarity("cosine")
    live.build("top")
    database.rows("CREATE TEMPORARY TABLE top AS SELECT 42 AS answer")
    with pytest.raises(sqlsim.Error, match="not made by sqlsim"):
        live.build("top")
    assert database.rows("SELECT * FROM top") == [(42,)]


@pytest.fixture
def globally(database):
    """Sets one of the server's variables until the test ends."""
    changed = {}

    def change(name, value):
        [(changed[name],)] = database.rows(f"SELECT @@global.{name}")
        database.rows(f"SET GLOBAL {name} = {value}")

    yield change
    for name, value in changed.items():
        database.rows(f"SET GLOBAL {name} = {value}")


def test_a_small_max_allowed_packet(database, globally):
    globally("max_allowed_packet", 65536)
    rows = random_ratings(seed=1, users=30, items=120)
    with shop(database, rows, connection=database.url()) as ratings:
        top = ratings.similarity("euclidean").build("top", k=100)
        assert database.rows("SELECT count(*) > 4000 FROM top") == [(1,)]
        with pytest.raises(sqlsim.Error, match="max_allowed_packet"):
            top.popular(among=range(30_000))
        assert top.neighbours(rows[0][1], 3) == right_list(
            rows, "euclidean", "items", rows[0][1], 3
        )


@pytest.mark.parametrize("driver", ["pymysql", "mysqldb"])
def test_a_dropped_idle_connection_is_replaced(database, driver):
    with shop(database, TEXTBOOK, connection=database.url(driver=driver)) as ratings:
        top = ratings.similarity("cosine").build("top")
        ours = "db = database() AND id <> connection_id()"
        for call in (lambda: top.recommend(1), ratings.status, lambda: top.refresh().rows) * 2:
            [(id,)] = database.rows(
                f"SELECT max(id) FROM information_schema.processlist WHERE {ours}"
            )
            database.rows(f"KILL {id}")
            assert call()


def test_plain_privileges_build_and_a_replica_serves(database, globally):
    user = database.name()
    database.rows(f"CREATE USER {user}@localhost")
    rights = "SELECT, INSERT, DELETE, CREATE, DROP, ALTER"
    database.rows(f"GRANT {rights} ON {database.schema}.* TO {user}@localhost")
    with shop(database, TEXTBOOK, connection=database.url(user)) as ratings:
        check(ratings, TEXTBOOK)
        right = ratings.recommender().build("picks").recommend(1)
    globally("read_only", 1)
    with sqlsim.connect(database.url(user), "reviews", **COLUMNS) as ratings:
        assert ratings.stored("picks").recommend(1) == ratings.recommender().recommend(1) == right
        assert [each.stale for each in ratings.status()] == [False, False]
        assert ratings.evaluate(["cosine"])
        with pytest.raises(sqlsim.Error, match="open for writing"):
            ratings.similarity().build("top")


def test_loaded_ratings_merge_as_on_sqlite(database):
    def day(number):
        return datetime(2040, 1, number, microsecond=5)

    first = [("a", "x", 1.0, day(2)), ("A", "x", 2.0, day(2)), ("a ", "y", 3.0, day(2))]
    more = [("a", "x", 4.0, day(1)), ("A", "x", -1.0, day(3)), ("b", "y", 5.0, day(3))]
    held = "SELECT user_id, item_id, rating, rated_at FROM ratings ORDER BY user_id"
    for options in ({}, {"duplicates": "max"}, {"weight": 3}):
        sqlsim.load(first, database.connection, if_exists="replace", **options)
        sqlsim.load(more, database.connection, if_exists="append", **options)
        with closing(sqlite3.connect(":memory:")) as other:
            for rows in (first, more):
                sqlsim.load(rows, other, if_exists="append", **options)
            right = [(*row[:3], datetime.fromisoformat(row[3])) for row in other.execute(held)]
        assert database.rows(held) == right


WOOCOMMERCE = {
    "wp_wc_order_product_lookup": """order_id BIGINT UNSIGNED, product_id BIGINT UNSIGNED,
        customer_id BIGINT UNSIGNED, date_created DATETIME, product_qty INT, KEY (customer_id)""",
    "wp_wc_order_stats": "order_id BIGINT UNSIGNED PRIMARY KEY, status VARCHAR(200)",
    "wp_wc_product_meta_lookup": "product_id BIGINT PRIMARY KEY, stock_status VARCHAR(100)",
    "wp_posts": "ID BIGINT UNSIGNED PRIMARY KEY, post_status VARCHAR(20)",
}
WORDPRESS = """<?php
const DB_HOST = 'localhost', DB_NAME = '%s', DB_USER = 'root', DB_PASSWORD = '';
function get_the_ID() { return 11; }
"""


def test_the_page_takes_woocommerce_to_php(database, tmp_path, monkeypatch):
    for table, columns in WOOCOMMERCE.items():
        database.rows(f"CREATE TABLE {table} ({columns})")
    orders = [[11, 12], [11, 12, 13], [11, 12, 14], [11, 13], [11, 14], [15, 16], [11, 16]]
    for id, products in enumerate(orders, 1):
        lines = [(id, each, id, f"2024-05-0{id}", 1) for each in products]
        database.insert("wp_wc_order_product_lookup", lines)
        database.insert("wp_wc_order_stats", [(id, "wc-completed" if id < 7 else "wc-cancelled")])
    for id in range(11, 17):
        database.insert("wp_posts", [(id, "publish")])
        database.insert(
            "wp_wc_product_meta_lookup", [(id, "outofstock" if id == 14 else "instock")]
        )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHOP_URL", database.url())
    blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", (ROOT / "docs/mysql.md").read_text())
    code = dict(reversed(blocks))
    exec(code["python"], {})
    page = WORDPRESS % database.schema + re.sub(r"<\?php", "", code["php"])
    (tmp_path / "page.php").write_text(page)
    php = ["php", "-d", f"pdo_mysql.default_socket={database.server.socket}", "page.php"]
    assert subprocess.check_output(php, text=True) == code["text"]
