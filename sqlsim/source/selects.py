"""SQLAlchemy's tables, models and selects as sources, and similarities as selectables."""

from dataclasses import replace
from importlib import import_module
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Mapper

from sqlsim.errors import Error
from sqlsim.query.dialects import Dialect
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


def selected_source(source: Any, columns: dict[str, Any], dialect: Dialect) -> Source:
    """`columns` maps each role to a name, a Column or a model's attribute."""
    inspected = sa.inspect(source, raiseerr=False)
    attributes: dict[str | None, str] = {}
    if isinstance(inspected, Mapper):
        attributes = {key: column.name for key, column in inspected.columns.items()}
        source = sa.select(source) if inspected.inherits else inspected.local_table
    if isinstance(source, sa.TableClause):
        named, offered = Source(table=source.name, schema=source.schema), list(source.columns)
    else:
        source = source.select() if isinstance(source, sa.FromClause) else source
        named = Source(query=compiled(source, dialect))
        offered = list(getattr(source, "selected_columns", []))
    names: dict[str, Any] = {
        role: attributes.get(column, column) if isinstance(column, str | None) else column.name
        for role, column in columns.items()
    }
    uuids = [
        column.name
        for column in offered
        if isinstance(column.type, sa.Uuid) and column.type.as_uuid
    ]
    return replace(named, **names, hex_uuids=tuple(uuids) if dialect.name == "sqlite" else ())


def compiled(query: Any, dialect: Dialect) -> str:
    """A Select as text with its values written out, so that it can be remembered."""
    query = getattr(query, "statement", query)
    if not isinstance(query, sa.SelectBase | sa.TextClause):
        raise Error(
            f"Cannot read from a {type(query).__name__}. Give a table's name, SQL text, or a"
            " SQLAlchemy Table, model or Select."
        )
    # DuckDB reads PostgreSQL's SQL. The named style leaves percent signs alone.
    name = "sqlite" if dialect.name == "sqlite" else "postgresql"
    target = import_module(f"sqlalchemy.dialects.{name}").dialect(paramstyle="named")
    target._backslash_escapes = False
    try:
        for parameter in query.compile(dialect=target).binds.values():
            if parameter.required:  # it would be written as NULL
                raise Error(f"The query's parameter {parameter.key!r} has no value. Bind one.")
        return str(query.compile(dialect=target, compile_kwargs={"literal_binds": True}))
    except sa.exc.SQLAlchemyError as error:
        raise Error(f"Cannot write this Select as SQL text: {error}") from None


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
