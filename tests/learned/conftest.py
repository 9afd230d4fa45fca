import sqlite3
from contextlib import closing

import pytest

import sqlsim


@pytest.fixture
def shop():
    """Connects to (user, item, amount, time) rows, with the columns that the options name."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:

        def connect(rows, **options):
            connection.execute("DROP TABLE IF EXISTS events")
            connection.execute("CREATE TABLE events (who, what, amount REAL, at)")
            padded = [(*row, None, None)[:4] for row in rows]
            connection.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", padded)
            return sqlsim.connect(connection, table="events", user="who", item="what", **options)

        connect.rows = lambda sql: connection.execute(sql).fetchall()
        yield connect
