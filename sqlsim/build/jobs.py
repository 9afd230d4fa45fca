"""The one way to make a stored table: read a snapshot, fit, publish."""

import time
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from sqlsim.kernel.readiness import CompilerLost
from sqlsim.source.dataset import Dataset
from sqlsim.store.publishing import Content, publish
from sqlsim.store.scope import Scope
from sqlsim.store.tables import Built


@dataclass(frozen=True)
class Report:
    """What a build or a refresh did."""

    name: str
    route: str  # kernel, sql or database
    rows: int  # in the table
    rows_written: int
    rebuilt: bool  # False when a refresh found nothing to do
    changed: int | None  # 0 when a refresh found nothing to do, and otherwise None
    seconds: float
    model: str  # its label, with any settings that it chose
    declined: str | None = None  # why the kernel did not do the work, where it might have
    left: str | None = None  # why a refresh left it alone, as another tenant's
    hints: tuple[str, ...] = ()  # on users who are best left out


class Draft(NamedTuple):
    """What is about to be published."""

    record: Built
    contents: dict[str, Content]  # by kind
    declined: str | None = None
    hints: tuple[str, ...] = ()


class Job(ABC):
    """What makes one kind of table."""

    @property
    @abstractmethod
    def origin(self) -> Dataset:
        """The events, in the user's database."""

    @abstractmethod
    def scope(self) -> Scope:
        """Whose rows it would read through this connection."""

    @abstractmethod
    def draft(self, rows: Dataset) -> AbstractContextManager[Draft]:
        """`rows` is the origin, or a snapshot of it."""

    def inputs(self, data: Dataset) -> dict[str, str]:
        """The checksum of each thing that the table is computed from."""
        return {"events": data.checksum}

    def has_same_layout(self, built: Built) -> bool:
        """Whether a table of the same inputs would be stored as this one is."""
        return True

    def run(self, rows: Dataset, started: float, replacing: Built | None = None) -> Report:
        with suppress(CompilerLost):  # nothing is written yet, and the next try takes plain SQL
            return self._attempt(rows, started, replacing)
        return self._attempt(rows, started, replacing)

    def _attempt(self, rows: Dataset, started: float, replacing: Built | None) -> Report:
        with self.draft(rows) as draft:
            new = publish(self.origin.db, draft.record, draft.contents, replacing)
        seconds, label = time.perf_counter() - started, str(new.model)
        notes = draft.declined, None, draft.hints
        return Report(new.name, new.route, new.rows, new.rows, True, None, seconds, label, *notes)
