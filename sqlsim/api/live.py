"""A similarity that has no table yet."""

from sqlsim.api.similarity import Similarity
from sqlsim.api.stored import StoredSimilarity
from sqlsim.compute.build import build
from sqlsim.models.defaults import STORED_K
from sqlsim.models.parameters import count


class LiveSimilarity(Similarity):
    """Answers from today's rows. `Ratings.similarity` makes one."""

    def __repr__(self) -> str:
        return f"<LiveSimilarity {self._definition} of {self.of} in {self._origin.spec}>"

    def build(
        self, name: str, k: int | None = None, *, route: str | None = None
    ) -> StoredSimilarity:
        """Store each entity's best k in a plain table. `route` is kernel, sql or database."""
        k = STORED_K if k is None else count("k", k)
        self._origin.refuse_as_target(name)
        stored, report = build(self._origin, self._definition, name, k, route)
        return StoredSimilarity(self._origin.db, stored, report)
