"""From a metric's file and its parameters to a formula."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from textwrap import dedent

import duckdb
import jinja2

from sqlsim.models import metric_files, vocabulary
from sqlsim.models.formula import Formula, Step
from sqlsim.models.metric_files import Metric
from sqlsim.models.vocabulary import KEYWORDS, Mistake
from sqlsim.query import expressions
from sqlsim.query.expressions import WORD, enclosed, replace_calls, split, substitute
from sqlsim.query.renderer import metric_environment

STATEMENT = re.compile(r"\s*select\b(.*)\bfrom\s+(\w+)\s*", re.DOTALL)
COLUMN = re.compile(r"(.*)\bas\s+([a-z_]\w*)\s*", re.DOTALL)
WHOLE_NUMBER = re.compile(r"(?<![\w.])(?<!\de[+-])\d+(?![\w.])")
LAST_COLUMN = {"ratings": "value", "overlap": "value", "pairs": "score"}

SURPRISE_PENALTIES = {"item": 10.0, "user": 15.0}
SUM_NAMES = {
    "x": "sum_x",
    "y": "sum_y",
    "x * x": "sum_xx",
    "y * y": "sum_yy",
    "x * y": "sum_xy",
    "(x - y) * (x - y)": "sum_squared_difference",
    "abs(x - y)": "sum_absolute_difference",
}
SAME_BOTH_WAYS = {"x * y", "(x - y) * (x - y)", "abs(x - y)", "least(x, y)", "greatest(x, y)"}


def parse(metric: Metric, context: Mapping[str, object], common: Mapping[str, object]) -> Formula:
    """`context` is what the metric's file may refer to, and `common` is the adjustments'."""
    try:
        return _parse(metric, context, common)
    except jinja2.TemplateSyntaxError as error:
        raise Mistake(f"{metric.path}, line {error.lineno}: {error.message}") from None
    except jinja2.TemplateError as error:
        raise Mistake(f"{metric.path}: {error}. Declare it with '-- @param'.") from None
    except (ArithmeticError, TypeError) as error:  # in the file's own {{ }}
        raise Mistake(f"{metric.path}: {error}.") from None
    except Mistake as mistake:
        raise Mistake(f"{metric.path}{_line_of(mistake.near, metric)}: {mistake}") from None


def _parse(metric: Metric, context: Mapping[str, object], common: Mapping[str, object]) -> Formula:
    statements = _statements(metric.text, context, metric.custom)
    if "pairs" not in statements:
        raise Mistake("A metric ends with 'SELECT ... AS score FROM pairs'.")
    *working, (_, score) = statements["pairs"]
    bounded = {"bounded": "bounded" in metric.traits}
    *adjustments, (_, sort_key) = _statements(
        metric_files.adjustments().text, {**common, **bounded}
    )["pairs"]
    sums: dict[str, str] = {}
    steps = [
        (name, _name_sums(expression, sums))
        for name, expression in (*working, *_chain([("metric_score", score), *adjustments]))
    ]
    mirrors = _add_mirrors(sums)
    sums = dict(sorted(sums.items(), key=lambda named: (len(named[0]), named[0])))
    value = _inline(statements.get("ratings", [("value", "rating")]))
    formula = Formula(
        value=substitute(value, vocabulary.aliases(str(context["of"]))),
        pair_value=_inline(statements["overlap"]) if "overlap" in statements else None,
        sums=sums,
        mirrors=mirrors,
        steps=tuple(steps),
        sort_key=sort_key,
        penalties={
            side: _number_or_name(context.get(f"{side}_penalty", default))
            for side, default in SURPRISE_PENALTIES.items()
        },
        shift_invariant="shift_invariant" in metric.traits,
        non_negative="non_negative" in metric.traits,
        custom=metric.custom,
    )
    given = {**common, **context}
    formula.check(frozenset(name for name in given if given[name] == name))
    if metric.custom:
        _try_in_duckdb(formula)
    return formula


def _number_or_name(value: object) -> float | str:
    return value if isinstance(value, float) else str(value)


@cache
def _template(text: str) -> jinja2.Template:
    return metric_environment().from_string(text)


def _statements(
    text: str, context: Mapping[str, object], custom: bool = False
) -> dict[str, list[Step]]:
    """The named expressions of each `SELECT ... FROM <stage>`, by stage."""
    return _split(_template(text).render(context), custom)


@lru_cache(maxsize=256)
def _split(rendered: str, custom: bool) -> dict[str, list[Step]]:
    sql = expressions.COMMENT.sub("", rendered).lower()
    sql = substitute(sql, {keyword.lower(): keyword for keyword in KEYWORDS})
    if custom:
        sql = WHOLE_NUMBER.sub(r"\g<0>.0", sql)  # some engines would divide these as integers
    if not expressions.balanced(sql):
        raise Mistake("Its brackets do not match.")
    statements: dict[str, list[Step]] = {}
    for statement in split(sql, ";"):
        parts = STATEMENT.fullmatch(statement)
        if not parts or parts[2] not in LAST_COLUMN or parts[2] in statements:
            raise Mistake(
                "Each statement is 'SELECT ... FROM <stage>;', once for each of ratings, overlap"
                f" and pairs. This one is not: {' '.join(statement.split())}"
            )
        columns = [_column(column) for column in split(parts[1], ",")]
        names = [name for name, _ in columns]
        if names[-1:] != [LAST_COLUMN[parts[2]]]:
            raise Mistake(f"The last column from {parts[2]} must be 'AS {LAST_COLUMN[parts[2]]}'.")
        for name in names[:-1]:
            taken = name in vocabulary.TAKEN or name.startswith(("sum_", "after_"))
            if custom and (taken or names.count(name) > 1):
                raise Mistake(f"The name {name!r} is taken. Choose another.", f"as {name}")
        statements[parts[2]] = columns
    return statements


def _column(text: str) -> Step:
    column = COLUMN.fullmatch(text)
    if not column:
        raise Mistake(f"Name this column with AS: {text.strip()}", text.strip())
    lines = (line.rstrip() for line in column[1].splitlines())
    return column[2], dedent("\n".join(filter(None, lines))).strip()


def _inline(steps: list[Step]) -> str:
    """The last expression, with the earlier ones written out in it."""
    written: dict[str, str] = {}
    for name, expression in steps[:-1]:
        written[name] = enclosed(substitute(expression, written))
    return substitute(steps[-1][1], written)


def _chain(steps: list[Step]) -> list[Step]:
    """Point each step's `score` at the step before, and give the last one that name."""
    earlier = ["score", *(name for name, _ in steps[:-1])]
    return [
        (name, substitute(expression, {"score": before}))
        for name, (_, expression), before in zip(
            [*earlier[1:], "score"], steps, earlier, strict=True
        )
    ]


def _sum_named(term: str, sums: dict[str, str]) -> str:
    if term not in sums.values():
        sums[SUM_NAMES.get(term, f"sum_{len(sums) + 1}")] = term
    return next(name for name in sums if sums[name] == term)


def _name_sums(expression: str, sums: dict[str, str]) -> str:
    """Move the expression's aggregates into `sums`, and leave their names."""
    expression = re.sub(r"\bcount\s*\(\s*\*\s*\)", "n", expression)
    expression = replace_calls(expression, "avg", lambda term: f"(sum({term}) / n)")
    return replace_calls(expression, "sum", lambda term: _sum_named(term, sums))


def _add_mirrors(sums: dict[str, str]) -> dict[str, str]:
    mirrors = {}
    for name, term in list(sums.items()):
        swapped = term if term in SAME_BOTH_WAYS else substitute(term, {"x": "y", "y": "x"})
        mirrors[name] = _sum_named(swapped, sums)
        mirrors[mirrors[name]] = name
    return mirrors


def _try_in_duckdb(formula: Formula) -> None:
    """Catch bad syntax and wrong arguments now, rather than inside a long query."""
    steps = (expression for _, expression in formula.steps)
    with duckdb.connect() as connection:
        for expression in (
            formula.value,
            formula.pair_value or "1",
            *formula.sums.values(),
            *steps,
        ):
            names = set(expressions.words(expression)) - KEYWORDS | {"n"}
            columns = ", ".join(f'0.5::DOUBLE AS "{name}"' for name in names)
            try:
                connection.execute(f"SELECT ({expression})::DOUBLE FROM (SELECT {columns}) LIMIT 0")
            except duckdb.Error as error:
                cause = str(error).splitlines()[0]
                start = WORD.search(expression)
                raise Mistake(f"{cause}, in: {expression}", start[0] if start else "") from None


def _line_of(text: str, metric: Metric) -> str:
    pattern = re.compile(
        rf"(?<!\w){re.escape(text)}(?!\w)" if text[:1].isalpha() else re.escape(text)
    )
    for number, line in enumerate(metric.text.lower().splitlines(), 1):
        if text and pattern.search(line.partition("--")[0]):
            return f", line {number}"
    return ""
