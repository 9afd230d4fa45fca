"""Where the record of each of our objects is kept."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlsim.engines.base import Database
from sqlsim.store import migrations

OBJECTS = "sqlsim_objects"


@dataclass(frozen=True)
class Entry:
    name: str
    kind: str  # neighbours, recommendations, view, ready view, macro or ratings
    details: dict[str, Any]

    def note(self) -> str:
        """The entry as one text, for an engine where an object carries its own record."""
        version = migrations.known(with_ratings=False)[-1].version
        return json.dumps([version, self.kind, self.details])


@dataclass(frozen=True)
class Records(ABC):
    db: Database

    @abstractmethod
    def read(self, only: str | None) -> list[Entry]:
        """`only` names the one that is wanted, which may save reading the others."""

    @abstractmethod
    def write(self, entries: Sequence[Entry], fingerprints: bytes | None) -> None: ...

    @abstractmethod
    def forget(self, *names: str) -> None:
        """Of objects that have been dropped."""

    @abstractmethod
    def tables(self) -> list[str]:
        """The tables that the records take up."""


class InTable(Records):
    def read(self, only: str | None) -> list[Entry]:
        if not self.tables():
            return []
        rows = self.db.rows(f"SELECT name, kind, details FROM {OBJECTS} ORDER BY name")
        return [Entry(name, kind, _details(details)) for name, kind, details in rows]

    def write(self, entries: Sequence[Entry], fingerprints: bytes | None) -> None:
        self.forget(*(entry.name for entry in entries))
        dialect = self.db.dialect
        values = {"blob": fingerprints} if fingerprints else None  # slow to parse as a literal
        blob = dialect.placeholder.format(name="blob", position=1) if values else "NULL"
        texts = ((entry.name, entry.kind, json.dumps(entry.details)) for entry in entries)
        rows = (f"({', '.join(map(dialect.literal, each))}, {blob})" for each in texts)
        self.db.rows(f"INSERT INTO {OBJECTS} VALUES {', '.join(rows)}", values)

    def forget(self, *names: str) -> None:
        lowered = ", ".join(f"lower({self.db.dialect.literal(name)})" for name in names)
        self.db.rows(f"DELETE FROM {OBJECTS} WHERE lower(name) IN ({lowered})")

    def tables(self) -> list[str]:
        return [OBJECTS, migrations.LEDGER] if migrations.applied(self.db) else []


class InNotes(Records):
    """Without transactions, a table of records could disagree with the objects."""

    def read(self, only: str | None) -> list[Entry]:
        notes = {name: json.loads(note) for name, note in sorted(self.db.notes(only).items())}
        migrations.refuse_newer({version for version, *_ in notes.values()})
        return [Entry(name, kind, details) for name, (_, kind, details) in notes.items()]

    def write(self, entries: Sequence[Entry], fingerprints: bytes | None) -> None:
        for entry in entries:
            if entry.kind != "view":  # which is created with its note
                self.db.annotate(entry.name, entry.note())

    def forget(self, *names: str) -> None:
        """A note goes with its object."""

    def tables(self) -> list[str]:
        return []


def records_of(db: Database) -> Records:
    return InTable(db) if db.transactional else InNotes(db)


def _details(text: str) -> dict[str, Any]:
    """A damaged record reads as empty, so that its object can still be dropped or built again."""
    try:
        return dict(json.loads(text))
    except (TypeError, ValueError):
        return {}
