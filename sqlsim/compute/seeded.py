"""Neighbours from today's rows, by a query that joins only its seeds' co-raters."""

from typing import Any

from sqlsim.compute.neighbourhood import Neighbourhood
from sqlsim.engines.base import Row
from sqlsim.models.definition import Definition
from sqlsim.query.renderer import Parameter, Statement
from sqlsim.source.dataset import Dataset
from sqlsim.source.origin import Origin

FEW_SEEDS = 20  # more are scored as a build would, in blocks of bounded memory


class SeededQuery:
    def __init__(self, origin: Origin, definition: Definition) -> None:
        self._origin, self._definition = origin, definition
        self._of, self._formula = definition.of, definition.formula
        # The quick, unshifted sums are tried until a rating turns up that they cannot hold.
        self._probe = self._formula.shift_invariant
        self._statements: dict[tuple[bool, ...], Statement] = {}

    def rows(
        self,
        seed: Any,
        other: Any = None,
        k: int | None = None,
        exclude: Any = None,
        among: Any = None,
    ) -> list[Row]:
        """(neighbour, score, overlap), best first. `other` asks for that neighbour alone."""
        origin = self._origin
        data = origin.place_for(self._formula)
        ids = data.source.ids(self._of)
        given = {"id": seed} if other is None else {"id": seed, "other": other}
        values = {name: ids.inward(each) for name, each in given.items()}
        values |= {"k": k} if k else {}
        filters = origin.filters(ids, exclude, among, data)
        probe = self._probe
        rows = data.db.rows(self._statement(data, values, filters, probe), values)
        if probe and rows and rows[0][3]:
            self._probe = False
            rows = data.db.rows(self._statement(data, values, filters, False), values)
        if not rows:
            data.require(self._of, given.values())
            data.refuse_negatives(self._formula)
        return [(ids.outward(row[0]), row[1], row[2]) for row in rows]

    def lists(self, seeds: list[Any], k: int | None, exclude: Any, among: Any) -> list[Row]:
        """(id, neighbour, score, overlap, rank), in the order of the seeds."""
        origin, of, formula = self._origin, self._of, self._formula
        in_bulk = k and len(seeds) > FEW_SEEDS and exclude is None and among is None
        data = origin.workplace() if in_bulk else origin.place_for(formula)
        data.require(of, seeds)
        data.refuse_negatives(formula)
        ids = data.source.ids(of)
        held = ids.all_inward(seeds)
        context: dict[str, Any] = {"seeds": data.one_of(held), "k": k, "filter_neighbours": True}
        context |= origin.filters(ids, exclude, among, data)
        with data.db.handle:
            if k and in_bulk:
                near = Neighbourhood(origin, self._definition, k)
                context["tables"] = near.lists(data, context["seeds"])
            rows = data.rows("top_k", of, formula, **context)
        place = {each: at for at, each in enumerate(dict.fromkeys(held))}
        rows.sort(key=lambda row: (place.get(ids.inward(row[0]), 0), row[-1]))
        return [(ids.outward(a), ids.outward(b), *rest) for a, b, *rest in rows]

    def _statement(
        self, data: Dataset, values: dict[str, Any], filters: dict[str, Any], probe: bool
    ) -> Statement:
        reusable = data is self._origin and not filters
        key = "other" in values, "k" in values, probe, data.source.unique
        if reusable and key in self._statements:
            return self._statements[key]
        statement = data.sql(
            "neighbours",
            self._of,
            self._formula,
            seeds=Parameter("id", "="),
            other="other" in values and Parameter("other", "="),
            limit="k" in values and Parameter("k"),
            probe=probe,
            shift=not probe,
            one_seed=True,
            filter_neighbours=True,
            **filters,
        )
        if reusable:
            self._statements[key] = statement
        return statement
