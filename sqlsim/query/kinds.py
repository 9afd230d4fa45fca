"""Kinds of event. They may be text, numbers or enums, and are compared as text."""

import re
from collections.abc import Iterable
from enum import Enum
from typing import Any

from sqlsim.errors import Error, Option
from sqlsim.query.dialects import plain

MOST_KINDS = 50  # to name in an error
BROWSING = re.compile("view|click|cart|basket|wish|impression|search", re.IGNORECASE)


def each_kind(goal: Any) -> list[Any]:
    is_one = isinstance(goal, str | bytes | Enum) or not isinstance(goal, Iterable)
    return [] if goal is None else [goal] if is_one else list(goal)


def no_goal(kinds: list[str]) -> Error:
    counts = ", for the kinds of event that count as having an item."
    return Error("Name the ", Option("goal"), counts, listed(kinds))


def among_kinds(given: Any, kinds: list[str]) -> str:
    """A shop whose visitors have only looked so far has nothing to check it against."""
    is_to_come = not kinds or (all(map(BROWSING.search, kinds)) and not BROWSING.search(str(given)))
    found = [text for text in spellings(given) if text in kinds or is_to_come]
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
