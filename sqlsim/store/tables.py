"""Plain tables of results, which any client can read."""

from __future__ import annotations

import uuid
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlsim.engines.base import Database
from sqlsim.errors import Error
from sqlsim.models.definition import Definition
from sqlsim.source.ids import Ids
from sqlsim.source.source import Spec
from sqlsim.store import catalog, migrations
from sqlsim.store.records import Entry


class Overtaken(Error):
    """Another build or refresh wrote the table first."""


@dataclass(frozen=True)
class StoredTable:
    """All that is remembered of a table of neighbours."""

    name: str
    spec: Spec
    definition: Definition
    k: int
    ids: Ids
    asked_route: str | None  # None lets the cost decide
    route: str
    checksum: str  # of the ratings that it was computed from
    liked: float | None  # the lowest rating that counts as liking, in those ratings
    rows: int
    built_at: str = field(default_factory=migrations.now)
    revision: str = field(default_factory=lambda: uuid.uuid4().hex)

    def require_current(self, db: Database) -> None:
        """Inside the transaction that would replace this revision."""
        if StoredTable.read(db, self.name).revision != self.revision:
            raise Overtaken

    def entry(self) -> Entry:
        details = {name: value for name, value in vars(self).items() if name != "name"}
        details |= {"spec": asdict(self.spec), "ids": asdict(self.ids)}
        return Entry(self.name, "neighbours", details | {"definition": self.definition.to_json()})

    @classmethod
    def read(cls, db: Database, name: str) -> StoredTable:
        entry = catalog.require(db, name, "neighbours")
        details: dict[str, Any] = dict(entry.details)
        try:
            details["spec"] = Spec(**details["spec"])
            details["ids"] = Ids(**details["ids"])
            details["definition"] = Definition.from_json(details["definition"])
            details["k"] = int(details["k"])
            details["liked"] = details["liked"] and float(details["liked"])
            return cls(entry.name, **details)
        except (Error, KeyError, TypeError, ValueError) as error:
            raise Error(f"The record of {name!r} is damaged ({error}). Build it again.") from None


def neighbour_columns(ids: Ids, db: Database) -> dict[str, str]:
    return {
        "id": ids.declared,
        "neighbour_id": ids.declared,
        "score": db.dialect.double,
        "overlap": "INTEGER",
        "rank": "INTEGER",
    }
