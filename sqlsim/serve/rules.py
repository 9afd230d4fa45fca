"""Association rules between pairs of items."""

from math import inf
from numbers import Real

from sqlsim.errors import Error, Option
from sqlsim.models.metric.definition import Definition, define
from sqlsim.query.expressions import substitute
from sqlsim.query.plans import Plan
from sqlsim.results import Rows, Rule
from sqlsim.routes.choosing import for_many
from sqlsim.routes.database import EVERY
from sqlsim.source.dataset import Dataset
from sqlsim.source.snapshot_cache import SnapshotCache


def rules(origin: Dataset, cache: SnapshotCache, most: int | None, **least: float) -> Rows[Rule]:
    """`least` has the lowest value of each measure, by its metric's name."""
    measures: dict[str, str] = {}
    for name, bar in least.items():
        if not (isinstance(bar, Real) and 0 <= bar <= (1 if name != "lift" else inf)) or bar == inf:
            wanted = "a number from 0" if name == "lift" else "a share from 0 to 1"
            raise Error(Option(f"min_{name}"), f" must be {wanted}, not {bar!r}.")
        steps: dict[str, str] = {}
        for step, expression in define(name, "items", origin.schema.kind, {}).formula.steps:
            steps[step] = f"({substitute(expression, steps)})"
        measures[name] = steps["score"]
    with for_many(origin, "items", _together(1).formula, cache=cache) as route:
        data = route.data
        bars = {name: data.db.dialect.literal(float(bar)) for name, bar in least.items()}
        plan = Plan("items")
        if route.name == "kernel":
            [(baskets,)] = data.rows("rules.baskets", plan)
            frequent = f"IN (SELECT id FROM ({data.sql('rules.frequent', plan, least=bars)}))"
            links = route.neighbours(_together(least["support"] * baskets), EVERY, frequent)
            plan = Plan("items", tables={"together": links["neighbours"]})
        rows = data.rows("rules.strongest", plan, measures=measures, least=bars, most=most)
    item = origin.schema.item.outward
    return Rows(Rule._fields, (Rule(item(a), item(b), *rest) for a, b, *rest in rows))


def _together(baskets: float) -> Definition:
    """The metric that finds every pair which is in about so many baskets, or more."""
    return define("cooccurrence", "items", "pairs", {"min_overlap": max(int(baskets), 1)})
