"""A model that takes titles for ids, and gives titles beside them."""

from collections.abc import Iterator, Mapping
from functools import wraps
from inspect import ismethod, signature
from typing import Any

from sqlsim.output.labels import Labels
from sqlsim.output.titles import Titles
from sqlsim.results import Rows

# The arguments and columns that hold ids. The others' axis depends on the model or the question.
AXES = dict.fromkeys(("item", "item_id", "basket", "boost", "one_per"), "items")
AXES |= dict.fromkeys(("user", "user_id", "users"), "users")
COMPARED = ("id", "ids", "a", "b", "neighbour_id", "because")


class Titled:
    """It has every method of its model. `titled` makes one."""

    def __init__(self, model: Any, labels: Labels) -> None:
        self._model, self._titles, self.labels = model, Titles(labels), labels

    def __repr__(self) -> str:
        return f"{repr(self._model)[:-1]}, with {len(self.labels):,} titles>"

    def __dir__(self) -> list[str]:
        return [*dir(self._model), "labels"]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if not ismethod(method := getattr(self._model, name)):
            return method

        @wraps(method)
        def call(*arguments: Any, **options: Any) -> Any:
            given, names = signature(method).bind(*arguments, **options), self._names(name)
            for key, value in given.arguments.items():
                if key == "pairs":
                    at = int(self.labels.of == "items")
                    value = [
                        (*it[:at], self._ids(it[at]), *it[at + 1 :]) for it in map(tuple, value)
                    ]
                given.arguments[key] = self._ids(value) if key in names else value
            result = method(*given.args, **given.kwargs)
            if isinstance(result, Rows) and (columns := names & {*result.columns}):
                return result.labelled(self.labels, *columns)
            is_built = hasattr(result, "titled")
            return Titled(result, self.labels) if is_built else result

        return call

    def _names(self, method: str) -> set[str]:
        """Those that hold the ids that have titles. Users and items may have the same ids."""
        of = self._model._model().of
        listed = (
            of if method.startswith("neighbours") else "users" if method == "audience" else "items"
        )
        axes = AXES | dict.fromkeys(COMPARED, of) | dict.fromkeys(("among", "exclude"), listed)
        return {name for name, axis in axes.items() if axis == self.labels.of}

    def _ids(self, given: Any) -> Any:
        """A query, with or without its parameters, is no title and passes as it is."""
        if isinstance(given, Mapping):
            return dict(zip(self._ids(list(given)), given.values(), strict=True))
        if isinstance(given, str):
            return self._ids([given])[0]
        if isinstance(given, list | tuple | set | frozenset | Iterator):
            return self._titles.ids_of(list(given), self._model._links().origin, self.labels.of)
        return given
