"""The caller's own SQL, made fit to go inside ours."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlsim.errors import Error
from sqlsim.query.dialects import Dialect
from sqlsim.query.expressions import balanced
from sqlsim.query.scanning import around, bare, dotted_names

# Each driver's way to mark a value. The first style that a query uses is the one.
NAMED = (r"%\((\w+)\)s", r"(?<![:\w]):([A-Za-z_]\w*)", r"\$([A-Za-z_]\w*)", r"@([A-Za-z_]\w*)")
POSITIONAL = (r"%s()", r"\$(\d+)", r"\?(\d*)")


@lru_cache(maxsize=64)
def single_select(query: str, remedy: str = "") -> str:
    """The query in brackets, where it can be nothing but one SELECT."""
    code = bare(query)
    if code.rstrip().endswith(";"):
        query, code = query[: code.rindex(";")], code[: code.rindex(";")]
    if (
        ";" in code
        or not balanced(code)
        or not re.match(r"(?i)[\s(]*(select|with|from|values)\b", code)
    ):
        raise Error(
            f"A query must be one SELECT statement, which {query!r} is not. {remedy}".strip()
        )
    return f"(\n{query.strip()}\n)"


def bare_names(query: str) -> set[str]:
    """The names in a query that have no table's name before them, in lower case."""
    return {first for first, *_ in dotted_names(bare(query, names=True))}


def with_values(query: str, values: Mapping[str, Any] | Sequence[Any], dialect: Dialect) -> str:
    """The query with its parameters written out as literals, so that it can be remembered."""
    by_name, code = isinstance(values, Mapping), bare(query)
    found = (list(re.finditer(style, code)) for style in (NAMED if by_name else POSITIONAL))
    marks = next(filter(None, found), [])
    given = dict(values.items() if isinstance(values, Mapping) else enumerate(values, 1))
    keys = [mark[1] if by_name else int(mark[1] or at) for at, mark in enumerate(marks, 1)]
    for key in keys:
        if key not in given:
            raise Error(f"The parameter {key!r} has no value, in: {query}")
    if len(given) > len(set(keys)) and not (by_name and marks):
        raise Error(f"There are more values than parameters, in: {query}")
    texts = around(query, marks)
    if marks and marks[0][0].startswith("%"):
        texts = [text.replace("%%", "%") for text in texts]
    literals = (_literal(given[key], dialect) for key in keys)
    return "".join(text + next(literals, "") for text in texts)


def _literal(value: Any, dialect: Dialect) -> str:
    if isinstance(value, list | tuple | set | dict):
        raise Error(f"A parameter takes one value, not {value!r}. Give each its own parameter.")
    return f" {dialect.literal(value)} "
