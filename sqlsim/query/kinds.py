"""Kinds of event. They may be text, numbers or enums, and are compared as text."""

from collections.abc import Iterable
from enum import Enum
from typing import Any

from sqlsim.errors import Error, Option
from sqlsim.query.dialects import plain

MOST_KINDS = 50  # to name in an error


def each_kind(goal: Any) -> list[Any]:
    is_one = isinstance(goal, str | bytes | Enum) or not isinstance(goal, Iterable)
    return [] if goal is None else [goal] if is_one else list(goal)


def no_goal(kinds: list[str]) -> Error:
    counts = ", for the kinds of event that count as having an item."
    return Error("Name the ", Option("goal"), counts, listed(kinds))


def among_kinds(given: Any, kinds: list[str]) -> str:
    """With no rows there is nothing to check it against."""
    found = [text for text in spellings(given) if text in kinds or not kinds]
    if not found:
        raise Error("No row has the kind that ", Option("goal", given), " names.", listed(kinds))
    return found[0]


def listed(kinds: list[str]) -> str:
    return f" The kinds are: {', '.join(map(repr, sorted(kinds)[:MOST_KINDS]))}." if kinds else ""


def spellings(kind: Any) -> list[str]:
    """What a kind may be when it is cast to text, the likeliest first."""
    if isinstance(kind, Enum):
        by_value = spellings(kind.value)
        return [*by_value, kind.name] if isinstance(kind, str | int) else [kind.name, *by_value]
    if isinstance(kind := plain(kind), bool):
        return [str(int(kind)), str(kind).lower(), str(kind)]
    text = str(int(kind) if isinstance(kind, float) and kind.is_integer() else kind)
    return [text, f"{text}.0"] if text.isdecimal() else [text]
