"""Compiled expressions mean what they mean in DuckDB, and nothing else compiles."""

import random
from dataclasses import replace

import pytest

from sqlsim import Error
from sqlsim.kernel import halved, syntax
from sqlsim.kernel.recipe import Recipe
from sqlsim.kernel.syntax import Unsupported
from sqlsim.models.metric.definition import define
from tests.kernel.oracle import assert_same, expected, ratings, search

PLAIN = define("cooccurrence", "items", "ratings", {}).formula
DATA = ratings(40, 12, 250, [0, 1, 2, -1.5, 2.5])
NUMBERS = [
    *("({} + {})", "({} - {})", "({} * {})", "({} / {})", "(- {})", "abs({})", "sqrt({})"),
    *("ln({})", "exp(least({}, 3))", "power({}, 2)", "sign({})", "floor({})", "ceil({})"),
    *("round({})", "least({}, {}, {})", "greatest({}, {})", "nullif({}, {})", "coalesce({}, {})"),
    *(
        "CASE WHEN {truth} THEN {} END",
        "CASE WHEN {truth} THEN {} WHEN {truth} THEN {} ELSE {} END",
    ),
]
TRUTHS = [
    *(f"({{}} {operator} {{}})" for operator in ("<", "<=", ">", ">=", "=", "<>")),
    *("({} BETWEEN {} AND {})", "({} IS NULL)", "({} IS NOT NULL)"),
    *("(NOT {truth})", "({truth} AND {truth})", "({truth} OR {truth})"),
]
LEAVES = [
    "n",
    "a",
    "b",
    "x_count",
    "y_total",
    "raters",
    "2.5e0",
    "nullif(n, 1)",
    "((n - 2) / (n - 2))",
]


def expression(draw, forms, depth):
    if depth <= 0 and forms is NUMBERS:
        return draw.choice(LEAVES)
    text = draw.choice(forms)
    while "{truth}" in text:
        text = text.replace("{truth}", expression(draw, TRUTHS, depth - 1), 1)
    return text.format(*(expression(draw, NUMBERS, depth - 1) for _ in range(3)))


@pytest.mark.parametrize(
    "form", [*NUMBERS, *(f"CASE {t} WHEN 0 = 0 THEN 1 WHEN 0 = 1 THEN 2 END" for t in TRUTHS)]
)
def test_each_operator_on_random_arguments(form):
    formula = replace(
        PLAIN,
        sums={"a": "x", "b": "y"},
        mirrors={"a": "b", "b": "a"},
        steps=(
            ("found", expression(random.Random(form), [form], 2)),
            ("score", "CASE WHEN found IS NULL THEN -7 WHEN found > 1e200 THEN -8 ELSE found END"),
        ),
    )
    assert_same(search(formula, DATA).top(None), expected(formula, DATA))


@pytest.mark.parametrize(
    "term",
    ["least(x, y) + 1", "x / y", "sqrt(x * y)", "CASE WHEN x > y THEN x END", "nullif(y, 2)"],
)
@pytest.mark.parametrize("tile_cost", [1e-9, 1e9])
def test_any_term(term, tile_cost, monkeypatch):
    monkeypatch.setattr(halved, "TILE_COST", tile_cost)
    swapped = term.translate(str.maketrans("xy", "yx"))
    formula = replace(
        PLAIN,
        sums={"a": term, "b": swapped},
        mirrors={"a": "b", "b": "a"},
        steps=(("score", "a + coalesce(b, 0.25) / 8"),),
    )
    wanted = expected(formula, DATA)
    assert len(wanted) > 100
    assert_same(search(formula, DATA).top(None), wanted)


@pytest.mark.parametrize(
    "score",
    [
        *("(SELECT 1)", "n; SELECT 2", "n, n", "n FROM t", "n WHERE false", "n +", "'1'", "t.n"),
        *("random()", "main.abs(n)", "round(n, 2)", "sum(n) OVER ()", "n::INTEGER", "x", "n % 2"),
    ],
)
def test_anything_else_is_left_to_sql(score):
    with pytest.raises(Unsupported, match="The kernel cannot compute"):
        Recipe.of(replace(PLAIN, steps=(("score", score),)))


@pytest.mark.parametrize(
    "value",
    [
        "rank() OVER (PARTITION BY id, neighbour_id ORDER BY value DESC)",
        "rank() OVER (PARTITION BY id ORDER BY value ASC)",
        "dense_rank() OVER (PARTITION BY id, neighbour_id ORDER BY value ASC)",
        "sum(value) OVER (PARTITION BY id, neighbour_id ORDER BY value ASC)",
        "count(nullif(value, 1)) OVER (PARTITION BY id, neighbour_id ORDER BY value ASC)",
        "nullif(value, 1)",
    ],
)
def test_other_values_of_an_overlap_are_left_to_sql(value):
    with pytest.raises(Unsupported):
        Recipe.of(replace(PLAIN, pair_value=value))


@pytest.mark.parametrize("key", ["function_name", "case_checks", "select_list", "COMPARE_EQUAL"])
def test_a_change_in_duckdbs_trees_is_an_error_and_no_quiet_slowdown(key, monkeypatch):
    loads = syntax.json.loads
    monkeypatch.setattr(syntax.json, "loads", lambda text: loads(text.replace(key, "renamed")))
    with pytest.raises(Error, match="this version of DuckDB") as raised:
        syntax.parse("CASE WHEN n = 1 THEN abs(n) END")
    assert not isinstance(raised.value, Unsupported)
