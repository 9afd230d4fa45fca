"""What a route has to offer: many entities' neighbours, from a snapshot."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

from sqlsim.engines.duck import DuckDB
from sqlsim.models.definition import Definition
from sqlsim.source.snapshot import Snapshot

if TYPE_CHECKING:
    import pyarrow as pa

LONG_SECONDS = 3600


class Scorer(ABC):
    """Lists are Arrow tables of id, neighbour_id, score, overlap and rank, by id and rank."""

    route: ClassVar[str]

    def __init__(self, snapshot: Snapshot, definition: Definition) -> None:
        self.snapshot = snapshot
        self.of, self.formula = definition.of, definition.formula

    @property
    def db(self) -> DuckDB:
        return self.snapshot.db

    @abstractmethod
    def profiles(self) -> pa.Table:
        """Each entity's id, its share of the join as `joined`, and a `fingerprint`.

        A score can change only when the fingerprint of one of its two entities does.
        """

    @abstractmethod
    def top(self, k: int, ids: pa.ChunkedArray | None = None) -> pa.Table:
        """The best k of the given entities, or of all."""

    @abstractmethod
    def whole_lists(self, ids: pa.ChunkedArray) -> Iterator[pa.Table]:
        """All the neighbours of the given entities, a block of entities at a time."""

    @abstractmethod
    def around(self, k: int, ids: pa.ChunkedArray) -> Iterator[tuple[pa.Table, pa.Table]]:
        """In blocks: the given entities' best k, and their rows in the others' lists, unranked."""

    def liked(self) -> float | None:
        return self.snapshot.liked()

    def fingerprints(self) -> bytes:
        return bytes(self.profiles()["fingerprint"].to_numpy().astype("<u8").tobytes())

    def ids(self, condition: str) -> pa.ChunkedArray:
        """The entities whose ids meet a condition, such as `IN (1, 2)`."""
        self.db.register("everyone", self.profiles())
        return self.db.export(f"SELECT id FROM everyone WHERE id {condition}")["id"]


def warn_if_long(seconds: float, route: str) -> None:
    if seconds > LONG_SECONDS:
        faster = " The fast extra may also help." if route == "sql" else ""
        warnings.warn(
            f"This will take about {seconds / 3600:.1f} hours. To shrink it, set max_per_user,"
            f" leave out old or rare rows with a query, or compare the other axis.{faster}",
            stacklevel=2,
        )
