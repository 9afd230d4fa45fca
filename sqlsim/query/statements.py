"""A statement for PostgreSQL, whose drivers mark values differently, and some run several."""

import re
from collections.abc import Sequence
from functools import lru_cache

from sqlsim.errors import Error
from sqlsim.query.dialects import POSTGRES

LETTER = r"A-Za-z_\x80-\U0010ffff"
ESCAPED = (
    r"'(?:[^'\\]|\\.|'(?:[ \t\f]*(?:--[^\n\r]*)?[\n\r])+\s*'|'')*'"  # it may go on, a line later
)
TOKEN = rf"""(?sx)
    [eE]{ESCAPED} | [{LETTER}][{LETTER}0-9$]* | TEXT | "[^"]*" | --[^\n\r]*
    | (?P<tag>\$(?:[{LETTER}][{LETTER}0-9]*)?\$).*?(?P=tag) | (?P<mark>\$\d+ | ; | /\*)"""
TOKENS = {
    True: re.compile(TOKEN.replace("TEXT", "'[^']*'")),
    False: re.compile(TOKEN.replace("TEXT", ESCAPED)),
}
COMMENT_MARK = re.compile(r"/\*|\*/")
LONGEST_KEPT = 20_000  # characters: longer statements are full of data, and run once


def with_values(sql: str, values: Sequence[object], standard_strings: bool) -> str:
    """One statement, with each value written in the place of its $1, $2 and so on."""
    if not ("$" in sql or ";" in sql):
        return sql
    split = _split if len(sql) > LONGEST_KEPT else _split_once
    return "".join(
        part if isinstance(part, str) else _written(values, part)
        for part in split(sql, standard_strings)
    )


def _split(sql: str, standard_strings: bool) -> list[str | int]:
    parts: list[str | int] = []
    start = at = 0
    while token := TOKENS[standard_strings].search(sql, at):
        mark, at = token["mark"], token.end()
        if mark == ";":
            raise Error("A query must be one SELECT statement.")
        if mark == "/*":
            at = _after_comment(sql, at)
        elif mark:
            parts += [sql[start : token.start()], int(mark[1:])]
            start = at
    return [*parts, sql[start:]]


_split_once = lru_cache(128)(_split)


def _after_comment(sql: str, at: int) -> int:
    depth = 1  # comments nest
    for mark in COMMENT_MARK.finditer(sql, at):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(sql)


def _written(values: Sequence[object], position: int) -> str:
    if not 0 < position <= len(values):
        raise Error(f"The query's parameter ${position} has no value. Give it one.")
    value = values[position - 1]
    return array_literal(value) if isinstance(value, list) else POSTGRES.literal(value)


def array_literal(values: Sequence[object]) -> str:
    return POSTGRES.literal("{" + ",".join(map(_element, values)) + "}")


def _element(value: object) -> str:
    text = rf"\x{value.hex()}" if isinstance(value, bytes) else str(value)
    return "NULL" if value is None else '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'
