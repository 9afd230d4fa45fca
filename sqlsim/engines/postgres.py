"""PostgreSQL, through psycopg, psycopg2, SQLAlchemy or Django."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from sqlsim.engines.base import MARK, Database, IdType, Relation, Row
from sqlsim.engines.connections import Pool
from sqlsim.engines.postgres_session import Session
from sqlsim.errors import Advice, Error, Remark
from sqlsim.query.dialects import POSTGRES

if TYPE_CHECKING:
    import pyarrow as pa

WRITERS_LOCK = int.from_bytes(b"sqlsim")
ANALYZE_FROM = 1_000  # rows: without statistics, the planner would not use the indexes
INVOKER_VIEWS_FROM = 15  # the server's version
NUMERIC = 1700  # the type's oid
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
    driver_errors = (OSError, UnicodeError)
    macro_kind = "FUNCTION"

    def __init__(self, pool: Pool, *driver_errors: type[Exception]) -> None:
        super().__init__(pool, *driver_errors)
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

    def rows(self, sql: str, values: Mapping[str, object] | None = None) -> list[Row]:
        return self._execute(None, sql, values or {})  # whose session logs it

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
