"""The models of an evaluation, each under a label that no other has."""

import os
from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple

from sqlsim.errors import Error, Option, unknown
from sqlsim.evaluation.trial import several
from sqlsim.models.metric import metric_files
from sqlsim.models.metric.definition import Axis
from sqlsim.models.model import Model
from sqlsim.models.parameters import count
from sqlsim.output.plots import BASELINES

MetricName = str | os.PathLike[str] | None
# A metric or the recommender, alone or with its parameters.
Setting = MetricName | tuple[MetricName, Mapping[str, Any]]


class Entrant(NamedTuple):
    label: str
    model: Model
    ks: tuple[int | None, ...]  # a row for each. None is the model's own


class Own(NamedTuple):
    """The caller's function from training rows to lists."""

    label: str
    function: Callable[[Any], Any]


class Made(NamedTuple):
    """A model object, as what it takes to train its like."""

    label: str
    parameters: Mapping[str, Any]
    of: Axis
    k: int | None  # of its stored table


def listed(given: Any) -> tuple[Any, ...]:
    """One model may stand for a list of it."""
    return (given,) if _has_parameters(given) else several(given) or (None,)


def named(settings: Iterable[Setting] | Setting) -> list[tuple[MetricName, Mapping[str, Any]]]:
    """Each setting as a name and its parameters."""
    return [_one(each) for each in listed(settings)]


def _one(each: Any) -> tuple[MetricName, Mapping[str, Any]]:
    if not (_has_parameters(each) or isinstance(each, str | os.PathLike | None)):
        raise Error(f"Give a model as its name, or as (name, parameters), and not {each!r}.")
    return each if isinstance(each, tuple) else (each, {})


def _has_parameters(given: object) -> bool:
    return isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], Mapping)


def label(model: Model, name: MetricName, parameters: Mapping[str, Any]) -> str:
    """Text that names this very model wherever a metric can be named."""
    return "default" if name in (None, "", "default") and not parameters else str(model)


def entrants(
    given: Iterable[Any],
    model_of: Callable[[MetricName, Mapping[str, Any], Axis], Model],
    of: Axis,
    grid: Mapping[str, Any] | None,
    k: Any,
) -> list[Entrant | Own]:
    """Each model at every point of the grid, along those parameters that it has."""
    if not isinstance(grid, Mapping | None):
        raise Error(Option("grid"), f" must give each parameter's values, and is {grid!r}.")
    axes = {name: several(values) for name, values in (grid or {}).items()}
    if empty := [axis for axis, values in axes.items() if not values]:
        raise Error(Option("grid"), f" has no values for {empty[0]!r}.")
    ks = tuple(dict.fromkeys(count("k", each) for each in (*several(k), *axes.pop("k", ()))))
    found: dict[str, Entrant | Own] = {}
    known: set[str] = set()
    ours = {*BASELINES, *metric_files.names(), "default", "recommender"}
    for each in given:
        if callable(each):
            text = first = getattr(each, "__name__", type(each).__name__)
            while text in found or text in ours:
                text = f"{first} (own)" if text == first else f"{text}'"
            found[text] = Own(text, each)
            continue
        name, own, compares, stored_k = each if isinstance(each, Made) else (*_one(each), of, None)
        plain = model_of(name, own, compares)
        known |= plain.accepts
        # A model that has a k of its own is fitted for each. Any other is fitted once, and cut.
        spanned = axes | ({"k": ks} if ks and plain.k else {})
        spanned = {axis: values for axis, values in spanned.items() if axis in plain.accepts}
        for point in product(*spanned.values()):
            parameters = {**own, **dict(zip(spanned, point, strict=True))}
            model = model_of(name, parameters, compares) if point else plain
            text = label(model, name, parameters) + f" of {compares}" * (compares != of)
            own_k = ((model.k,) if ks and model.k else ks) or (stored_k,)
            earlier = twin.ks if isinstance(twin := found.get(text), Entrant) else ()
            found[text] = Entrant(text, model, tuple(dict.fromkeys(earlier + own_k)))
    for axis in axes.keys() - known:
        raise unknown("parameter", axis, known, " in any of these models")
    return list(found.values())
