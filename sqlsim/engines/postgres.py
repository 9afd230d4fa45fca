"""PostgreSQL, through psycopg."""

from __future__ import annotations

import io
import re
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row

from sqlsim.engines.base import MARK, Database, IdType, Index, NotPortable, Relation, Row
from sqlsim.engines.handles import Handle
from sqlsim.errors import Error
from sqlsim.query.dialects import POSTGRES

if TYPE_CHECKING:
    import pyarrow as pa

WRITERS_LOCK = int.from_bytes(b"sqlsim")
ANALYZE_FROM = 1_000  # rows: without statistics, the planner would not use the indexes
ARROW_TYPES = {
    "smallint|integer": "int32",
    "bigint": "int64",
    "real|double precision": "float64",
    "text|character varying.*|uuid": "string",
    "date": "date32",
    r"timestamp.* without time zone": "timestamp[us]",
}
KEPT_ID_TYPES = r"smallint|integer|bigint|double precision|numeric.*|uuid|bytea|date|text"
IN_SCHEMA = """CASE WHEN $1::text IS NULL
    THEN pg_table_is_visible(c.oid) AND nspname <> 'pg_catalog'
    ELSE nspname IN ($1, lower($1)) END"""


class Postgres(Database):
    dialect = POSTGRES
    driver_errors = (psycopg.Error,)
    macro_kind = "FUNCTION"

    def __init__(self, handle: Handle) -> None:
        super().__init__(handle)
        self._checksums: dict[str, tuple[str, str]] = {}

    def _execute(self, connection: Any, sql: str, values: Mapping[str, object]) -> list[Row]:
        names = getattr(sql, "parameters", None)
        bound = [values[name] for name in (values if names is None else names)]
        with self._statement(connection, sql, bound) as cursor:
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def _statement(self, connection: Any, sql: str, bound: list[object]) -> Iterator[Any]:
        if not isinstance(connection, psycopg.Connection):
            raise Error("This engine's driver is not psycopg 3. Use postgresql+psycopg://.")
        # A raw cursor leaves percent signs alone, and the binary protocol takes one statement only.
        cursor = psycopg.RawCursor(connection, row_factory=tuple_row)
        with self._guard(connection), cursor:
            yield cursor.execute(
                sql.encode(connection.info.encoding), bound, binary=True, prepare=False
            )

    def _guard(self, connection: Any) -> Any:
        """Leave no transaction open that was not, and abort none that was."""
        idle = connection.info.transaction_status == TransactionStatus.IDLE
        if idle and connection.autocommit:
            return nullcontext()
        if idle and self.handle.caller_will_commit():
            connection.execute("SELECT 1")  # begins the caller's transaction
        return connection.transaction()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.driver() as connection, self._guard(connection), connection.transaction():
            # One of our writers at a time. Readers go on seeing the old rows until the commit.
            self.rows(f"SELECT 1 FROM pg_advisory_xact_lock({WRITERS_LOCK})")
            yield

    def relations(self, schema: str | None = None) -> list[Relation]:
        found = self.rows(
            f"""SELECT CASE WHEN $1::text IS NOT NULL THEN nspname END, relname,
                CASE WHEN relkind = 'v' THEN 'view' WHEN relkind IN ('r', 'p', 'm', 'f')
                    THEN 'table' ELSE 'object' END,
                coalesce(obj_description(c.oid, 'pg_class') = '{MARK}', false)
            FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE {IN_SCHEMA}""",
            {"schema": schema},
        )
        return [Relation(*row) for row in found]

    def macro(self, name: str) -> Relation | None:
        found = self.rows(
            "SELECT proname, obj_description(oid, 'pg_proc') FROM pg_proc"
            " WHERE lower(proname) = lower($1) AND pg_function_is_visible(oid)",
            {"name": name},
        )
        ours = [comment for _, comment in found] == [MARK]
        return Relation(None, found[0][0], "macro", ours) if found else None

    def columns(self, relation: str) -> dict[str, str]:
        sql = f"SELECT * FROM {relation} AS source LIMIT 0"
        with self.driver(sql) as connection, self._statement(connection, sql, []) as cursor:
            names, result = [column.name for column in cursor.description], cursor.pgresult
            types = (
                f"format_type({result.ftype(at)}, {result.fmod(at)})" for at in range(len(names))
            )
            [declared] = self.rows(f"SELECT {', '.join(types)}")
        return dict(zip(names, declared, strict=True))

    def id_type(self, relation: str, column: str, declared: str) -> IdType:
        if re.fullmatch(KEPT_ID_TYPES, declared):
            return IdType(declared)
        # The rest, such as enums and citext, sort or compare in ways of their own.
        return IdType("text", "" if declared.startswith("character varying") else "::text")

    def indexes(self, table: Relation) -> list[Index]:
        found = self.rows(
            """SELECT ARRAY(
                SELECT attname::text FROM unnest(indkey) WITH ORDINALITY AS key (number, place)
                LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
                WHERE place <= indnkeyatts ORDER BY place
            ), indisunique
            FROM pg_index WHERE indrelid = $1::text::regclass AND indisvalid AND indpred IS NULL""",
            {"table": self.qualified(table)},
        )
        return [Index(tuple(columns), unique) for columns, unique in found]

    def export(self, sql: str) -> pa.Table:
        import pyarrow as pa
        from pyarrow import csv

        schema = pa.schema(
            (name, _arrow_type(each)) for name, each in self.columns(f"({sql})").items()
        )
        text = io.BytesIO()
        with self._copy(f"COPY ({sql}) TO STDOUT (FORMAT csv, HEADER, ENCODING 'UTF8')") as copy:
            text.writelines(copy)
        text.seek(0)
        nulls = {
            "null_values": [""],
            "strings_can_be_null": True,
            "quoted_strings_can_be_null": False,
        }
        try:
            return csv.read_csv(
                text,
                parse_options=csv.ParseOptions(newlines_in_values=True),
                convert_options=csv.ConvertOptions(column_types=schema, **nulls),
            )
        except pa.ArrowInvalid as error:
            raise NotPortable(str(error)) from None

    def insert(self, table: str, rows: pa.Table) -> None:
        from pyarrow import csv

        columns = ", ".join(rows.column_names)
        with self._copy(
            f"COPY {table} ({columns}) FROM STDIN (FORMAT csv, ENCODING 'UTF8')"
        ) as copy:
            for batch in rows.to_batches(100_000):
                text = io.BytesIO()
                csv.write_csv(batch, text, csv.WriteOptions(include_header=False))
                copy.write(text.getbuffer())
        if len(rows) >= ANALYZE_FROM:
            self.rows(f"ANALYZE {table}")

    @contextmanager
    def _copy(self, sql: str) -> Iterator[Any]:
        with self.driver(sql) as connection, self._guard(connection):
            cursor = psycopg.Cursor(connection)
            with cursor, cursor.copy(sql.encode(connection.info.encoding)) as copy:
                yield copy

    def delete(self, table: str, keys: pa.Table) -> None:
        names, types = keys.column_names, self.columns(table)
        arrays = (f"${at}::text[]::{types[name]}[]" for at, name in enumerate(names, 1))
        self.rows(
            f"DELETE FROM {table} WHERE ({', '.join(names)})"
            f" IN (SELECT * FROM unnest({', '.join(arrays)}))",
            {name: keys[name].cast("string").to_pylist() for name in names},
        )

    def checksum(self, sql: str) -> str:
        return str(self.value(f"SELECT sum(hashtextextended(each::text, 0)) FROM ({sql}) AS each"))

    def version(self, sql: str) -> Hashable | None:
        """The checksum, which is only worked out again after a commit somewhere on the server."""
        [(commits, writing)] = self.rows(
            "SELECT pg_current_snapshot()::text, pg_current_xact_id_if_assigned() IS NOT NULL"
        )
        if writing:
            return self.checksum(sql)
        if self._checksums.get(sql, ("",))[0] != commits:
            self._checksums[sql] = commits, self.checksum(sql)
        return self._checksums[sql][1]


def _arrow_type(declared: str) -> Any:
    import pyarrow as pa

    if digits := re.fullmatch(r"numeric(?:\(\d+,(\d+)\))?", declared):
        return pa.decimal128(38, int(digits[1] or 0))
    if declared.endswith("with time zone"):
        return pa.timestamp("us", "UTC")
    for pattern, name in ARROW_TYPES.items():
        if re.fullmatch(pattern, declared):
            return pa.type_for_alias(name)
    raise NotPortable(f"Values of type {declared} stay in the server.")
