"""PostgreSQL as it is run: with policies, poolers, forks, odd settings and lost connections."""

import multiprocessing
from datetime import date, timedelta

import pytest
import sqlalchemy as sa

import sqlsim
from tests.cases import TEXTBOOK
from tests.embedding.shops import check, right_list
from tests.servers import pooler

pytestmark = pytest.mark.parametrize("engine", ["postgres"])
COLUMNS = {"user": "who", "item": "what", "rating": "stars"}
with_each_driver = pytest.mark.parametrize("driver", ["psycopg", "psycopg2"])


def connection_by(driver, url, **options):
    connection = pytest.importorskip(driver).connect(url, **options)
    connection.autocommit = True
    return connection


def reader(database, tables="ALL TABLES IN SCHEMA {}"):
    role, schema = database.name(), database.schema
    database.rows(f"CREATE ROLE {role} LOGIN; GRANT USAGE ON SCHEMA {schema} TO {role}")
    database.rows(f"GRANT SELECT ON {tables.format(schema)} TO {role}")
    return role


def test_views_and_functions_show_a_tenant_no_other_tenants_rows(database):
    import psycopg

    with sqlsim.load(TEXTBOOK, db=database.url()) as ratings:
        ratings.similarity("pearson", of="users").create_view("live")
        ratings.similarity("pearson", of="users").create_macro("near")
        role = reader(database)
        assert (4,) in database.rows("SELECT neighbour_id FROM live WHERE id = 1")
        database.rows("ALTER TABLE ratings ENABLE ROW LEVEL SECURITY")
        database.rows("CREATE POLICY own ON ratings USING (user_id IN (1, 5))")
        has_invoker_views = database.connection.info.server_version >= 150_000
        if not has_invoker_views:
            with pytest.raises(sqlsim.Error, match="row-level security"):
                ratings.similarity().create_view("another")
    database.rows(f"SET ROLE {role}")
    assert database.rows("SELECT neighbour_id FROM near(1)") == [(5,)]
    for view in ("live", "user_pearson"):
        if has_invoker_views:
            assert database.rows(f"SELECT id, neighbour_id FROM {view} ORDER BY 1") == [
                (1, 5),
                (5, 1),
            ]
        else:
            with pytest.raises(psycopg.Error, match="row-level security"):
                database.rows(f"SELECT * FROM {view}")


def test_a_role_may_be_granted_only_the_columns_of_the_ratings(database):
    database.ratings(TEXTBOOK)
    database.rows(f"CREATE DOMAIN card AS text; ALTER TABLE {database.table} ADD card card")
    database.rows(f"CREATE DOMAIN sku AS integer; ALTER TABLE {database.table} ALTER what TYPE sku")
    role = database.name()
    database.rows(f"CREATE ROLE {role} LOGIN; GRANT ALL ON SCHEMA {database.schema} TO {role}")
    database.rows(f"GRANT SELECT (who, what, stars) ON {database.table} TO {role}")
    with sqlsim.connect(database.url(role), database.table, **COLUMNS) as ratings:
        check(ratings, TEXTBOOK)


@pytest.mark.parametrize("declared", ["text", "varchar(9)", "char(1)"])
def test_ids_compare_by_bytes_under_any_collation(database, declared):
    if not database.rows("SELECT 1 FROM pg_collation WHERE collprovider = 'i'"):
        pytest.skip("needs a server that was built with ICU")
    database.rows(
        "CREATE COLLATION caseless"
        " (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
    )
    ids = f"{declared} COLLATE caseless"
    database.rows(f"CREATE TABLE reviews (who {ids}, what {ids}, stars float8)")
    rows = [("_aAbBc"[user], "xXyYzZw"[item - 101], rating) for user, item, rating in TEXTBOOK]
    database.insert("reviews", rows)
    ratings = sqlsim.connect(database.connection, "reviews", **COLUMNS)
    check(ratings, rows)
    assert ratings.inspect().items == 7
    found = ratings.stored("checked").neighbours("x", among="SELECT 'y' COLLATE caseless")
    assert [each.id for each in found] == ["y"]
    if declared != "char(1)":  # which is read through a cast
        database.rows("CREATE INDEX of_no_use ON reviews (what)")
        first, second = ratings.inspect().missing_indexes
        database.rows(first + second)
        assert ratings.inspect().missing_indexes == []


@pytest.mark.parametrize("name", ["n" * 64, "é" * 32])
def test_a_name_that_would_be_cut_is_refused_before_anything_is_made(database, name):
    ratings = database.ratings(TEXTBOOK)
    items = ratings.similarity("cosine")
    for write in (items.build, items.create_view, items.create_macro, items.recommend_all):
        with pytest.raises(sqlsim.Error, match="63 bytes"):
            write(name)
    assert ratings.uninstall() == []
    longest = items.build(name[:-1])
    longest.refresh()
    longest.drop()


def test_a_table_whose_name_was_cut_can_be_refreshed_and_dropped(database):
    ratings, name = database.ratings(TEXTBOOK), "n" * 70
    ratings.similarity("cosine").build(name[:63], k=3)
    database.rows(f"UPDATE sqlsim_objects SET name = '{name}' WHERE name = '{name[:63]}'")
    database.insert(database.table, [(3, 102, 1.0)])
    assert ratings.stored(name).refresh().rows_written
    ratings.drop(name)
    assert database.rows(f"SELECT to_regclass('{name}')") == [(None,)]


@with_each_driver
@pytest.mark.parametrize("in_transaction", [False, True])
def test_settings_that_change_text_change_no_answer_and_stay(database, driver, in_transaction):
    rows = [(u / 3, date(2020, 1, 2) + timedelta(i - 101), r / 7) for u, i, r in TEXTBOOK]
    database.rows("CREATE TABLE reviews (who float8, what date, stars float8)")
    database.connection.cursor().executemany("INSERT INTO reviews VALUES (%s, %s, %s)", rows)
    connection = connection_by(driver, database.url())
    cursor = connection.cursor()
    cursor.execute("SET DateStyle = 'SQL, DMY'; SET extra_float_digits = -12")
    connection.autocommit = not in_transaction
    cursor.execute("SELECT 1")
    ratings = sqlsim.connect(connection, "reviews", **COLUMNS)
    check(ratings, rows)
    assert ratings.similarity("cosine").build("near").report.route != "database"
    cursor.execute("SELECT current_setting('DateStyle'), current_setting('extra_float_digits')")
    assert cursor.fetchall() == [("SQL, DMY", "-12")]
    connection.commit()
    connection.close()
    assert [each.stale for each in sqlsim.connect(database.connection).status()] == [False] * 2


def test_a_table_is_not_stale_in_another_time_zone(database):
    database.ratings(TEXTBOOK)
    database.rows(f"ALTER TABLE {database.table} ADD at timestamptz DEFAULT now()")
    items = sqlsim.connect(database.connection, database.table, **COLUMNS, time="at").similarity()
    tables = [items.build("near"), items.build("far", route="database")]
    database.rows("SET TimeZone = 'Asia/Kathmandu'")
    assert [each.is_stale() for each in tables] == [False, False]


@with_each_driver
@pytest.mark.parametrize("client", ["SQL_ASCII", "LATIN1", "URL"])
def test_a_sql_ascii_database_keeps_its_text(database, driver, client):
    name = database.name()
    has_icu = database.connection.info.server_version >= 150_000
    provider = "LOCALE_PROVIDER libc" * has_icu
    database.rows(f"CREATE DATABASE {name} ENCODING SQL_ASCII TEMPLATE template0 {provider}")
    url = database.server.url(database=name)
    rows = [(user, f"café {item}", rating) for user, item, rating in TEXTBOOK]
    writer = connection_by(driver, url, client_encoding="LATIN1" if client == "LATIN1" else "UTF8")
    writer.cursor().execute("CREATE TABLE reviews (who int, what text, stars float8)")
    writer.cursor().executemany("INSERT INTO reviews VALUES (%s, %s, %s)", rows)
    writer.close()
    if client == "URL":
        handle = url.replace("postgresql", f"postgresql+{driver}", 1)
    else:
        handle = connection_by(driver, url, client_encoding=client)
    with sqlsim.connect(handle, "reviews", **COLUMNS) as ratings:
        check(ratings, rows)
    if client == "LATIN1":
        with pytest.raises(sqlsim.Error, match="client_encoding"):
            sqlsim.connect(url).similarity(of="users").recommend(1)


@pytest.mark.parametrize("kind", ["url", "engine"])
def test_everything_works_behind_transaction_pooling(database, kind):
    database.rows(f"CREATE DATABASE {(name := database.name())}")
    with pooler(database.server, name) as front:
        url = front.url(database=name)
        bind = sa.create_engine(url.replace("postgresql", "postgresql+psycopg", 1))
        with sqlsim.load(TEXTBOOK[:10], db=url if kind == "url" else bind) as ratings:
            for row in TEXTBOOK[10:]:
                ratings.add([row])
            check(ratings, TEXTBOOK)
            ratings.stored("checked").recommend_all("lists")
        bind.dispose()


def test_a_dropped_connection_of_ours_costs_no_call(database):
    database.ratings(TEXTBOOK)
    url = f"{database.url()}&application_name={database.schema}"
    with sqlsim.connect(url, database.table, **COLUMNS) as ratings:
        items = ratings.similarity("cosine")
        near = items.build("near")
        for call in (lambda: near, lambda: items, lambda: items.build("near")):
            assert database.rows(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                f" WHERE application_name = '{database.schema}'"
            )
            assert call().neighbours(101) == right_list(TEXTBOOK, "cosine", "items", 101)


@pytest.mark.parametrize("kind", ["url", "psycopg", "psycopg2"])
def test_forked_workers_get_their_own_answers_and_leave_the_parents_session(database, kind):
    def sessions():
        named = f"application_name = '{database.schema}'"
        return set(database.rows(f"SELECT pid FROM pg_stat_activity WHERE {named}"))

    def work(id):
        for each in (near, sqlsim.connect(handle).stored("near")):
            for _ in range(30):
                assert each.neighbours(id, 3) == right_list(TEXTBOOK, "cosine", "items", id, k=3)
        ratings.close()

    database.ratings(TEXTBOOK).similarity("cosine").build("near")
    handle = f"{database.url()}&application_name={database.schema}"
    if kind != "url":
        pytest.importorskip(kind)
        handle = sa.create_engine(handle.replace("postgresql", f"postgresql+{kind}", 1))
    with sqlsim.connect(handle) as ratings:
        near, before = ratings.stored("near"), sessions()
        fork = multiprocessing.get_context("fork")
        workers = [fork.Process(target=work, args=[id], daemon=True) for id in (101, 102, 103)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join(20)
            worker.kill()
        assert [worker.exitcode for worker in workers] == [0] * 3
        assert near.neighbours(104) == right_list(TEXTBOOK, "cosine", "items", 104)
        assert before <= sessions()
    if kind != "url":
        handle.dispose()
