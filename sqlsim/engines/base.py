"""What sqlsim needs from an engine."""

from __future__ import annotations

import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import copy
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from sqlsim.engines.connections import Pool
from sqlsim.errors import Error, Option, Remark, parts_of, unknown
from sqlsim.log import log
from sqlsim.query.dialects import Dialect
from sqlsim.versions import require_matching_packages

if TYPE_CHECKING:
    import pyarrow as pa

Row = tuple[Any, ...]
MARK = "made by sqlsim"  # the comment by which sqlsim knows its own objects
STAGED = "sqlsim_staged_"

# What to do about a driver's error, by a phrase in its message.
REMEDIES = {
    ("database is locked", "table is locked"): "Another connection is writing. Try again after it.",
    ("lock on file",): "Another process has this DuckDB file open. Close it there and try again.",
    ("different configuration",): "This process has the file open. Pass that connection instead.",
    ("readonly", "read-only"): "This needs a database that is open for writing.",
    ("definition has changed",): "It was rebuilt after your transaction began. Begin another.",
    ("disk is full", "no space left", "file too large", "disk i/o"): "Free some disk space.",
    ("malformed", "corrupt", "not a database", "not a valid duckdb"): (
        "The file is damaged or is no database. Restore it from a backup."
    ),
    (
        "permission denied",
        "must be owner",
        "command denied",
    ): "Grant that to this role, or connect as another.",
    ("no such column", "no such table", "have a column", "referenced column", "table with name"): (
        "Check the name. If the schema has changed, connect with today's names and build again."
    ),
    ("out of memory",): Remark(
        "Allow more memory, or shrink the work with ",
        Option("max_per_user"),
        " or a smaller ",
        Option("k"),
        ".",
    ),
    ("function: django_", "function: regexp"): (
        "The source uses a function that an application adds. Work through that application's"
        " connection, as manage.py sqlsim_refresh does."
    ),
    (
        "conflict on",
        "write-write conflict",
    ): "Another connection wrote at the same time. Try again.",
}


class Relation(NamedTuple):
    schema: str | None  # None when the bare name finds it
    name: str
    kind: str  # table, view, macro or index
    ours: bool


class IdType(NamedTuple):
    declared: str  # the type of a column that holds such ids unchanged
    suffix: str = ""  # after the source's column, to make it compare by its bytes


class NotPortable(Error):
    """Rows that cannot be copied out unchanged, so the work stays in the database."""


class Database(ABC):
    dialect: ClassVar[Dialect]
    driver_errors: tuple[type[Exception], ...]
    copies_out: ClassVar[bool] = True  # whether heavy work may move to an in-process DuckDB
    macro_kind: ClassVar[str] = "MACRO TABLE"

    def __init__(self, pool: Pool, *driver_errors: type[Exception]) -> None:
        """An engine with several drivers is told which errors this pool's one raises."""
        require_matching_packages()
        self.driver_errors += driver_errors
        self.pool = pool
        self.is_private = False  # nothing but sqlsim can reach it
        self.cannot_write = ""  # the reason, when it is known before trying

    def require_writable(self) -> None:
        if self.cannot_write:
            raise Error(self.cannot_write)

    def rows(self, sql: str, values: Mapping[str, object] | None = None) -> list[Row]:
        """Run one statement. Going through `driver` would show in a stored lookup's time."""
        log.debug("%s: %s", self.dialect.name, sql)
        with self.pool as connection:
            try:
                return self._execute(connection, sql, values or {})
            except self.driver_errors as error:
                raise self.failure(error, sql) from error

    def value(self, sql: str, values: Mapping[str, object] | None = None) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, values)
        return rows[0][0] if rows else None

    def remembering(self) -> Self:
        """This database, which runs each SELECT only once. For a moment's look at the catalog."""
        twin, answers = copy(self), dict[str, list[Row]]()

        def rows(sql: str, values: Mapping[str, object] | None = None) -> list[Row]:
            if (key := f"{sql}{values}") not in answers or not sql.startswith("SELECT"):
                answers[key] = self.rows(sql, values)
            return answers[key]

        vars(twin)["rows"] = rows
        return twin

    @contextmanager
    def driver(self, sql: str | None = None) -> Iterator[Any]:
        """A connection from the pool, with the driver's errors turned into ours."""
        if sql:
            log.debug("%s: %s", self.dialect.name, sql)
        with self.pool as connection:
            try:
                yield connection
            except self.driver_errors as error:
                raise self.failure(error, sql) from error

    @classmethod
    def failure(cls, error: Exception, sql: str | None = None) -> Error:
        cause = str(error).split("\n\nLINE ")[0].strip()
        remedies = (REMEDIES[key] for key in REMEDIES if any(p in cause.lower() for p in key))
        remedy = next(remedies, "")
        failure = Error(
            f"{cls.dialect.name}: {cause.rstrip('.')}.", " " * bool(remedy), *parts_of(remedy)
        )
        failure.sql = sql
        return failure

    def find(self, name: str, schema: str | None = None) -> Relation | None:
        """The object of that name, in any letter case but preferring the one given."""
        found = [each for each in self.relations(schema) if each.name.lower() == name.lower()]
        return min(found, key=lambda each: each.name != name, default=None)

    def table(self, name: str, schema: str | None = None) -> Relation:
        """A table or view to read, from its name or `schema.name`."""
        found = self.find(name, schema)
        if not found and not schema and "." in name:
            schema, _, name = name.rpartition(".")
            found = self.find(name, schema)
        if found and found.kind in ("table", "view"):
            return found
        others = (each for each in self.relations(schema) if each.kind == "table" or not each.ours)
        names = (each.name for each in others if each.kind in ("table", "view"))
        raise unknown("table", name, names, f" in the schema {schema!r}" if schema else "")

    def qualified(self, relation: Relation) -> str:
        return self.dialect.quote(relation.schema, relation.name)

    def search_path(self) -> list[str | None]:
        """The schemas that a bare name is looked for in, other than the temporary one."""
        return [None]

    def home(self) -> str | None:
        """The schema that a bare name is created in."""
        return self.search_path()[0]

    def pinned(self, table: Relation) -> str:
        """Its quoted name, for SQL that may be run under another search path."""
        return self.qualified(table._replace(schema=table.schema or self._schema_of(table.name)))

    def _schema_of(self, name: str) -> str | None:
        return next((each for each in self.search_path() if self.find(name, each)), None)

    def beside(self, name: str) -> str:
        """More of a WHERE clause: the row's table is in the schema where `name` is found."""
        return ""

    def require_name(self, name: str) -> None:
        """Refuse a name that a new object could not keep."""
        return

    def macro(self, name: str, schema: str | None = None) -> Relation | None:
        """The macro or SQL function of that name."""
        return None

    def has_key(self, table: Relation, first: str, second: str) -> bool:
        """Whether two columns are surely unique now. Most engines' keys cannot promise that."""
        return False

    def version(self, table: Relation) -> Hashable | None:
        """While it stays the same, so do the table's rows. None when nothing can prove that."""
        return None

    def id_type(self, relation: str, column: str, declared: str) -> IdType:
        return IdType(declared)

    def mark(self, kind: str, name: str) -> None:
        """Make a new object recognisable as ours."""
        self.rows(f"COMMENT ON {self._keyword(kind)} {self.dialect.quote(name)} IS '{MARK}'")

    def drop(self, relation: Relation) -> None:
        self.rows(f"DROP {self._keyword(relation.kind)} {self.qualified(relation)}")

    def empty(self, table: Relation, name: str, retyped: Mapping[str, str]) -> bool:
        """Delete our table's rows, and give it this name and these types. False if it cannot."""
        if in_place := self.dialect.indexed and table.name == name and not retyped:
            self.rows(f"DELETE FROM {self.qualified(table)}")
        return in_place

    def attachments(self, table: Relation) -> list[str]:
        """The statements that made the user's indexes and triggers on a table."""
        return []

    def share_readers(self, table: str, companion: str) -> None:
        """Let whoever may read one table read another."""
        return

    def _keyword(self, kind: str) -> str:
        return self.macro_kind if kind == "macro" else kind.upper()

    def create_view(self, name: str, select: str, note: str) -> None:
        self.rows(f"CREATE VIEW {self.dialect.quote(name)} /* {MARK} */ AS\n{select}")
        self.mark("view", name)

    @contextmanager
    def computed(self, sql: str) -> Iterator[str]:
        """A long query's rows in a table of their own, so that it runs under no write lock."""
        table = f"sqlsim_{uuid.uuid4().hex}"
        with self.pool:
            self._run_long(f"CREATE TEMPORARY TABLE {table} AS {sql}")
            try:
                yield table
            finally:
                with suppress(Error):  # an aborted transaction takes the table with it
                    self.rows(f"DROP TABLE {table}")

    def _run_long(self, sql: str) -> None:
        self.rows(sql)

    def create_temporary(self, name: str, definition: str) -> None:
        self.rows(f"CREATE TEMPORARY TABLE {name} {definition}")

    def drop_temporary(self, name: str) -> None:
        self.rows(f"DROP TABLE {name}")

    def staged_name(self) -> str:
        """For an object on its way in or out, on an engine that stages them."""
        return STAGED + uuid.uuid4().hex

    def swap(self, staged: Mapping[str, str], outgoing: Sequence[Relation]) -> None:
        """Give staged objects their names in one atomic step, in which the outgoing ones leave."""
        raise Error(f"{self.dialect.name} replaces its tables in a transaction.")

    def limits(self) -> dict[str, Any]:
        """The settings of DuckDB's that work on a copy of its rows has to keep within."""
        return {}

    def tasks_for(self, joined_rows: Callable[[], float]) -> int | None:
        """How many tasks to spread the self-join over, on an engine that has to be told."""
        return None

    def write_parquet(self, sql: str, path: str) -> int:
        """For an engine whose rows are not copied out. Gives their count."""
        raise Error(f"{self.dialect.name} does not write files itself.")

    def notes(self, name: str | None = None) -> dict[str, str]:
        """The note on each of our objects, or on the one named."""
        return {}

    def annotate(self, name: str, note: str) -> None:
        raise Error(f"{self.dialect.name} keeps its records in a table, not in notes.")

    def close(self) -> None:
        self.pool.close()

    @abstractmethod
    def _execute(self, connection: Any, sql: str, values: Mapping[str, object]) -> list[Row]:
        """Run exactly one statement, and refuse more."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """A context that writes all or nothing: in the caller's transaction, or else its own."""

    @abstractmethod
    def relations(self, schema: str | None = None) -> list[Relation]:
        """The objects of one schema, or those that a bare name finds."""

    @abstractmethod
    def columns(self, relation: str) -> dict[str, str]:
        """Each column's type, for a quoted name or a query in brackets."""

    @abstractmethod
    def indexed_columns(self, table: Relation) -> set[str]:
        """Each column that leads an index or key of every row, and is compared by its bytes."""

    @abstractmethod
    def export(self, sql: str) -> pa.Table:
        """A query's result, in bulk."""

    @abstractmethod
    def insert(self, table: str, rows: pa.Table) -> None:
        """Append rows in bulk to a quoted table, by column name."""

    @abstractmethod
    def checksum(self, sql: str) -> str:
        """Changes when a query's rows do, whatever their order."""
