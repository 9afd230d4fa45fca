"""From a metric's file and its parameters to a formula."""

import re
from collections.abc import Mapping
from contextlib import closing

import duckdb
import jinja2

from sqlsim.engines.duck import DuckDB
from sqlsim.models.metric import metric_files, statements
from sqlsim.models.metric.metric_files import Metric
from sqlsim.models.metric.statements import Column
from sqlsim.models.parameters import count
from sqlsim.query import vocabulary
from sqlsim.query.expressions import WORD, substitute, with_directions, words
from sqlsim.query.formula import Formula, Step
from sqlsim.query.templates import metric_template
from sqlsim.query.vocabulary import KEYWORDS, Mistake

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
    stages = _stages(metric, context)
    if "pairs" not in stages:
        raise Mistake("A metric ends with 'SELECT ... AS score FROM pairs'.")
    *working, score = stages["pairs"]
    bounded = {"bounded": "bounded" in metric.traits}
    *adjustments, sort_key = _stages(metric_files.adjustments(), {**common, **bounded})["pairs"]
    columns = [*working, score._replace(name="metric_score"), *adjustments]
    sums: dict[str, str] = {}
    aggregates = {
        "sum": lambda term: _sum_named(term, sums),
        "avg": lambda term: f"({_sum_named(term, sums)} / n)",
        "count": lambda term: "n" if term == "*" else f"count({term})",
    }
    steps = [(column.name, column.sql(aggregates)) for column in columns]
    steps[len(working) :] = _chain(steps[len(working) :])
    mirrors = _add_mirrors(sums)
    value, overlap = stages.get("ratings", []), stages.get("overlap", [])
    noted = dict(zip(dict(steps), columns, strict=True), sort_key=sort_key)
    noted |= {n: each[-1] for n, each in (("value", value), ("pair_value", overlap)) if each}
    penalties = {s: context.get(f"{s}_penalty", usual) for s, usual in SURPRISE_PENALTIES.items()}
    formula = Formula(
        value=substitute(_inline(value) or "rating", vocabulary.aliases(str(context["of"]))),
        pair_value=_inline(overlap),
        sums=dict(sorted(sums.items(), key=lambda named: (len(named[0]), named[0]))),
        mirrors=mirrors,
        steps=tuple(steps),
        sort_key=sort_key.sql(),
        notes={name: column.note for name, column in noted.items() if column.note},
        penalties={s: p if isinstance(p, float) else str(p) for s, p in penalties.items()},
        shift_invariant="shift_invariant" in metric.traits,
        non_negative="non_negative" in metric.traits,
        custom=metric.custom,
        within=count("within", context.get("within", 1)) if "ordered" in metric.traits else None,
    )
    given = {**common, **context}
    formula.check(frozenset(name for name in given if given[name] == name))
    if metric.custom:
        _try_in_duckdb(formula)
    return formula


def _stages(metric: Metric, context: Mapping[str, object]) -> dict[str, list[Column]]:
    return statements.read(metric_template(metric.text).render(context), metric.custom)


def _inline(columns: list[Column]) -> str | None:
    """The last expression, with the earlier ones written out in it."""
    sql, written = None, dict[str, str]()
    for column in columns:
        sql = with_directions(substitute(column.sql(), written))
        written[column.name] = sql if WORD.fullmatch(sql) else f"({sql})"
    return sql


def _chain(steps: list[Step]) -> list[Step]:
    """Point each step's `score` at the step before, and give the last one that name."""
    names = [*(name for name, _ in steps[:-1]), "score"]
    links = zip(names, steps, ["score", *names], strict=False)
    return [(name, substitute(sql, {"score": before})) for name, (_, sql), before in links]


def _sum_named(term: str, sums: dict[str, str]) -> str:
    if term not in sums.values():
        sums[SUM_NAMES.get(term, f"sum_{len(sums) + 1}")] = term
    return next(name for name in sums if sums[name] == term)


def _add_mirrors(sums: dict[str, str]) -> dict[str, str]:
    mirrors = {}
    for name, term in list(sums.items()):
        swapped = term if term in SAME_BOTH_WAYS else substitute(term, {"x": "y", "y": "x"})
        mirrors[name] = _sum_named(swapped, sums)
        mirrors[mirrors[name]] = name
    return mirrors


def _try_in_duckdb(formula: Formula) -> None:
    """Catch bad syntax and wrong arguments now, rather than inside a long query."""
    parts = [("as value", formula.value), ("from overlap", formula.pair_value or "1")]
    parts += [(term, term) for term in formula.sums.values()]
    parts += [(f"as {name.removeprefix('metric_')}", sql) for name, sql in formula.steps]
    with closing(DuckDB.calculator()) as db, db.driver() as connection:
        for near, sql in parts:
            columns = ", ".join(f'0.5::DOUBLE AS "{n}"' for n in {"n", *words(sql)} - KEYWORDS)
            try:
                connection.execute(f"SELECT ({sql})::DOUBLE FROM (SELECT {columns}) LIMIT 0")
            except duckdb.Error as error:
                raise Mistake(f"{str(error).splitlines()[0]}, in: {sql}", near) from None


def _line_of(text: str, metric: Metric) -> str:
    """Where `text` is in the file, whose lines are not those of the SQL that it rendered."""
    pattern = r"\s+".join(map(re.escape, text.split())).replace(r"\.0", r"(?:\.0)?")
    pattern = r"\b" * text[:1].isalpha() + pattern + r"\b" * text[-1:].isalpha()
    code = re.sub("--.*", "", metric.text)
    found = re.search(pattern, code, re.IGNORECASE)
    return f", line {len(code[: found.start() + 1].splitlines())}" if text and found else ""
