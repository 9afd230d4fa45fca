"""Every error names its cause and a remedy."""

import difflib
from collections.abc import Iterable

MOST_LISTED = 25


class Error(Exception):
    """Anything that sqlsim refuses or fails to do."""

    sql: str | None = None  # the statement that failed, when there is one


class UnknownId(Error):
    """A user or item that has no ratings."""


def unknown(kind: str, name: object, choices: Iterable[str], where: str = "") -> Error:
    """The error for a name that is not among `choices`."""
    return Error(f"There is no {kind} {name!r}{where}. {suggest(name, choices)}".rstrip())


def suggest(name: object, choices: Iterable[str]) -> str:
    """A sentence with the choices nearest to `name`, or all of them when none is near."""
    by_lowercase = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(str(name).lower(), by_lowercase, n=3):
        return f"Did you mean {' or '.join(repr(by_lowercase[match]) for match in near)}?"
    listed = sorted(by_lowercase.values())
    more = ", ..." if len(listed) > MOST_LISTED else "."
    return f"Choose from: {', '.join(listed[:MOST_LISTED])}{more}" if listed else ""
