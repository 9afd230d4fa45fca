"""Where a question gets its links: from today's rows, or from a stored table."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from dataclasses import replace
from typing import Self

from sqlsim.engines.base import Database
from sqlsim.models.model import Model
from sqlsim.query.formula import Formula
from sqlsim.query.plans import ListPlan, SimilarityPlan, Tables
from sqlsim.query.renderer import changed
from sqlsim.routes import choosing
from sqlsim.routes.database import Route
from sqlsim.source.dataset import Dataset, locate
from sqlsim.source.snapshot_cache import SnapshotCache
from sqlsim.source.source import Source
from sqlsim.store.tables import StoredTable


class Links(ABC):
    """A model's links, k for each id. They last for one call."""

    stored: StoredTable | None = None
    liked: float | None = None  # the lowest rating that counts as liking, if that is settled

    def __init__(self, origin: Dataset, model: Model, k: int, cache: SnapshotCache | None) -> None:
        self.origin, self.model, self.k, self.cache = origin, model, k, cache
        self.route = Route(origin)

    @property
    def data(self) -> Dataset:
        """Where queries run: the user's own `origin`, or a snapshot of it."""
        return self.route.data

    @property
    def scores_by(self) -> Formula | None:
        """The formula that is still to be worked out."""
        return self.model.formula

    def on(self, route: Route) -> Self:
        moved = copy(self)
        moved.route = route
        return moved

    @contextmanager
    def for_many(self, rows: Dataset | None = None) -> Iterator["Links"]:
        """On the route that suits large work. `rows` is a snapshot that has been taken already."""
        rows, of = rows or self.origin, self.model.of
        with choosing.for_many(rows, of, self.scores_by, cache=self.cache) as route:
            yield self.on(route)

    def for_one_list(self) -> AbstractContextManager["Links"]:
        return self.for_many()

    @abstractmethod
    def completed(self, plan: ListPlan) -> ListPlan:
        """With the links that its visitors need."""

    def blocks(self, seeds: str) -> Iterator[tuple[str, Tables]]:
        """All of the seeds' neighbours, a block at a time, each with a condition for its seeds."""
        return self.route.all_neighbours(self.model, seeds)


class LiveLinks(Links):
    """A metric's, from today's rows."""

    @classmethod
    def of(
        cls, db: Database, source: Source, model: Model, k: int, cache: SnapshotCache | None = None
    ) -> Self:
        return cls(locate(db, source, model.reads_time, model.inputs), model, k, cache)

    def for_one_seed(self) -> AbstractContextManager[Dataset]:
        assert self.model.formula
        return choosing.for_one(self.origin, self.model.formula, self.cache)

    def completed(self, plan: ListPlan) -> ListPlan:
        similarity = SimilarityPlan(plan.of, self.model.formula, k=self.k)
        liked = self.route.liked() if plan.liked is None else plan.liked
        plan = replace(plan, similarity=similarity, liked=liked)
        if not (plan.whose or plan.basket):
            return plan
        return replace(plan, tables=self.route.neighbours(self.model, self.k, self._voters(plan)))

    def _voters(self, plan: ListPlan) -> str | None:
        """A condition on the ids whose neighbours are needed."""
        if plan.users:
            return None
        if plan.of == "users":
            return plan.whose
        return f"IN (SELECT id FROM ({self.data.sql('owned', plan)}))"


class StoredLinks(Links):
    stored: StoredTable

    def __init__(self, db: Database, stored: StoredTable, cache: SnapshotCache | None = None):
        # Its record has the source's schema, unless it is older than its table of items.
        origin = Dataset(db, stored.schema) if stored.companions else locate(db, stored.source)
        super().__init__(origin, stored.model, stored.k, cache)
        self.stored, self.liked = stored, stored.liked

    @property
    def scores_by(self) -> None:
        return None

    def for_one_list(self) -> AbstractContextManager[Links]:
        return nullcontext(self)

    def completed(self, plan: ListPlan) -> ListPlan:
        return changed(plan, tables=self._tables(None))

    def blocks(self, seeds: str) -> Iterator[tuple[str, Tables]]:
        yield seeds, self._tables(seeds)

    def _tables(self, seeds: str | None) -> Tables:
        tables = self.stored.tables(self.origin.db)
        return self.route.stored(
            self.origin, SimilarityPlan(self.model.of, None, seeds, tables=tables)
        )
