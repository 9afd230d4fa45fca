"""The one way to make a stored table: read a snapshot, fit, publish."""

import time
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, TypeVar

from sqlsim.engines.base import Database
from sqlsim.kernel.readiness import CompilerLost
from sqlsim.lazy import cached_property
from sqlsim.log import log
from sqlsim.source.dataset import Dataset, locate
from sqlsim.store.publishing import Content, publish
from sqlsim.store.scope import Scope, scope_of
from sqlsim.store.tables import Built

Wanted = TypeVar("Wanted", bound=Built)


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


class Job(ABC, Generic[Wanted]):
    """Makes the table that a record describes: a new record, or that of the table to refresh."""

    def __init__(self, db: Database, wanted: Wanted, origin: Dataset | None = None) -> None:
        self.db, self.wanted, self._started = db, wanted, time.perf_counter()
        if origin:
            self.origin = origin

    @cached_property
    def origin(self) -> Dataset:
        """The events in the user's database, which another tenant may not even find."""
        model = self.wanted.model
        return locate(self.db, self.wanted.source, model.reads_time, model.inputs)

    def scope(self) -> Scope:
        """Whose rows it would read through this connection."""
        return scope_of(self.db, self.wanted.source)

    def inputs(self, data: Dataset) -> dict[str, str]:
        """The checksum of each thing that the table is computed from."""
        from sqlsim.source.inputs import checksums

        return checksums(data)

    def has_same_layout(self) -> bool:
        """Whether the same inputs would be stored as they were."""
        return True

    @abstractmethod
    def draft(self, rows: Dataset) -> AbstractContextManager[Draft]:
        """`rows` is the origin, or a snapshot of it."""

    def run(self, rows: Dataset) -> Report:
        with suppress(CompilerLost):  # nothing is written yet, and the next try takes plain SQL
            return self._attempt(rows)
        return self._attempt(rows)

    def _attempt(self, rows: Dataset) -> Report:
        scope = self.scope()
        with self.draft(rows) as (record, contents, declined, hints):
            new = publish(self.db, replace(record, scope=scope), contents)
        return self.report(new, rebuilt=True, declined=declined, hints=hints)

    def report(self, built: Built, rebuilt: bool = False, **notes: Any) -> Report:
        """Every job ends in one, which is logged too."""
        seconds, label = time.perf_counter() - self._started, str(built.model)
        written, changed = (built.rows, None) if rebuilt else (0, 0)
        report = Report(
            built.name, built.route, built.rows, written, rebuilt, changed, seconds, label, **notes
        )
        done = ("Refreshed" if self.wanted.revision else "Built") if rebuilt else "Kept"
        facts = done, built.name, built.rows, seconds, built.route, built.k, label
        log.info("%s %s: %d rows in %.2f s, route %s, k=%d, %s", *facts, extra={"report": report})
        for remark in filter(None, (report.left, *report.hints)):
            log.warning("%s: %s", built.name, remark)
        return report
