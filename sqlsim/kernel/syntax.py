"""Scalar SQL as small trees, taken from DuckDB's own parse of it.

Formulas are also read back from databases, so only the nodes listed here get any further.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any, NamedTuple, TypeAlias

from sqlsim.engines.duck import DuckDB
from sqlsim.errors import Error


class Unsupported(Error):
    """A formula that is more than scalar arithmetic, and so must run as SQL."""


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
SYNONYMS = {"pow": "power", "**": "power", "ceiling": "ceil"}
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


def parse(expressions: Iterable[str]) -> list[Tree]:
    """The tree of each expression. Nothing is bound or run."""
    with closing(DuckDB.calculator()) as parser:
        parses = parser.value(
            "SELECT [json_serialize_sql('SELECT ' || sql) FOR sql IN $sql::VARCHAR[]]",
            {"sql": list(expressions)},
        )
    return [_tree(_only_expression(json.loads(parsed))) for parsed in parses]


def names(tree: Tree) -> set[str]:
    """The names that `tree` reads."""
    return {node for node in walk(tree) if isinstance(node, str)}


def may_be_null(tree: Tree) -> bool:
    """Whether `tree` could be NULL although none of its names is."""
    return any(n is None or (isinstance(n, Call) and n.operator == "nullif") for n in walk(tree))


def walk(tree: Tree) -> Iterator[Tree]:
    """Every node of `tree`."""
    yield tree
    if isinstance(tree, Call):
        for argument in tree.arguments:
            yield from walk(argument)


def _only_expression(parsed: dict[str, Any]) -> Any:
    match parsed.get("statements"):
        case [
            {
                "node": {
                    "select_list": [expression],
                    "from_table": {"type": "EMPTY"},
                    "where_clause": None,
                    "having": None,
                    "qualify": None,
                    "modifiers": [],
                }
            }
        ]:
            return expression
    raise unsupported("anything but a single expression")


def _tree(node: dict[str, Any]) -> Tree:
    match node:
        case {"class": "COLUMN_REF", "column_names": [str(name)]}:
            return name.lower()
        case {"class": "CONSTANT", "literal": {"kind": "INTEGER" | "NUMERIC", "text": text}}:
            return float(text)
        case {"class": "CONSTANT", "literal": {"kind": "BOOLEAN", "text": text}}:
            return float(text == "true")
        case {"class": "CONSTANT", "literal": {"kind": "NULL_LITERAL"}}:
            return None
        case {"class": "CAST", "type_expr": {"type_name": name}} if name.lower() == "double":
            return _tree(node["child"])
        case {"class": "CASE"}:
            tree = _tree(node["else_expr"])
            for check in reversed(node["case_checks"]):
                tree = Call("if", (_tree(check["when_expr"]), _tree(check["then_expr"]), tree))
            return tree
        case {"class": "FUNCTION", "qualified_name": {"path": [name]}, "filter": None}:
            function = SYNONYMS.get(name.lower(), name.lower())
            if len(node["arguments"]) not in FUNCTIONS.get(function, ()):
                raise unsupported(f"this use of {name}")
            return Call(function, tuple(_tree(each["expression"]) for each in node["arguments"]))
        case {"type": kind} if kind in OPERATORS:
            operands = node.get("children") or [node[key] for key in OPERANDS if key in node]
            return Call(OPERATORS[kind], tuple(map(_tree, operands)))
    raise unsupported(f"a {node['type']} expression")


def unsupported(what: str) -> Unsupported:
    """The error for a formula that holds `what`."""
    return Unsupported(f'The kernel cannot compute {what}. Use route="sql" for this metric.')
