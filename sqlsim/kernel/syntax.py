"""Scalar SQL as small trees, taken from DuckDB's own parse of it.

Formulas are also read back from databases, so only the nodes listed here get any further.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from sqlsim.engines.duck import DuckDB
from sqlsim.errors import Error, Option


class Unsupported(Error):
    """Why a formula has to run as SQL."""


class Call(NamedTuple):
    """An operator or a function, with its arguments."""

    operator: str
    arguments: tuple["Tree", ...]


Tree: TypeAlias = Call | str | float | None  # a string is a name; None is NULL

FUNCTIONS = {  # and how many arguments each may take
    **dict.fromkeys(["abs", "ceil", "exp", "floor", "ln", "round", "sign", "sqrt"], (1,)),
    **dict.fromkeys(["+", "*", "/", "nullif", "power"], (2,)),
    **dict.fromkeys(["greatest", "least"], tuple(range(1, 100))),
    "-": (1, 2),
}
OPERATORS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_BETWEEN": "between",
    "CONJUNCTION_AND": "and",
    "CONJUNCTION_OR": "or",
    "OPERATOR_NOT": "not",
    "OPERATOR_IS_NULL": "is null",
    "OPERATOR_IS_NOT_NULL": "is not null",
    "OPERATOR_COALESCE": "coalesce",
}
OPERANDS = ("left", "right", "input", "lower", "upper")
BY_VALUE = ["id", "neighbour_id", "value", "ASCENDING"]  # the one window that the kernel knows
NUMBER = re.compile(r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?![\w.])", re.IGNORECASE)
EVERY_NODE = """CASE WHEN a = 1 AND a <> 1 OR a < 1 OR a <= 1 OR a > 1 OR a >= 1 OR a IS NULL
    OR NOT (a IS NOT NULL AND a BETWEEN 1 AND 2) THEN coalesce(-a * abs(a), NULL)
    ELSE count(*) OVER (PARTITION BY id, neighbour_id ORDER BY value ASC) END"""


@lru_cache(maxsize=256)
def parse(*expressions: str) -> list[Tree]:
    """The tree of each expression. Nothing is bound or run."""
    try:
        return _parse(expressions)
    except Unsupported:
        try:
            _parse([EVERY_NODE])
        except Unsupported:  # so the fault is not the formula's, and must not pass unseen
            raise Error(
                "The kernel cannot read the syntax trees of this version of DuckDB."
                " Upgrade sqlsim, or set ",
                Option("route", "sql"),
                ".",
            ) from None
        raise


@lru_cache(maxsize=1024)
def names(tree: Tree) -> frozenset[str]:
    """The names that `tree` reads."""
    return frozenset(node for node in walk(tree) if isinstance(node, str))


def may_be_null(tree: Tree) -> bool:
    """Whether `tree` could be NULL although none of its names is."""
    return any(n is None or (isinstance(n, Call) and n.operator == "nullif") for n in walk(tree))


def walk(tree: Tree) -> Iterator[Tree]:
    """Every node of `tree`."""
    yield tree
    if isinstance(tree, Call):
        for argument in tree.arguments:
            yield from walk(argument)


def unsupported(what: str) -> Unsupported:
    """The error for a formula that holds `what`."""
    return Unsupported(f"The kernel cannot compute {what}.")


def _parse(expressions: Sequence[str]) -> list[Tree]:
    # Each version of DuckDB holds numbers in its own way, so they go in as quoted names.
    listed = ", ".join("(" + NUMBER.sub(r'"\g<0>"', sql) + ")" for sql in expressions)
    with closing(DuckDB.calculator()) as parser:
        statement = parser.dialect.literal(f"SELECT {listed}")
        parsed = json.loads(parser.value(f"SELECT json_serialize_sql({statement})"))
    match parsed:
        case {"statements": [{"node": {"select_list": nodes}}]} if len(nodes) == len(expressions):
            return list(map(_tree, nodes))
    raise unsupported("anything but arithmetic")


def _tree(node: dict[str, Any]) -> Tree:
    match node:
        case {"class": "COLUMN_REF", "column_names": [str(name)]}:
            return float(name) if NUMBER.fullmatch(name) else name.lower()
        case {"literal": {"kind": "NULL_LITERAL"}} | {"value": {"is_null": True}}:  # 2.x | 1.x
            return None
        case {"class": "CASE", "case_checks": checks, "else_expr": otherwise}:
            tree = _tree(otherwise)
            for check in reversed(checks):
                tree = Call("if", (_tree(check["when_expr"]), _tree(check["then_expr"]), tree))
            return tree
        case {"class": "FUNCTION", "function_name": name, "schema": "", "filter": None}:
            given = node.get("children") or [a["expression"] for a in node.get("arguments", ())]
            function = "power" if name == "**" else name.lower()
            if len(given) not in FUNCTIONS.get(function, ()):
                raise unsupported(f"this use of {name}")
            return Call(function, tuple(map(_tree, given)))
        case {"class": "WINDOW", "function_name": name, "partitions": keys, "orders": [order]}:
            over = [*map(_tree, keys), _tree(order["expression"]), order["type"]]
            if over == BY_VALUE and not (node.get("children") or node.get("arguments")):
                return f"{name.removesuffix('_star')}()"
        case {"type": kind} if kind in OPERATORS:
            operands = node.get("children") or [node[key] for key in OPERANDS if key in node]
            if operands:
                return Call(OPERATORS[kind], tuple(map(_tree, operands)))
    raise unsupported(f"a {str(node.get('class')).lower()} expression")
