"""An application's database on each engine, reached through the bare driver."""

import itertools
import sqlite3

import duckdb

import sqlsim


class Application:
    routes = ("sql", "database")
    names = itertools.count()

    def name(self):
        return f"object_{next(self.names)}"

    def rows(self, sql):
        return self.connection.execute(sql).fetchall()

    def insert(self, table, rows):
        values = ("(" + ", ".join(map(literal, row)) + ")" for row in rows)
        self.rows(f"INSERT INTO {table} VALUES {', '.join(values)}")

    def ratings(self, rows, rating_type="DOUBLE", unique=False, **options):
        """Connect to a new table of (user, item[, rating[, time]]) rows."""
        rows, self.table = list(rows), self.name()
        user, item = ("TEXT" if isinstance(each, str) else "BIGINT" for each in rows[0][:2])
        columns = {"user": ("who", user), "item": ("what", item)}
        columns |= {"rating": ("stars", rating_type), "time": ("moment", "BIGINT")}
        columns = dict(itertools.islice(columns.items(), len(rows[0])))
        parts = [" ".join(column) for column in columns.values()] + ["UNIQUE (who, what)"] * unique
        self.rows(f"CREATE TABLE {self.table} ({', '.join(parts)})")
        self.insert(self.table, rows)
        names = {role: name for role, (name, _) in columns.items()}
        return sqlsim.connect(self.connection, table=self.table, **names, **options)

    def close(self):
        self.connection.close()


class SQLite(Application):
    def __init__(self, folder):
        self.connection = sqlite3.connect(":memory:", isolation_level=None)


class DuckDB(Application):
    def __init__(self, folder):
        self.connection = duckdb.connect()


def literal(value):
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    # Without an exponent, some engines would read a float as a decimal.
    return "NULL" if value is None else f"{value:.17e}" if isinstance(value, float) else str(value)


ENGINES = {"sqlite": SQLite, "duckdb": DuckDB}
