"""What is particular to a driver. The suites themselves run through each in through.py."""

import asyncio

import pytest
import sqlalchemy as sa

import sqlsim
from sqlsim.query.statements import with_values
from tests.cases import TEXTBOOK
from tests.embedding.shops import right_list
from tests.engines.hosts import async_engine

pytestmark = pytest.mark.parametrize("engine", ["postgres"])
COLUMNS = {"user": "who", "item": "what", "rating": "stars"}
ITEMS = range(101, 108)


@pytest.mark.parametrize("driver", ["asyncpg", "psycopg", "aiosqlite"])
def test_tasks_share_one_object_and_each_keeps_its_own_transaction(database, driver, tmp_path):
    from sqlalchemy.ext.asyncio import AsyncSession

    async def main():
        async def run(function):
            async with AsyncSession(bind) as session:
                return await session.run_sync(lambda _: function())

        ratings = await run(lambda: sqlsim.load(TEXTBOOK, db=bind))
        live = await run(lambda: ratings.similarity("cosine"))
        near = await run(lambda: live.build("near"))
        calls = [
            lambda id=id, each=each: each.neighbours(id) for each in (near, live) for id in ITEMS
        ]
        *lists, _ = await asyncio.gather(*map(run, calls), run(lambda: live.build("other")))
        assert lists == [right_list(TEXTBOOK, "cosine", "items", id) for id in ITEMS] * 2
        for outside in (lambda: near.neighbours(101), lambda: sqlsim.connect(AsyncSession(bind))):
            with pytest.raises(sqlsim.Error, match="inside run_sync"):
                outside()
        assert set(lent) == {"checkout", "checkin"}
        assert lent.count("checkout") == lent.count("checkin")
        await bind.dispose()

    bind = async_engine(tmp_path / "shop.db" if driver == "aiosqlite" else database.url(), driver)
    lent = []  # not every kind of pool keeps a count
    for event in ("checkout", "checkin"):
        sa.event.listen(bind.sync_engine, event, lambda *_, event=event: lent.append(event))
    asyncio.run(main())


def test_a_task_keeps_its_copy_of_the_ratings_while_another_needs_a_newer(database):
    from sqlalchemy.ext.asyncio import AsyncSession

    async def run(function):
        async with AsyncSession(bind) as session:
            return await session.run_sync(lambda _: function())

    async def main():
        live = await run(lambda: sqlsim.connect(bind, database.table, **COLUMNS).similarity())
        before = await run(lambda: live.recommend(1))
        database.rows("SELECT pg_advisory_lock(7)")
        waits = f"SELECT what FROM {database.table}, pg_advisory_xact_lock(7)"
        first = asyncio.create_task(run(lambda: live.recommend(1, among=waits)))
        while not (database.rows("SELECT 1 FROM pg_locks WHERE NOT granted") or first.done()):
            await asyncio.sleep(0.01)
        database.rows(f"DELETE FROM {database.table} WHERE who = 5")
        after = await run(lambda: live.recommend(1))
        database.rows("SELECT pg_advisory_unlock(7)")
        assert before != after
        assert [each.item for each in await first] in [
            [each.item for each in found] for found in (before, after)
        ]
        await bind.dispose()

    database.ratings(TEXTBOOK)
    bind = async_engine(database.url(), "asyncpg")
    asyncio.run(main())


@pytest.mark.parametrize("driver", ["asyncpg", "psycopg"])
def test_a_cancelled_request_leaves_the_pool_usable(database, driver):
    from sqlalchemy.ext.asyncio import AsyncSession

    async def neighbours(**filters):
        async with AsyncSession(bind) as session, session.begin():
            return await session.run_sync(
                lambda s: sqlsim.connect(s).stored("near").neighbours(101, **filters)
            )

    async def main():
        await neighbours()
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(neighbours(among="SELECT 102 FROM pg_sleep(30)"), 1)
        assert await neighbours() == right_list(TEXTBOOK, "cosine", "items", 101)
        await bind.dispose()

    database.ratings(TEXTBOOK).similarity("cosine").build("near")
    bind = async_engine(database.url(), driver)
    asyncio.run(main())


def test_psycopg2s_with_block_is_a_transaction_even_under_autocommit(database):
    import psycopg2

    database.ratings(TEXTBOOK)
    connection = psycopg2.connect(database.url())
    connection.autocommit = True
    items = sqlsim.connect(connection, database.table, **COLUMNS).similarity("cosine")
    with pytest.raises(KeyError), connection:
        items.build("undone")
        raise KeyError
    items.build("kept")
    connection.close()
    assert [each.name for each in sqlsim.connect(database.connection).status()] == ["kept"]


def test_a_psycopg2_pool_gets_its_connection_back(database):
    from psycopg2.pool import ThreadedConnectionPool

    database.ratings(TEXTBOOK)
    pool = ThreadedConnectionPool(1, 1, database.url())
    near = sqlsim.connect(pool, database.table, **COLUMNS).similarity("cosine").build("near")
    assert near.neighbours(101) == right_list(TEXTBOOK, "cosine", "items", 101)
    pool.getconn()
    with pytest.raises(sqlsim.Error, match="exhausted"):
        near.neighbours(101)
    pool.closeall()


@pytest.mark.parametrize("driver", ["psycopg", "psycopg2"])
def test_an_error_in_the_middle_of_a_copy_leaves_the_transaction_usable(database, driver):
    connection = pytest.importorskip(driver).connect(database.url())
    connection.cursor().execute("CREATE TABLE kept AS SELECT 1")
    query = "SELECT n AS who, 1 / (n - 50000) AS what FROM generate_series(1, 50000) AS n"
    items = sqlsim.connect(connection, query=query, user="who", item="what").similarity("dice")
    with pytest.raises(sqlsim.Error, match="division by zero"):
        items.build("near")
    connection.commit()
    connection.close()
    assert database.rows("SELECT * FROM kept") == [(1,)]


@pytest.mark.parametrize("standard_strings", ["on", "off"])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT $1::text, '$1;', 'it''s; $1', E'\\'; $1', 1 AS \"$1;\", 2 AS a$1",
        "SELECT $$ $1; $$, $tag$ $$ ; $1 $tag$, $1::text -- $1; '\n, $1::text",
        "SELECT /* $1; /* ' */ ; $1 */ $1::text, E'a'\n'\\'; $1', date'2020-01-02'",
    ],
)
def test_values_are_written_where_the_server_would_bind_them(database, sql, standard_strings):
    import psycopg

    value = "'; \\ $2 %s --"
    database.rows(f"SET standard_conforming_strings = {standard_strings}")
    bound = psycopg.RawCursor(database.connection).execute(sql, [value]).fetchall()
    assert database.rows(with_values(sql, [value], standard_strings == "on")) == bound
    with pytest.raises(sqlsim.Error, match="one SELECT"):
        with_values(f"{sql}; SELECT 2", [value], standard_strings == "on")
