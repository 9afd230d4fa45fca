"""The application's pool, transactions, routing and value binding stay its own."""

import asyncio
import enum
import itertools
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import pytest
import sqlalchemy as sa
from sqlalchemy.orm import Session

import sqlsim
from tests import databases
from tests.cases import TEXTBOOK
from tests.embedding.shops import check, right_list
from tests.engines.hosts import async_engine

COLUMNS = {"user": "who", "item": "what", "rating": "stars"}
RIGHT = right_list(TEXTBOOK, "cosine", "items", 101)
on_postgres = pytest.mark.parametrize("engine", ["postgres"])
on_both = pytest.mark.parametrize("engine", ["sqlite", "postgres"])


@pytest.fixture
def bind(engine, request, tmp_path):
    """An Engine, whose database has the schemas in `bind.tenants`."""
    if engine == "postgres":
        server = databases.Postgres(request)
        bind = sa.create_engine(server.url().replace("postgresql", "postgresql+psycopg", 1))
        bind.tenants = [server.name(), server.name()]
        for tenant in bind.tenants:
            server.rows(f"CREATE SCHEMA {tenant}")
        server.close()
    else:
        bind = sa.create_engine(f"sqlite:///{tmp_path}/shop.db")
        bind.tenants = ["acme", "globex"]

        @sa.event.listens_for(bind, "connect")
        def attach(connection, _):
            for tenant in bind.tenants:
                connection.execute(f"ATTACH '{tmp_path}/{tenant}.db' AS {tenant}")

    yield bind
    bind.dispose()


def filled(bind, rows, schema=None):
    columns = [sa.Column(name, sa.Integer) for name in ("who", "what")]
    table = sa.Table("reviews", sa.MetaData(schema), *columns, sa.Column("stars", sa.Double))
    with bind.begin() as connection:
        table.create(connection)
        connection.execute(table.insert().values(rows))
    return table


class CancelledAt:
    """Runs a coroutine, and cancels its task at one of its awaits."""

    def __init__(self, coroutine, step):
        self.steps, self.step = coroutine.__await__(), step

    def __await__(self):
        resume, answer = self.steps.send, None
        for step in itertools.count():
            try:
                waiting = resume(answer)
            except StopIteration as done:
                return done.value
            if step == self.step:
                asyncio.current_task().cancel()
            try:
                resume, answer = self.steps.send, (yield waiting)
            except BaseException as error:
                resume, answer = self.steps.throw, error


@on_postgres
@pytest.mark.parametrize("driver", ["asyncpg", "psycopg"])
@pytest.mark.parametrize("isolation", ["AUTOCOMMIT", "READ COMMITTED"])
def test_a_request_cancelled_at_any_await_loses_no_later_write(database, driver, isolation):
    async def request(work, step=None):
        async with bind.connect() as connection:
            return await CancelledAt(connection.run_sync(lambda _: work()), step)

    async def main():
        near = await request(lambda: sqlsim.connect(bind).stored("near"))
        among = f"SELECT what FROM {database.table}"  # whose columns are read in a transaction
        for step in itertools.count():
            task = asyncio.create_task(request(lambda: near.neighbours(101, among=among), step))
            await asyncio.wait([task])
            # Both of the pool's connections.
            async with bind.begin() as one, bind.begin() as other:
                for connection in (one, other):
                    await connection.execute(sa.text("INSERT INTO visits VALUES (1)"))
            assert database.rows("SELECT count(*) FROM visits") == [(2 * step + 2,)]
            if not task.cancelled():
                assert (task.result(), step > 5) == (RIGHT, True)
                return

    async def disposing():
        try:
            await main()
        finally:
            await bind.dispose()

    database.ratings(TEXTBOOK).similarity("cosine").build("near")
    database.rows("CREATE TABLE visits (n int)")
    bind = async_engine(database.url(), driver, isolation_level=isolation)
    asyncio.run(disposing())


@on_both
@pytest.mark.parametrize("name", [None, "tenant"])
def test_a_schema_translate_map_decides_whose_rows_are_read(bind, engine, name):
    filled(bind, [(1, 101, 1.0), (1, 107, 5.0)])
    for tenant, rows in zip(bind.tenants, (TEXTBOOK, TEXTBOOK[:12]), strict=True):
        theirs = bind.execution_options(schema_translate_map={name: tenant})
        table, right = filled(theirs, rows, name), right_list(rows, "cosine", "items", 101)
        among = sa.select(table.c.what).where(table.c.what != 102)
        with Session(theirs) as session:
            for source in ((table,), (sa.select(table),), ("reviews",)):
                schema = {"schema": name} if isinstance(source[0], str) else {}
                items = sqlsim.connect(session, *source, **schema, **COLUMNS).similarity("cosine")
                assert items.neighbours(101) == right
                assert items.neighbours(101, among=among) == [r for r in right if r[0] != 102]


@on_postgres
def test_each_translated_schema_keeps_its_own_stored_tables(bind):
    def of(tenant):
        return bind.execution_options(schema_translate_map={None: tenant})

    tenants = dict(zip(bind.tenants, (TEXTBOOK, TEXTBOOK[:12]), strict=True))
    sqlsim.connect(bind, filled(bind, TEXTBOOK[:6]), **COLUMNS).similarity("dice").build("near")
    for tenant, rows in tenants.items():
        ratings = sqlsim.connect(of(tenant), filled(of(tenant), rows), **COLUMNS)
        with pytest.raises(sqlsim.Error, match="near"):
            ratings.stored("near")
        ratings.similarity("cosine").build("near")
    for tenant, rows in tenants.items():
        with of(tenant).begin() as connection:
            path = connection.scalar(sa.text("SHOW search_path"))
            near = sqlsim.connect(connection).stored("near")
            assert near.refresh().rows_written == 0
            assert near.neighbours(101) == right_list(rows, "cosine", "items", 101)
            assert connection.scalar(sa.text("SHOW search_path")) == path
            connection.execution_options(schema_translate_map={None: "another"})
            with pytest.raises(sqlsim.Error, match="for each tenant"):
                near.neighbours(101)
    assert sqlsim.connect(bind).stored("near").metric == "dice"
    with pytest.raises(sqlsim.Error, match="Create that schema"):
        sqlsim.connect(of("nobody"))


class Kind(enum.Enum):
    BOOK = "b"
    FILM = "f"


class Shelf(str, enum.Enum):  # noqa: UP042
    TOP = "top"


@on_both
def test_a_selects_values_match_what_the_driver_matches(bind):
    values = {
        "kind": (sa.Enum(Kind), Kind.BOOK),
        "shelf": (sa.String, Shelf.TOP),
        "code": (sa.LargeBinary, b"\x00\xff'\\"),
        "word": (sa.LargeBinary, b"plain"),
        "note": (sa.String, "100% \\ 'x' :y $1;"),
        "price": (sa.Double, 0.1 + 0.2),
        "day": (sa.Date, date(2020, 1, 2)),
        "at": (sa.DateTime, datetime(2020, 1, 2, 3)),
        "sold": (sa.Boolean, True),
        "cost": (sa.Numeric(5, 2, asdecimal=False), Decimal("1.10")),
    }
    columns = [sa.Column(name, type_) for name, (type_, _) in values.items()]
    products = sa.Table("products", sa.MetaData(), sa.Column("id", sa.Integer), *columns)
    items = sqlsim.connect(bind, filled(bind, TEXTBOOK), **COLUMNS).similarity("cosine")
    with bind.begin() as connection:
        products.create(connection)
        connection.execute(products.insert(), {"id": 103} | {n: v for n, (_, v) in values.items()})
        connection.execute(products.insert(), {"id": 104})
    for name, (_, value) in values.items():
        for matches in (products.c[name] == value, products.c[name].in_([value])):
            among = sa.select(products.c.id).where(matches)
            with bind.connect() as connection:
                assert connection.scalars(among).all() == [103]
            assert [each.id for each in items.neighbours(101, among=among)] == [103], name


@on_both
def test_sqlalchemys_events_see_our_statements(bind):
    seen = []
    items = sqlsim.connect(bind, filled(bind, TEXTBOOK), **COLUMNS).similarity("cosine")
    sa.event.listen(bind, "before_cursor_execute", lambda *call: seen.append(call[2]))
    items.neighbours(101)
    assert any("reviews" in sql for sql in seen)


def test_a_begin_event_on_sqlite_leaves_a_build_committed(tmp_path):
    bind = sa.create_engine(f"sqlite:///{tmp_path}/a.db", connect_args={"isolation_level": None})
    sa.event.listen(bind, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    check(sqlsim.connect(bind, filled(bind, TEXTBOOK), **COLUMNS), TEXTBOOK)
    bind.dispose()
    with sqlsim.connect(tmp_path / "a.db") as later:
        assert not later.stored("checked").is_stale()


def run(program, *arguments):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


UNDER_GEVENT = """
import gevent.monkey; gevent.monkey.patch_all()
import sys, sqlsim
"""


@on_postgres
def test_psycopg2_builds_under_gevent(database):
    pytest.importorskip("psycogreen")
    database.ratings(TEXTBOOK)
    program = f"""{UNDER_GEVENT}
import psycopg2, psycogreen.gevent; psycogreen.gevent.patch_psycopg()
ratings = sqlsim.connect(psycopg2.connect(sys.argv[1]), sys.argv[2], **{COLUMNS})
print(ratings.similarity("cosine").build("near").report.route)"""
    assert run(program, database.url(), database.table) != "database"
    assert sqlsim.connect(database.connection).stored("near").neighbours(101) == RIGHT


def test_a_path_is_opened_from_gevents_thread_pool(tmp_path):
    pytest.importorskip("gevent")
    sqlsim.load(TEXTBOOK, db=tmp_path / "a.db").close()
    program = f"""{UNDER_GEVENT}
count = lambda: sqlsim.connect(sys.argv[1]).inspect().ratings
print(gevent.get_hub().threadpool.apply(count), gevent.spawn(count).get())"""
    assert run(program, tmp_path / "a.db") == "21 21"


@on_postgres
@pytest.mark.parametrize("driver", ["psycopg", "psycopg2"])
def test_bytes_are_ids_on_every_route(database, driver):
    rows = [(bytes([user, 0, 255]), bytes([item, 92]), stars) for user, item, stars in TEXTBOOK]
    database.rows("CREATE TABLE reviews (who bytea, what bytea, stars float8)")
    database.connection.cursor().executemany("INSERT INTO reviews VALUES (%s, %s, %s)", rows)
    url = database.url().replace("postgresql", f"postgresql+{driver}", 1)
    with sqlsim.connect(url, "reviews", **COLUMNS) as ratings:
        check(ratings, rows)
        found = ratings.recommender().build("picks").recommend(rows[0][0])
        assert {each.item for each in found} == {bytes([item, 92]) for item in range(104, 108)}
