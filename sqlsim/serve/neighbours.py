"""Neighbours from today's rows, by a query that joins only its seeds' co-raters."""

from dataclasses import replace
from typing import Any

from sqlsim.engines.base import Row
from sqlsim.query.plans import Plan
from sqlsim.serve.links import Neighbourhood
from sqlsim.source.checks import refuse_negatives, require_ids
from sqlsim.source.dataset import Dataset, Values
from sqlsim.source.filters import Filters
from sqlsim.source.times import refuse_unordered_times

FEW_SEEDS = 20  # more are scored as a build would, in blocks of bounded memory


def neighbours(
    near: Neighbourhood, pair: list[Any], k: int | None = None, filters: Filters | None = None
) -> list[Row]:
    """(neighbour, score, overlap), best first. `pair` is an id, and perhaps its one neighbour."""
    of, formula = near.model.of, near.model.formula
    assert formula
    with near.for_one_seed() as (place, *_):
        ids, values = place.schema.ids(of), Values(place.db)
        seed, *other = (values.add(f"id{at}", ids.inward(each)) for at, each in enumerate(pair))
        among, exclude = (filters or Filters()).on(place)
        plan = Plan(
            of,
            formula,
            seeds=f"= {seed}",
            other=f"= {other[0]}" if other else None,
            among=among,
            exclude=exclude,
            limit=values.add("k", k) if k else None,
        )
        rows = _by_key(place, plan, values)
        if not rows:
            require_ids(place, of, pair)
            refuse_negatives(place, formula)
    return [(ids.outward(neighbour), score, overlap) for neighbour, score, overlap in rows]


def _by_key(place: Dataset, plan: Plan, values: Values) -> list[Row]:
    """Merging repeats doubles the time. A key rules them out, if it is there before and after."""
    if place.is_keyed():
        rows = _checked_rows(place.having(unique=True), plan, values)
        if place.is_keyed():
            return rows
    return _checked_rows(place, plan, values)


def _checked_rows(place: Dataset, plan: Plan, values: Values) -> list[Row]:
    refuse_unordered_times(place, plan, values)
    return place.rows("queries/neighbours", plan, values)


def lists(near: Neighbourhood, seeds: list[Any], k: int | None, filters: Filters) -> list[Row]:
    """(id, neighbour, score, overlap, rank), in the order of the seeds."""
    of, formula = near.model.of, near.model.formula
    assert formula
    in_bulk = k and len(seeds) > FEW_SEEDS and not filters
    with near.for_many() if in_bulk else near.for_one_seed() as site:
        place, ids = site.place, site.place.schema.ids(of)
        require_ids(place, of, seeds)
        refuse_negatives(place, formula)
        held, (among, exclude) = ids.all_inward(seeds), filters.on(place)
        plan = Plan(of, formula, seeds=place.one_of(held), among=among, exclude=exclude, k=k)
        if k and in_bulk:
            plan = replace(plan, tables=replace(near, k=k).tables(site, plan.seeds))
        else:
            refuse_unordered_times(place, plan)
        rows = place.rows("queries/top_k", plan)
    order = {each: at for at, each in enumerate(dict.fromkeys(held))}
    rows.sort(key=lambda row: (order.get(ids.inward(row[0]), 0), row[-1]))
    return [(ids.outward(a), ids.outward(b), *rest) for a, b, *rest in rows]
