"""Every error names its cause and a remedy."""

import difflib
import json
from collections.abc import Iterable
from typing import NamedTuple, Self

MOST_LISTED = 25


class Option(NamedTuple):
    """A keyword that a message names: alone, with a value, or as "name=" for the reader to fill
    in. A command shows its own flag."""

    name: str
    value: object = ...

    def __str__(self) -> str:
        if isinstance(self.value, str):
            return f"{self.name}={json.dumps(self.value, ensure_ascii=False)}"
        return self.name if self.value is ... else f"{self.name}={self.value!r}"


class Advice(NamedTuple):
    """A remedy that Python and the command line carry out in different ways."""

    in_python: str
    in_shell: str

    def __str__(self) -> str:
        return self.in_python


Part = str | Option | Advice  # of a message


class Remark(str):
    """A message that is reported and not raised. It keeps its parts for the command line."""

    parts: tuple[Part, ...]

    def __new__(cls, *parts: Part) -> Self:
        remark = super().__new__(cls, "".join(map(str, parts)))
        remark.parts = parts
        return remark


def parts_of(message: str) -> tuple[Part, ...]:
    return message.parts if isinstance(message, Remark) else (message,)


class Error(Exception):
    """Anything that sqlsim refuses or fails to do. Its `args` are the parts of its message."""

    sql: str | None = None  # the statement that failed, when there is one

    def __init__(self, *parts: Part) -> None:
        super().__init__(*parts)

    def __str__(self) -> str:
        return "".join(map(str, self.args))


class UnknownId(Error):
    """A user or item that has no ratings."""


def unknown(kind: str, name: object, choices: Iterable[str], *where: Part) -> Error:
    """The error for a name that is not among `choices`."""
    return Error(f"There is no {kind} {name!r}", *where, f". {suggest(name, choices)}".rstrip())


def suggest(name: object, choices: Iterable[str]) -> str:
    """A sentence with the choices nearest to `name`, or all of them when none is near."""
    by_lowercase = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(str(name).lower(), by_lowercase, n=3):
        return f"Did you mean {' or '.join(repr(by_lowercase[match]) for match in near)}?"
    listed = sorted(by_lowercase.values())
    more = ", ..." if len(listed) > MOST_LISTED else "."
    return f"Choose from: {', '.join(listed[:MOST_LISTED])}{more}" if listed else ""
