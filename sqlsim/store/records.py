"""Where the record of each of our objects is kept."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlsim.engines.base import Database, Relation
from sqlsim.lazy import cached_property
from sqlsim.store import migrations

OBJECTS = "sqlsim_objects"


@dataclass(frozen=True)
class Entry:
    name: str
    kind: str  # neighbours, recommendations, view, ready view, macro, items or ratings
    details: dict[str, Any]
    text: str = field(default="", compare=False)  # as it was read
    inherited: str | None = None  # its schema, when that is not the first of the search path

    def note(self) -> str:
        """The entry as one text, for an engine where an object carries its own record."""
        version = migrations.known(with_ratings=False)[-1].version
        return json.dumps([version, self.kind, self.details])


@dataclass(frozen=True)
class Records:
    """Those of one schema, in a table."""

    db: Database
    named: str | None = None  # without a name, the home schema
    table: str = OBJECTS  # or a staged copy of it

    @cached_property
    def schema(self) -> str | None:
        return self.named or self.db.home()

    @property
    def _table(self) -> str:
        return self.db.qualified(Relation(self.schema, self.table, "table", ours=True))

    def read(self, only: str | None) -> list[Entry]:
        """All of them, or the one named."""
        if not self.tables():
            return []
        rows = self.db.rows(f"SELECT name, kind, details FROM {self._table}")
        return [
            Entry(name, kind, _details(text), text)
            for name, kind, text in sorted(rows)
            if not only or name.lower() == only.lower()
        ]

    def details(self, name: str) -> str | None:
        """An entry's `text`, unless it is further along the path. Quick enough for every read."""
        db = self.db
        where = f"name = {db.dialect.literal(name)}{db.beside(name)}"
        text: str | None = db.value(f"SELECT details FROM {OBJECTS} WHERE {where}")
        return text

    def write(self, entries: Sequence[Entry]) -> None:
        """In place of any of the same names."""
        migrations.migrate(self.db)
        self.forget(*(entry.name for entry in entries))
        texts = ((entry.name, entry.kind, json.dumps(entry.details)) for entry in entries)
        rows = ", ".join(f"({', '.join(map(self.db.dialect.literal, each))})" for each in texts)
        self.db.rows(f"INSERT INTO {self._table} (name, kind, details) VALUES {rows}")

    def forget(self, *names: str) -> None:
        lowered = ", ".join(f"lower({self.db.dialect.literal(name)})" for name in names)
        self.db.rows(f"DELETE FROM {self._table} WHERE lower(name) IN ({lowered})")

    def tables(self) -> list[str]:
        """The tables that the records take up."""
        return [OBJECTS, migrations.LEDGER] if migrations.applied(self.db, self.schema) else []


class InNotes(Records):
    """Without transactions, a table of records could disagree with the objects."""

    def read(self, only: str | None) -> list[Entry]:
        texts = self.db.notes(only)
        notes = {name: json.loads(text) for name, text in sorted(texts.items())}
        migrations.refuse_newer({version for version, *_ in notes.values()})
        return [Entry(name, kind, of_it, texts[name]) for name, (_, kind, of_it) in notes.items()]

    def details(self, name: str) -> str | None:
        return next(iter(self.db.notes(name).values()), None)

    def write(self, entries: Sequence[Entry]) -> None:
        """An object is made with its note."""

    def tables(self) -> list[str]:
        return []


KEEPERS: dict[str, type[Records]] = {"spark": InNotes}


def records_of(db: Database, schema: str | None = None) -> Records:
    return KEEPERS.get(db.dialect.name, Records)(db, schema)


def _details(text: str) -> dict[str, Any]:
    """A damaged record reads as empty, so that its object can still be dropped or built again."""
    try:
        return dict(json.loads(text))
    except (TypeError, ValueError):
        return {}
