"""Association rules between pairs of items."""

from math import inf
from numbers import Real

from sqlsim.errors import Error, Option
from sqlsim.models.metric.definition import define
from sqlsim.query.expressions import substitute
from sqlsim.query.plans import Plan
from sqlsim.results import Rows, Rule
from sqlsim.source.dataset import Dataset


def rules(data: Dataset, most: int | None, **least: float) -> Rows[Rule]:
    """`least` has the lowest value of each measure, by its metric's name."""
    measures: dict[str, str] = {}
    bars: dict[str, str] = {}
    for name, bar in least.items():
        if not (isinstance(bar, Real) and 0 <= bar <= (1 if name != "lift" else inf)) or bar == inf:
            wanted = "a number from 0" if name == "lift" else "a share from 0 to 1"
            raise Error(Option(f"min_{name}"), f" must be {wanted}, not {bar!r}.")
        steps: dict[str, str] = {}
        for step, expression in define(name, "items", data.schema.kind, {}).formula.steps:
            steps[step] = f"({substitute(expression, steps)})"
        measures[name] = steps["score"]
        bars[name] = data.db.dialect.literal(float(bar))
    rows = data.rows("rules.strongest", Plan("items"), measures=measures, least=bars, most=most)
    item = data.schema.item.outward
    return Rows(Rule._fields, (Rule(item(a), item(b), *rest) for a, b, *rest in rows))
