"""PostgreSQL, through psycopg, psycopg2, SQLAlchemy or Django."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

from sqlsim.engines.base import MARK, Database, IdType, Relation, Row
from sqlsim.engines.connections import Connection, Pool, Values
from sqlsim.errors import Advice, Error, Remark
from sqlsim.query.dialects import POSTGRES
from sqlsim.query.statements import with_values

if TYPE_CHECKING:
    import pyarrow as pa

WRITERS_LOCK = int.from_bytes(b"sqlsim")
ANALYZE_FROM = 1_000  # rows: without statistics, the planner would not use the indexes
INVOKER_VIEWS_FROM = 15  # the server's version
BYTEA, NUMERIC, FLOATS = 17, 1700, (700, 701)  # types' oids
PSYCOPG2_HAS_BEGUN = 2  # its connection's status
# Under these, a value's text is exact and can be read back. ISO keeps the order of day and month.
EXACT_TEXT = {"DateStyle": "ISO", "extra_float_digits": "3", "bytea_output": "hex"}
ZONED = "timestamp.* with time zone"
KEPT_ID_TYPES = r"smallint|integer|bigint|double precision|numeric.*|uuid|bytea|date|text"
# A schema of exactly that name, or else the one that the name means without quotes.
SCHEMA = """coalesce(to_regnamespace(quote_ident($1::text)),
    to_regnamespace(quote_ident(lower($1::text))))"""
RELATIONS = f"""SELECT CASE WHEN $1::text IS NOT NULL THEN nspname END, relname,
        CASE WHEN relkind = 'v' THEN 'view' WHEN relkind IN ('r', 'p', 'm', 'f')
            THEN 'table' ELSE 'object' END,
        coalesce(obj_description(c.oid, 'pg_class') = '{MARK}', false)
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
    WHERE CASE WHEN $1::text IS NULL THEN pg_table_is_visible(c.oid) AND nspname <> 'pg_catalog'
        ELSE relnamespace = {SCHEMA} END"""


class Postgres(Database):
    dialect = POSTGRES
    macro_kind = "FUNCTION"

    def __init__(self, pool: Pool, driver_error: type[Exception]) -> None:
        super().__init__(pool)
        self.driver_errors = (driver_error, OSError, UnicodeError)  # type: ignore[misc]
        self._tenant = pool.schemas.get(None)  # the schema that the application's bare names mean
        self._relations = RELATIONS
        if self._tenant:
            home = self.dialect.literal(self._tenant)
            self._relations += f" AND ($1::text IS NOT NULL OR nspname = {home})"

    @classmethod
    def failure(cls, error: Exception, sql: str | None = None) -> Error:
        if isinstance(error, UnicodeError):
            return Error(
                f"postgresql: some text is not in the connection's encoding ({error}). Set"
                " client_encoding to the one that the text is in."
            )
        return super().failure(Exception(str(error).split("\nLINE ")[0]), sql)

    @contextmanager
    def _session(self, sql: str | None = None) -> Iterator[Session]:
        with self.driver(sql) as connection:
            session = Session(connection, self.driver_errors)
            with session.inside(self._tenant) if self._tenant else nullcontext():
                yield session

    def _execute(self, connection: Any, sql: str, values: Mapping[str, object]) -> list[Row]:
        with self._session(sql) as session:
            return session.rows(session.one_statement(sql, *values.values()))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._session() as session, session.atomic():
            # One of our writers at a time. Readers go on seeing the old rows until the commit.
            session.execute(f"SELECT pg_advisory_xact_lock({WRITERS_LOCK})")
            yield

    @contextmanager
    def computed(self, sql: str) -> Iterator[str]:
        """Behind a pooler, a temporary table lasts only as long as its transaction."""
        with self._session() as session, session.atomic(), super().computed(sql) as table:
            yield table

    def search_path(self) -> list[str | None]:
        if self._tenant:  # who has no stored table but their own
            return [self._tenant]
        return [name for (name,) in self.rows("SELECT unnest(current_schemas(false))")] or [None]

    def beside(self, name: str) -> str:
        table = f"to_regclass({self.dialect.literal(self.dialect.quote(name))})"
        schema = "(pg_identify_object('pg_class'::regclass, {}, 0)).schema"
        return f" AND {schema.format('tableoid')} = {schema.format(table)}"

    def relations(self, schema: str | None = None) -> list[Relation]:
        return [Relation(*row) for row in self.rows(self._relations, {"schema": schema})]

    def find(self, name: str, schema: str | None = None) -> Relation | None:
        """By the catalog's index where it can be. A long name is cut, as it is in SQL."""
        if "\0" in name:
            return None
        for match in ("relname = $2::text::name", 'lower(relname) = lower($2::text COLLATE "C")'):
            named = {"schema": schema, "name": name}
            if found := self.rows(f"{self._relations} AND {match}", named):
                return Relation(*found[0])
        return None if name.isascii() else super().find(name, schema)

    def require_name(self, name: str) -> None:
        kept = self.value("SELECT $1::text::name", {"name": name})
        if kept != name:
            raise Error(
                f"PostgreSQL would cut the name {name!r} to 63 bytes. Choose a shorter one."
            )

    def macro(self, name: str, schema: str | None = None) -> Relation | None:
        found = self.rows(
            f"""SELECT proname, obj_description(oid, 'pg_proc') FROM pg_proc
            WHERE lower(proname) = lower($2::text::name) AND CASE WHEN $1::text IS NULL
                THEN pg_function_is_visible(oid) ELSE pronamespace = {SCHEMA} END""",
            {"schema": schema, "name": name},
        )
        ours = {comment for _, comment in found} == {MARK} and not (schema and found[1:])
        return Relation(schema, found[0][0], "macro", ours) if found else None

    def columns(self, relation: str) -> dict[str, str]:
        if not relation.startswith("("):
            return self._table_columns(relation)
        sql = f"SELECT * FROM {relation} AS source LIMIT 0"
        with self._session(sql) as session, session.atomic():
            described = session.execute(session.one_statement(sql)).description
            [declared] = session.fetch(f"SELECT {', '.join(map(_type_name, described))}")
        return {column[0]: type_ for column, type_ in zip(described, declared, strict=True)}

    def _table_columns(self, table: str) -> dict[str, str]:
        """From the catalog, since a role may be granted only some of them."""
        found = self.rows(
            """WITH RECURSIVE typed (place, name, type, modifier) AS (
                SELECT attnum, attname, atttypid, atttypmod FROM pg_attribute
                WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped
                UNION ALL  -- a domain is its base type
                SELECT place, name, typbasetype, typtypmod
                FROM typed JOIN pg_type ON oid = type WHERE typtype = 'd'
            )
            SELECT name, format_type(type, modifier)
            FROM typed JOIN pg_type ON oid = type WHERE typtype <> 'd' ORDER BY place""",
            {"table": table},
        )
        return dict(found)

    def id_type(self, relation: str, column: str, declared: str) -> IdType:
        if declared != "text" and re.fullmatch(KEPT_ID_TYPES, declared):
            return IdType(declared)
        # Other types, such as enums and citext, sort or compare in ways of their own.
        cast = "" if re.match("text$|character varying", declared) else "::text"
        merges_ids = self.value(
            f"""SELECT NOT collisdeterministic FROM pg_collation WHERE oid = pg_collation_for(
                (SELECT source.{column}::text FROM {relation} AS source LIMIT 0)
            )::regcollation"""
        )
        # A database's default collation always compares by bytes.
        return IdType("text", cast + ' COLLATE "default"' * bool(merges_ids))

    def indexed_columns(self, table: Relation) -> set[str]:
        found = self.rows(
            """SELECT attname FROM pg_index
            JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
            WHERE indrelid = $1::text::regclass AND indisvalid AND indpred IS NULL
                AND indcollation[0] NOT IN (
                    SELECT oid FROM pg_collation WHERE NOT collisdeterministic
                )""",
            {"table": self.qualified(table)},
        )
        return {name for (name,) in found}

    def empty(self, table: Relation, name: str, retyped: Mapping[str, str]) -> bool:
        """Always in place, where its grants, policies and indexes stay."""
        target, quote = self.qualified(table), self.dialect.quote
        changes = (f"ALTER {quote(each)} TYPE {to} USING NULL" for each, to in retyped.items())
        self.rows(f"DELETE FROM {target}")
        if retyped:
            self.rows(f"ALTER TABLE {target} {', '.join(changes)}")
        if table.name.lower() == name.lower() and table.name != name:
            self.rows(f"ALTER TABLE {target} RENAME TO {quote(name)}")
        return True

    def share_readers(self, table: str, companion: str) -> None:
        readers = self.value(
            """SELECT string_agg(DISTINCT
                CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ', ')
            FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
            WHERE oid = to_regclass($1::text) AND privilege_type = 'SELECT'""",
            {"table": self.dialect.quote(table)},
        )
        if readers:
            self.rows(f"GRANT SELECT ON {self.dialect.quote(companion)} TO {readers}")

    def create_view(self, name: str, select: str, note: str) -> None:
        """With its reader's rights. With its owner's, it would bypass row-level security."""
        view = self.dialect.quote(name)
        if int(self.value("SHOW server_version_num")) >= INVOKER_VIEWS_FROM * 10_000:
            self.rows(f"CREATE VIEW {view} WITH (security_invoker) AS\n{select}")
        else:
            self.rows(f"CREATE VIEW {view} AS\n{select}")
            self._close_to_tenants(view, select)
        self.mark("view", name)

    def _close_to_tenants(self, view: str, select: str) -> None:
        """An older server has only owner's rights, so the view fails for whom a policy limits."""
        tables = self.rows(
            """SELECT DISTINCT refobjid::regclass::text, relrowsecurity
            FROM pg_rewrite AS rule
            JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = rule.oid
            JOIN pg_class AS c ON refclassid = 'pg_class'::regclass AND c.oid = refobjid
            WHERE ev_class = $1::text::regclass AND refobjid <> ev_class""",
            {"view": view},
        )
        refusal = Remark(
            f"Before PostgreSQL {INVOKER_VIEWS_FROM}, a view would bypass row-level security."
            " Use a function from ",
            Advice("create_macro", "sqlsim create-macro"),
            ", which does not.",
        )
        if any(secured for _, secured in tables):
            raise Error(*refusal.parts)
        literal = self.dialect.literal
        limited = [f"row_security_active({literal(table)}::regclass)" for table, _ in tables]
        # Plain SQL cannot raise an error, but a cast that fails shows its text.
        allowed = (
            f"CASE WHEN {' OR '.join(limited) or 'false'} THEN {literal(refusal)} ELSE 'true' END"
        )
        guarded = f"SELECT * FROM (\n{select}\n) AS scores WHERE CAST({allowed} AS boolean)"
        self.rows(f"CREATE OR REPLACE VIEW {view} AS\n{guarded}")

    def export(self, sql: str) -> pa.Table:
        from sqlsim.engines import postgres_bulk

        with self._session(sql) as session:
            columns = self.columns(f"({sql})")
            with session.exact_text():
                return postgres_bulk.read(session, session.one_statement(sql), columns)

    def insert(self, table: str, rows: pa.Table) -> None:
        from sqlsim.engines import postgres_bulk

        with self._session() as session, session.atomic():
            postgres_bulk.write(session, table, rows, self.columns(table))
        known = "SELECT reltuples FROM pg_class WHERE oid = $1::text::regclass"
        if len(rows) >= ANALYZE_FROM and len(rows) > 2 * self.value(known, {"table": table}):
            self.rows(f"ANALYZE {table} ({', '.join(rows.column_names[:2])})")  # the ids

    def checksum(self, sql: str) -> str:
        """A time is taken in UTC, since its text would follow the session's zone."""
        columns = ", ".join(
            self.dialect.quote(name) + " AT TIME ZONE 'UTC'" * bool(re.match(ZONED, declared))
            for name, declared in self.columns(f"({sql})").items()
        )
        total = f"SELECT sum(hashtextextended(ROW({columns})::text, 0)) FROM ({sql}) AS each"
        with self._session(total) as session, session.exact_text():
            return str(session.fetch(session.one_statement(total))[0][0])


def _type_name(column: Any) -> str:
    """As SQL. A driver tells the size of no type but numeric, and asyncpg of none."""
    _, oid, _, _, precision, scale, _ = column
    is_sized = oid == NUMERIC and 0 < (precision or 0) < 0xFFFF and scale is not None
    return f"format_type({oid}, {(precision << 16 | scale) + 4 if is_sized else -1})"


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
