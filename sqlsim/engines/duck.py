"""DuckDB, through its own API."""

from __future__ import annotations

import csv
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from sqlsim.engines.base import MARK, Database, IdType, Relation, Row
from sqlsim.engines.connections import Pool
from sqlsim.engines.forks import PerProcess
from sqlsim.engines.pools import IN_USE, LEFT_OPEN, Connect, OwnPool
from sqlsim.errors import Error
from sqlsim.query.dialects import DUCKDB
from sqlsim.scratch import scratch_path

if TYPE_CHECKING:
    import pyarrow as pa

Config = dict[str, Any]
IS_VERSION_1 = duckdb.__version__.startswith("1.")
NO_THREADS: Config = {"threads": 1} if IS_VERSION_1 else {"threads": 1, "async_threads": 0}
ONE_WRITER = (
    "This DuckDB file was open for writing when the process forked, and only one process can have"
    " it so. Connect with read_only=True, or close it before the fork."
)
SHARED = "The application had this DuckDB file open when it forked. Close it before the fork."
SPILLED = (
    "These ratings outgrew memory before the process forked, and their files are the parent's."
    " Load them into a file, and connect to it with read_only=True."
)
# A file in the newest format would not open in a 1.x client.
NEW_FILE: Config = {"storage_compatibility_version": "v1.2.0"}
RELATIONS = """SELECT database_name, schema_name, temporary, table_name, 'table', comment
    FROM duckdb_tables()
    UNION ALL
    SELECT database_name, schema_name, temporary, view_name, 'view', comment
    FROM duckdb_views() WHERE NOT internal"""
ROW_GROUP = 122_880
COPIED_AT_ONCE = 32 * ROW_GROUP
LONGEST_KEPT = 20_000  # characters of SQL: longer statements are full of data, and run once


class DuckDB(Database):
    dialect = DUCKDB
    driver_errors = (duckdb.Error,)

    def __init__(self, pool: Pool, *driver_errors: type[Exception]) -> None:
        super().__init__(pool, *driver_errors)
        self._parse_once = lru_cache(32)(_single)  # parsing is a tenth of a quick query

    @classmethod
    def open(cls, path: Path, mode: str = "rw") -> DuckDB:
        obstacle = ""
        if mode == "rwc":
            _File(path, False, NEW_FILE).close()
        try:
            pool = _File(path, read_only=mode == "ro")
        except Error as error:
            if not isinstance(error.__cause__, duckdb.IOException | duckdb.ConnectionException):
                raise
            # The file is read-only, has other readers, or is already open in the other mode.
            pool, obstacle = _File(path, read_only=mode != "ro"), str(error)
        db = cls(pool)
        db.cannot_write = obstacle
        return db

    @classmethod
    def private(cls, limits: Config | None = None) -> DuckDB:
        """An in-memory database of our own. It opens when it is first used."""
        db = cls(_InMemory(partial(_connect_in_memory, limits or {})))
        db.is_private = True
        return db

    @classmethod
    def calculator(cls) -> DuckDB:
        """For a small query of rows in hand, without the 20 ms of opening and closing a database.

        Each runs on its caller's thread, and what it registers is its own.
        """
        return cls(_Cursor(lambda: _shared.get().cursor()))

    def limits(self) -> Config:
        [found] = self.rows("SELECT current_setting('threads'), current_setting('memory_limit')")
        return dict(zip(("threads", "memory_limit"), found, strict=True))

    def rows(self, sql: str, values: Mapping[str, object] | None = None) -> list[Row]:
        with self.driver(sql) as connection:  # which sees to Ctrl-C
            return self._execute(connection, sql, values or {})

    def _execute(self, connection: Any, sql: str, values: Mapping[str, object]) -> list[Row]:
        parse = _single if len(sql) > LONGEST_KEPT else self._parse_once
        return list(connection.execute(parse(connection, sql), values or None).fetchall())

    def _run_long(self, sql: str) -> None:
        """In another thread, since the driver can spend minutes in a join before it sees Ctrl-C."""
        from concurrent.futures import ThreadPoolExecutor, wait

        with self.driver(sql) as connection, ThreadPoolExecutor(1) as pool:
            running = pool.submit(self._execute, connection, sql, {})
            try:
                running.result()
            finally:
                while not running.done():
                    connection.interrupt()
                    wait([running], timeout=0.1)

    @contextmanager
    def driver(self, sql: str | None = None) -> Iterator[Any]:
        with super().driver(sql) as connection:
            try:
                yield connection
            except RuntimeError as error:
                # On Ctrl-C the driver raises an error of its own, and leaves the query running.
                if str(error) != "Query interrupted":
                    raise
                connection.interrupt()
                raise error.__cause__ or KeyboardInterrupt() from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.driver() as connection:
            # Trying BEGIN would abort a transaction that is open, and there are no savepoints.
            if self.value("SELECT txid_current()") == self.value("SELECT txid_current()"):
                yield
                return
            connection.begin()
            try:
                yield
                connection.commit()
            except BaseException:
                with suppress(duckdb.Error):  # a failed commit has rolled back already
                    connection.rollback()
                raise

    def relations(self, schema: str | None = None) -> list[Relation]:
        # A temporary object, listed later, hides another of its name.
        by_name = {
            name.lower(): Relation(schema, name, kind, comment == MARK)
            for wanted, _, name, kind, comment in sorted(
                self._catalog(RELATIONS, schema), key=lambda row: row[1]
            )
            if wanted
        }
        return list(by_name.values())

    def _catalog(self, listing: str, schema: str | None) -> Iterator[Row]:
        """A listing's rows, with their database and schema replaced by whether they are wanted.

        Deciding that here is quicker than planning it, and lets one answer serve every schema.
        """
        place = "in_search_path(database_name, schema_name), current_database(), current_schema()"
        rows = self.rows(f"SELECT {place}, * FROM ({listing})")
        for on_path, here, home, database, own, *rest in rows:
            if schema is None:
                is_home = database == "temp" or (database, own) == (here, home)
                yield is_home or (on_path and own != "main"), *rest
            else:
                names = f"{database}.{own}", own * (database == here), database * (own == "main")
                yield schema.lower() in map(str.lower, filter(None, names)), *rest

    def search_path(self) -> list[str | None]:
        [(database, home, path)] = self.rows(
            "SELECT current_database(), current_schema(), current_setting('search_path')"
        )
        further = next(csv.reader([path]), [])[1:]
        named = (each.replace('"', "") for each in further)
        return [f"{database}.{home}", *(n if "." in n else f"{database}.{n}" for n in named)]

    def _schema_of(self, name: str) -> str | None:
        """Without this database's name, which changes with its file's, unless that is ambiguous."""
        found, here = super()._schema_of(name), self.value("SELECT current_database()")
        return found if found in (None, f"{here}.{here}") else str(found).removeprefix(f"{here}.")

    def attachments(self, table: Relation) -> list[str]:
        listing = "SELECT database_name, schema_name, table_name, sql FROM duckdb_indexes()"
        found = self._catalog(listing, table.schema)
        return [sql for wanted, name, sql in found if wanted and name == table.name]

    def macro(self, name: str, schema: str | None = None) -> Relation | None:
        """Macros have names of their own, and listing them is slow."""
        listing = f"""SELECT database_name, schema_name, internal, function_name, comment
            FROM duckdb_functions()
            WHERE lower(function_name) = lower({self.dialect.literal(name)})"""
        found = (
            Relation(schema, function, "macro", comment == MARK)
            for wanted, internal, function, comment in self._catalog(listing, schema)
            if wanted or internal
        )
        return min(found, key=lambda each: each.ours, default=None)

    def qualified(self, relation: Relation) -> str:
        return self.dialect.quote(*(relation.schema or "").split(".", 1), relation.name)

    def columns(self, relation: str) -> dict[str, str]:
        described = self.rows(f"DESCRIBE SELECT * FROM {relation} AS source")
        return {name: declared for name, declared, *_ in described}

    def id_type(self, relation: str, column: str, declared: str) -> IdType:
        if declared.startswith("ENUM"):
            return IdType("VARCHAR", "::VARCHAR")
        if declared == "FLOAT":  # Python has only 8-byte floats
            return IdType("DOUBLE", "::DOUBLE")
        collates = declared.startswith("VARCHAR") and self.value(
            "SELECT current_setting('default_collation') <> ''"
            " OR bool_or(sql ILIKE '%collate%') FROM duckdb_tables()"
        )
        return IdType("VARCHAR", ' COLLATE "binary"') if collates else IdType(declared)

    def indexed_columns(self, table: Relation) -> set[str]:
        listing = """SELECT database_name, schema_name, table_name, constraint_column_names[1]
            FROM duckdb_constraints() WHERE constraint_type IN ('PRIMARY KEY', 'UNIQUE')
            UNION ALL
            SELECT database_name, schema_name, table_name, TRY_CAST(expressions AS VARCHAR[])[1]
            FROM duckdb_indexes()"""
        return {
            column.strip('"')
            for wanted, name, column in self._catalog(listing, table.schema)
            if wanted and name == table.name and column
        }

    def export(self, sql: str) -> pa.Table:
        with self.driver(sql) as connection:
            return connection.sql(_single(connection, sql)).to_arrow_table()

    def register(self, name: str, rows: pa.Table) -> None:
        """Read Arrow rows in place, as a temporary view."""
        with self.driver() as connection:
            connection.register(name, rows)

    def insert(self, table: str, rows: pa.Table) -> None:
        import pyarrow as pa

        # DuckDB writes a whole row group once, and a part of one twice.
        if len(rows) >= ROW_GROUP * (len(rows.to_batches()) - 1):
            self._append(table, rows)
            return
        for start in range(0, len(rows), COPIED_AT_ONCE):
            some = rows.slice(start, COPIED_AT_ONCE)
            groups = (some.slice(at, ROW_GROUP) for at in range(0, len(some), ROW_GROUP))
            self._append(table, pa.concat_tables(each.combine_chunks() for each in groups))

    def _append(self, table: str, rows: pa.Table) -> None:
        with self.driver() as connection:
            self.register("sqlsim_rows", rows)
            try:
                self.rows(f"INSERT INTO {table} BY NAME SELECT * FROM sqlsim_rows")
            finally:
                with suppress(duckdb.Error):  # an aborted transaction drops the view itself
                    connection.unregister("sqlsim_rows")

    def checksum(self, sql: str) -> str:
        # Hashing the hash keeps two swapped values from cancelling out in the sum.
        return str(self.value(f"SELECT sum(hash(hash(*COLUMNS(*)))) FROM ({sql})"))

    def may_repeat(self, sql: str) -> bool:
        """False when a query's rows are all different. Sorting hashes beats GROUP BY fivefold."""
        import numpy as np

        from sqlsim.arrays import to_numpy

        hashes = np.sort(to_numpy(self.export(f"SELECT hash(*COLUMNS(*)) FROM ({sql})")[0]))
        return bool((hashes[1:] == hashes[:-1]).any())


class _File(OwnPool):
    def __init__(self, path: Path, read_only: bool, config: Config | None = None) -> None:
        connect = partial(_connect_to_file, str(path.absolute()), read_only, config or {})
        super().__init__(connect, file=os.path.realpath(path))
        self._read_only = read_only
        with self:  # so that an obstacle shows now
            pass

    def park(self, connection: Any) -> Connect:
        if not self._read_only:
            raise Error(ONE_WRITER)
        # While any connection stays open, the driver would give a child the parent's database.
        LEFT_OPEN.pop(self.file, None)
        if not _is_alone(connection):
            LEFT_OPEN[self.file] = os.getpid(), SHARED
        return super().park(connection)


class _InMemory(OwnPool):
    def park(self, connection: Any) -> Connect:
        """Without threads or files it is plain memory, of which a child gets its own copy."""
        try:
            _spill_elsewhere(connection)
        except duckdb.Error:  # it has files already
            raise Error(SPILLED) from None
        threads = {name: connection.sql(f"SELECT current_setting('{name}')") for name in NO_THREADS}
        before = {name: setting.fetchall()[0][0] for name, setting in threads.items()}
        _set(connection, NO_THREADS)
        return lambda: _set(_spill_elsewhere(connection), before)


class _Cursor(OwnPool):
    def park(self, connection: Any) -> Connect:
        raise Error(IN_USE)  # it lasts for one call


def _connect_to_file(file: str, read_only: bool, config: Config) -> Any:
    try:
        connection = duckdb.connect(file, read_only=read_only, config=config)
        # The setting is the whole database's, which the application may have open too.
        if _is_alone(connection):
            _set(connection, {"autoinstall_known_extensions": False})
    except duckdb.Error as error:
        raise DuckDB.failure(error) from error
    return connection


def _connect_in_memory(limits: Config) -> Any:
    config: Config = {"autoinstall_known_extensions": False, "temp_directory": str(scratch_path())}
    connection = duckdb.connect(config=config | limits)
    with suppress(duckdb.InvalidInputException):  # a notebook without ipywidgets has no bar
        _set(connection, {"enable_progress_bar": False})
    return connection


def _is_alone(connection: Any) -> bool:
    return bool(connection.execute("FROM duckdb_connection_count()").fetchall() == [(1,)])


def _spill_elsewhere(connection: Any) -> Any:
    return _set(connection, {"temp_directory": str(scratch_path())})


def _set(connection: Any, settings: Config) -> Any:
    for name, value in settings.items():
        connection.execute(f"SET {name} = {DUCKDB.literal(value)}")
    return connection


_shared = PerProcess(lambda: duckdb.connect(config={**NO_THREADS, "enable_external_access": False}))
# Importing version 1 opens a database, and a forked child that finalised it would abort at exit.
_default = PerProcess(duckdb.default_connection)
if IS_VERSION_1:
    _default.get()


def _single(connection: duckdb.DuckDBPyConnection, sql: str) -> duckdb.Statement:
    statement, *others = connection.extract_statements(sql)
    if others:
        raise Error("A query must be one SELECT statement.")
    return statement
