"""A statement for PostgreSQL, whose drivers mark values differently, and some run several."""

import re
from collections.abc import Sequence
from functools import lru_cache

from sqlsim.errors import Error
from sqlsim.query.dialects import POSTGRES
from sqlsim.query.scanning import APART, IN_POSTGRES, around, bare

LONGEST_KEPT = 20_000  # characters: longer statements are full of data, and run once


def with_values(sql: str, values: Sequence[object], standard_strings: bool) -> str:
    """One statement, with each value written in the place of its $1, $2 and so on."""
    if not ("$" in sql or ";" in sql):
        return sql
    texts, positions = (_split if len(sql) > LONGEST_KEPT else _split_once)(sql, standard_strings)
    written = (_written(values, position) for position in positions)
    return "".join(text + next(written, "") for text in texts)


def _split(sql: str, standard_strings: bool) -> tuple[list[str], list[int]]:
    code = bare(sql, quoted=IN_POSTGRES[standard_strings])
    if ";" in code:
        raise Error("A query must be one SELECT statement.")
    marks = list(re.finditer(rf"{APART}\$(\d+)", code))
    return around(sql, marks), [int(mark[1]) for mark in marks]


_split_once = lru_cache(128)(_split)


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
