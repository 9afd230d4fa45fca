"""We are a guest on a connection: its transaction and settings stay the caller's."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import sqlsim
from tests.cases import TEXTBOOK
from tests.embedding.shops import COLUMNS, on_duckdb, on_files, on_sqlite, right_list, right_table

NEW = (3, 102, 1.0)
PRAGMAS = (
    "journal_mode",
    "synchronous",
    "foreign_keys",
    "busy_timeout",
    "cache_size",
    "temp_store",
)


def every_read(ratings):
    top = ratings.stored("top")
    answers = [ratings.inspect(), [each.stale for each in ratings.status()], top.is_stale()]
    for each in (top, ratings.similarity("pearson_baseline", of="users")):
        a, b = (101, 102) if each.of == "items" else (1, 5)
        answers += [[row.id for row in each.neighbours(a)], round(each.between(a, b), 9)]
        answers += [each.explain(a, b).overlap, round(each.predict(1, 104).rating, 9)]
        answers += [[row.item for row in each.recommend(1)], each.sql()]
    return answers


@on_files
@pytest.mark.parametrize("ending", ["COMMIT", "ROLLBACK"])
def test_work_inside_the_callers_transaction_is_theirs_to_end(shop, ending):
    before = shop.dump()
    shop.rows("BEGIN")
    shop.insert("reviews", [NEW])
    items = shop.ratings().similarity("cosine")
    items.build("other", route="database")
    items.build("top", k=3)
    items.create_view("live")
    assert shop.stored("top") == right_table([*TEXTBOOK, NEW], "cosine")
    shop.rows(ending)
    shop.close()
    assert shop.dump() == before if ending == "ROLLBACK" else {"top", "live"} <= shop.names()


@on_files
def test_with_no_transaction_open_a_write_commits_itself(shop):
    shop.close()
    connection = shop.open(**{"isolation_level": ""} if shop.engine == "sqlite" else {})
    with sqlsim.connect(connection, "reviews", **COLUMNS) as ratings:
        ratings.similarity("cosine").build("top", k=3)
    connection.execute("BEGIN")  # it is still open, and idle
    connection.close()
    assert shop.stored("top") == right_table(TEXTBOOK, "cosine")


@on_files
def test_a_refusal_leaves_the_callers_transaction_usable(shop):
    shop.rows("BEGIN")
    shop.insert("reviews", [NEW])
    items = shop.ratings().similarity("cosine")
    for mistake in (
        lambda: shop.ratings("nothing"),
        lambda: shop.ratings(rating="nothing"),
        lambda: items.neighbours("nothing"),
        lambda: items.build("reviews"),
        lambda: items.create_view("reviews"),
        lambda: shop.ratings().drop("reviews"),
    ):
        with pytest.raises(sqlsim.Error):
            mistake()
    shop.rows("COMMIT")
    assert shop.rows("SELECT count(*) FROM reviews") == [(22,)]


@on_files
def test_a_rolled_back_row_leaves_no_trace_in_later_answers(shop):
    items = shop.ratings().similarity("cosine")
    before = items.predict(1, 104).rating
    shop.rows("BEGIN")
    shop.rows("UPDATE reviews SET stars = 1 WHERE sku = 104")
    assert items.predict(1, 104).rating < before
    shop.rows("ROLLBACK")
    assert items.predict(1, 104).rating == pytest.approx(before)


@on_files
def test_settings_and_temporary_objects_are_as_they_were(shop):
    def state():
        if shop.engine == "duckdb":
            temporary = (
                "SELECT table_name FROM information_schema.tables WHERE table_catalog = 'temp'"
            )
            return shop.rows("SELECT name, value FROM duckdb_settings()"), shop.rows(temporary)
        pragmas = [shop.rows(f"PRAGMA {name}") for name in PRAGMAS]
        return (
            pragmas,
            shop.connection.isolation_level,
            shop.rows("SELECT * FROM temp.sqlite_master"),
        )

    before = state()
    for handle in (shop.connection, shop.path):
        with sqlsim.connect(handle, "reviews", **COLUMNS) as ratings:
            top = ratings.similarity("cosine").build("top")
            ratings.similarity("cosine").build("other", route="database")
            shop.rows("UPDATE reviews SET stars = stars - 1 WHERE sku = 107")
            top.refresh()
            top.recommend_all("lists")
    assert state() == before


@on_duckdb
def test_a_duckdb_file_that_we_open_downloads_no_extension(shop):
    shop.close()
    with sqlsim.connect(shop.path, "reviews"):
        assert shop.rows("SELECT current_setting('autoinstall_known_extensions')") == [(False,)]


@on_sqlite
def test_the_callers_factories_stay_and_do_not_matter(shop):
    def as_dict(cursor, row):
        return dict(zip((column[0] for column in cursor.description), row, strict=True))

    shop.connection.row_factory = as_dict
    top = shop.ratings().similarity("cosine").build("top")
    assert top.neighbours(101) == right_list(TEXTBOOK, "cosine", "items", 101)
    assert shop.rows("SELECT 1 AS one") == [{"one": 1}]


@on_sqlite
def test_the_callers_converters_are_not_run_on_times(shop):
    shop.rows("ALTER TABLE reviews ADD created_at TIMESTAMP DEFAULT '2020-01-01T10:00:00Z'")
    connection = shop.open(detect_types=sqlite3.PARSE_DECLTYPES)  # its converter rejects a T
    sqlsim.connect(connection, "reviews").similarity("cosine").build("top", k=3)
    connection.close()
    assert shop.stored("top") == right_table(TEXTBOOK, "cosine")


@on_sqlite
def test_the_callers_own_time_limit_is_an_error_and_not_ctrl_c(shop):
    items = shop.ratings().similarity("cosine")
    shop.connection.set_progress_handler(lambda: True, 10)
    with pytest.raises(sqlsim.Error, match="interrupted"):
        items.neighbours(101)


@on_files
def test_every_read_works_on_a_read_only_database_and_changes_no_byte(shop):
    ratings = shop.ratings()
    ratings.similarity("cosine").build("top", k=2)
    shop.close()
    before = shop.path.read_bytes()
    if shop.engine == "duckdb":
        connection = duckdb.connect(str(shop.path), read_only=True)
    else:
        connection = sqlite3.connect(f"{shop.path.as_uri()}?mode=ro", uri=True)
    with sqlsim.connect(connection) as ratings:
        expected = every_read(ratings)
        with pytest.raises(sqlsim.Error, match="open for writing"):
            ratings.similarity().build("more")
    connection.close()
    with sqlsim.connect(shop.path) as ratings:
        assert every_read(ratings) == expected
    assert shop.path.read_bytes() == before
    assert list(shop.path.parent.iterdir()) == [shop.path]


@on_files
def test_read_only_is_kept_to_on_any_handle(shop):
    shop.ratings().similarity("cosine").build("top")
    before = shop.dump()
    for handle in (shop.connection, shop.path):
        with sqlsim.connect(handle, read_only=True) as ratings:
            items = ratings.similarity("cosine")
            assert items.neighbours(101)
            for write in (items.build, items.create_view, items.recommend_all, ratings.drop):
                with pytest.raises(sqlsim.Error, match="read-only"):
                    write("top")
            with pytest.raises(sqlsim.Error, match="read-only"):
                ratings.uninstall()
    assert shop.dump() == before


@on_files
def test_an_object_made_from_a_url_is_shared_between_threads(shop):
    with sqlsim.connect(f"{shop.engine}:///{shop.path}", "reviews", **COLUMNS) as ratings:
        live = ratings.similarity("cosine")
        top = live.build("top", k=3)

        def work(turn):
            id = 101 + turn % 7
            if turn % 10 == 0:
                live.build("top", k=3)
            expected = right_list(TEXTBOOK, "cosine", "items", id)
            return (live, top)[turn % 2].neighbours(id) == expected

        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(work, range(30)))
    with pytest.raises(sqlsim.Error, match="closed"):
        top.neighbours(101)


@on_sqlite
@pytest.mark.parametrize("route", [None, "database"])
def test_others_can_write_whenever_a_build_or_refresh_reads_the_ratings(shop, route):
    shop.rows("PRAGMA journal_mode = WAL")
    other, free = shop.open(timeout=0), []

    def probe():
        try:
            other.executescript("BEGIN IMMEDIATE; ROLLBACK")
            free.append(True)
        except sqlite3.OperationalError:
            free.append(False)
        return True

    shop.connection.create_function("probe", 0, probe)
    ratings = shop.ratings(None, query="SELECT * FROM reviews WHERE probe()")
    top = ratings.similarity("cosine").build("top", k=3, route=route)
    shop.insert("reviews", [NEW])
    top.refresh()
    other.close()
    assert free
    assert all(free)
    assert shop.stored("top") == right_table([*TEXTBOOK, NEW], "cosine")


@pytest.mark.parametrize("url", [":memory:", "sqlite:///:memory:", "duckdb:///:memory:"])
def test_a_database_in_memory_makes_no_file(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with sqlsim.load(TEXTBOOK, db=url) as ratings:
        assert ratings.similarity("pearson", of="users").between(1, 4) == 1
    assert list(tmp_path.iterdir()) == []
