"""MySQL and MariaDB, through PyMySQL, mysqlclient, SQLAlchemy or Django.

A change to a table's definition commits the open transaction. So none is made inside the caller's,
and new tables are staged, and then renamed into place together.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from decimal import Decimal
from importlib import import_module
from typing import TYPE_CHECKING, Any

from sqlsim.engines.base import MARK, STAGED, Database, Relation, Row
from sqlsim.engines.connections import Connection, Pool, Values
from sqlsim.errors import Error
from sqlsim.query.dialects import MYSQL
from sqlsim.query.scanning import IN_MYSQL

if TYPE_CHECKING:
    import pyarrow as pa

VIEW_MARK = MARK.replace(" ", "_")  # an alias, since a view keeps no comment
LOCK = "left(concat('sqlsim.', database()), 64)"
COMMITS = re.compile(r"(?:--.*\n)*(?:CREATE|DROP|ALTER|RENAME) (?!TEMPORARY)")
PATIENCE = 60  # seconds to wait for other transactions to let go of a table
SURELY_FITS = 50_000  # characters of a statement
LONGEST_NAME = 64
LOCK_TIMEOUT, LOST = 1205, (2006, 2013, 4031)  # errors' numbers
# By the protocol's numbers for them. The others hold text or bytes.
TYPES = dict.fromkeys((1, 2, 3, 8, 9, 13), "bigint") | dict.fromkeys((4, 5), "double")
TYPES |= {7: "datetime(6)", 12: "datetime(6)", 10: "date", 246: "decimal"}
FIXED_WIDTH, NO_TEXT = 254, 5  # the type and the coercibility of MariaDB's UUID


class MySQL(Database):
    dialect = MYSQL
    driver_errors = (OSError, UnicodeError)

    def __init__(self, pool: Pool, *driver_errors: type[Exception]) -> None:
        super().__init__(pool, *driver_errors)
        self._writing: dict[Connection, bool] = {}  # whether the transaction is our own
        if pool.schemas.get(None):
            raise Error("On MySQL, connect to the tenant's database, with no schema_translate_map.")

    @classmethod
    def failure(cls, error: Exception, sql: str | None = None) -> Error:
        is_numbered = len(error.args) == 2
        cause = error.args[1] or "The connection is closed" if is_numbered else error
        return super().failure(Exception(cause), sql)

    def _execute(self, connection: Any, sql: str, values: Mapping[str, object]) -> list[Row]:
        self._require_sendable(sql)
        if COMMITS.match(sql):
            self._redefine(connection, sql)
            return []
        with self._left_as_found(connection):
            cursor = connection.execute(sql)
            rows = list(cursor.fetchall()) if cursor else []
        # A sum of integers is a decimal, and so is a union of signed and unsigned ones.
        if rows and any(TYPES.get(each[1]) == "decimal" for each in cursor.description):
            return [tuple(map(_whole, row)) for row in rows]
        return rows

    def _require_sendable(self, sql: str) -> None:
        """mysqlclient would run several, and a server hangs up on one that is too long."""
        if ";" in sql and any(";" in re.sub(quoted, "", sql) for quoted in IN_MYSQL):
            raise Error("A query must be one SELECT statement.")
        if len(sql) > SURELY_FITS and len(sql.encode()) >= self._longest_statement():
            raise Error(
                "The statement is longer than the server's max_allowed_packet. Put its ids in a"
                " table and give a query of that, or raise the setting."
            )

    def _longest_statement(self) -> int:
        return int(self.value("SELECT @@max_allowed_packet")) - 1

    @contextmanager
    def _left_as_found(self, connection: Connection) -> Iterator[None]:
        """Without autocommit, a read begins a transaction that would hold up every rebuild."""
        is_settled = connection in self._writing or connection.caller_will_commit
        is_settled = is_settled or connection.may_commit or connection.driver.get_autocommit()
        begins = not is_settled and connection.is_idle
        try:
            yield
        finally:
            if begins:
                with suppress(*self.driver_errors):  # the connection may be lost
                    connection.rollback()

    def _redefine(self, connection: Connection, sql: str) -> None:
        """In short tries, because the table's readers queue behind a statement that waits."""
        if not self._writing.get(connection):
            raise Error(
                "This makes or drops a table, and so MySQL would commit your open transaction."
                " Commit or roll back first, or give sqlsim a URL or an Engine."
            )
        theirs, deadline = self.value("SELECT @@lock_wait_timeout"), time.monotonic() + PATIENCE
        connection.execute("SET lock_wait_timeout = 1")
        try:
            while not self._had_its_turn(connection, sql):
                if time.monotonic() > deadline:
                    raise Error(
                        "Another connection's transaction has read sqlsim's tables and stays open,"
                        " so they cannot be replaced. End it, and try again."
                    )
                time.sleep(1)
        finally:
            with suppress(*self.driver_errors):
                connection.execute(f"SET lock_wait_timeout = {theirs}")
        connection.execute("START TRANSACTION")

    def _had_its_turn(self, connection: Connection, sql: str) -> bool:
        try:
            connection.execute(sql)
        except self.driver_errors as error:
            if error.args[0] != LOCK_TIMEOUT:
                raise
            return False
        return True

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.driver() as connection:
            if connection in self._writing:
                yield
                return
            ours = connection.may_commit or (
                not connection.caller_will_commit and connection.is_idle
            )
            self._writing[connection] = ours
            try:
                with self._own_transaction() if ours else self._savepoint():
                    yield
            finally:
                del self._writing[connection]

    @contextmanager
    def _own_transaction(self) -> Iterator[None]:
        """One of our writers at a time. Each clears away what it, or a killed one, has staged."""
        if not self.value(f"SELECT get_lock({LOCK}, 3600)"):
            raise Error("Another connection is writing sqlsim's tables. Try again after it.")
        try:
            self.rows("START TRANSACTION")
            yield
            self.rows("COMMIT")
        finally:
            with suppress(Error):  # the connection may be lost, and its lock with it
                self.rows("ROLLBACK")
                for each in self._relations(None, f"table_name LIKE '{STAGED}%'"):
                    if each.ours:
                        self.drop(each)
            with suppress(Error):
                self.rows("ROLLBACK")
                self.rows(f"DO release_lock({LOCK})")

    @contextmanager
    def _savepoint(self) -> Iterator[None]:
        self.rows("SAVEPOINT sqlsim")
        try:
            yield
        except BaseException:
            with suppress(Error):
                self.rows("ROLLBACK TO sqlsim")
            raise
        self.rows("RELEASE SAVEPOINT sqlsim")

    def create_temporary(self, name: str, definition: str) -> None:
        self.drop_temporary(name)  # which no rollback has removed
        super().create_temporary(name, definition)

    def drop_temporary(self, name: str) -> None:
        self.rows(f"DROP TEMPORARY TABLE IF EXISTS {name}")

    def swap(self, staged: Mapping[str, str], outgoing: Sequence[Relation]) -> None:
        moves = [(each.name, self.staged_name()) for each in outgoing]
        moves += [(temporary, name) for name, temporary in staged.items()]
        quote = self.dialect.quote
        self.rows("RENAME TABLE " + ", ".join(f"{quote(a)} TO {quote(b)}" for a, b in moves))

    def relations(self, schema: str | None = None) -> list[Relation]:
        return self._relations(schema, "true")

    def find(self, name: str, schema: str | None = None) -> Relation | None:
        """By its exact name first, for which the server opens no other table."""
        if "\0" in name or len(name) > LONGEST_NAME or max(name, default="") > "\uffff":
            return None
        with suppress(Error):  # no catalog lists a temporary table
            [(_, made_by, *_)] = self.rows(f"SHOW CREATE TABLE {self.dialect.quote(schema, name)}")
            if made_by.startswith("CREATE TEMPORARY"):
                return Relation(schema, name, "table", ours=False)
        text = self.dialect.literal(name)
        for match in (f"table_name = {text}", f"lower(table_name) = lower({text})"):
            for each in self._relations(schema, match):
                if each.name.lower() == name.lower():
                    return each
        return None

    def _relations(self, schema: str | None, condition: str) -> list[Relation]:
        home = self.dialect.literal(schema) if schema else "database()"
        where = f"WHERE table_schema = {home} AND {condition}"
        found = self.rows(
            f"SELECT table_name, table_type, table_comment FROM information_schema.tables {where}"
        )
        views = f"SELECT table_name, view_definition FROM information_schema.views {where}"
        has_views = any(kind == "VIEW" for _, kind, _ in found)
        bodies: dict[str, str] = dict(self.rows(views) if has_views else [])
        return [
            Relation(schema, name, "view", VIEW_MARK in (bodies.get(name) or ""))
            if kind == "VIEW"
            else Relation(schema, name, "table", comment == MARK)
            for name, kind, comment in found
            if kind != "TEMPORARY"
        ]

    def require_name(self, name: str) -> None:
        if len(name) > LONGEST_NAME:
            raise Error(f"MySQL's names have at most {LONGEST_NAME} characters, unlike {name!r}.")

    def columns(self, relation: str) -> dict[str, str]:
        """The widest type of each one's kind. A driver tells neither signs nor collations."""
        empty = f"SELECT * FROM {relation} AS source LIMIT 0"
        described, _ = self._described(empty)
        names = [f"source.{self.dialect.quote(column[0])}" for column in described]
        traits = ", ".join(
            f"coalesce({name}, -1), NULL"  # which only a decimal holds, if it is unsigned
            if column[1] in TYPES
            else f"collation({name}), coercibility({name})"
            for name, column in zip(names, described, strict=True)
        )
        widened, [row] = self._described(
            f"SELECT {traits} FROM (SELECT 1) AS one LEFT JOIN ({empty}) AS source ON true"
        )
        found = zip(described, widened[::2], row[::2], row[1::2], strict=True)
        return {column[0]: _type_name(column, *more) for column, *more in found}

    def _described(self, sql: str) -> tuple[Sequence[Any], Sequence[Row]]:
        self._require_sendable(sql)
        with self.driver(sql) as connection, self._left_as_found(connection):
            cursor = connection.execute(sql)
            return cursor.description, cursor.fetchall()

    def indexed_columns(self, table: Relation) -> set[str]:
        indexes = self.rows(f"SHOW INDEX FROM {self.qualified(table)}")
        return {column for _, _, _, place, column, *_ in indexes if place == 1}

    def mark(self, kind: str, name: str) -> None:
        """It is made with its mark."""

    def create_view(self, name: str, select: str, note: str) -> None:
        marked = f"SELECT * FROM (\n{select}\n) AS {VIEW_MARK}"
        self.rows(f"CREATE SQL SECURITY INVOKER VIEW {self.dialect.quote(name)} AS {marked}")

    @contextmanager
    def computed(self, sql: str) -> Iterator[Any]:
        """Out of the server, where INSERT ... SELECT would lock the application's rows."""
        yield self.export(sql)

    def export(self, sql: str) -> pa.Table:
        from sqlsim.engines import mysql_bulk

        columns = self.columns(f"({sql})")
        lines = mysql_bulk.as_lines(sql, columns)
        with (
            self.driver(sql) as connection,
            self._left_as_found(connection),
            closing(_cursor(connection.driver, "SSCursor")) as cursor,
        ):
            cursor.execute(lines)
            return mysql_bulk.read(cursor, columns)

    def insert(self, table: str, rows: pa.Table) -> None:
        from sqlsim.engines import mysql_bulk

        start = f"INSERT INTO {table} ({', '.join(map(self.dialect.quote, rows.column_names))})"
        for values in mysql_bulk.written(rows, self._longest_statement() - len(start) - 10):
            with self.driver() as connection:
                connection.execute(f"{start} VALUES {values}")
            # Outside the strict modes, a value that does not fit is cut, with only a warning.
            for *_, warning in self.rows("SHOW WARNINGS LIMIT 1"):
                raise Error(f"mysql: {warning}.")

    def checksum(self, sql: str) -> str:
        from sqlsim.engines import mysql_bulk

        lines = mysql_bulk.as_lines(sql, self.columns(f"({sql})"))
        hashed = "CAST(conv(right(sha2(line, 256), 16), 16, 10) AS UNSIGNED)"
        return str(self.value(f"SELECT sum({hashed}) FROM ({lines}) AS written"))


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, Decimal) and not value.as_tuple().exponent else value


def _type_name(column: Any, widened: Any, collation: Any, coercibility: int | None) -> str:
    _, number, _, _, _, scale, _ = column
    if (name := TYPES.get(number)) == "decimal":
        return f"decimal(65,{scale})"
    if name:
        return name + " unsigned" * (TYPES.get(widened[1]) == "decimal")
    if (number, coercibility) == (FIXED_WIDTH, NO_TEXT) and not column[3] % 36:
        return "uuid"
    return "varbinary(255)" if collation == "binary" else f"varchar(255) COLLATE {collation}"


def _cursor(driver: Any, kind: str) -> Any:
    """One that gives tuples, whatever kind of rows the connection was set to give."""
    package = "pymysql" if hasattr(driver, "server_status") else "MySQLdb"
    return driver.cursor(getattr(import_module(f"{package}.cursors"), kind))


class Bare(Connection):
    """The application's PyMySQL or mysqlclient connection."""

    def cursor(self) -> Any:
        return _cursor(self.dbapi, "Cursor")


class Own(Bare):
    """One that we opened, with autocommit."""

    def __init__(self, connect: Callable[[], Any]) -> None:
        super().__init__(connect())
        self._connect, self.has_rested, self.may_commit = connect, False, True

    @property
    def is_idle(self) -> bool:
        return bool(self.dbapi.open)

    def execute(self, sql: str, values: Values = None) -> Any:
        """The server may have dropped a resting connection, and nothing is lost with that."""
        has_rested, self.has_rested = self.has_rested, False
        try:
            return super().execute(sql)
        except self.dbapi.Error as error:
            if not (has_rested and error.args[0] in LOST):
                raise
        self.dbapi = self.driver = self._connect()
        return super().execute(sql)

    def close(self) -> None:
        with suppress(self.dbapi.Error):  # it is closed already
            super().close()
