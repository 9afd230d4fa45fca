"""Running statements on a PostgreSQL connection, whatever its driver and its settings."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from sqlsim.engines.base import Row
from sqlsim.engines.connections import Connection, Values
from sqlsim.errors import Error
from sqlsim.query.dialects import POSTGRES
from sqlsim.query.statements import with_values

BYTEA, FLOATS = 17, (700, 701)  # types' oids
PSYCOPG2_HAS_BEGUN = 2  # its connection's status
# Under these, a value's text is exact and can be read back. ISO keeps the order of day and month.
EXACT_TEXT = {"DateStyle": "ISO", "extra_float_digits": "3", "bytea_output": "hex"}


class Session:
    """A guest's manners on one connection, the same through every driver and framework."""

    _numbers = itertools.count()

    def __init__(self, connection: Connection, errors: tuple[type[Exception], ...]) -> None:
        self.connection, self._errors = connection, errors

    def announced(self, setting: str) -> str:
        """One of those that the server tells the driver, with no query."""
        driver = self.connection.driver
        if hasattr(driver, "get_settings"):  # asyncpg
            return str(getattr(driver.get_settings(), setting))
        return str(driver.info.parameter_status(setting))

    def one_statement(self, sql: str, *values: object) -> str:
        return with_values(sql, values, self.announced("standard_conforming_strings") == "on")

    def execute(self, sql: str) -> Any:
        """No text comes twice, so no driver reuses a prepared statement. A pooler would have
        lost it, and a rebuild may have changed its types."""
        return self.connection.execute(f"/* sqlsim {next(self._numbers)} */ {sql}")

    def fetch(self, sql: str) -> list[Row]:
        return _rows(self.execute(sql))

    def rows(self, sql: str) -> list[Row]:
        """Run a statement that aborts no transaction, and whose values no setting changes."""
        if self.announced("DateStyle").startswith("ISO"):
            is_alone = self.connection.is_idle and self.connection.dbapi.autocommit
            with nullcontext() if is_alone else self.atomic():
                cursor = self.execute(sql)
                has_floats = cursor and any(each[1] in FLOATS for each in cursor.description)
                rows = _rows(cursor)
                if not (rows and has_floats) or int(self._settings("extra_float_digits")[0]) > 0:
                    return rows
        with self.exact_text():
            return self.fetch(sql)

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """All or nothing. Leaves no transaction open that was not, and aborts none that was."""
        connection = self.connection
        autocommits = connection.dbapi.autocommit
        ours = connection.is_idle and (autocommits or not connection.caller_will_commit)
        if not ours:
            self.execute("SAVEPOINT sqlsim")
        # The driver may not have begun yet, and a block inside this one must not commit.
        theirs, connection.caller_will_commit = connection.caller_will_commit, True
        try:
            if ours and autocommits:
                self.execute("BEGIN")
                # Inside its `with connection:`, psycopg2 begins even under autocommit.
                if getattr(connection.driver, "status", None) == PSYCOPG2_HAS_BEGUN:
                    ours = False
                    self.execute("SAVEPOINT sqlsim")
            yield
        except BaseException:
            with suppress(Error, *self._errors):  # the connection may be lost
                if not ours:
                    self.execute("ROLLBACK TO sqlsim")
                    self.execute("RELEASE sqlsim")
                else:
                    self.execute("ROLLBACK") if autocommits else connection.rollback()
            raise
        finally:
            connection.caller_will_commit = theirs
        if not ours:
            self.execute("RELEASE sqlsim")
        else:
            self.execute("COMMIT") if autocommits else connection.commit()

    @contextmanager
    def exact_text(self) -> Iterator[None]:
        """An atomic block in which no setting changes how a value is written."""
        with self.atomic():
            style, digits, bytea = theirs = self._settings(*EXACT_TEXT)
            is_exact = style.startswith("ISO") and int(digits) > 0 and bytea == "hex"
            with nullcontext() if is_exact else self._set(EXACT_TEXT, theirs):
                yield

    @contextmanager
    def inside(self, schema: str) -> Iterator[None]:
        """An atomic block in which a schema is first on the search path."""
        first = POSTGRES.quote(schema)
        with self.atomic():
            found = f"to_regnamespace({POSTGRES.literal(first)})::text"
            [(path, exists)] = self.fetch(f"SELECT current_setting('search_path'), {found}")
            if not exists:
                raise Error(f"The schema_translate_map names {schema!r}. Create that schema.")
            with self._set({"search_path": f"{first}, {path}".rstrip(", ")}, (path,)):
                yield

    def _settings(self, *names: str) -> Row:
        return self.fetch("SELECT " + ", ".join(f"current_setting('{n}')" for n in names))[0]

    @contextmanager
    def _set(self, settings: Mapping[str, str], theirs: Row) -> Iterator[None]:
        """For an atomic block, whose rollback would restore them too."""

        def set_locally(*values: str) -> None:
            pairs = zip(settings, map(POSTGRES.literal, values), strict=True)
            self.execute("SELECT " + ", ".join(f"set_config('{n}', {v}, true)" for n, v in pairs))

        set_locally(*settings.values())
        yield
        set_locally(*theirs)


def _rows(cursor: Any) -> list[Row]:
    """psycopg2 gives bytea as a memoryview. Under SQL_ASCII, text comes as bytes."""
    if cursor is None:
        return []
    is_bytea = [column[1] == BYTEA for column in cursor.description]

    def plain(value: Any, is_binary: bool) -> Any:
        if not isinstance(value, bytes | memoryview):
            return value
        return bytes(value) if is_binary else str(value, "utf-8")

    return [tuple(map(plain, row, is_bytea)) for row in cursor.fetchall()]


class Psycopg(Connection):
    """A bare psycopg or psycopg2 connection, whatever kind of rows it was set to give."""

    def __init__(self, dbapi: Any, reconnect: Callable[[], Any] | None = None) -> None:
        super().__init__(dbapi)
        self._reconnect, self.has_rested = reconnect, False

    def cursor(self) -> Any:
        if hasattr(self.dbapi, "row_factory"):
            import psycopg

            return psycopg.Cursor(self.dbapi, row_factory=psycopg.rows.tuple_row)
        from psycopg2 import extensions

        cursor = self.dbapi.cursor(cursor_factory=extensions.cursor)
        if self.dbapi.encoding == "SQLASCII":
            extensions.register_type(extensions.BYTES, cursor)
        return cursor

    def execute(self, sql: str, values: Values = None) -> Any:
        """The server may have dropped a resting connection, and nothing is lost with that."""
        has_rested, self.has_rested = self.has_rested, False
        try:
            return super().execute(sendable(sql, self.dbapi))
        except self.dbapi.Error:
            if not (has_rested and self._reconnect and self.dbapi.closed):
                raise
        self.dbapi = self.driver = self._reconnect()
        return self.execute(sql)


def sendable(sql: str, driver: Any) -> Any:
    """Under SQL_ASCII a driver would refuse any other character."""
    return sql.encode() if driver.info.parameter_status("client_encoding") == "SQL_ASCII" else sql


def codec_of(driver: Any) -> str:
    """Python's name for the encoding of a psycopg or psycopg2 connection."""
    if hasattr(driver, "encoding"):
        from psycopg2.extensions import encodings

        codec = str(encodings[driver.encoding])
    else:
        codec = str(driver.info.encoding)
    return "utf-8" if codec in ("ascii", "utf_8") else codec
