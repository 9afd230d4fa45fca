"""Models and QuerySets as sources and filters, and results as model instances."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from django.core.exceptions import FieldDoesNotExist, FieldError
from django.db import connections, router
from django.db.models import CharField, F, Manager, QuerySet, TextField, UUIDField

from sqlsim.engines.base import Database
from sqlsim.engines.django import DjangoPool
from sqlsim.errors import Error
from sqlsim.source.source import Source


def queryset_of(given: Any) -> Any:
    if isinstance(given, QuerySet | Manager):
        return given.all()
    return given._default_manager.all()


def connection_of(given: Any) -> Any:
    """The one that is written to, since a build stores its table beside the ratings."""
    return connections[_written_to(queryset_of(given))]


def here_or_fetched(given: Any, db: Database) -> Any:
    """A filter's ids, or its ids and families, if Django would not read them where we are."""
    rows = _ids(given)
    if isinstance(db.pool, DjangoPool):
        is_routed = rows._db or rows._hints or router.routers
        if not is_routed or db.pool.alias in (rows.db, _written_to(rows)):
            return given
    found = [tuple(each.values()) if isinstance(each, dict) else each for each in rows]
    width = len(found[0]) if found and isinstance(found[0], tuple) else len(rows._fields)
    if width > 2:
        raise Error(f"A QuerySet of {width} columns is no filter. Name one with .values().")
    return dict(found) if width == 2 else [id[0] if isinstance(id, tuple) else id for id in found]


def as_text(given: Any, db: Database) -> str:
    return _text(_ids(given), db)


def described(given: Any, db: Database) -> str:
    """As attributes, whole objects stand for their primary keys and their fields of text."""
    rows = queryset_of(given)
    if rows._fields is None:
        fields = rows.model._meta.concrete_fields
        texts = (each for each in fields if isinstance(each, CharField | TextField))
        rows = rows.values("pk", *(each.name for each in texts if not each.primary_key))
    # A derived table cannot have two columns of one name, as in name and category__name.
    names = {f"sqlsim_{at}_{path}": F(path) for at, path in enumerate(rows._fields)}
    return _text(rows.values(**names) if names else rows, db)


def _ids(given: Any) -> Any:
    """Whole objects stand for their primary keys."""
    rows = queryset_of(given)
    return rows.values("pk") if rows._fields is None else rows


def _written_to(rows: Any) -> str:
    """The alias that `using`, or the routers with the QuerySet's hints, give for a write."""
    return str(rows.select_for_update().db)


def source(given: Any, columns: Mapping[str, Any], db: Database) -> Source:
    """`columns` maps each role to a field, a lookup or an annotation."""
    rows = queryset_of(given)
    if rows._db and isinstance(db.pool, DjangoPool) and rows._db != db.pool.alias:
        raise Error(
            f"This QuerySet is using {rows._db!r}, and the connection is {db.pool.alias!r}."
            " Give connect() the QuerySet alone."
        )
    if rows.query.combinator:
        raise Error(
            f"Django cannot name the columns of a {rows.query.combinator}. Combine the QuerySets"
            " with | and &, or give the query as SQL."
        )
    paths = {role: _path(column) for role, column in columns.items() if column is not None}
    own = {role: _own_field(rows.model, path) for role, path in paths.items()}
    is_table = _is_whole_table(rows) and all(own.values())
    fields = {field.column: field for field in rows.model._meta.concrete_fields}
    if is_table:
        names = {role: field.column for role, field in own.items()}
    else:
        names = {role: f"sqlsim_{role}" for role in paths}
        wanted = {names[role]: F(path) for role, path in paths.items()}
        # With only the columns that it needs, a stored query outlasts most migrations.
        needs_others = rows.query.distinct or not {"user", "item"} <= paths.keys()
        try:
            rows = rows.annotate(**wanted) if needs_others else rows.values(**wanted)
        except FieldError as error:
            raise Error(f"{rows.model.__name__}: {error}") from None
        fields |= {name: rows.query.annotations[name].output_field for name in wanted}
    uuids = [name for name, field in fields.items() if _is_uuid(field)]
    named = Source(table=rows.model._meta.db_table) if is_table else Source(query=_text(rows, db))
    return replace(named, **names, hex_uuids=tuple(uuids) if db.dialect.uuid != "UUID" else ())


def instances(found: Sequence[Any], column: int, given: Any, field: str) -> list[Any]:
    """The object for each row's id, where there is one, with that row as its `sqlsim`."""
    rows = queryset_of(given)
    meta = rows.model._meta
    try:
        key = meta.pk if field == "pk" else meta.get_field(field)
    except FieldDoesNotExist as error:
        raise Error(f"{error}.") from None
    ids = [key.to_python(row[column]) for row in found]
    by_id = {getattr(each, key.attname): each for each in rows.filter(**{f"{field}__in": ids})}
    objects = []
    for row, id in zip(found, ids, strict=True):
        if id in by_id:
            objects.append(copy(by_id[id]))  # several rows may name one object
            objects[-1].sqlsim = row
    return objects


def _path(column: Any) -> str:
    return str(getattr(getattr(column, "field", column), "name", column))


def _own_field(model: Any, path: str) -> Any:
    fields = model._meta.concrete_model._meta.local_concrete_fields
    return next((each for each in fields if path in (each.name, each.attname)), None)


def _is_uuid(field: Any) -> bool:
    return _is_uuid(field.target_field) if field.is_relation else isinstance(field, UUIDField)


def _is_whole_table(rows: Any) -> bool:
    query = rows.query
    narrowed = query.where or query.is_sliced or query.distinct
    return not (narrowed or query.annotations or query.extra or '"' in rows.model._meta.db_table)


def _text(rows: Any, db: Database) -> str:
    """With its values written out, so that it can run with no Django."""
    connection = db.pool.wrapper() if isinstance(db.pool, DjangoPool) else connection_of(rows)
    query, dialect = rows.query.chain(), db.dialect
    if connection.vendor != dialect.name:
        raise Error(
            f"This QuerySet is for a {connection.vendor} database, and the ratings are in"
            f" {dialect.name}. Give connect() the QuerySet alone."
        )
    query.clear_ordering(force=False)
    query.select_related = query.select_for_update = False
    sql, values = query.get_compiler(connection=connection, elide_empty=False).as_sql()
    if dialect.name == "postgresql":
        with db.pool:  # which leaves a parent's connection, after a fork
            return str(connection.ops.compose_sql(sql, values))
    return str(sql % tuple(map(dialect.literal, values)))
