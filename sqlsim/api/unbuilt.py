"""Models that have no table yet."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from sqlsim.api.ranker import Ranker
from sqlsim.api.similarity import Similarity
from sqlsim.api.stored import Stored, StoredRecommender, StoredSimilarity, reader_of
from sqlsim.engines.base import Database
from sqlsim.models.model import Model
from sqlsim.models.parameters import count
from sqlsim.query.plans import SimilarityPlan
from sqlsim.routes.database import RouteName
from sqlsim.serve.links import Links, LiveLinks
from sqlsim.source.snapshot_cache import SnapshotCache
from sqlsim.source.source import Source

S = TypeVar("S", bound=Stored)


class _Unbuilt(Ranker):
    def __init__(
        self, db: Database, source: Source, model: Model, k: int, cache: SnapshotCache
    ) -> None:
        self._db, self._named, self._given, self._k, self._cache = db, source, model, k, cache

    def _model(self) -> Model:
        return self._given

    def _source(self) -> Source:
        return self._named

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._given} of {self._given.of} in {self._named}>"

    def _build(self, kind: type[S], name: str, k: int, route: RouteName | None) -> S:
        from sqlsim.build.tables import build

        report = build(self._db, self._named, self._given, name, k, route)
        return kind(self._db, reader_of(self._db, name, self._cache), self._cache, report)


class LiveSimilarity(_Unbuilt, Similarity):
    """Answers from today's rows. `Ratings.similarity` makes one."""

    def build(
        self, name: str, k: int | None = None, *, route: RouteName | None = None
    ) -> StoredSimilarity:
        """Store each entity's best k, 100 by default, in a plain table.

        >>> top = ratings.similarity().build("similar_films", k=50)
        """
        return self._build(StoredSimilarity, name, self._k if k is None else count("k", k), route)

    def _live(self) -> LiveLinks:
        return LiveLinks.of(self._db, self._named, self._given, self._k, self._cache)

    def _links(self) -> Links:
        return self._live()

    @contextmanager
    def _scores(self, k: int | None) -> Iterator[tuple[Database, str]]:
        with self._live().for_many() as links:
            model = links.model
            data = links.data if k else links.route.compared(model)
            tables = links.route.neighbours(model, k, None) if k else {}
            plan = data.each_pair_once(SimilarityPlan(model.of, model.formula, k=k, tables=tables))
            yield data.db, data.sql("neighbours" if k else "similarity", plan)


class Recommender(_Unbuilt):
    """Lists from learned weights. Unbuilt, it learns them again whenever the ratings change."""

    def build(self, name: str, *, route: RouteName | None = None) -> StoredRecommender:
        """Learn the weights, choosing any settings that were not given, and store them.

        >>> picks = ratings.recommender().build("picks")
        """
        return self._build(StoredRecommender, name, self._k, route)

    def _links(self) -> Links:
        from sqlsim.build.fitting import UnfittedLinks

        return UnfittedLinks.of(self._db, self._named, self._given, self._k, self._cache)
