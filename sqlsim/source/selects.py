"""SQLAlchemy's tables, models and selects as sources, and similarities as selectables."""

from dataclasses import replace
from enum import Enum
from functools import cache
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects import mysql, postgresql, sqlite
from sqlalchemy.orm import Mapper
from sqlalchemy.sql.compiler import SQLCompiler

from sqlsim.engines.base import Database
from sqlsim.errors import Error
from sqlsim.query.dialects import Dialect, plain
from sqlsim.source.ids import Ids
from sqlsim.source.source import Source

TYPES: dict[str, Any] = {
    "integer": sa.BigInteger,
    "text": sa.String,
    "real": sa.Double,
    "decimal": sa.Numeric,
    "uuid": sa.Uuid,
    "uuid_hex": sa.Uuid,
    "other": sa.types.NullType,
}


def source(given: Any, columns: dict[str, Any], db: Database) -> Source:
    """`columns` maps each role to a name, a Column or a model's attribute."""
    inspected = sa.inspect(given, raiseerr=False)
    attributes: dict[str | None, str] = {}
    if isinstance(inspected, Mapper):
        attributes = {key: column.name for key, column in inspected.columns.items()}
        given = sa.select(given) if inspected.inherits else inspected.local_table
    if isinstance(given, sa.TableClause):
        schema = db.pool.schemas.get(given.schema, given.schema)
        named, offered = Source(table=given.name, schema=schema), list(given.columns)
    else:
        given = given.select() if isinstance(given, sa.FromClause) else given
        named = Source(query=as_text(given, db))
        offered = list(getattr(given, "selected_columns", []))
    names: dict[str, Any] = {
        role: attributes.get(column, column) if isinstance(column, str | None) else column.name
        for role, column in columns.items()
    }
    uuids = [
        column.name
        for column in offered
        if isinstance(column.type, sa.Uuid) and column.type.as_uuid
    ]
    return replace(named, **names, hex_uuids=tuple(uuids) if db.dialect.uuid != "UUID" else ())


def described(given: Any, db: Database) -> str:
    """As attributes, a model stands for its primary key and its columns of text."""
    if isinstance(mapper := sa.inspect(given, raiseerr=False), Mapper):
        texts = (
            it for it in mapper.columns if isinstance(it.type, sa.String) and not it.primary_key
        )
        given = sa.select(mapper.primary_key[0], *texts).select_from(mapper)
    return as_text(given.select() if isinstance(given, sa.FromClause) else given, db)


def as_text(query: Any, db: Database) -> str:
    """A Select as text with its values written out, so that it can be remembered."""
    query = getattr(query, "statement", query)
    if not isinstance(query, sa.SelectBase | sa.TextClause):
        raise Error(
            f"Cannot read from a {type(query).__name__}. Give a table's name, SQL text, or a"
            " SQLAlchemy Table, model or Select."
        )
    options = query.get_execution_options() if isinstance(query, sa.Executable) else {}
    schemas = dict(db.pool.schemas or options.get("schema_translate_map") or {})
    target = _writer_for(db.dialect)(paramstyle="named")  # which leaves percent signs alone
    if None in schemas.values():
        target.default_schema_name = db.home()
    written: dict[str, Any] = {"compile_kwargs": {"literal_binds": True}}
    if schemas:
        written |= {"schema_translate_map": schemas, "render_schema_translate": True}
    try:
        for parameter in query.compile(dialect=target).binds.values():
            if parameter.required:  # it would be written as NULL
                raise Error(f"The query's parameter {parameter.key!r} has no value. Bind one.")
        return str(query.compile(dialect=target, **written))
    except (sa.exc.SQLAlchemyError, LookupError) as error:
        raise Error(f"Cannot write this Select as SQL text: {error}") from None


@cache
def _writer_for(dialect: Dialect) -> Any:
    """A SQLAlchemy dialect that writes each value as its type would send it to the driver."""
    # DuckDB reads PostgreSQL's SQL.
    own = {"sqlite": sqlite.dialect, "mysql": mysql.pymysql.dialect}
    base: Any = own.get(dialect.name, postgresql.psycopg2.dialect)

    class Compiler(base.statement_compiler):  # type: ignore[misc]
        def render_literal_value(self, value: Any, type_: Any) -> str:
            process = type_.dialect_impl(self.dialect).bind_processor(self.dialect)
            sent = plain(process(value) if process else value)
            if sent is None or isinstance(sent, str | bytes | int | float | Enum):
                return dialect.literal(sent)
            return SQLCompiler.render_literal_value(self, value, type_)

    return type("Writer", (base,), {"statement_compiler": Compiler})


class UuidAsText(sa.TypeDecorator[UUID]):
    """As `load` keeps a UUID in SQLite: with its hyphens, which SQLAlchemy's own type drops."""

    impl = sa.String
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> str | None:
        return None if value is None else str(value)

    def process_result_value(self, value: Any, dialect: Any) -> UUID | None:
        return None if value is None else UUID(value)


def _id_type(ids: Ids) -> Any:
    return UuidAsText if ids.kind == "uuid" and ids.loose else TYPES[ids.kind]


def _columns(ids: Ids, ranked: bool) -> list[sa.ColumnClause[Any]]:
    types = {"id": _id_type(ids), "neighbour_id": _id_type(ids), "score": sa.Double}
    types |= dict.fromkeys(["overlap", "rank"] if ranked else ["overlap"], sa.Integer)
    return [sa.column(name, type_) for name, type_ in types.items()]


def _text(sql: str) -> sa.TextClause:
    return sa.text(sql.replace(":", r"\:"))


def subquery(sql: str, ids: Ids, ranked: bool) -> sa.Subquery:
    return _text(sql).columns(*_columns(ids, ranked)).subquery()


def list_subquery(sql: str, items: Ids) -> sa.Subquery:
    types = {"item_id": _id_type(items), "score": sa.Double, "basis": sa.String, "rank": sa.Integer}
    return _text(sql).columns(*map(sa.column, types, types.values())).subquery()


def table(name: str, ids: Ids) -> sa.TableClause:
    return sa.table(sa.quoted_name(name, quote=True), *_columns(ids, ranked=True))
