"""The working behind one score."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sqlsim.models.metric import prose
from sqlsim.models.metric.definition import Definition
from sqlsim.query import vocabulary
from sqlsim.query.expressions import substitute
from sqlsim.query.plans import SimilarityPlan
from sqlsim.results import Rows
from sqlsim.source.checks import refuse_negatives, require_ids
from sqlsim.source.dataset import Dataset
from sqlsim.source.times import refuse_unordered_times

MOST_SHOWN = 20


class Shared(NamedTuple):
    rater: Any
    a: float  # the two ratings
    b: float
    x: float  # and what the metric makes of them
    y: float


class Step(NamedTuple):
    name: str
    expression: str
    value: float | None


@dataclass(frozen=True, repr=False)
class Explanation:
    """The working behind one score. Printed, it reads as a textbook's would."""

    metric: str
    of: str
    a: Any
    b: Any
    shared: Rows[Shared]
    steps: Rows[Step]  # the sums, the metric's own working, then each adjustment
    score: float | None
    undefined_because: str | None
    shifted: bool  # x and y are less their minimum, which keeps their digits and not the score
    derivation: str = "rating"  # how a rating becomes x or y
    rater: str = ""  # what the two have in common: a user, an item or a word

    @property
    def overlap(self) -> int:
        return len(self.shared)

    def __repr__(self) -> str:
        a, b = (f"{self.of[:-1]} {each!r}" for each in (self.a, self.b))
        lines = [f"{self.metric} between {self.of} {self.a!r} and {self.b!r}", ""]
        if self.shared:
            lines += [*self._table(a, b), ""]
            if any(step.name.startswith("sum_") for step in self.steps):
                lines.append(f"x ({a}) and y ({b}) = {self.derivation}")
                if self.shifted:
                    lines.append("Each is less its lowest, which leaves the score as it is.")
        for name, expression, value in self.steps:
            if name in vocabulary.OF_A_PAIR:
                said = prose.meaning(name, self.of, a, b)
            else:
                said = prose.in_words(expression, self.of)
            name = prose.in_words(name, self.of)
            apart = "\n" + " " * len(name) if " if " in said else ""  # or it would end a condition
            lines.append(f"{name} = {said}{apart} = {_number(value)}")
        if self.undefined_because:
            lines.append(f"The score is undefined: {self.undefined_because}.")
        return "\n".join(lines)

    def _table(self, a: str, b: str) -> list[str]:
        table: list[tuple[str, ...]] = [(self.rater, a, b, "x", "y")]
        table += [(str(rater), *map(_number, rest)) for rater, *rest in self.shared[:MOST_SHOWN]]
        if all((each.a, each.b) == (each.x, each.y) for each in self.shared):
            table = [row[:3] for row in table]  # x and y would only repeat the ratings
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        more = [f"... and {self.overlap - MOST_SHOWN} more"] * (self.overlap > MOST_SHOWN)
        return [*("  ".join(map(str.rjust, row, widths)) for row in table), *more]


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.10g}"


def explain(data: Dataset, definition: Definition, a: Any, b: Any) -> Explanation:
    of, formula = definition.of, definition.formula
    require_ids(data, of, [a, b])
    refuse_negatives(data, formula)
    seeds, other = (data.one_of([data.schema.ids(of).inward(each)]) for each in (a, b))
    plan = SimilarityPlan(of, formula, seeds=seeds, other=other, exact=True)
    refuse_unordered_times(data, plan)
    rows = data.rows("explain.explain", plan)
    values = (value for *_, x, y in rows for value in (x, y))
    if formula.shift_invariant and any(abs(each) > 128 or each % 0.5 for each in values):
        plan = replace(plan, exact=False)  # small halves need no shift, and read better without
        rows = data.rows("explain.explain", plan)
    rater = data.schema.ids(plan.raters).outward
    shared = Rows(Shared._fields, (Shared(rater(each), *numbers) for each, *numbers in rows))

    working = {"n": "count(*)"} | {name: f"sum({term})" for name, term in formula.sums.items()}
    working |= dict.fromkeys(sorted(formula.step_names & vocabulary.OF_A_PAIR - {"n"}), "")
    working |= {name: " ".join(expression.split()) for name, expression in formula.steps}
    last_step = data.sql("working", plan)
    numbers = data.db.rows(f"SELECT {', '.join(working)} FROM ({last_step}) AS working")
    steps = [
        Step(name, expression, value if value is not None and abs(value) < 1e300 else None)
        for row in numbers
        for (name, expression), value in zip(working.items(), row, strict=True)
    ]
    score = steps[-1].value if steps else None
    because = None if score is not None else _cause(definition, steps, seeds == other)
    return Explanation(
        str(definition),
        of,
        a,
        b,
        shared,
        Rows(Step._fields, _without_clamp(steps)),
        score,
        because,
        plan.shifts,
        "its place in time" if formula.within else prose.derivation(formula, of, data.schema.kind),
        _rater(definition),
    )


def _without_clamp(steps: list[Step]) -> list[Step]:
    """The clamp only removes rounding noise, so it is no part of a textbook's working."""
    clamp = next((at + 1 for at, step in enumerate(steps) if step.name == "metric_score"), None)
    if clamp is None or "sign(metric_score)" not in steps[clamp].expression:
        return steps
    name = "score" if steps[clamp].name == "score" else "metric_score"
    merged = Step(name, steps[clamp - 1].expression, steps[clamp].value)
    after = [
        step._replace(expression=substitute(step.expression, {"clamped": name}))
        for step in steps[clamp + 1 :]
    ]
    return [*steps[: clamp - 1], merged, *after]


def _rater(definition: Definition) -> str:
    return "word" if definition.formula.of_words else "item" if definition.of == "users" else "user"


def _cause(definition: Definition, steps: list[Step], same: bool) -> str:
    if not steps:
        apart = f"they have no {_rater(definition)} in common"
        apart += " who had the second soon after the first" * definition.reads_time
        return "nothing is compared with itself" if same else apart
    values = {step.name: step.value for step in steps}
    if values.get("metric_score") is None:
        return definition.undefined or "the metric's formula gives no number"
    if values["n"] < (definition.parameters.get("min_overlap") or 1):  # type: ignore[operator]
        return "the overlap is below min_overlap"
    return "it is below min_score"
