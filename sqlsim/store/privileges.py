"""The user's grants and policies on our objects, which nothing of ours undoes or goes round."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from sqlsim.engines.base import MARK, Database
from sqlsim.query.dialects import POSTGRES
from sqlsim.query.renderer import render
from sqlsim.source.schema import Schema


class Privileges(NamedTuple):
    oid: int
    target: str  # the object's quoted name
    give: list[tuple[str, str]]  # statements, as the text before the name and after it
    take: list[tuple[str, str]]


def has_policies(db: Database) -> bool:
    """Whether the engine has roles, grants and row-level security."""
    return db.dialect is POSTGRES


def is_limited(db: Database, table: str) -> bool:
    """Whether a policy may hide some of a table's rows from this role."""
    name = db.dialect.literal(db.dialect.quote(table))
    return has_policies(db) and bool(db.value(f"SELECT row_security_active(to_regclass({name}))"))


@lru_cache(maxsize=256)
def readable_items(items: str, table: str, of: str, schema: Schema) -> str:
    """A stored table's items, under any policy that the table has by the time they are read."""
    named = {"items": items, "table": table, "of": of, "source": schema}
    return f"({render('readable_items', POSTGRES, **named)})"


@contextmanager
def kept(db: Database, name: str | None = None) -> Iterator[None]:
    """Inside a transaction, around the making again of one of our objects, or of any."""
    before = _privileges(db, name) if has_policies(db) else {}
    yield
    for key, new in _privileges(db, name).items() if before else ():
        old = before.get(key, new)
        # A new object starts with the default grants, such as EXECUTE for everyone.
        if old.oid != new.oid and set(old.give) != set(new.give):
            for start, end in (*new.take, *old.give):
                db.rows(f"{start} {new.target} {end}")


def _privileges(db: Database, name: str | None) -> dict[tuple[str, str], Privileges]:
    only = name and db.dialect.literal(name)
    rows = db.rows(render("privileges", db.dialect, name=only, mark=MARK))
    found: dict[tuple[str, str], Privileges] = {}
    for kind, lowered, oid, target, action, start, end in rows:
        each = found.setdefault((kind, lowered), Privileges(oid, target, [], []))
        if action:
            (each.give if action == "give" else each.take).append((start, end))
    return found
