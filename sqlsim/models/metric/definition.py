"""Which similarity the user asked for: a metric, an axis and parameters, all checked."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, Literal, get_args

from sqlsim.errors import Error, Option, unknown
from sqlsim.models.labels import read_label, write_label
from sqlsim.models.metric import defaults, metric_files
from sqlsim.models.metric.defaults import Tuning
from sqlsim.models.metric.metric_files import Kind, Metric
from sqlsim.models.parameters import Parameter, Value
from sqlsim.query.formula import Formula
from sqlsim.query.plans import Voting

Axis = Literal["users", "items"]
AXES: tuple[Axis, ...] = get_args(Axis)
# A macro's argument cannot switch an adjustment off, so these values make it do nothing.
NEUTRAL = {"significance": 1.0, "min_score": -1e300}
TUNED = Parameter(
    "tuned", False, ("true", "false"), "make predictions and lists as the unnamed default does"
)
BY = Parameter("by", "events", ("events", "attributes"), "compare items by events or by attributes")


@dataclass(frozen=True)
class Definition:
    metric: str
    of: Axis
    parameters: dict[str, Value]  # those that were chosen
    formula: Formula
    undefined: str
    tuning: Tuning
    file: Metric | None = field(default=None, compare=False)  # not kept with a stored table
    k: ClassVar[None] = None

    @property
    def reads_time(self) -> bool:
        return bool(self.formula.within)

    @property
    def inputs(self) -> tuple[str, ...]:
        return ("attributes",) if self.formula.of_words else ()

    @property
    def accepts(self) -> set[str]:
        return {"tuned", "by", *(accepted_parameters(self.file) if self.file else ())}

    @property
    def voting(self) -> Voting:
        return Voting(self.tuning.power, bool(self.tuning.shares))

    def __str__(self) -> str:
        """The label, from which `define` makes the same model."""
        name = self.file.label if self.file else self.metric + ".sql" * self.formula.custom
        tuned = {"tuned": True} if self.tuning != Tuning() else {}
        return write_label(name, self.parameters | tuned)

    def to_json(self) -> dict[str, Any]:
        fields = asdict(replace(self, file=None))
        del fields["file"], fields["formula"]["notes"]
        return fields

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Definition":
        formula = Formula.from_json(fields["formula"])
        check_axis(fields["of"])
        tuning = Tuning(**{name: float(value) for name, value in fields["tuning"].items()})
        return cls(**{**fields, "formula": formula, "tuning": tuning})

    def with_arguments(self, kind: Kind) -> tuple[Formula, dict[str, Value]]:
        """For a macro: the formula with its numbers as names, and their default values."""
        if self.formula.custom and not self.file:
            return self.formula, {}  # a stored table has the SQL, and not the file
        metric = self.file or metric_files.find(self.metric)
        values = _values(metric, self.parameters)
        values |= {name: NEUTRAL[name] for name in NEUTRAL if values[name] is None}
        numbers: dict[str, Value] = {n: v for n, v in values.items() if isinstance(v, float)}
        for name in ("subtract", "within"):  # which shape the query
            numbers.pop(name, None)
        names: dict[str, Value] = {name: name for name in numbers}
        return _formula(metric, self.of, kind, values | names), numbers


def define(
    label: str | os.PathLike[str] | None, of: Axis, kind: Kind, parameters: Mapping[str, object]
) -> Definition:
    """From a metric's name, path or label. `parameters` go on top of the label's own."""
    check_axis(of)
    name, given = read_label(label) if isinstance(label, str) else (label, {})
    parameters = {**given, **parameters}
    of_words = str(parameters.get("by")).lower() == "attributes"
    kind = "pairs" if of_words else kind
    if name in (None, "", "default"):
        name, usual = defaults.BY_ATTRIBUTES if of_words else defaults.METRICS[kind, of]
        parameters = {**usual, "tuned": True, **parameters}
    metric = metric_files.find(name)
    if of_words and (of != "items" or metric.traits & {"needs_ratings", "ordered"}):
        raise Error(
            Option("by", "attributes"),
            " compares items by their words, which have no ratings and no order. Compare items,"
            " by the default or by a metric such as cosine, jaccard or bm25.",
        )
    if not metric.fits(kind):
        fitting = (each.name for each in metric_files.catalogue() if each.fits(kind))
        has = "only weights" if kind == "weights" else "none"
        raise Error(
            f"The metric {metric.name} needs ratings, and this data has {has}. Name its rating"
            f" column, or use one of: {', '.join(fitting)}."
        )
    accepted = {"tuned": TUNED, "by": BY} | accepted_parameters(metric)
    for parameter in parameters:
        if parameter not in accepted:
            raise unknown("parameter", parameter, accepted, f" for the metric {metric.name}")
    chosen = {
        parameter: accepted[parameter].check(value) for parameter, value in parameters.items()
    }
    if chosen.get("weighted") and "bounded" not in metric.traits:
        raise Error(
            Option("weighted"),
            f" is only for scores from -1 to 1, which those of {metric.name} need not be. Use ",
            Option("shrinkage"),
            " or ",
            Option("significance"),
            ".",
        )
    tuned = accepted["tuned"] is TUNED and chosen.pop("tuned", False)
    formula = replace(_formula(metric, of, kind, _values(metric, chosen)), of_words=of_words)
    if tuned and not formula.has_biases:  # or the penalties would change the metric's own scores
        formula = replace(formula, penalties=defaults.PENALTIES)
    tuning = defaults.TUNING if tuned else Tuning()
    return Definition(metric.name, of, chosen, formula, metric.undefined, tuning, metric)


def accepted_parameters(metric: Metric) -> dict[str, Parameter]:
    return metric_files.adjustments().parameters | metric.parameters


def check_axis(of: object) -> None:
    if of not in AXES:
        raise unknown("axis", of, AXES, " to compare")


def _values(metric: Metric, chosen: Mapping[str, Value]) -> dict[str, Value]:
    accepted = accepted_parameters(metric)
    return {name: chosen.get(name, parameter.default) for name, parameter in accepted.items()}


def _formula(metric: Metric, of: str, kind: Kind, values: Mapping[str, Value]) -> Formula:
    """A metric's own parameter replaces the common one of that name."""
    from sqlsim.models.metric.parsing import parse  # serving a stored table needs no parser

    own = {name: values[name] for name in metric.parameters}
    common = {
        name: parameter.default if name in own else values[name]
        for name, parameter in metric_files.adjustments().parameters.items()
    }
    return parse(metric, {**own, "of": of, "has_ratings": kind == "ratings"}, common)
