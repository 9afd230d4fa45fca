"""What sqlsim makes, reports and removes, and what it leaves alone."""

import pytest

import sqlsim
from tests.cases import TEXTBOOK
from tests.embedding.shops import on_duckdb, on_files, on_sqlite, right_table


@on_files
def test_nothing_of_the_applications_is_replaced_or_dropped(shop):
    shop.rows("CREATE VIEW summary AS SELECT 1 AS one")
    ratings = shop.ratings()
    items = ratings.similarity("cosine")
    before = shop.dump()
    for name in ("reviews", "REVIEWS", "summary", "sqlsim_objects", "", None):
        lists = [items.recommend_all] * (name is not None)  # with no name, it gives the rows
        for write in (items.build, items.create_view, *lists, ratings.drop):
            with pytest.raises(sqlsim.Error):
                write(name)
    for write in (lambda: ratings.add([(1, 2, 3)]), lambda: ratings.remove(1)):
        with pytest.raises(sqlsim.Error, match="reviews is yours"):
            write()
    assert ratings.uninstall() == []
    assert shop.dump() == before


@on_files
def test_a_table_put_in_place_of_ours_or_renamed_from_it_is_the_applications(shop):
    ratings = shop.ratings()
    items = ratings.similarity("cosine")
    top = items.build("top", k=3)
    shop.rows("ALTER TABLE top RENAME TO kept")
    shop.rows("CREATE TABLE top AS SELECT 42 AS answer")
    for write in (top.refresh, lambda: items.build("top"), lambda: items.build("kept")):
        with pytest.raises(sqlsim.Error, match="not made by sqlsim"):
            write()
    ratings.uninstall()
    assert shop.rows("SELECT * FROM top") == [(42,)]
    assert shop.stored("kept") == right_table(TEXTBOOK, "cosine")


@on_files
def test_a_temporary_table_that_hides_ours_is_the_applications(shop):
    ratings = shop.ratings()
    ratings.similarity("cosine").build("top")
    shop.rows("CREATE TEMPORARY TABLE TOP AS SELECT 42 AS answer")
    with pytest.raises(sqlsim.Error, match="not made by sqlsim"):
        ratings.similarity("cosine").build("top")
    ratings.uninstall()
    assert shop.rows("SELECT * FROM top") == [(42,)]


@on_files
def test_a_build_does_not_replace_what_it_reads(shop):
    shop.ratings().similarity("cosine").build("top", k=3)
    second = shop.ratings("top", user="id", item="neighbour_id", rating="score").similarity()
    for write in (second.build, second.recommend_all):
        with pytest.raises(sqlsim.Error, match="Choose another name"):
            write("top")
    assert shop.stored("top") == right_table(TEXTBOOK, "cosine")


@on_files
def test_uninstall_leaves_the_database_as_it_was(shop):
    before = shop.dump()
    ratings = shop.ratings()
    items = ratings.similarity("cosine")
    items.build("top").recommend_all("lists")
    items.create_view("live")
    items.build("gone").drop()
    assert not shop.rows("SELECT name FROM sqlite_master WHERE type = 'trigger'")
    made = {"top", "lists", "live", "sqlsim_objects", "sqlsim_migrations"}
    assert set(ratings.uninstall()) == made
    assert shop.dump() == before


@on_duckdb
def test_macros_are_owned_too(shop):
    shop.rows("CREATE MACRO theirs(x) AS TABLE SELECT x")
    ratings = shop.ratings()
    items = ratings.similarity("cosine")
    for name in ("theirs", "range"):
        with pytest.raises(sqlsim.Error, match="not made by sqlsim"):
            items.create_macro(name)
    items.create_macro("ours")
    items.create_macro("ours")
    ratings.uninstall()
    macros = "SELECT function_name FROM duckdb_functions() WHERE NOT internal"
    assert shop.rows(macros) == [("theirs",)]


@on_sqlite
def test_a_rebuild_keeps_the_applications_index_on_our_table(shop):
    shop.ratings().similarity("cosine").build("top")
    shop.rows("CREATE INDEX backwards ON top (neighbour_id)")
    shop.ratings().similarity("pearson").build("top", k=3)
    assert "backwards" in shop.names()
    assert shop.stored("top") == right_table(TEXTBOOK, "pearson")
    [(*_, plan)] = shop.rows("EXPLAIN QUERY PLAN SELECT * FROM top WHERE id = 101 ORDER BY rank")
    assert "PRIMARY KEY" in plan


@on_files
def test_status_says_what_is_stored_and_whether_it_is_stale(shop):
    ratings = shop.ratings()
    items = ratings.similarity("cosine", shrinkage=5)
    top = items.build("top", k=3)
    items.create_view("live")

    def stale():
        return {each.name: each.stale for each in sqlsim.connect(shop.connection).status()}

    status = ratings.status()[1]
    assert status[:7] == ("top", "neighbours", "items", "cosine(shrinkage=5)", "reviews", 3, 21)
    assert 0 <= status.age_seconds < 600
    assert stale() == {"live": None, "top": False}
    for change in (
        "UPDATE reviews SET stars = 1 WHERE sku = 107",
        "DELETE FROM top WHERE id = 101",
        "DROP TABLE top",
    ):
        shop.rows(change)
        assert stale()["top"], change
        top.refresh()
        assert not stale()["top"], change
    shop.rows("DROP TABLE reviews")
    assert all("reviews" in each.problem for each in ratings.status())


@on_files
def test_inspect_counts_rows_and_the_join(shop):
    shop.insert("reviews", [(1, 101, 4.0), (1, None, 4.0), (1, 104, None)])
    found = shop.ratings().inspect()
    assert (found.rows, found.left_out, found.repeats, found.ratings) == (24, 2, 1, 21)
    assert (found.users, found.items) == (5, 7)
    assert found.joined_rows == {
        "items": sum(size**2 for size in (3, 4, 4, 4, 6)),
        "users": sum(size**2 for size in (5, 3, 4, 4, 2, 2, 1)),
    }
    assert shop.ratings(max_per_user=4).inspect().over_cap == 2


@on_sqlite
@pytest.mark.parametrize("declared", ["INTEGER", "TEXT COLLATE NOCASE"])
def test_the_indexes_that_inspect_names_end_every_scan(blank, declared):
    blank.create(f"reviews (customer_id {declared}, sku {declared}, stars REAL)")
    if "NOCASE" in declared:
        blank.rows("CREATE INDEX of_no_use ON reviews (sku)")

    def scans():
        sql = blank.ratings().similarity("cosine").sql("neighbours")
        plan = blank.connection.execute(f"EXPLAIN QUERY PLAN {sql}", {"id": 101, "k": 3})
        return [step for *_, step in plan if step.startswith("SCAN source")]

    missing = blank.ratings().inspect().missing_indexes
    assert len(missing) == 2
    assert scans()
    blank.connection.executescript("\n".join(missing))
    assert blank.ratings().inspect().missing_indexes == []
    assert not scans()
