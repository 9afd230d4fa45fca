"""Run the conformance and embedding suites through each driver and framework.

python -m tests.engines.through                  # every host, two at a time
python -m tests.engines.through asyncpg -x       # one, with options for pytest
"""

import asyncio
import inspect
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from sqlalchemy.util import greenlet_spawn

from tests import databases
from tests.embedding import shops
from tests.engines.hosts import HOSTS, Django, MySQLSession

SUITES = [
    "tests/metrics/test_conformance.py",
    "tests/embedding",
    "tests/recommending/test_pages.py",
]
# A test that opens the file, or calls the driver, would not go through the host.
AROUND_THE_HOST = r"\.path\b|\.open\(|\.shell\(|\.connection\.|typed_shop|printed_list"
OF_FILES_ONLY = r"\.engine\b|DROP TABLE reviews"  # PostgreSQL keeps a table that a view reads
# MySQL differs in these, as test_mysql.py shows: a new table commits, and a name's case counts.
NOT_ON_MARIADB = "is_theirs_to_end|temporary_table_that_hides|leaves_the_range_is_refused"
OF_A_BARE_CONNECTION = "does_not_use_the_applications_connection"
STATEMENT = r"(?s)(?=\S)(?:'[^']*'|\$\$.*?\$\$|[^;])+"  # a semicolon in a function's body ends none
# Enough of SQLite's catalog for the shop to list what it has.
CATALOG = """CREATE TEMPORARY VIEW sqlite_master AS
    SELECT relname::text AS name, CASE relkind WHEN 'r' THEN 'table' END AS type, '' AS sql
    FROM pg_class WHERE relnamespace = current_schema()::regnamespace"""

CATALOGS = {
    "postgres": CATALOG,
    "mariadb": """CREATE VIEW sqlite_master AS
    SELECT table_name AS name, if(table_type = 'VIEW', 'view', 'table') AS type, '' AS sql
    FROM information_schema.tables
    WHERE table_schema = database() AND table_name <> 'sqlite_master'""",
}


class Hosted:
    """A database whose connection is a host's handle, and whose SQL is run by that host."""

    def __init__(self, request, engine, host):
        self.engine = engine
        if engine in CATALOGS:
            server = databases.ENGINES[engine](request)
            place, self.schema = server.url(), server.schema
            server.close()
        else:
            place = request.getfixturevalue("tmp_path") / "shop.db"
        self.host = host(place)
        request.addfinalizer(self.host.close)

    @property
    def connection(self):
        return self.host.handle

    def rows(self, sql, *values):
        literals = map(self.literal_of, values)
        sql = re.sub(r"\?", lambda _: next(literals), sql) if values else sql
        if self.engine == "postgres":
            sql = re.sub(r"\bDOUBLE\b(?! PRECISION)", "DOUBLE PRECISION", sql)
        if self.engine == "mariadb":
            sql = re.sub(r"\b(sql|lines)\b", r"`\1`", re.sub(r"\bTEXT\b", "VARCHAR(200)", sql))
        *before, last = [sql] if sql.startswith("INSERT") else re.findall(STATEMENT, sql)
        for statement in before:  # asyncpg takes one at a time
            self.host.rows(statement)
        return self.host.rows(last)

    def literal_of(self, value):
        if self.engine == "mariadb" and isinstance(value, str):  # whatever the sql_mode
            return f"_utf8mb4 X'{value.encode().hex()}'"
        return databases.Application().literal(value)

    def close(self):
        """The host is closed when the test ends."""


class HostedApplication(Hosted, databases.Application):
    pass


class HostedShop(Hosted, shops.Shop):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        if self.engine in CATALOGS:
            self.rows(CATALOGS[self.engine])


class Through:
    """A plugin that keeps the tests which hold on every engine, and gives them the host."""

    def __init__(self, name):
        self.engine, self.host = HOSTS[name]

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        def case(item):
            params = getattr(getattr(item, "callspec", None), "params", {})
            others = {name: value for name, value in params.items() if name != "engine"}
            return item.function, repr(others), params.get("engine")

        def fits(item):
            *test, engine = case(item)
            if "printed" in item.nodeid:  # SQL that other clients run
                return False
            if self.engine == "mariadb" and re.search(NOT_ON_MARIADB, item.nodeid):
                return False
            if OF_A_BARE_CONNECTION in item.nodeid and self.host in (Django, MySQLSession):
                return False
            source = inspect.getsource(item.function)
            if "database" in item.fixturenames:
                return engine == self.engine and not re.search(AROUND_THE_HOST, source)
            unfit = AROUND_THE_HOST + f"|{OF_FILES_ONLY}" * (self.engine in CATALOGS)
            is_general = engine == "sqlite" and (*test, "duckdb") in cases
            is_general &= "loaded_files" not in item.fixturenames
            return is_general and not re.search(unfit, source)

        cases = set(map(case, items))
        items[:] = filter(fits, items)

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef, request):
        hosted = {"database": HostedApplication, "blank": HostedShop}.get(fixturedef.argname)
        if hosted:
            made = hosted(request, self.engine, self.host)
            fixturedef.cached_result = made, fixturedef.cache_key(request), None
            return made
        return None


def run_one(name, *options):
    on_mariadb = HOSTS[name][0] == "mariadb"  # where `--with mariadb` runs the other suites
    suites = ["tests/embedding", "tests/faults"] if on_mariadb else SUITES
    server = "mariadb" if on_mariadb else "postgres"
    arguments = ["-q", "--with", server, "-p", "no:cacheprovider", *suites, *options]
    main = partial(pytest.main, arguments, [Through(name)])
    is_async = "async" in name or "aio" in name
    return asyncio.run(greenlet_spawn(main)) if is_async else main()  # as run_sync calls it


def run_all():
    def run(name):
        command = [sys.executable, "-m", __spec__.name, name]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        shown = done.stdout if done.returncode else done.stdout.splitlines()[-1]
        print(f"{name}: {shown}", flush=True)
        return done.returncode

    with ThreadPoolExecutor(2) as pool:
        return any(list(pool.map(run, HOSTS)))


if __name__ == "__main__":
    sys.exit(run_one(*sys.argv[1:]) if sys.argv[1:] else run_all())
