"""An application's database on each engine, reached through the bare driver."""

import itertools
import json
import re
import sqlite3

import duckdb

import sqlsim


class Application:
    routes = ("kernel", "sql", "database")
    names = itertools.count()

    types = {}  # noqa: RUF012

    def name(self):
        return f"object_{next(self.names)}"

    def rows(self, sql):
        return self.connection.execute(sql).fetchall()

    def insert(self, table, rows):
        values = ("(" + ", ".join(map(self.literal, row)) + ")" for row in rows)
        self.rows(f"INSERT INTO {table} VALUES {', '.join(values)}")

    def ratings(self, rows, rating_type="DOUBLE", unique=False, **options):
        """Connect to a new table of (user, item[, rating[, time]]) rows."""
        rows, self.table = list(rows), self.name()
        user, item = ("TEXT" if isinstance(each, str) else "BIGINT" for each in rows[0][:2])
        columns = {"user": ("who", user), "item": ("what", item)}
        columns |= {"rating": ("stars", rating_type), "time": ("moment", "BIGINT")}
        columns = dict(itertools.islice(columns.items(), len(rows[0])))
        parts = [f"{name} {self.types.get(type_, type_)}" for name, type_ in columns.values()]
        self.create(parts, unique)
        self.insert(self.table, rows)
        names = {role: name for role, (name, _) in columns.items()}
        return sqlsim.connect(self.connection, table=self.table, **names, **options)

    def create(self, parts, unique):
        key = ["UNIQUE (who, what)"] * unique
        self.rows(f"CREATE TABLE {self.table} ({', '.join(parts + key)})")

    def literal(self, value):
        if isinstance(value, str):
            return "'" + value.replace("'", "''") + "'"
        # Without an exponent, some engines would read a float as a decimal.
        return f"{value:.17e}" if isinstance(value, float) else str(value).replace("None", "NULL")

    def close(self):
        self.connection.close()


class SQLite(Application):
    def __init__(self, request):
        self.connection = sqlite3.connect(":memory:", isolation_level=None)


class DuckDB(Application):
    def __init__(self, request):
        self.connection = duckdb.connect()


class Postgres(Application):
    types = {"DOUBLE": "DOUBLE PRECISION"}  # noqa: RUF012

    def __init__(self, request):
        import psycopg

        self.server, self.schema = request.getfixturevalue("postgres_server"), self.name()
        self.connection = psycopg.connect(self.server.url(), autocommit=True)
        self.rows(f"CREATE SCHEMA {self.schema}; SET search_path = {self.schema}")

    def url(self, user="postgres"):
        return f"{self.server.url(user)}&options=-csearch_path%3D{self.schema}"

    def rows(self, sql):
        cursor = self.connection.execute(sql)
        return cursor.fetchall() if cursor.description else []


class MariaDB(Application):
    fixture = "mariadb_server"
    types = {"TEXT": "VARCHAR(100)"}  # noqa: RUF012

    def __init__(self, request):
        self.server, self.schema = request.getfixturevalue(self.fixture), self.name()
        self.connection = self.server.connect(autocommit=True)
        self.rows(f"CREATE DATABASE {self.schema}")
        self.connection.select_db(self.schema)

    def url(self, user="root", driver="pymysql"):
        return self.server.url(self.schema, user, driver)

    def rows(self, sql, values=None):
        cursor = self.connection.cursor()
        cursor.execute(re.sub(r"(?<=[ ,])rank\b(?!\()", "`rank`", sql), values)  # a keyword there
        return list(cursor.fetchall())

    def printed(self, sql, values):
        """As PHP's PDO runs it, with each value written in the place of its :name."""
        values = {k: json.dumps(v) if isinstance(v, list) else v for k, v in values.items()}
        cursor = self.connection.cursor()
        cursor.execute(
            re.sub(r"(?<![\w']):(\w+)", lambda it: cursor.mogrify("%s", [values[it[1]]]), sql)
        )
        return cursor

    def literal(self, value):
        return self.connection.escape(value) if isinstance(value, str) else super().literal(value)


class MySQL(MariaDB):
    fixture = "mysql_server"


class Spark(Application):
    routes = ("database",)
    types = {"TEXT": "STRING"}  # noqa: RUF012

    def __init__(self, request):
        self.connection, self.schema = request.getfixturevalue("spark"), self.name()
        self.rows(f"CREATE SCHEMA {self.schema}")
        self.rows(f"USE {self.schema}")

    def rows(self, sql):
        return [tuple(row) for row in self.connection.sql(sql).collect()]

    def create(self, parts, unique):
        self.rows(f"CREATE TABLE {self.table} ({', '.join(parts)}) USING parquet")

    def literal(self, value):
        return repr(value) if isinstance(value, str) else super().literal(value)

    def close(self):
        self.rows(f"DROP SCHEMA {self.schema} CASCADE")


ENGINES = {"sqlite": SQLite, "duckdb": DuckDB, "postgres": Postgres, "spark": Spark}
ENGINES |= {"mariadb": MariaDB, "mysql": MySQL}
