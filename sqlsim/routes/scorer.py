"""Many entities' neighbours under one formula, from a snapshot."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing
from typing import ClassVar, NamedTuple

import pyarrow as pa

from sqlsim.engines.base import Row
from sqlsim.engines.duck import DuckDB
from sqlsim.errors import Error, Option
from sqlsim.query.formula import Formula
from sqlsim.query.plans import SimilarityPlan
from sqlsim.routes.speeds import JOINED_ROWS_A_SECOND, RANKED_ROWS_A_SECOND
from sqlsim.source.outsized import find_outsized
from sqlsim.source.snapshot import Snapshot

LONG_SECONDS = 3600
BYTES_A_ROW = 64  # of a result, while it is ranked and handed over
SURELY_FITS = 2**30  # bytes


class Summary(NamedTuple):
    """What a fit has besides its links."""

    items: pa.Table  # by popularity
    liked: float | None  # the lowest rating that counts as liking
    outsized: list[Row]  # the users who have far more items than the others


class Scorer(ABC):
    """Lists are Arrow tables of id, neighbour_id, score, overlap and rank, by id and rank."""

    route: ClassVar[str]
    entities: int

    def __init__(self, data: Snapshot, of: str, formula: Formula) -> None:
        self.data, self.of, self.formula = data, of, formula
        self.plan = SimilarityPlan(of, formula)

    @property
    def db(self) -> DuckDB:
        return self.data.db

    @abstractmethod
    def profiles(self) -> pa.Table:
        """Each entity's id, and as `joined` its rows in the self-join."""

    @abstractmethod
    def top(self, k: int, ids: pa.ChunkedArray | None = None) -> pa.Table:
        """The best k of the given entities, or of all."""

    @abstractmethod
    def whole_lists(self, ids: pa.ChunkedArray) -> Iterator[pa.Table]:
        """All the neighbours of the given entities, a block of entities at a time."""

    def best(self, k: int, ids: pa.ChunkedArray | None = None, option: str = "k") -> pa.Table:
        """`top`, unless the result could not fit in memory."""
        longest = min(k, self.entities)
        if ids is None and self.entities * longest * BYTES_A_ROW > SURELY_FITS:
            require_room(self.profiles()["joined"].to_numpy().clip(max=longest).sum(), option)
        return self.top(k, ids)

    def summary(self) -> Summary:
        data, liked = self.data, self.data.liked()
        return Summary(data.export("popularity", liked=liked), liked, find_outsized(data))

    def ids(self, condition: str, db: DuckDB) -> pa.ChunkedArray:
        """The entities whose ids meet a condition, such as `IN (1, 2)`, that runs in `db`."""
        db.register("everyone", self.profiles())
        return db.export(f"SELECT id FROM everyone WHERE id {condition}")["id"]

    def warn_if_long(self, joined_rows: float) -> None:
        speed = RANKED_ROWS_A_SECOND if self.formula.pair_value else JOINED_ROWS_A_SECOND
        if (seconds := joined_rows / speed[self.route]) > LONG_SECONDS:
            faster = " The fast extra may also help." if self.route == "sql" else ""
            warnings.warn(
                f"This will take about {seconds / 3600:.1f} hours. To shrink it, set max_per_user,"
                f" leave out old or rare rows with a query, or compare the other axis.{faster}",
                stacklevel=2,
            )


def require_room(rows: float, option: str) -> None:
    """DuckDB's default limit is most of what the machine, or its container, has."""
    with closing(DuckDB.calculator()) as db:
        amount, unit = db.value("SELECT current_setting('memory_limit')").split()
    if rows * BYTES_A_ROW > float(amount) * 1024 ** "bKMGTP".index(unit[0]):
        raise Error(
            f"The result would have about {rows:,.0f} rows, and need"
            f" {rows * BYTES_A_ROW / 2**30:,.0f} GiB of memory where {amount} {unit} is to be had."
            " Shrink it with a smaller ",
            Option(option),
            ", or by leaving out old or rare rows with a query.",
            " Comparing the other axis may also do." * (option != "candidates"),
        )
