"""The models of an evaluation, each under a label that no other has."""

import os
from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple

from sqlsim.errors import Error, Option, unknown
from sqlsim.evaluation.trial import several
from sqlsim.models.model import Model
from sqlsim.models.parameters import count

MetricName = str | os.PathLike[str] | None
# A metric or the recommender, alone or with its parameters.
Setting = MetricName | tuple[MetricName, Mapping[str, Any]]


class Entrant(NamedTuple):
    label: str
    model: Model
    ks: tuple[int | None, ...]  # a row for each. None is the model's own


def named(settings: Iterable[Setting] | Setting) -> list[tuple[MetricName, Mapping[str, Any]]]:
    """Each setting as a name and its parameters. One setting may stand for a list of it."""
    listed: Any = [settings] if _has_parameters(settings) else several(settings) or [None]
    for each in listed:
        if not (_has_parameters(each) or isinstance(each, str | os.PathLike | None)):
            raise Error(f"Give a model as its name, or as (name, parameters), and not {each!r}.")
    return [each if isinstance(each, tuple) else (each, {}) for each in listed]


def _has_parameters(given: object) -> bool:
    return isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], Mapping)


def label(model: Model, name: MetricName, parameters: Mapping[str, Any]) -> str:
    """Text that names this very model wherever a metric can be named."""
    return "default" if name in (None, "", "default") and not parameters else str(model)


def entrants(
    settings: Iterable[Setting] | Setting,
    model_of: Callable[[Setting], Model],
    grid: Mapping[str, Any] | None,
    k: Any,
) -> list[Entrant]:
    """Each model at every point of the grid, along those parameters that it has."""
    if not isinstance(grid, Mapping | None):
        raise Error(Option("grid"), f" must give each parameter's values, and is {grid!r}.")
    axes = {name: several(values) for name, values in (grid or {}).items()}
    if empty := [axis for axis, values in axes.items() if not values]:
        raise Error(Option("grid"), f" has no values for {empty[0]!r}.")
    ks = tuple(dict.fromkeys(count("k", each) for each in (*several(k), *axes.pop("k", ()))))
    found: dict[str, Entrant] = {}
    known: set[str] = set()
    for name, own in named(settings):
        plain = model_of((name, own))
        known |= plain.accepts
        # A model that has a k of its own is fitted for each. Any other is fitted once, and cut.
        spanned = axes | ({"k": ks} if ks and plain.k else {})
        spanned = {axis: values for axis, values in spanned.items() if axis in plain.accepts}
        for point in product(*spanned.values()):
            parameters = {**own, **dict(zip(spanned, point, strict=True))}
            model = model_of((name, parameters)) if point else plain
            text = label(model, name, parameters)
            own_k = (model.k,) if ks and model.k else ks
            found.setdefault(text, Entrant(text, model, own_k or (None,)))
    for axis in axes.keys() - known:
        raise unknown("parameter", axis, known, " in any of these models")
    return list(found.values())
