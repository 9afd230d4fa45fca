"""Score many entities in a copy with the kernel."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from sqlsim.arrays import to_arrow
from sqlsim.kernel.matrix import Matrix, Repeats
from sqlsim.kernel.recipe import Recipe, value_recipe
from sqlsim.kernel.search import Search
from sqlsim.kernel.syntax import Unsupported
from sqlsim.kernel.values import revalue
from sqlsim.progress import progress
from sqlsim.query.expressions import substitute
from sqlsim.query.formula import Formula
from sqlsim.query.renderer import macro
from sqlsim.query.vocabulary import SIDES
from sqlsim.routes.scorer import Scorer, Summary
from sqlsim.source.checks import refuse_negatives
from sqlsim.source.snapshot import Snapshot

BLOCK_PAIRS = 2_000_000


class KernelScorer(Scorer):
    route = "kernel"

    def __init__(self, data: Snapshot, of: str, formula: Formula) -> None:
        super().__init__(data, of, formula)
        self.matrix = self._rated = ratings = self._ratings()
        if ratings.size and ratings.statistic(ratings.entities, "global_lowest") < 0:
            refuse_negatives(data, formula)
        try:
            revalue(self.matrix, value_recipe(_in_full(formula)))
        except Unsupported:
            self.matrix = self._matrix("values", "value")
        self.entities = len(self.matrix.entities)
        self.search = Search(Recipe.of(formula), self.matrix, ratings)

    def _ratings(self) -> Matrix:
        """Listing the copied rows by entity shows whether they need merging, at no extra cost."""
        entity, rater = ("id", "rater") if self.of == "users" else ("rater", "id")
        for rows in self.data.shortcuts():
            with suppress(Repeats):
                return self._of_columns(rows[entity], rows[rater], rows["rating"])
        return self._matrix("ratings", "rating")

    def _matrix(self, stage: str, value: str) -> Matrix:
        rows = self.data.export(stage, self.plan)
        return self._of_columns(rows["id"], rows["rater"], rows[value])

    def _of_columns(self, ids: Any, raters: Any, values: Any) -> Matrix:
        return Matrix(ids, raters, values.cast(pa.float64()), self.data.threads)

    def summary(self) -> Summary:
        """The matrix does the counting, which would be a fifth of a build in SQL."""
        rated, liked = self._rated, None
        users, items = rated.entities, rated.raters
        if self.of == "items":
            users, items = items, users
        if self.data.kind == "ratings":
            frequencies = _table(rated.frequencies(), "rating", "times")
            with self.data.aside(frequencies=frequencies) as (data, plan):
                [(liked,)] = data.rows("liked", plan)
        counts = items.counts if liked is None else rated.count_from(liked, items)
        likes = _table([items.ids, counts.astype(float)], "item_id", "score")
        sizes = _table([users.ids, users.counts], "user_id", "size")
        with self.data.aside(item_likes=likes, user_sizes=sizes) as (data, plan):
            return Summary(data.export("popularity", plan), liked, data.rows("outsized", plan))

    def profiles(self) -> pa.Table:
        return _table([self.matrix.entities.ids, self.matrix.reach], "id", "joined")

    def top(self, k: int, ids: pa.ChunkedArray | None = None) -> pa.Table:
        if ids is None:
            self.warn_if_long(self.matrix.joined_rows)
        with progress("Scoring", 1) as advance:
            return self.search.top(k, ids, advance)

    def whole_lists(self, ids: pa.ChunkedArray) -> Iterator[pa.Table]:
        return (self.search.top(None, block) for block in self._blocks(ids))

    def _blocks(self, ids: pa.ChunkedArray) -> Iterator[pa.Array]:
        axis = self.matrix.entities
        numbers = axis.find(ids)
        pairs = self.matrix.reach[numbers].clip(max=len(axis))
        cuts = np.flatnonzero(np.diff(pairs.cumsum() // BLOCK_PAIRS)) + 1
        return (axis.ids.take(to_arrow(block)) for block in np.split(numbers, cuts))


def _table(columns: Iterable[Any], *names: str) -> pa.Table:
    return pa.table([to_arrow(c) if isinstance(c, np.ndarray) else c for c in columns], names)


def _in_full(formula: Formula) -> str:
    """The value, with each centred rating written out as SQL's stages do, in plain aggregates."""

    def centred(side: str) -> str:
        count, total, *ends = (f"{side}_{name}" for name in ("count", "total", "lowest", "highest"))
        statistics = {
            total: macro("exact_total", count, total, *ends),
            f"{side}_noise": macro("noise", count, *ends),
        }
        return substitute(macro("rating_minus_mean", side), statistics)

    return substitute(formula.value, {f"rating_minus_{s}_mean": centred(s) for s in SIDES})
