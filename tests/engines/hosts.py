"""Applications on each driver and framework, running their own SQL in their own way."""

import itertools
import sys

import pytest
import sqlalchemy as sa
from sqlalchemy.orm import Session

ALIASES = itertools.count()
STANDARD = "ANSI,TRADITIONAL,NO_BACKSLASH_ESCAPES"  # as the suites write their own SQL
ODD_MODES = "ANSI,NO_BACKSLASH_ESCAPES,ONLY_FULL_GROUP_BY,HIGH_NOT_PRECEDENCE"  # and none is strict


def fetched(cursor, sql):
    cursor.execute(sql)
    return [tuple(row) for row in cursor.fetchall()] if cursor.description else []


class Host:
    """`handle` is what it gives to sqlsim. `place` is a server's URL, or a SQLite file."""

    def rows(self, sql):
        if sql in ("BEGIN", "COMMIT", "ROLLBACK"):
            return getattr(self, sql.lower())()
        return self.run(sql)

    def begin(self):
        pytest.skip("a pool lends sqlsim a connection with no transaction on it")

    def close(self):
        self.handle.close()


class Psycopg2(Host):
    def __init__(self, place):
        import psycopg2.extras

        self.handle = psycopg2.connect(place, cursor_factory=psycopg2.extras.NamedTupleCursor)
        self.began = False

    def run(self, sql):
        if self.began:
            return fetched(self.handle.cursor(), sql)
        with self.handle:
            return fetched(self.handle.cursor(), sql)

    def begin(self):
        self.began = True

    def commit(self):
        self.began = self.handle.commit()

    def rollback(self):
        self.began = self.handle.rollback()


class MySQLClient(Psycopg2):
    """Without autocommit, as it comes, and giving dictionaries."""

    def __init__(self, place):
        import MySQLdb.cursors

        url, self.began, self.plain = sa.make_url(place), False, MySQLdb.cursors.Cursor
        options = {"cursorclass": MySQLdb.cursors.DictCursor, "sql_mode": ODD_MODES, **url.query}
        self.handle = MySQLdb.connect(user=url.username, database=url.database, **options)

    def run(self, sql):
        rows = fetched(self.handle.cursor(self.plain), sql)
        if not self.began:
            self.handle.commit()
        return rows


class PsycopgPool(Host):
    def __init__(self, place):
        from psycopg_pool import ConnectionPool

        self.handle = ConnectionPool(place, min_size=1, timeout=5, open=True)

    def run(self, sql):
        with self.handle.connection() as connection:
            return fetched(connection.cursor(), sql)


class Psycopg2Engine(Host):
    def __init__(self, place):
        self.handle = sa.create_engine(sa.make_url(place).set(drivername="postgresql+psycopg2"))

    def run(self, sql):
        with self.handle.begin() as connection:
            return fetched(connection.connection.cursor(), sql)

    def close(self):
        self.handle.dispose()


class InRunSync(Host):
    """The session that `run_sync` passes to its function."""

    def __init__(self, place, driver):
        self.engine, self.began = async_engine(place, driver).sync_engine, False
        self.handle = Session(self.engine)

    def run(self, sql):
        try:
            result = self.handle.execute(sa.text(sql.replace(":", r"\:")))
            return list(map(tuple, result)) if result.returns_rows else []
        finally:
            if not self.began:
                self.handle.commit()

    def begin(self):
        self.began = self.handle.begin()

    def commit(self):
        self.began = self.handle.commit()

    def rollback(self):
        self.began = self.handle.rollback()

    def close(self):
        self.handle.close()
        self.engine.dispose()


class MySQLSession(InRunSync):
    def __init__(self, place):
        self.engine = sa.create_engine(place, connect_args={"sql_mode": STANDARD})
        self.handle, self.began = Session(self.engine), False


def async_engine(place, driver, **settings):
    from sqlalchemy.ext.asyncio import create_async_engine

    if driver == "aiosqlite":
        return create_async_engine(f"sqlite+aiosqlite:///{place}")
    url, options = sa.make_url(place).set(drivername=f"postgresql+{driver}"), {}
    if driver == "asyncpg":
        options = {"server_settings": {"search_path": url.query["options"].partition("=")[2]}}
        url = url.difference_update_query(["options"])
    return create_async_engine(url, connect_args=options, **settings)


class Django(Host):
    def __init__(self, place):
        from django.db import connections
        from django.utils.connection import ConnectionProxy

        start_django()
        self.alias = f"shop_{next(ALIASES)}"
        listed = connections.configure_settings({"default": django_database(place)})
        connections.settings[self.alias] = listed["default"]
        self.handle = ConnectionProxy(connections, self.alias)  # as django.db.connection is

    def run(self, sql):
        with self.handle.cursor() as cursor:
            return fetched(cursor, sql)

    def begin(self):
        from django.db import transaction

        self.atomic = transaction.atomic(self.alias)
        self.atomic.__enter__()

    def commit(self):
        self.atomic.__exit__(None, None, None)

    def rollback(self):
        self.handle.set_rollback(True)
        self.commit()


def django_on_psycopg2(place):
    """Django prefers psycopg 3, where it can import it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "psycopg", None)
        host = Django(place)
        assert host.handle.Database.__name__ == "psycopg2"
    return host


def start_django():
    import django
    from django.conf import settings

    if not settings.configured:
        settings.configure(INSTALLED_APPS=["sqlsim.django", "tests.engines"], USE_TZ=True)
        django.setup()


def django_database(place):
    if str(place).startswith("mysql"):
        url = sa.make_url(place)
        where = {"NAME": url.database, "USER": url.username, "HOST": url.query["unix_socket"]}
        options = {"sql_mode": STANDARD, "charset": "utf8mb4"}
        return {"ENGINE": "django.db.backends.mysql", **where, "OPTIONS": options}
    if not str(place).startswith("postgresql:"):
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": str(place)}
    url = sa.make_url(place)
    options = dict(url.query)
    where = {"NAME": url.database, "USER": url.username, "HOST": options.pop("host")}
    return {"ENGINE": "django.db.backends.postgresql", **where, "OPTIONS": options}


HOSTS = {  # the engine, and how to make one
    "psycopg2": ("postgres", Psycopg2),
    "psycopg2-engine": ("postgres", Psycopg2Engine),
    "psycopg-pool": ("postgres", PsycopgPool),
    "asyncpg": ("postgres", lambda place: InRunSync(place, "asyncpg")),
    "async-psycopg": ("postgres", lambda place: InRunSync(place, "psycopg")),
    "django-psycopg": ("postgres", Django),
    "django-psycopg2": ("postgres", django_on_psycopg2),
    "mysqlclient": ("mariadb", MySQLClient),
    "mariadb-session": ("mariadb", MySQLSession),
    "django-mariadb": ("mariadb", Django),
    "aiosqlite": ("sqlite", lambda place: InRunSync(place, "aiosqlite")),
    "django-sqlite": ("sqlite", Django),
}
