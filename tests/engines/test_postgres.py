"""What is particular to a server: roles, grants, concurrency, types and passwords."""

import traceback
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from uuid import UUID

import pytest
import sqlalchemy as sa
from sqlalchemy.orm import Session

import sqlsim
from sqlsim.query.dialects import POSTGRES
from sqlsim.store import migrations
from tests import reference
from tests.cases import TEXTBOOK
from tests.embedding.test_refresh import K, Shop, contents, expected

pytestmark = pytest.mark.parametrize("engine", ["postgres"])
COLUMNS = {"user": "who", "item": "what", "rating": "stars"}
USER_1 = [(4, 1.0, 2), (5, pytest.approx(0.944911182523068), 3)]


@pytest.fixture
def textbook(database):
    return database.ratings(TEXTBOOK)


def alchemy(database):
    return sa.create_engine(database.url().replace("postgresql", "postgresql+psycopg", 1))


@pytest.mark.parametrize(
    ("declared", "id_of"),
    [
        ("uuid", lambda number: UUID(int=number)),
        ("numeric(10, 2)", lambda number: Decimal(number) / 4),
        ("numeric", lambda number: Decimal(number) / 4),
        ("varchar(20)", lambda number: f'{number},"\\\n%s$1'),
        ("char(8)", lambda number: f"{number:04}"),
    ],
)
def test_ids_come_back_as_they_went_in(database, declared, id_of):
    shop = f"Shop {database.schema}"
    database.rows(f'CREATE SCHEMA "{shop}"')
    database.rows(f'CREATE TABLE "{shop}".r (who {declared}, what {declared}, stars numeric(2, 1))')
    insert = f'INSERT INTO "{shop}".r VALUES (%s, %s, %s)'
    database.connection.cursor().executemany(
        insert, [(id_of(u), id_of(i), r) for u, i, r in TEXTBOOK]
    )

    users = sqlsim.connect(database.url(), f"{shop}.r", **COLUMNS).similarity("pearson", of="users")
    top = users.build("best", k=2)
    for similarity in (users, top):
        assert similarity.neighbours(id_of(1), 2) == [(id_of(id), *rest) for id, *rest in USER_1]
        predicted = similarity.predict(id_of(1), id_of(104), k=2, method="weighted_mean")
        assert predicted.rating == pytest.approx(4.257081)
        assert similarity.recommend(id_of(1))[0].item == id_of(104)
    joined = f'SELECT count(*) FROM best WHERE neighbour_id IN (SELECT who FROM "{shop}".r)'
    assert database.rows(joined) == [(top.report.rows,)]

    database.connection.execute(insert, (id_of(3), id_of(102), 1))
    top.refresh()
    assert top.between(id_of(3), id_of(1)) == 1


def test_a_role_with_only_select_can_do_every_read(database, textbook):
    textbook.similarity("pearson", of="users").build("best", k=2)
    role, schema = database.name(), database.schema
    database.rows(f"CREATE ROLE {role} LOGIN; GRANT USAGE ON SCHEMA {schema} TO {role}")
    database.rows(f"GRANT SELECT ON ALL TABLES IN SCHEMA {schema} TO {role}")
    database.rows(f"ALTER ROLE {role} SET default_transaction_read_only = on")
    textbook.similarity("pearson", of="users").build("best", k=2)  # the grant has to survive

    with sqlsim.connect(database.url(role)) as ratings:
        for users in (ratings.similarity("pearson", of="users"), ratings.stored("best")):
            assert users.neighbours(1, k=2) == USER_1
            assert users.explain(1, 5).overlap == 3
            assert users.predict(1, 104).support == 2
            assert users.recommend(1)[0].item == 104
        assert ratings.inspect().ratings == 21
        assert [each.stale for each in ratings.status()] == [False]
        assert ratings.evaluate(folds=2, only="ratings")[0].rmse > 0
        with pytest.raises(sqlsim.Error, match="read-only"):
            ratings.similarity().build("another")


def test_readers_see_the_old_table_until_a_rebuild_commits(database, textbook):
    textbook.similarity("pearson", of="users").build("best", k=1)
    before = contents(database, "best")
    database.rows("SET lock_timeout = '2s'")
    with alchemy(database).begin() as open_transaction:
        sqlsim.connect(open_transaction).similarity("jaccard", of="users").build("best", k=3)
        assert contents(database, "best") == before
    assert len(contents(database, "best")) == 15


def test_refreshes_at_once_leave_the_right_table(database):
    shop = Shop(database, seed=1)
    shop.ratings.similarity("pearson").build("best", k=K)
    tables = [sqlsim.connect(database.url()).stored("best") for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        for _ in range(3):
            shop.write()
            list(pool.map(lambda table: table.refresh(), tables))
            assert contents(database, "best") == expected(shop.rows, "pearson", "items", {})


def test_a_session_keeps_its_transaction(database, textbook):
    with Session(alchemy(database)) as session:
        session.execute(sa.text(f"INSERT INTO {database.table} VALUES (3, 102, 1)"))
        ratings = sqlsim.connect(session, database.table, **COLUMNS)
        with pytest.raises(sqlsim.Error, match="nowhere"):
            ratings.similarity().neighbours(101, among="SELECT 1 FROM nowhere")
        assert ratings.similarity("pearson", of="users").build("best").between(1, 3) == 1
        session.rollback()
    assert database.rows(f"SELECT count(*), to_regclass('best') FROM {database.table}") == [
        (21, None)
    ]


def test_an_idle_connection_is_left_idle(database, textbook):
    database.connection.autocommit = False
    textbook.similarity().build("best").neighbours(101)
    assert database.connection.info.transaction_status.name == "IDLE"
    assert sqlsim.connect(database.url()).stored("best").k == 100


def test_live_queries_use_the_indexes_that_inspect_asks_for(database):
    rows = [(user, (user * 7 + at) % 4000, 1.0 + at) for user in range(4000) for at in range(4)]
    ratings = database.ratings(rows)
    statements = ratings.inspect().missing_indexes
    assert len(statements) == 2
    database.rows(" ".join(statements) + f" ANALYZE {database.table}")
    assert ratings.inspect().missing_indexes == []
    database.rows(f"PREPARE near AS {ratings.similarity('pearson').sql('neighbours')}")
    plan = str(database.rows("EXPLAIN EXECUTE near(7, 10)"))
    assert "Index" in plan
    assert "Seq Scan" not in plan


def test_a_function_takes_k_and_the_parameters(database, textbook):
    users = textbook.similarity("pearson", of="users")
    users.create_macro("near")
    users.create_macro("near")
    assert database.rows("SELECT * FROM near(1, k => 2)") == USER_1
    shrunk = reference.neighbours(TEXTBOOK, "pearson", "users", k=1, shrinkage=5)[1]
    assert database.rows("SELECT * FROM near(1, 1, shrinkage => 5)") == [pytest.approx(shrunk[0])]
    assert "near" in textbook.uninstall()
    assert database.rows("SELECT to_regproc('near'), to_regclass('sqlsim_objects')") == [
        (None, None)
    ]


def test_load_makes_ready_views_and_takes_changes(database):
    with sqlsim.load(TEXTBOOK, db=database.url()) as ratings:
        view = "SELECT neighbour_id, score, overlap FROM user_pearson WHERE id = 1 AND score > 0"
        assert database.rows(f"{view} ORDER BY score DESC") == USER_1
        ratings.add([(3, 102, 1.0)])
        assert ratings.similarity("pearson", of="users").between(1, 3) == 1
        assert ratings.remove(3, 102) == 1
    with sqlsim.load([("a", "b")], db=database.url(), if_exists="replace") as ratings:
        assert not ratings.has_ratings


def test_the_printed_migrations_are_enough(database, textbook):
    database.rows(migrations.script(POSTGRES, None))
    ledger = database.rows("SELECT * FROM sqlsim_migrations")
    textbook.similarity().build("best")
    assert database.rows("SELECT * FROM sqlsim_migrations") == ledger


def test_ratings_that_are_no_numbers_are_left_out(database):
    junk = [(1, 104, text) for text in ("NaN", "Infinity", "abc", "", "1e999")]
    ratings = database.ratings([(u, i, str(r)) for u, i, r in TEXTBOOK] + junk, rating_type="TEXT")
    assert ratings.inspect().left_out == 5
    assert ratings.similarity("pearson", of="users").neighbours(1, k=2) == USER_1


def test_a_query_is_never_more_than_one_statement(database, textbook):
    # The escaped quote hides the semicolons from a reader that does not know E'' strings.
    query = f"SELECT E'\\'' AS a) AS b; DELETE FROM {database.table}; SELECT * FROM (SELECT 1 --'"
    with pytest.raises(sqlsim.Error):
        sqlsim.connect(database.connection, query=query)
    assert database.rows(f"SELECT count(*) FROM {database.table}") == [(21,)]


def test_no_password_is_shown_or_stored(database, textbook):
    secret = "".join(["hunter", "2"])
    good = database.url(f"postgres:{secret}")
    with sqlsim.connect(good, database.table, **COLUMNS) as ratings:
        shown = [repr(ratings), repr(ratings.similarity().build("best")), repr(ratings.status())]
    shown.append(str(database.rows("SELECT * FROM sqlsim_objects")))
    for bad in (
        database.url(f"stranger:{secret}"),
        database.url(f"postgres:x@{secret}"),
        good.replace("postgresql", "postgress"),
        f"host={database.server.folder} password={secret}",
    ):
        with pytest.raises(sqlsim.Error) as raised:
            sqlsim.connect(bad)
        shown += traceback.format_exception(raised.value)
    assert secret not in "".join(shown)
