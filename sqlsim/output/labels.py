"""Titles by id."""

from collections.abc import Mapping
from typing import Any


class Labels(dict[Any, str]):
    """Titles, keyed by ids as results give them. An id is also found by its text."""

    def __init__(self, titles: Mapping[Any, str], of: str) -> None:
        super().__init__(titles)
        self.of = of  # "items" or "users", since the two may have the same ids
        self._ids: dict[object, Any] = {str(id): id for id in titles}

    def __missing__(self, text: Any) -> str:
        if text not in self:
            raise KeyError(text)
        return self[self._ids[text]]

    def __contains__(self, id: object) -> bool:
        has = super().__contains__
        return has(id) or has(self._ids.get(id, id))

    def get(self, id: Any, default: Any = None) -> Any:
        return self[id] if id in self else default  # noqa: SIM401


def title_of(id: Any, labels: Mapping[Any, str], default: Any = None) -> Any:
    """From a mapping whose keys are ids, their text, or the numbers that they spell."""
    is_number = isinstance(id, str) and id.isdecimal() and str(int(id)) == id
    return labels.get(str(id), labels.get(int(id) if is_number else id, default))


def are_for(axis: str, labels: Mapping[Any, str] | None) -> bool:
    """A plain mapping may be for either axis."""
    return bool(labels) and (not isinstance(labels, Labels) or labels.of == axis)
