"""Whose rows a table was built from.

One query can give each tenant other rows, by the connection's role, settings or search path. A
stored table remembers those that bore on its queries, and is refreshed only under the same.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

from sqlsim.engines.base import Database
from sqlsim.query.renderer import render
from sqlsim.query.scanning import bare, dotted_names
from sqlsim.source.source import Source
from sqlsim.store.privileges import has_policies

SETTING = re.compile(r"(?i)current_setting\s*\(\s*(?:'([^']+)'(?:::text)?\s*[,)])?")
CUSTOM_SETTING = re.compile(r"'(\w+(?:\.\w+)+)'")
READS_ROLE = re.compile(
    r"(?i)\b(current_user|current_role|session_user|pg_has_role|has_\w+_privilege"
    r"""|(?<![."'])(?<!as )user)\b"""
)
Name = tuple[str | None, str]  # with its schema, if it has one


class Definition(NamedTuple):
    """A table, view or function that a query names."""

    schema: str
    name: str
    on_path: bool  # whether its bare name finds it
    sql: str  # of a view or a function, or of a table's policies
    secured: bool  # whether it has row-level security
    policies: str | None  # those that limit this role, or None if it sees every row


@dataclass(frozen=True)
class Scope:
    role: str = ""
    login: str = ""  # the session's own role, where the queries ask for it
    reads_role: bool = False
    policies: dict[str, str] = field(default_factory=dict)  # by table, those that limit the role
    settings: dict[str, str] = field(default_factory=dict)  # hashed, as they may be secrets
    path: str = ""
    schemas: dict[str, str] = field(default_factory=dict)  # by bare name; "" is the first schema
    secured: bool = False  # whether any table has row-level security, for this role or not
    opaque: bool = False  # whether a setting is read whose name cannot be told

    def difference(self, built: Scope) -> str | None:
        """Why the same queries may now give another tenant's rows."""
        if self.policies.keys() != built.policies.keys():
            table = min(self.policies.keys() ^ built.policies.keys())
            how = "under" if table in built.policies else "free of"
            return f"was built by the role {built.role!r}, {how} row-level security on {table!r}"
        by_role = self.reads_role or built.reads_role or self.policies != built.policies
        if (by_role and self.role != built.role) or self.login != built.login:
            return f"was built from the rows that the role {built.login or built.role!r} sees"
        for name in sorted(self.settings | built.settings):
            if self.settings.get(name) != built.settings.get(name):
                return f"was built under another value of the setting {name!r}"
        for name, schema in built.schemas.items():
            if self.path != built.path and self.schemas.get(name, schema) != schema:
                return f"was built under the search path {built.path!r}, with another {name!r}"
        return "has a source that reads a setting by a computed name" if self.opaque else None


def scope_of(db: Database, source: Source, *queries: str | None) -> Scope:
    """This connection's, for a source and any other queries that go into a table."""
    described = source.attributes.query if source.attributes else None
    texts = [each for each in (source.query, described, *queries) if each]
    names = {name for each in texts for name in _names(bare(each, names=True))}
    if source.table:
        schema, _, table = source.table.lower().rpartition(".")
        names |= {(source.schema and source.schema.lower(), source.table.lower())}
        names |= {(schema, table)} if schema else set()
    path = [schema for schema in db.search_path() if schema]
    if not has_policies(db):
        return _by_path_alone(db, path, names)
    found, used = _definitions(db, names)
    sql = "\n".join([*texts, *(each.sql for each in found)])
    settings = {name.lower() for name in SETTING.findall(sql)}
    if computed := "" in settings:  # as in a function that is given the name
        settings = (settings - {""}) | {name.lower() for name in CUSTOM_SETTING.findall(sql)}
    if re.search(r"(?i)\bcurrent_schemas?\b", sql):
        settings.add("search_path")
    values = (f"current_setting({db.dialect.literal(name)}, true)" for name in sorted(settings))
    [(role, login, *now)] = db.rows(
        f"SELECT {', '.join(['current_user::text', 'session_user::text', *values])}"
    )
    return Scope(
        role,
        login if "session_user" in sql.lower() else "",
        bool(READS_ROLE.search(sql)),
        {each.name: each.policies for each in found if each.policies is not None},
        {name: _digest(value) for name, value in zip(sorted(settings), now, strict=True)},
        ", ".join(path),
        {
            each.name: "" if each.schema == path[0] else each.schema
            for each in found
            if path and each.on_path and (None, each.name.lower()) in used
        },
        any(each.secured for each in found),
        computed and not CUSTOM_SETTING.search(sql),
    )


def refusal(db: Database, name: str, built: Scope | None, now: Scope) -> str | None:
    """Why a table may not be refreshed from here, if it may not.

    Formats 3 and 4 kept no scope, so theirs pass only where all connections see the same rows.
    """
    if built:
        reason, remedy = now.difference(built), "Refresh it as it was built, or build it again."
    else:
        differs = now.secured or now.reads_role or now.settings or now.opaque
        reason = "has no record of whose rows it was built from, and tenants may see different ones"
        reason = reason if differs or _has_namesakes(db, now) else None
        remedy = "Build it again, once, as the tenant that it is for."
    return reason and f"{name!r} {reason}, so it stays as it is. {remedy}"


def _definitions(db: Database, names: set[Name]) -> tuple[list[Definition], set[Name]]:
    """What the names lead to, through views, policies and functions, and every name on the way."""
    found: list[Definition] = []
    used: set[Name] = set()
    while names := names - used:
        asked = ", ".join(db.dialect.literal(name) for _, name in names)
        rows = db.rows(render("definitions", db.dialect, names=asked))
        level = [
            # A view or function may run as its owner, whom policies can limit when we are free.
            each if used or each.policies is not None or not each.secured else each._replace(sql="")
            for each in map(Definition._make, rows)
            if (each.schema.lower(), each.name.lower()) in names
            or (each.on_path and (None, each.name.lower()) in names)
        ]
        used |= names
        found += level
        names = {name for each in level for name in _names_in_body(each.sql)}
    return found, used


def _names(sql: str) -> Iterator[Name]:
    for parts in dotted_names(sql):
        yield from pairwise(parts) if parts[1:] else [(None, parts[0])]


def _names_in_body(sql: str) -> set[Name]:
    """Strings count, since a function may run them. It may also have a search path of its own."""
    names = set(_names(sql))
    own_path = re.findall(r"'([^']+)'", "".join(re.findall("SET search_path TO .*", sql)))
    return names | {(each.lower(), name) for each in own_path for at, name in names if not at}


def _by_path_alone(db: Database, path: list[str], names: set[Name]) -> Scope:
    if len(path) < 2:
        return Scope()
    database = path[0].partition(".")[0] + "."  # which is named after its file
    schemas = {
        relation.name.lower(): "" if schema == path[0] else schema.removeprefix(database)
        for schema in reversed(path)
        for relation in db.relations(schema)
        if (None, relation.name.lower()) in names
    }
    return Scope(path=", ".join(each.removeprefix(database) for each in path), schemas=schemas)


def _has_namesakes(db: Database, scope: Scope) -> bool:
    """Whether a name that is found further along the path would, on another, be something else."""
    further = [name for name, schema in scope.schemas.items() if schema]
    tables = "pg_catalog.pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relname"
    tables = tables if has_policies(db) else "information_schema.tables WHERE table_name"
    return any(
        db.value(f"SELECT count(*) FROM {tables} = {db.dialect.literal(name)}") > 1
        for name in further
    )


def _digest(value: str | None) -> str:
    """A setting that has been reset reads as '', and one that was never set as NULL."""
    return blake2b((value or "").encode(), digest_size=8).hexdigest()
