"""Where predictions and lists get their neighbours: live, or from a stored table."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlsim.compute.placement import scorer
from sqlsim.models.definition import Definition
from sqlsim.source.dataset import Dataset
from sqlsim.source.origin import Origin
from sqlsim.source.snapshot import Snapshot


@dataclass(frozen=True)
class Neighbourhood:
    origin: Origin
    definition: Definition
    k: int  # of each list that ranked lists are made from
    table: str | None = None  # quoted
    liked: float | None = None  # as of the table's build, so that a lookup needs no scan

    def lists(self, data: Dataset, seeds: str | None) -> dict[str, str]:
        """The tables that hold the seeds' top k, for a query on `data`. None is every entity.

        With no table, the query computes them itself.
        """
        if not isinstance(data, Snapshot):
            return {"neighbours": self.table} if self.table else {}
        if not self.table:
            live = scorer(data, self.definition)
            data.db.register("best_lists", live.top(self.k, live.ids(seeds) if seeds else None))
            return {"neighbours": "best_lists"}
        [(count,)] = data.db.rows(f"SELECT count(*) FROM ({self._ids(data, seeds)} LIMIT 1000)")
        few = seeds and count < 1000
        ids = data.db.rows(self._ids(data, seeds)) if few else None
        chosen = None if ids is None else self.origin.one_of(each for (each,) in ids)
        rows = self.origin.db.export(
            f"SELECT * FROM {self.table} WHERE id {chosen or 'IS NOT NULL'} ORDER BY id, rank"
        )
        data.db.register("stored", rows)
        return {"neighbours": "stored" if len(rows) else self._no_lists(data)}

    def whole_lists(self, data: Dataset, seeds: str) -> Iterator[tuple[str, dict[str, str]]]:
        """All the neighbours there are, a block at a time, each with a condition for its seeds."""
        if self.table or not isinstance(data, Snapshot):
            yield seeds, self.lists(data, seeds)
            return
        live = scorer(data, self.definition)
        for block in live.whole_lists(live.ids(seeds)):
            data.db.register("block", block)
            yield "IN (SELECT id FROM block)", {"neighbours": "block"}

    def _ids(self, data: Dataset, seeds: str | None) -> str:
        return data.sql("known_ids", self.definition.of, seeds=seeds or "IS NULL")

    def _no_lists(self, data: Dataset) -> str:
        """An empty export has no types."""
        ids = self._ids(data, None)
        return (
            f"(SELECT id, id AS neighbour_id, 0e0 AS score, 0 AS overlap, 0 AS rank FROM ({ids}))"
        )
