"""Neighbours from today's rows, by a query that joins only its seeds' co-raters."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from sqlsim.engines.base import Row
from sqlsim.query.plans import SimilarityPlan
from sqlsim.serve.links import LiveLinks
from sqlsim.source.checks import refuse_negatives, require_ids
from sqlsim.source.dataset import Dataset, Values
from sqlsim.source.filters import Filters
from sqlsim.source.times import refuse_unordered_times

FEW_SEEDS = 20  # more are scored as a build would, in blocks of bounded memory


def live_neighbours(
    links: LiveLinks, pair: list[Any], k: int | None = None, filters: Filters | None = None
) -> list[Row]:
    """(neighbour, score, overlap), best first. `pair` is an id, and perhaps its one neighbour."""
    of, formula = links.model.of, links.model.formula
    assert formula
    with links.for_one_seed() as data:
        ids, values = data.schema.ids(of), Values(data.db)
        seed, *other = (values.add(f"id{at}", ids.inward(each)) for at, each in enumerate(pair))
        among, exclude = (filters or Filters()).on(data)
        plan = SimilarityPlan(
            of,
            formula,
            seeds=f"= {seed}",
            other=f"= {other[0]}" if other else None,
            among=among,
            exclude=exclude,
            limit=values.add("k", k) if k else None,
        )
        rows = _by_key(data, plan, values)
        if not rows:
            require_ids(data, of, pair, links.origin)
            refuse_negatives(data, formula)
    return [(ids.outward(neighbour), score, overlap) for neighbour, score, overlap in rows]


def _by_key(data: Dataset, plan: SimilarityPlan, values: Values) -> list[Row]:
    """Merging repeats doubles the time. A key rules them out, if it is there before and after."""
    if data.is_keyed():
        rows = _checked_rows(data.having(unique=True), plan, values)
        if data.is_keyed():
            return rows
    return _checked_rows(data, plan, values)


def _checked_rows(data: Dataset, plan: SimilarityPlan, values: Values) -> list[Row]:
    refuse_unordered_times(data, plan, values)
    if plan.shifts and plan.limit:  # which takes as long as all the rest, and stars do not need it
        rows = data.rows("nearest", replace(plan, exact=True), values)
        if rows and all(is_exact for *_, is_exact in rows):
            return [row[:-1] for row in rows]
    return data.rows("nearest", plan, values)


def live_neighbours_many(
    links: LiveLinks, seeds: list[Any], k: int | None, filters: Filters
) -> list[Row]:
    """(id, neighbour, score, overlap, rank), in the order of the seeds."""
    of, formula = links.model.of, links.model.formula
    assert formula
    in_bulk = k and len(seeds) > FEW_SEEDS and not (filters or formula.of_words)
    with ExitStack() as stack:
        bulk = stack.enter_context(links.for_many()) if in_bulk else None
        data = bulk.data if bulk else stack.enter_context(links.for_one_seed())
        ids = data.schema.ids(of)
        require_ids(data, of, seeds, links.origin)
        refuse_negatives(data, formula)
        held, (among, exclude) = ids.all_inward(seeds), filters.on(data)
        plan = SimilarityPlan(
            of, formula, seeds=data.one_of(held), among=among, exclude=exclude, k=k
        )
        if k and bulk:
            plan = replace(plan, tables=bulk.route.neighbours(links.model, k, plan.seeds))
        else:
            refuse_unordered_times(data, plan)
        rows = data.rows("neighbours", plan)
    order = {each: at for at, each in enumerate(dict.fromkeys(held))}
    rows.sort(key=lambda row: (order.get(ids.inward(row[0]), 0), row[-1]))
    return [(ids.outward(a), ids.outward(b), *rest) for a, b, *rest in rows]
