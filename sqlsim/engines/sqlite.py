"""SQLite, through sqlite3, SQLAlchemy or Django."""

from __future__ import annotations

import math
import os
import re
import sqlite3
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import blake2b
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from sqlsim.engines.base import MARK, Database, IdType, Relation, Row
from sqlsim.engines.connections import Connection, Pool, Values
from sqlsim.engines.pools import Connect, OwnPool
from sqlsim.errors import Error
from sqlsim.progress import progress
from sqlsim.query.dialects import SQLITE

if TYPE_CHECKING:
    import pyarrow as pa

OLDEST = (3, 35)  # for MATERIALIZED
BUSY_SECONDS = 30
# The rows of a view or a virtual table can change with no write.
IS_COMPUTED = """SELECT 1
    FROM (SELECT * FROM {}.sqlite_master UNION ALL SELECT * FROM sqlite_temp_master)
    WHERE name = :name AND rootpage = 0"""
CONNECTIONS = 8  # to a file, at most: so many threads can read at once
ROWS_AT_ONCE = 50  # to an INSERT
AFFINITIES = {
    "UUID_TEXT": "UUID_TEXT",
    "INT": "INTEGER",
    r"^CHAR\(32\)": "CHAR(32)",  # text, which may be a UUID's digits
    "CHAR|CLOB|TEXT": "TEXT",
    "REAL|FLOA|DOUB": "REAL",
}
MATH: dict[str, Callable[..., float]] = {
    "sqrt": math.sqrt,
    "ln": math.log,
    "exp": math.exp,
    "power": math.pow,
    "floor": math.floor,
    "ceil": math.ceil,
}


class SQLite(Database):
    dialect = SQLITE
    driver_errors = (sqlite3.Error,)

    def __init__(self, pool: Pool, *driver_errors: type[Exception]) -> None:
        if sqlite3.sqlite_version_info < OLDEST:
            raise Error(
                f"sqlsim needs SQLite {OLDEST[0]}.{OLDEST[1]} or later, and this Python has"
                f" {sqlite3.sqlite_version}. Upgrade the system's SQLite, or use a DuckDB file."
            )
        super().__init__(pool, *driver_errors)

    @classmethod
    def open(cls, path: Path | None, mode: str = "rw") -> SQLite:
        if not path:
            return _OwnSQLite(_InMemory(partial(_connect, ":memory:")))
        name = str(path.absolute())
        if mode == "rwc":  # only now: a file that has since gone is not made again
            _connect_to_file(name, mode).close()
        db = _OwnSQLite(_File(name, "ro" if mode == "ro" else "rw"))
        with db.pool:
            return db

    def _execute(self, connection: Any, sql: str, values: Mapping[str, object]) -> list[Row]:
        cursor = _cursor(connection, sql, values)
        return list(cursor.fetchall()) if cursor else []

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.driver() as connection, self._outside_empty_transaction(connection):
            ours = connection.is_idle
            try:
                if ours:
                    self.rows("BEGIN IMMEDIATE")
                    autocommit = getattr(connection.driver, "autocommit", None)  # from Python 3.12
                    autocommits = connection.driver.isolation_level is None or autocommit is True
                    ours = autocommits or not connection.caller_will_commit
                self.rows("SAVEPOINT sqlsim")
                yield
                self.rows("COMMIT" if ours else "RELEASE sqlsim")
            except BaseException:
                undo = ["ROLLBACK"] if ours else ["ROLLBACK TO sqlsim", "RELEASE sqlsim"]
                for statement in undo:
                    if not connection.is_idle:  # a full disk rolls back by itself
                        self.rows(statement)
                raise

    @contextmanager
    def _outside_empty_transaction(self, connection: Connection) -> Iterator[None]:
        """`autocommit=False`, or SQLAlchemy's begin event, opens one that takes no write lock."""
        if not connection.may_commit:
            yield
            return
        self.rows("SELECT 1")  # on which SQLAlchemy begins
        if was_open := not connection.is_idle:
            self.rows("COMMIT")
        connection.may_commit = False
        try:
            yield
        finally:
            connection.may_commit = True
            if was_open:
                with suppress(Error):  # the connection may be lost
                    self.rows("BEGIN")

    def search_path(self) -> list[str | None]:
        return ["main"]

    def _schema_of(self, name: str) -> None:
        """A bare name finds its table in any attached file, under whatever name that has."""

    def attachments(self, table: Relation) -> list[str]:
        made = "SELECT sql FROM main.sqlite_master WHERE type IN ('index', 'trigger')"
        theirs = "lower(tbl_name) = lower(:table) AND sql IS NOT NULL AND name NOT GLOB 'sqlsim_*'"
        return [sql for (sql,) in self.rows(f"{made} AND {theirs}", {"table": table.name})]

    def relations(self, schema: str | None = None) -> list[Relation]:
        schemas = [name for _, name, _ in self.rows("PRAGMA database_list")]
        # A temporary object, listed later, hides another of its name.
        by_name = {
            name.lower(): Relation(schema, name, kind, bool(ours))
            for each in schemas
            if (each.lower() == schema.lower() if schema else each in ("main", "temp"))
            for name, kind, ours in self.rows(
                f"SELECT name, type, instr(sql, '/* {MARK} */')"
                f" FROM {self.dialect.quote(each)}.sqlite_master WHERE name NOT GLOB 'sqlite_*'"
            )
            if kind != "trigger"
        }
        return list(by_name.values())

    def columns(self, relation: str) -> dict[str, str]:
        sql = f"SELECT * FROM {relation} AS source LIMIT 0"
        with self.driver(sql) as connection:
            names = [column[0] for column in _cursor(connection, sql).description]
        declared = {} if relation.startswith("(") else self._declared(relation)
        return {name: _affinity(declared.get(name, "")) for name in names}

    def _declared(self, table: str) -> dict[str, str]:
        schema, name = _schema_and_name(table)
        return {row[1]: row[2] for row in self.rows(f"PRAGMA {schema}table_xinfo({name})")}

    def id_type(self, relation: str, column: str, declared: str) -> IdType:
        if not declared:
            # Values sort by type, so the two ends show whether there is more than one.
            ends = (
                f"(SELECT typeof({end}(source.{column})) FROM {relation} AS source)"
                for end in ("min", "max")
            )
            [(first, last)] = self.rows(f"SELECT {', '.join(ends)}")
            declared = first.upper() if first == last != "null" else ""
        schema = "" if relation.startswith("(") else _schema_and_name(relation)[0]
        collates = "collate" in relation.lower() or self.value(
            f"SELECT 1 FROM {schema}sqlite_master"
            " WHERE type <> 'index' AND instr(lower(sql), 'collate')"
        )
        is_text = declared in ("TEXT", "CHAR(32)", "")
        return IdType(declared, " COLLATE BINARY" if collates and is_text else "")

    def indexed_columns(self, table: Relation) -> set[str]:
        found = self.rows(
            """SELECT key.name
            FROM pragma_index_list(:table, :schema) AS list,
                pragma_index_xinfo(list.name, :schema) AS key
            WHERE NOT list.partial AND key.seqno = 0 AND lower(key.coll) = 'binary'
            UNION ALL -- a rowid, which has no index
            SELECT max(name) FROM pragma_table_info(:table, :schema) WHERE pk GROUP BY pk > 0
            HAVING count(*) = 1""",
            {"table": table.name, "schema": table.schema or "main"},
        )
        return {name for (name,) in found if name}

    def has_key(self, table: Relation, first: str, second: str) -> bool:
        schema = ", :schema" if table.schema else ""
        found = self.rows(
            f"""SELECT 1
            FROM pragma_index_list(:table{schema}) AS list,
                pragma_index_xinfo(list.name{schema}) AS key
            WHERE list."unique" AND NOT list.partial AND key.key
            GROUP BY list.name
            HAVING min(coalesce(key.name IN (:first, :second), 0))""",
            {"table": table.name, "schema": table.schema, "first": first, "second": second},
        )
        return bool(found)

    def mark(self, kind: str, name: str) -> None:
        """SQLite keeps the comment inside the CREATE statement."""

    def export(self, sql: str) -> pa.Table:
        from sqlsim.engines.sqlite_bulk import read

        with self.driver(sql) as connection:
            return read(partial(_cursor, connection), sql)

    def insert(self, table: str, rows: pa.Table) -> None:
        from sqlsim.engines.sqlite_bulk import parameters

        start = f"INSERT INTO {table} ({', '.join(rows.column_names)}) VALUES "
        row = f"({', '.join('?' * rows.num_columns)})"
        with self.driver(start + row) as connection, progress("Writing", len(rows)) as advance:
            for count, statements in parameters(rows, ROWS_AT_ONCE):
                if statements:
                    connection.execute_many(start + ", ".join([row] * count), statements)
                advance(count * len(statements))

    def checksum(self, sql: str) -> str:
        with self.driver(sql) as connection:
            digests = (
                blake2b(repr(row).encode(), digest_size=8) for row in _cursor(connection, sql)
            )
            return str(sum(int.from_bytes(digest.digest()) for digest in digests))

    def version(self, table: Relation) -> Hashable | None:
        with self.driver() as connection:
            if not connection.is_idle:
                return None  # a rollback would change the rows and none of these counters
            if self.value(
                IS_COMPUTED.format(self.dialect.quote(table.schema or "main")), {"name": table.name}
            ):
                return None
            schemas = [self.dialect.quote(name) for _, name, _ in self.rows("PRAGMA database_list")]
            pragmas = [f"PRAGMA {s}.{of}_version" for s in schemas for of in ("data", "schema")]
            driver = connection.driver
            return driver, driver.total_changes, tuple(map(self.value, pragmas))


class _OwnSQLite(SQLite):
    """Only Ctrl-C interrupts our own connection. A caller's may have a time limit instead."""

    @classmethod
    def failure(cls, error: Exception, sql: str | None = None) -> Any:
        interrupted = getattr(error, "sqlite_errorname", "") == "SQLITE_INTERRUPT"
        return KeyboardInterrupt() if interrupted else super().failure(error, sql)


class _File(OwnPool):
    """Follows the path: a file that is put in the place of another is the one that answers."""

    parks_late = True  # closing an idle connection is all that clears SQLite's record of locks

    def __init__(self, name: str, mode: str) -> None:
        super().__init__(partial(_connect_to_file, name, mode), CONNECTIONS, os.path.realpath(name))
        self._name = name  # which may be a link

    def is_outdated(self, connection: Any) -> bool:
        return bool(connection.identity != _identity(self._name))


class _InMemory(OwnPool):
    parks_late = True

    def park(self, connection: Any) -> Connect:
        return lambda: connection


class _Connection(Connection):
    identity: object  # of its file


def _connect_to_file(file: str, mode: str) -> _Connection:
    identity = _identity(file)
    connection = _connect(f"{uri_of(PurePath(file))}?mode={mode}")
    connection.identity = identity
    return connection


def _connect(location: str) -> _Connection:
    try:
        connection = sqlite3.connect(
            location,
            timeout=BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
    except sqlite3.Error as error:
        raise SQLite.failure(error) from error
    # Python only notices Ctrl-C while it runs Python, so give it some now and then.
    connection.set_progress_handler(lambda: None, 1_000_000)
    return _Connection(connection)


def _identity(file: str) -> tuple[int, int] | None:
    try:
        found = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return found.st_dev, found.st_ino


def uri_of(path: PurePath) -> str:
    """SQLite refuses a URI with a host, so a Windows share's host stays in the path."""
    return "file://" + quote(os.fsencode("/" * (path.drive[1:] == ":") + path.as_posix()), "/:")


def _cursor(connection: Connection, sql: str, values: Values = None) -> Any:
    if connection.driver.text_factory in (bytes, bytearray):
        raise Error("This connection's text_factory gives bytes. Pass the database's path instead.")
    try:
        cursor = connection.execute(sql, values)
    except sqlite3.OperationalError as error:
        # Some builds of SQLite leave out the mathematical functions.
        missing = str(error).removeprefix("no such function: ")
        if missing not in MATH:
            raise
        host = (
            connection.dbapi if hasattr(connection.dbapi, "create_function") else connection.driver
        )
        host.create_function(missing, -1, _or_null(MATH[missing]), deterministic=True)
        return _cursor(connection, sql, values)
    if isinstance(cursor, sqlite3.Cursor):
        cursor.row_factory = None  # whatever the connection's is
    return cursor


def _or_null(function: Callable[..., float]) -> Callable[..., float | None]:
    def call(*arguments: float) -> float | None:
        with suppress(ArithmeticError, TypeError, ValueError):
            return float(function(*arguments))
        return None

    return call


def _affinity(declared: str) -> str:
    return next((AFFINITIES[p] for p in AFFINITIES if re.search(p, declared.upper())), "")


def _schema_and_name(table: str) -> tuple[str, str]:
    *schema, name = re.findall(r'"(?:[^"]|"")*"', table)
    return "".join(f"{each}." for each in schema), name
