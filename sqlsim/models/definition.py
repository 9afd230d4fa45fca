"""Which similarity the user asked for: a metric, an axis and parameters, all checked."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sqlsim.errors import Error, unknown
from sqlsim.models import defaults, metric_files
from sqlsim.models.defaults import Tuning
from sqlsim.models.formula import Formula
from sqlsim.models.metric_files import Metric
from sqlsim.models.parameters import Parameter, Value
from sqlsim.models.parsing import parse

AXES = ("users", "items")
# A macro's argument cannot switch an adjustment off, so these values make it do nothing.
NEUTRAL = {"significance": 1.0, "min_score": -1e300}


@dataclass(frozen=True)
class Definition:
    metric: str
    of: str
    parameters: dict[str, Value]  # those that were chosen
    formula: Formula
    undefined: str
    tuning: Tuning
    file: Metric | None = field(default=None, compare=False)  # not kept with a stored table

    def __str__(self) -> str:
        chosen = ", ".join(f"{name}={_plain(value)}" for name, value in self.parameters.items())
        return f"{self.metric}({chosen})" if chosen else self.metric

    def to_json(self) -> dict[str, Any]:
        fields = asdict(replace(self, file=None))
        del fields["file"]
        return fields

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Definition":
        steps = tuple((name, expression) for name, expression in fields["formula"]["steps"])
        formula = Formula(**{**fields["formula"], "steps": steps})
        formula.check()
        check_axis(fields["of"])
        tuning = Tuning(**{name: float(value) for name, value in fields["tuning"].items()})
        return cls(**{**fields, "formula": formula, "tuning": tuning})

    def with_arguments(self, has_ratings: bool) -> tuple[Formula, dict[str, Value]]:
        """For a macro: the formula with its numbers as names, and their default values."""
        metric = self.file or metric_files.find(self.metric)
        values = _values(metric, self.parameters)
        values |= {name: NEUTRAL[name] for name in NEUTRAL if values[name] is None}
        numbers: dict[str, Value] = {n: v for n, v in values.items() if isinstance(v, float)}
        numbers.pop("subtract", None)  # its type selects a branch of the file
        names: dict[str, Value] = {name: name for name in numbers}
        return _formula(metric, self.of, has_ratings, values | names), numbers


def define(
    name: str | os.PathLike[str] | None,
    of: str,
    has_ratings: bool,
    parameters: Mapping[str, object],
) -> Definition:
    check_axis(of)
    if name is None:
        name, tuned = defaults.default(of, has_ratings)
        named = define(name, of, has_ratings, {**tuned, **parameters})
        formula = replace(named.formula, penalties=defaults.PENALTIES)
        return replace(named, formula=formula, tuning=defaults.TUNING)
    metric = metric_files.find(name)
    if "needs_ratings" in metric.traits and not has_ratings:
        fitting = (
            each.name for each in metric_files.catalogue() if "needs_ratings" not in each.traits
        )
        raise Error(
            f"The metric {metric.name} needs ratings, and this data has none. Name its rating"
            f" column, or use one of: {', '.join(fitting)}."
        )
    accepted = accepted_parameters(metric)
    for parameter in parameters:
        if parameter not in accepted:
            raise unknown("parameter", parameter, accepted, f" for the metric {metric.name}")
    chosen = {
        parameter: accepted[parameter].check(value) for parameter, value in parameters.items()
    }
    if chosen.get("weighted") and "bounded" not in metric.traits:
        raise Error(
            f"weighted is only for scores from -1 to 1, which those of {metric.name} need not be."
            " Use shrinkage or significance."
        )
    formula = _formula(metric, of, has_ratings, _values(metric, chosen))
    return Definition(metric.name, of, chosen, formula, metric.undefined, Tuning(), metric)


def accepted_parameters(metric: Metric) -> dict[str, Parameter]:
    return metric_files.adjustments().parameters | metric.parameters


def check_axis(of: object) -> None:
    if of not in AXES:
        raise unknown("axis", of, AXES, " to compare")


def _values(metric: Metric, chosen: Mapping[str, Value]) -> dict[str, Value]:
    accepted = accepted_parameters(metric)
    return {name: chosen.get(name, parameter.default) for name, parameter in accepted.items()}


def _formula(metric: Metric, of: str, has_ratings: bool, values: Mapping[str, Value]) -> Formula:
    """A metric's own parameter replaces the common one of that name."""
    own = {name: values[name] for name in metric.parameters}
    common = {
        name: parameter.default if name in own else values[name]
        for name, parameter in metric_files.adjustments().parameters.items()
    }
    return parse(metric, {**own, "of": of, "has_ratings": has_ratings}, common)


def _plain(value: Value) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
