"""Models that have no table yet."""

from sqlsim.api.ranker import Ranker
from sqlsim.api.similarity import Similarity
from sqlsim.api.stored import StoredSimilarity
from sqlsim.build.tables import build
from sqlsim.models.parameters import count
from sqlsim.routes.choosing import Route
from sqlsim.serve.links import Neighbourhood


class _Unbuilt(Ranker):
    def __init__(self, near: Neighbourhood) -> None:
        self._pattern = near

    def _near(self) -> Neighbourhood:
        return self._pattern.live()

    def __repr__(self) -> str:
        near = self._pattern
        return f"<{type(self).__name__} {near.model} of {near.model.of} in {near.source}>"

    def _build(self, name: str, k: int, route: Route | None) -> StoredSimilarity:
        near = self._pattern
        assert near.kept
        report = build(near.db, near.source, near.model, name, k, route)
        return StoredSimilarity(near.db, name, near.kept, report)


class LiveSimilarity(_Unbuilt, Similarity):
    """Answers from today's rows. `Ratings.similarity` makes one."""

    def build(
        self, name: str, k: int | None = None, *, route: Route | None = None
    ) -> StoredSimilarity:
        """Store each entity's best k, 100 by default, in a plain table.

        >>> top = ratings.similarity().build("similar_films", k=50)
        """
        return self._build(name, self._pattern.k if k is None else count("k", k), route)


class Recommender(_Unbuilt):
    """Lists from learned weights. Unbuilt, it learns them again whenever the ratings change."""

    def build(self, name: str, *, route: Route | None = None) -> StoredSimilarity:
        """Learn the weights, choosing any settings that were not given, and store them.

        >>> picks = ratings.recommender().build("picks")
        """
        return self._build(name, self._pattern.k, route)
