"""What the facade returns."""

from collections.abc import Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

R = TypeVar("R", bound=Sequence[Any])


class Neighbour(NamedTuple):
    id: Any
    score: float
    overlap: int


class RankedNeighbour(NamedTuple):
    id: Any
    neighbour_id: Any
    score: float
    overlap: int
    rank: int


class Prediction(NamedTuple):
    rating: float
    support: int  # how many neighbours it rests on
    basis: str  # "neighbours", or "baseline" when there were none
    user: Any
    item: Any


class Recommendation(NamedTuple):
    item: Any
    score: float
    because: tuple[Any, ...]  # the owned items, or the similar users, that did most for it
    basis: str  # "neighbours", or "popular" when nothing is known of the user


class Rows(list[R], Generic[R]):
    """A list of results that knows its columns, even when it is empty."""

    __slots__ = ("columns",)

    def __init__(self, columns: Sequence[str], rows: Iterable[R] = ()) -> None:
        self.extend(rows)
        self.columns = columns
