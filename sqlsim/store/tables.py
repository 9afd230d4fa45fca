"""What is remembered of a table of neighbours, and how such tables are written."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

from sqlsim.engines.base import Database
from sqlsim.errors import Error
from sqlsim.models.model import Model, model_from_json
from sqlsim.source.ids import Ids
from sqlsim.source.schema import Schema, describe
from sqlsim.source.source import Source
from sqlsim.store import catalog, migrations, privileges, writing
from sqlsim.store.records import Entry
from sqlsim.store.scope import Scope

if TYPE_CHECKING:
    import pyarrow as pa

KIND = "neighbours"


class Overtaken(Error):
    """Another build or refresh wrote the table first."""


class Revision(Protocol):
    @property
    def revision(self) -> str: ...


@dataclass(frozen=True)
class StoredTable:
    name: str
    source: Source
    model: Model
    k: int
    schema: Schema  # the source's, so that serving asks the catalog nothing
    companions: dict[str, str]  # their names by kind. Format 4 has only items, and format 3 none
    liked: float | None  # the lowest rating that counts as liking
    asked_route: str | None  # None lets the cost decide
    route: str
    checksum: str  # of the ratings that it was computed from
    rows: int
    companion_rows: dict[str, int] = field(default_factory=dict)  # by kind, from format 5
    scope: Scope | None = None  # from format 5
    built_at: str = field(default_factory=migrations.now)
    revision: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def ids(self) -> Ids:
        return self.schema.ids(self.model.of)

    def tables(self, db: Database, standalone: bool = False) -> dict[str, str]:
        """The relations that hold its stages. Here an older format is made to look like today's.

        Python knows the settings from the record. SQL that stands alone has to read them, and
        cannot count on the search path.
        """

        def relation(name: str) -> str:
            return db.pinned(db.table(name)) if standalone else db.dialect.quote(name)

        items, settings = map(self.companions.get, (catalog.ITEMS, catalog.SETTINGS))
        held = {"neighbours": relation(self.name)}
        if items:
            found = relation(items)
            if self.model.voting.fills and not settings:  # format 4 has the rise in its links
                found = f"(SELECT *, 1 AS rise FROM {found})"
            if privileges.has_policies(db):
                of, schema = self.model.of, self.schema
                found = privileges.readable_items(found, held["neighbours"], of, schema)
            held["items"] = found
        if settings and standalone:  # the limit tells a planner that there is one row
            held["settings"] = f"(SELECT * FROM {relation(settings)} LIMIT 1)"
        return held

    def has_companions(self, db: Database) -> bool:
        """Whether all that a build makes today are there."""
        named = map(self.companions.get, catalog.COMPANIONS)
        return all(name and db.find(name) for name in named)

    def reads_as(self, other: StoredTable) -> bool:
        """Whether a query made for the one suits the other's rows."""
        meant = ("source", "model", "k", "schema", "companions", "liked")
        return all(getattr(self, name) == getattr(other, name) for name in meant)

    def entry(self) -> Entry:
        details = {k: v for k, v in vars(self).items() if k not in ("name", "source", "model")}
        details |= {"spec": asdict(self.source), "definition": self.model.to_json()}
        details |= {"scope": self.scope and asdict(self.scope)}
        return Entry(self.name, KIND, details | {"schema": self.schema.to_json()})

    @classmethod
    def read(cls, db: Database, name: str) -> StoredTable:
        return cls.of(db, catalog.require(db, name, KIND))

    @classmethod
    def of(cls, db: Database, entry: Entry) -> StoredTable:
        details: dict[str, Any] = dict(entry.details)
        items = details.pop("items", None)  # format 4's one companion
        details.setdefault("companions", {catalog.ITEMS: items} if items else {})
        with damaged(entry.name):
            source = source_from_json(details.pop("spec"))
            model = model_from_json(details.pop("definition"))
            if "schema" in details:
                details["schema"] = Schema.from_json(details["schema"], source, db)
            else:  # format 3 knows only the ids that the table holds
                ids: dict[str, Any] = {model.of[:-1]: Ids.from_json(details.pop("ids"))}
                details["schema"] = replace(describe(source, db.dialect), **ids)
            details["k"] = int(details["k"])
            details["liked"] = details["liked"] and float(details["liked"])
            details["scope"] = details.get("scope") and Scope(**details["scope"])
            return cls(entry.name, source, model, **details)


def source_from_json(fields: Mapping[str, Any]) -> Source:
    source = Source(**fields)
    return replace(source, hex_uuids=tuple(source.hex_uuids))


@contextmanager
def damaged(name: str) -> Iterator[None]:
    """Around the reading of a record."""
    try:
        yield
    except (AttributeError, Error, KeyError, TypeError, ValueError) as error:
        raise Error(f"The record of {name!r} is damaged ({error}). Build it again.") from None


def require_current(db: Database, name: str, replacing: Revision | None) -> None:
    """Inside the transaction that would replace a revision."""
    if replacing:
        entry = catalog.lookup(db, name)
        if not entry or entry.details.get("revision") != replacing.revision:
            raise Overtaken


@contextmanager
def written(
    db: Database,
    name: str,
    rows: pa.Table | str,
    columns: dict[str, str],
    kind: str,
    replacing: Revision | None = None,
) -> Iterator[int]:
    """Make a table of some rows or of a query's. Gives their count, inside the transaction."""
    if isinstance(rows, str):
        with writing.written_in_place(db, name, rows, columns, kind) as count:
            if db.transactional:  # so that raising undoes the write
                require_current(db, name, replacing)
            yield count
        return
    with db.transaction():
        require_current(db, name, replacing)
        with writing.afresh(db, name, columns, kind) as table:
            db.insert(table, rows)
        yield len(rows)
