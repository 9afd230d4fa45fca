"""Files, records and sources that are not what they should be. Nothing is written to them."""

import json

import pytest

import sqlsim
from tests.cases import TEXTBOOK
from tests.embedding.shops import on_files, right_table

pytestmark = on_files


def refresh(db):
    with sqlsim.connect(db) as ratings:
        ratings.stored("top").refresh()


@pytest.mark.parametrize("damage", ["cut short", "overwritten", "no database"])
def test_a_damaged_file(shop, damage):
    shop.ratings().similarity("cosine").build("top")
    shop.close()
    whole = shop.path.read_bytes()
    header = 12_288 if shop.engine == "duckdb" else 100
    damaged = {
        "cut short": whole[: header + 1000],
        "overwritten": whole[:header] + b"\x55" * (len(whole) - header),
        "no database": b"user,item\n1,2\n",
    }[damage]
    shop.path.write_bytes(damaged)
    for use in (refresh, lambda db: sqlsim.load(TEXTBOOK, db=db, if_exists="replace")):
        with pytest.raises(sqlsim.Error, match=r"damaged|not a SQLite or DuckDB"):
            use(shop.path)
    assert shop.path.read_bytes() == damaged


def test_a_schema_from_a_newer_version(blank, ratings):
    items = ratings.similarity("cosine")
    top = items.build("top")
    blank.rows("INSERT INTO sqlsim_migrations VALUES (999, 'future', '')")
    before = blank.dump()
    for use in (
        lambda: sqlsim.connect(blank.connection),
        lambda: sqlsim.load(TEXTBOOK, db=blank.connection, if_exists="replace"),
        lambda: items.build("more"),
        lambda: items.create_view("more"),
        lambda: ratings.add([(9, 9, 1)]),
        lambda: ratings.remove(1),
        top.refresh,
        top.drop,
        ratings.status,
        ratings.uninstall,
    ):
        with pytest.raises(sqlsim.Error, match="newer sqlsim"):
            use()
    assert blank.dump() == before


@pytest.mark.parametrize(
    ("change", "gone"),
    [("RENAME COLUMN stars TO points", "stars"), ("RENAME TO opinions", "reviews")],
)
def test_a_source_that_has_changed(shop, change, gone):
    items = shop.ratings().similarity("cosine")
    top = items.build("top", k=3)
    shop.rows(f"ALTER TABLE reviews {change}")
    before = shop.dump()
    for use in (top.refresh, lambda: items.build("top"), lambda: items.neighbours(101)):
        with pytest.raises(sqlsim.Error, match=rf"(?s){gone}.*(Did you mean|Choose|today's names)"):
            use()
    assert gone in sqlsim.connect(shop.connection).status()[0].problem
    assert len(top.neighbours(101, 3)) == 3
    assert shop.dump() == before


def test_a_damaged_record_can_be_built_over_or_uninstalled(shop):
    untouched = shop.dump()
    items = shop.ratings().similarity("cosine")
    items.build("top")
    items.build("other")
    shop.rows("UPDATE sqlsim_objects SET details = '{'")
    with pytest.raises(sqlsim.Error, match="damaged"):
        refresh(shop.connection)
    items.build("top", k=3)
    assert shop.stored("top") == right_table(TEXTBOOK, "cosine")
    ratings = sqlsim.connect(shop.connection)
    assert [bool(each.problem) for each in ratings.status()] == [True, False]
    ratings.uninstall()
    assert shop.dump() == untouched


def test_a_record_that_was_edited_runs_as_one_select_or_not_at_all(shop):
    query = "SELECT * FROM reviews"
    shop.ratings(None, query=query).similarity("cosine").build("top")
    [(original,)] = shop.rows("SELECT details FROM sqlsim_objects WHERE name = 'top'")
    edits = [
        ("spec", "query", "DELETE FROM reviews RETURNING *"),
        ("spec", "query", f"{query}; DELETE FROM reviews"),
        ("spec", "query", f"{query}) AS source; DELETE FROM reviews; SELECT * FROM ({query}"),
        ("spec", "query", "WITH gone AS (DELETE FROM reviews RETURNING *) SELECT * FROM gone"),
        ("spec", "query", "SELECT * FROM {{ 'reviews' }}"),
        ("spec", "max_per_user", "1; DELETE FROM reviews"),
        ("spec", "user", 5),
        ("spec", "query", ["SELECT 1"]),
        ("formula", "value", "(SELECT count(*) FROM reviews)"),
        ("schema", "item", {"column": "sku", "suffix": "; DELETE FROM reviews"}),
        ("formula", "value", "{{ 7 * 7 }}"),
        ("formula", "sort_key", "score; DELETE FROM reviews"),
    ]
    for part, field, text in edits:
        details = json.loads(original)
        (details["definition"] if part == "formula" else details)[part][field] = text
        shop.rows("UPDATE sqlsim_objects SET details = ?", json.dumps(details))
        before = shop.dump()
        with pytest.raises(sqlsim.Error):
            refresh(shop.connection)
        assert shop.dump() == before
