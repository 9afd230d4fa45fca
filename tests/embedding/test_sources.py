"""Any table, view or query can be the source."""

import sqlite3

import duckdb
import pytest

import sqlsim
from tests.cases import TEXTBOOK, without_ratings
from tests.embedding.shops import COLUMNS, check, on_duckdb, on_files, on_sqlite, right_list


@on_files
def test_a_table_in_another_schema(shop):
    shop.rows("CREATE SCHEMA sales" if shop.engine == "duckdb" else "ATTACH ':memory:' AS sales")
    shop.rows("CREATE TABLE sales.reviews AS SELECT * FROM reviews WHERE customer_id > 1")
    rows = [row for row in TEXTBOOK if row[0] > 1]
    check(shop.ratings("sales.reviews"), rows)
    items = shop.ratings("REVIEWS", schema="Sales").similarity("cosine")
    assert items.neighbours(101, None) == right_list(rows, "cosine", "items", 101)
    assert shop.ratings().inspect().ratings == len(TEXTBOOK)


@on_files
@pytest.mark.parametrize("temporary", ["VIEW", "TEMPORARY TABLE"])
def test_a_view_or_temporary_table(shop, temporary):
    shop.rows(f"CREATE {temporary} good AS SELECT * FROM reviews WHERE stars > 2")
    check(shop.ratings("good"), [row for row in TEXTBOOK if row[2] > 2])


@on_files
def test_sql_text_with_its_own_ctes_comments_and_semicolon(shop):
    query = """-- don't count the poor ones; they're noise
        WITH source AS (SELECT * FROM reviews), ratings AS (SELECT * FROM source)
        SELECT customer_id, sku, stars * 2 AS stars FROM ratings WHERE stars > 2; -- done"""
    check(shop.ratings(None, query=query), [(u, i, r * 2) for u, i, r in TEXTBOOK if r > 2])


@on_files
def test_columns_named_like_ours(blank):
    blank.create("source (rater INTEGER, id INTEGER, value DOUBLE)")
    check(blank.ratings("source", user="id", item="rater", rating="value"),
          [(item, user, rating) for user, item, rating in TEXTBOOK])  # fmt: skip


@on_duckdb
def test_parquet_is_read_in_place_and_remembered_by_its_whole_path(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop.rows("COPY reviews TO 'it''s [1].parquet'")
    check(sqlsim.connect("it's [1].parquet"), TEXTBOOK)
    top = shop.ratings("it's [1].parquet").similarity("cosine").build("top")
    shop.rows("COPY (FROM reviews WHERE customer_id > 1) TO 'it''s [1].parquet'")
    monkeypatch.chdir(tmp_path.parent)
    top.refresh()
    rows = [row for row in TEXTBOOK if row[0] > 1]
    assert top.neighbours(101, None) == right_list(rows, "cosine", "items", 101)


@on_duckdb
def test_a_pattern_of_parquet_files(shop, tmp_path):
    shop.rows(f"COPY reviews TO '{tmp_path}/parts' (FORMAT parquet, PARTITION_BY (customer_id))")
    check(sqlsim.connect(f"{tmp_path}/parts/*/*.parquet"), TEXTBOOK)


@on_files
def test_usual_column_names_are_recognised_and_can_be_ignored(blank):
    rows = [(1, 7, 1.0, 20), (1, 7, 5.0, 10), (2, 7, 2.0, 10)]
    blank.create("reviews (customer_id INT, sku INT, stars DOUBLE, created_at INT)", rows)

    def distance(**options):
        ratings = sqlsim.connect(blank.connection, "reviews", **options)
        return 1 / ratings.similarity("euclidean", of="users").between(1, 2) - 1

    assert distance() == pytest.approx(1)  # the latest is 1
    assert distance(time=False, duplicates="sum") == pytest.approx(4)
    assert distance(duplicates="max") == pytest.approx(3)
    blank.rows("UPDATE reviews SET stars = 3 WHERE customer_id = 2")
    assert distance(time=False) == 0  # the mean is 3
    assert not sqlsim.connect(blank.connection, "reviews", rating=False).has_ratings
    with pytest.raises(sqlsim.Error, match="User 1 has item 7 more than once"):
        distance(duplicates="error")


@on_files
def test_a_named_column_is_not_guessed_for_another_role(blank):
    blank.create("lines (invoice INT, sku INT, product INT)", [(1, 2, 3), (1, 4, 3)])
    ratings = sqlsim.connect(blank.connection, "lines", user="product")
    assert ratings.similarity("jaccard").neighbours(2) == [(4, 1.0, 1)]


@on_files
def test_purchases_with_repeats_and_guests(blank):
    pairs = without_ratings(TEXTBOOK)
    blank.create("reviews (customer_id INT, sku INT)", [*pairs, *pairs[:5], (None, 101), (9, None)])
    ratings = blank.ratings(rating=None)
    check(ratings, pairs, "cosine")
    found = ratings.inspect()
    assert (found.rows, found.left_out, found.repeats, found.ratings) == (28, 2, 5, 21)


@on_files
def test_ratings_kept_as_text(blank):
    rows = [(user, item, str(rating)) for user, item, rating in TEXTBOOK]
    junk = [(1, 104, "n/a"), (1, 105, ""), (1, 106, "4 stars"), (1, 107, "nan"), (2, 107, "inf")]
    blank.create("reviews (customer_id INT, sku INT, stars TEXT)", rows + junk)
    check(blank.ratings(), TEXTBOOK)
    assert blank.ratings().inspect().left_out == len(junk)
    with pytest.raises(sqlsim.Error, match="no numbers, but text such as 'n/a'"):
        blank.ratings(None, query="SELECT * FROM reviews WHERE stars = 'n/a'")


@on_files
def test_an_empty_table_can_be_built_from_and_filled_later(blank):
    blank.create(rows=[])
    ratings = sqlsim.connect(blank.connection, "reviews")
    live = ratings.similarity("pearson")
    top = live.build("top")
    assert (top.report.rows, ratings.inspect().ratings, top.is_stale()) == (0, 0, False)
    with pytest.raises(sqlsim.UnknownId):
        top.neighbours(101)
    assert top.recommend(1) == []

    blank.insert("reviews", TEXTBOOK)
    top.refresh()
    expected = right_list(TEXTBOOK, "pearson", "items", 101)
    assert live.neighbours(101) == top.neighbours(101) == expected

    blank.rows("DELETE FROM reviews")
    assert top.refresh(force=True).rows == 0
    assert blank.stored("top") == []


@on_sqlite
def test_a_query_that_gives_no_rows_yet(shop):
    query = "SELECT * FROM reviews WHERE customer_id > 100"
    top = shop.ratings(None, query=query).similarity("cosine").build("top")
    shop.rows("UPDATE reviews SET customer_id = customer_id + 100")
    top.refresh()
    assert top.neighbours(101) == right_list(TEXTBOOK, "cosine", "items", 101)


@on_duckdb
def test_a_registered_data_frame(shop):
    with duckdb.connect() as connection:
        connection.register("frame", shop.connection.sql("FROM reviews").df())
        check(sqlsim.connect(connection, "frame", **COLUMNS), TEXTBOOK)


def test_a_table_later_in_duckdbs_search_path_with_float_ids():
    connection = duckdb.connect()
    connection.execute("CREATE SCHEMA app; CREATE SCHEMA sales; SET search_path = 'app,sales'")
    connection.execute("CREATE TABLE sales.r (user_id INTEGER, item_id FLOAT, rating INTEGER)")
    connection.execute("INSERT INTO r VALUES (1, 0.1, 4), (1, 0.2, 4), (2, 0.1, 2)")
    items = sqlsim.connect(connection, "r").similarity("jaccard")
    [(first,), (second,)] = connection.execute(
        "SELECT DISTINCT item_id FROM r ORDER BY 1"
    ).fetchall()
    assert items.neighbours(first) == [(second, 0.5, 1)]
    assert items.predict(2, second, method="weighted_mean").rating == 2


def test_a_connection_that_gives_text_as_bytes_is_refused():
    connection = sqlite3.connect(":memory:")
    connection.text_factory = bytes
    with pytest.raises(sqlsim.Error, match="text_factory"):
        sqlsim.connect(connection, "ratings")
