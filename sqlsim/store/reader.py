"""Answer from a stored table that any process may rebuild at any time."""

from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from sqlsim.engines.base import Database
from sqlsim.errors import Error
from sqlsim.store import catalog
from sqlsim.store.records import Entry, records_of
from sqlsim.store.tables import KIND, StoredTable

ATTEMPTS = 5
Prepared = TypeVar("Prepared")
Answer = TypeVar("Answer")


class Reader(Generic[Prepared]):
    """Keeps the table's record, with whatever `prepare` makes of it, and never trusts it.

    Each answer is followed by a look at the record. Every write changes its text, so if that is
    the same, the answer came from the table that it describes.
    """

    def __init__(self, db: Database, name: str, prepare: Callable[[StoredTable], Prepared]) -> None:
        self._db, self._records, self._prepare = db, records_of(db), prepare
        self._known = self._read(name)
        self.name = self.last_seen.name

    @property
    def last_seen(self) -> StoredTable:
        return self._known[1]

    def current(self) -> Prepared:
        self._still_suits()
        return self._known[2]

    def answer(self, question: Callable[[Prepared], Answer]) -> Answer:
        for _ in range(ATTEMPTS):
            known = self._known
            try:
                answer = question(known[2])
            except Error:
                with suppress(Error):
                    if not self._still_suits(known):
                        continue
                raise
            if self._still_suits(known):
                return answer
        raise Error(f"Something keeps rebuilding {known[1].name!r}. Ask when that has finished.")

    def _still_suits(self, known: tuple[str, StoredTable, Prepared] | None = None) -> bool:
        text, stored, _ = known or self._known
        with suppress(Error):  # reading it in full gives the better message
            if (self._records.details(stored.name) or self._entry(stored.name).text) == text:
                return True
        self._known = latest = self._read(stored.name)
        return stored.reads_as(latest[1])

    def _entry(self, name: str) -> Entry:
        return catalog.require(self._db, name, KIND)

    def _read(self, name: str) -> tuple[str, StoredTable, Prepared]:
        entry = self._entry(name)
        stored = StoredTable.of(self._db, entry)
        return entry.text, stored, self._prepare(stored)
