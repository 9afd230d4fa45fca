"""Render a step of sql/ as one statement, with the steps that it reads as CTEs before it.

A step is named `file.step`, or `step` if it is in one of the plan's files. `FROM _pairs` reads the
step `pairs`, unless the plan has a table for it. A step that only passes rows on disappears.
"""

import re
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from sqlsim.query.dialects import DUCKDB, Dialect
from sqlsim.query.plans import Plan
from sqlsim.query.scanning import QUOTED_OR_COMMENT
from sqlsim.query.templates import environment, templates

BIAS_ROUNDS = 10
LONG = 50_000  # characters of a query
PASS_THROUGH = re.compile(r"(?:--.*\n)*SELECT \* FROM (\w+|\"\w+\")")
# A line break between quotes is the user's text, which tidying must leave as it is.
LINE = re.compile(rf"(?:{QUOTED_OR_COMMENT}|\w+| +|.)+")
# The plans' fields that change from call to call. The steps only test them and print them, so a
# query is rendered once, with blanks for these.
BLANKS = frozenset(
    (
        *("seeds", "other", "among", "exclude", "limit", "requests"),
        *("user", "users", "basket", "browsed", "catalogue", "families", "boost", "shortlist"),
        *("item", "among_users", "exclude_users", "exclude_pairs"),
    )
)
BLANK = re.compile(f"\0({'|'.join(BLANKS)})\0")
AnyPlan = TypeVar("AnyPlan", bound=Plan)


def changed(plan: AnyPlan, **changes: object) -> AnyPlan:
    """`dataclasses.replace` would be a fifth of a short list's time."""
    twin = object.__new__(type(plan))
    vars(twin).update(vars(plan), **changes)
    return twin


def compose(step: str, dialect: Dialect, schema: Hashable, plan: Plan, **names: object) -> str:
    """`names` are for a step that needs more than its plan has."""
    if names:
        return _Query(dialect, {"source": schema, **names}, plan, step).statement()
    given = vars(plan)
    blanks: dict[str, Any] = {name: f"\0{name}\0" for name in BLANKS & given.keys() if given[name]}
    parts = list(_with_blanks(step, dialect, schema, changed(plan, **blanks)))
    parts[1::2] = (given[name] for name in parts[1::2])
    return _long_parts_once(parts, dialect)


def render(step: str, dialect: Dialect, **names: object) -> str:
    """A statement that reads no ratings. A file's name alone stands for its last statement."""
    step = step if "." in step else f"{step}.{step.rpartition('/')[2]}"
    return _Query(dialect, names, Plan(), step).statement()


def macro(name: str, *arguments: str) -> str:
    """An expression from macros.sql, so that the kernel and SQL share one definition."""
    return str(getattr(environment(DUCKDB).get_template("macros").module, name)(*arguments))


@lru_cache(maxsize=256)
def _with_blanks(step: str, dialect: Dialect, schema: Hashable, plan: Plan) -> tuple[str, ...]:
    return tuple(BLANK.split(_Query(dialect, {"source": schema}, plan, step).statement()))


def _long_parts_once(parts: list[str], dialect: Dialect) -> str:
    """A filter is read by several steps, and a long one is costly to parse and to run."""
    long = (each for each in parts[1::2] if len(each) > LONG and each.startswith("SELECT"))
    if not (names := {each: f"_given_{at}" for at, each in enumerate(long, 1)}):
        return "".join(parts)
    parts[1::2] = (f"SELECT * FROM {names[it]}" if it in names else it for it in parts[1::2])
    hint, rest = "MATERIALIZED " * dialect.materializes, "".join(parts)
    ctes = ",\n\n".join(f"{name} AS {hint}({query})" for query, name in names.items())
    return f"WITH {ctes}" + (f",\n\n{rest[5:]}" if rest.startswith("WITH ") else f"\n\n{rest}")


class Rendered(NamedTuple):
    comment: list[str]
    opening: str  # such as `_pairs AS (`
    body: list[str]


class _Scope(NamedTuple):
    """Some files, and what their steps may read."""

    files: tuple[str, ...]
    names: dict[str, Any]


class _Query:
    def __init__(self, dialect: Dialect, names: Mapping[str, object], plan: Plan, step: str):
        file, _, self._last = step.rpartition(".")
        self._dialect, self._names, self._plan = dialect, names, plan
        self._scopes = [self._scope(plan, *filter(None, [file]))]
        self._relations: dict[tuple[str, int | None], str] = {}
        self._ctes: list[str] = []

    def statement(self) -> str:
        if self._last in self._plan.tables:
            last = f"SELECT * FROM {self.ref(self._last)}"
        else:
            comment, _, body = self._rendered(self._last, self._turns(self._last)[0])
            last = "\n".join([*comment, *body])
        return "WITH " + ",\n\n".join(self._ctes) + f"\n\n{last}" if self._ctes else last

    def ref(self, step: str, turn: int | None = None) -> str:
        """The relation that holds a step. One that repeats is read at a turn, or at its last."""
        if given := self._plan.tables.get(step):
            if not given.startswith("("):
                return given
            turn, name = None, step
        else:
            turn, name = self._turns(step, turn)
        if (step, turn) not in self._relations:
            opening = f"_{step} AS {'NOT MATERIALIZED ' * self._dialect.materializes}("
            found = Rendered([], opening, [given[1:-1]]) if given else self._rendered(step, turn)
            self._relations[step, turn] = self._define(step, name, found)
        return self._relations[step, turn]

    def _turns(self, step: str, turn: int | None = None) -> tuple[int, str]:
        """A metric's working has a turn for each of its layers, and a bias for each round."""
        if step == "working":
            layers = self._find(step)[1]["formula"].layers
            turn = turn or len(layers)
            return turn, f"with_{layers[turn - 1][0][0]}"
        return (BIAS_ROUNDS, step) if turn in (None, BIAS_ROUNDS) else (turn, f"{step}_{turn}")

    def _define(self, step: str, name: str, found: Rendered) -> str:
        if earlier := PASS_THROUGH.fullmatch("\n".join(found.body)):
            return earlier[1]
        # The underscore keeps a CTE from hiding one of the user's tables.
        opening = found.opening.replace(f"_{step}", f"_{name}", 1)
        self._ctes.append("\n    ".join([opening, *found.comment, *found.body]) + "\n)")
        return f"_{name}"

    def _scope(self, plan: Plan, *first: str) -> _Scope:
        names = {name: getattr(plan, name) for name in dir(plan) if not name.startswith("_")}
        names |= {**self._names, "ref": self.ref}
        macros = environment(self._dialect).get_template("macros").make_module(dict(names))
        usable = {name: each for name, each in vars(macros).items() if callable(each)}
        return _Scope((*first, *plan.files), usable | names)

    def _find(self, step: str) -> tuple[list[str], dict[str, Any]]:
        for files, names in self._scopes:
            if found := [each for file in files for each in templates(file, step, self._dialect)]:
                return found, names
        inner = self._plan.inner(self.ref) if len(self._scopes) == 1 else None
        assert inner, f"No file of this plan has the step {step}."
        self._scopes.append(self._scope(inner))
        return self._find(step)

    def _rendered(self, step: str, turn: int | None) -> Rendered:
        found, names = self._find(step)
        names = names | {"turn": turn}

        def version(at: int) -> Rendered:
            """Its `default()` is the body of the version that it overrides."""
            more = {"default": lambda: "\n".join(version(at + 1).body)}
            return render_step(found[at], self._dialect, names | more)

        return version(0)


def render_step(template: str, dialect: Dialect, names: Mapping[str, object]) -> Rendered:
    text = environment(dialect).get_template(template).render(names)
    lines = [line for found in LINE.finditer(text) if (line := found[0].rstrip())]
    at = next(at for at, line in enumerate(lines) if line.startswith("_"))
    opening = lines[at] if dialect.materializes else re.sub("(NOT )?MATERIALIZED ", "", lines[at])
    return Rendered(lines[:at], opening, lines[at + 1 :])
