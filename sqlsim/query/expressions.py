"""Whole words of SQL text, for moving a formula's expressions between stages."""

import re
from collections.abc import Mapping
from itertools import accumulate

WORD = re.compile(r"(?<![\w.])[A-Za-z_]\w*")


def words(expression: str) -> list[str]:
    return WORD.findall(expression)


def substitute(expression: str, replacements: Mapping[str, str]) -> str:
    """Replace whole words, all at once."""
    return WORD.sub(lambda word: replacements.get(word[0], word[0]), expression)


def balanced(text: str) -> bool:
    depths = [0, *accumulate(1 if each == "(" else -1 for each in re.findall("[()]", text))]
    return min(depths) == depths[-1] == 0


def with_directions(expression: str) -> str:
    """Spell out the order of each sort key, which DuckDB would take from a session's settings."""
    written, key = "", None
    for piece in re.split(r"(\bORDER\s+BY\b|[,)])", expression):
        if key is not None and piece in (",", ")") and balanced(key):
            said = {*words(key)}
            written = written.rstrip() + " ASC" * said.isdisjoint({"ASC", "DESC"})
            written += " NULLS LAST" * (("(" in key or "CASE" in said) and "NULLS" not in said)
            key = "" if piece == "," else None
        elif key is not None:
            key += piece
        elif piece.split() == ["ORDER", "BY"]:
            key = ""
        written += piece
    return written
