"""The ratings where the user keeps them."""

import threading
import time
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any

from sqlsim.engines.base import Database, NotPortable
from sqlsim.models.formula import Formula
from sqlsim.source.dataset import Dataset, among_query, refuse_query
from sqlsim.source.ids import Ids
from sqlsim.source.snapshot import Snapshot
from sqlsim.source.source import Source, Spec, has_key, resolve

SMALL = 2_000  # rows: fewer are quicker to query in place than to copy
CLOCK_SECONDS = 10  # a view or query may depend on the time, which no write announces


class Origin(Dataset):
    def __init__(self, db: Database, spec: Spec) -> None:
        self.db, self.spec = db, spec
        self._lock = threading.Lock()
        self._kept: tuple[Hashable, Dataset] | None = None
        self._keys_checked_at: Hashable = None

    @cached_property
    def source(self) -> Source:  # type: ignore[override]
        return resolve(self.spec, self.db)

    @cached_property
    def _all_rows(self) -> str:
        return self.stage("source", "users")

    def checksum(self) -> str:
        return self.db.checksum(self._all_rows)

    def copy(self) -> Snapshot | None:
        """A new snapshot, or None when the rows have to stay where they are."""
        try:
            return Snapshot(self) if self.db.copies_out else None
        except NotPortable:
            return None

    def workplace(self) -> Dataset:
        """Where to do heavy work: a snapshot, kept while the rows are unchanged, or else here."""
        if not self.db.copies_out:
            return self
        self._check_key()
        with self.db.handle, self._lock:
            version = self._version()  # before the copy, so that a write between them is seen
            if version is not None and self._kept and self._kept[0] == version:
                return self._kept[1]
            self._kept = None
            data = self.copy() or self
            self._kept = version, data
            return data

    def place_for(self, formula: Formula) -> Dataset:
        """Where to find one entity's neighbours."""
        repays_a_copy = formula.has_biases or (formula.needs_everything and self.db.dialect.indexed)
        if (repays_a_copy or self.source.max_per_user) and not self._is_small():
            return self.workplace()
        self._check_key()
        self.refuse_repeats()
        return self

    def _check_key(self) -> None:
        """Queries skip merging repeats while a key rules them out, and a migration may drop it."""
        source = self.source
        if source.unique and source.table and not source.table.ours:
            now = self.db.schema_version(source.table) or time.monotonic() // CLOCK_SECONDS
            if now != self._keys_checked_at:
                ids = source.user.column, source.item.column
                if not has_key(self.db, source.table, *ids):
                    self.source = replace(source, unique=False)
                    vars(self).pop("_all_rows", None)  # it may now need the time
                self._keys_checked_at = now

    def _is_small(self) -> bool:
        if self._kept:
            return False
        return not self.db.rows(
            f"SELECT 1 FROM {self.source.relation} AS source LIMIT 1 OFFSET {SMALL}"
        )

    def _version(self) -> Hashable | None:
        version, table = self.db.version(self._all_rows), self.source.table
        if version is None or (table and table.kind == "table") or not self.db.dialect.indexed:
            return version
        return version, time.monotonic() // CLOCK_SECONDS

    def filters(self, ids: Ids, exclude: Any, among: Any, data: Dataset) -> dict[str, str]:
        """`exclude` and `among` for a query that runs on `data`."""
        filters = {}
        if exclude is not None:
            refuse_query(exclude)
            filters["exclude"] = data.listed(ids.all_inward(exclude))
        if among is not None:
            query = among_query(among, self)
            if query and data is self:
                return filters | {"among": query}
            allowed = [row[0] for row in self.db.rows(query)] if query else among
            filters["among"] = data.listed(ids.all_inward(allowed)) or "NULL"
        return filters
