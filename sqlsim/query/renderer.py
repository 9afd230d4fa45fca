"""Render a file of sql/, with the stages that it reads as named CTEs before it.

In those files `FROM _pairs` reads stages/pairs.sql. A file under engines/<name>/ overrides the one
of the same path for that engine. A stage may begin with one of these:

    -- @inline          let filters reach into it, even where it is read twice
    -- @once            compute it once, even where it could be merged into its reader
    -- @columns a, b    name what a user's query gives
"""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from jinja2.bccache import Bucket
from jinja2.ext import Extension
from jinja2.sandbox import SandboxedEnvironment

from sqlsim import cache as disk
from sqlsim.query.dialects import Dialect, number
from sqlsim.query.expressions import substitute
from sqlsim.query.user_sql import QUOTED_OR_COMMENT

if TYPE_CHECKING:
    from sqlsim.query.plans import Plan
    from sqlsim.source.schema import Schema

_PACKAGE = Path(__file__).parent.parent
# A wheel holds sql/ and migrations/ inside the package, and a checkout holds them beside it.
ROOT = _PACKAGE if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent
SOURCE = disk.source_digest(Path(__file__).parent)

BIAS_ROUNDS = 10
LONG = 50_000  # characters of a query
STAGE = re.compile(r"(?<=FROM |JOIN )_([a-z_]+)")
NOT_PORTABLE = re.compile(r"\b(?:least|greatest|round)(?=\()|\bDOUBLE\b")
PASS_THROUGH = re.compile(r"(?:--.*\n)*SELECT \* FROM (\w+|\"\w+\")")
# A line break between quotes is the user's text, which tidying must leave as it is.
LINE = re.compile(rf"(?:{QUOTED_OR_COMMENT}|\w+| +|.)+")
# The plan's fields that change from call to call. The stages only test them and print them, so a
# query is rendered once, with blanks for these.
BLANKS = (
    *("seeds", "other", "among", "exclude", "limit", "requests", "users"),
    *("asker", "basket", "items_among", "items_exclude", "catalogue", "families"),
)
BLANK = re.compile(f"\0({'|'.join(BLANKS)})\0")


def compose(file: str, dialect: Dialect, schema: Schema, plan: Plan) -> str:
    """A query or a stage, such as queries/neighbours, as one statement."""
    given = vars(plan)
    blanks: dict[str, Any] = {name: f"\0{name}\0" for name in BLANKS if given[name]}
    parts = list(_with_blanks(file, dialect, schema, replace(plan, **blanks)))
    parts[1::2] = (given[name] for name in parts[1::2])
    return _long_parts_once(parts, dialect)


def _long_parts_once(parts: list[str], dialect: Dialect) -> str:
    """A filter is read by several stages, and a long one is costly to parse and to run."""
    long = (each for each in parts[1::2] if len(each) > LONG and each.startswith("SELECT"))
    if not (names := {each: f"_given_{at}" for at, each in enumerate(long, 1)}):
        return "".join(parts)
    parts[1::2] = (f"SELECT * FROM {names[it]}" if it in names else it for it in parts[1::2])
    hint, rest = dialect.hints.get("once", ""), "".join(parts)
    ctes = ",\n\n".join(f"{name} AS {hint}({query})" for query, name in names.items())
    return f"WITH {ctes}" + (f",\n\n{rest[5:]}" if rest.startswith("WITH ") else f"\n\n{rest}")


def render(file: str, dialect: Dialect, **values: object) -> str:
    """A statement that reads no stage."""
    return "\n".join(_lines(file, dialect, _with_macros(dialect, values)))


@lru_cache(maxsize=256)
def _with_blanks(file: str, dialect: Dialect, schema: Schema, plan: Plan) -> tuple[str, ...]:
    query = _Query(dialect, schema, plan)
    body = "\n".join(line for line in query.lines(file) if not line.startswith("-- @"))
    ctes = ",\n\n".join(query.ctes)
    return tuple(BLANK.split(f"WITH {ctes}\n\n{body}" if ctes else body))


class _Query:
    def __init__(self, dialect: Dialect, schema: Schema, plan: Plan) -> None:
        self._dialect, self._plan = dialect, plan
        self._relations: dict[tuple[str, int], str] = {}
        self.ctes: list[str] = []
        known = {name: getattr(plan, name) for name in dir(plan) if not name.startswith("_")}
        known |= {"source": schema, "reach": plan.reach(schema), "ref": self.ref}
        self._names = _with_macros(dialect, known)
        if plan.seeds_itself:
            by_items = plan.of == "items"
            self._names["seeds"] = (
                f"IN (SELECT id FROM {self.ref('owned')})" if by_items else plan.users
            )

    def lines(self, file: str, turn: int = BIAS_ROUNDS) -> list[str]:
        return _lines(file, self._dialect, self._names | {"turn": turn})

    def ref(self, stage: str, turn: int | None = None) -> str:
        """The relation that holds a stage. One that repeats is read at a turn, or at its last."""
        formula = self._plan.formula
        if formula and stage == "working":
            turn = turn or len(formula.layers)
            name = f"with_{formula.layers[turn - 1][0][0]}"
        else:
            name, turn = f"{stage}_{turn}" if turn else stage, turn or BIAS_ROUNDS
            name = name.removesuffix(f"_{BIAS_ROUNDS}")
        if (stage, turn) not in self._relations:
            self._relations[stage, turn] = self._define(stage, turn, name)
        return self._relations[stage, turn]

    def _define(self, stage: str, turn: int, name: str) -> str:
        if given := self._plan.tables.get(stage):
            if not given.startswith("("):
                return given
            lines = ["-- @inline", given[1:-1]]
        else:
            lines = self.lines(_stage_files().get(stage, f"stages/{stage}"), turn)
        directives = dict(line[4:].partition(" ")[::2] for line in lines if line.startswith("-- @"))
        lines = [line for line in lines if not line.startswith("-- @")]
        if earlier := PASS_THROUGH.fullmatch("\n".join(lines)):
            return earlier[1]  # a stage with nothing to do is the one before it
        columns = f" ({directives['columns']})" if "columns" in directives else ""
        hint = "".join(self._dialect.hints.get(each, "") for each in directives)
        body = "\n    ".join(lines)
        # The underscore keeps a CTE from hiding one of the user's tables.
        self.ctes.append(f"_{name}{columns} AS {hint}(\n    {body}\n)")
        return f"_{name}"


@cache
def _stage_files() -> dict[str, str]:
    """The stages that are in a folder of their own topic."""
    found = (ROOT / "sql" / "stages").glob("*/*.sql")
    return {file.stem: f"stages/{file.parent.name}/{file.stem}" for file in found}


def _with_macros(dialect: Dialect, names: Mapping[str, object]) -> dict[str, object]:
    macros = environment(dialect).get_template("macros.sql").make_module(dict(names))
    return {**names, **{name: each for name, each in vars(macros).items() if callable(each)}}


def _lines(file: str, dialect: Dialect, names: Mapping[str, object]) -> list[str]:
    text = environment(dialect).get_template(f"{file}.sql").render(names)
    return [line for found in LINE.finditer(text) if (line := found[0].rstrip())]


class _PlainSQL(Extension):
    """Lets a file name a stage as a table, and use the standard's types and functions."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        dialect: Any = self.environment.globals["dialect"]
        spelt = {**dialect.functions, "DOUBLE": dialect.double}
        source = NOT_PORTABLE.sub(lambda word: spelt.get(word[0], word[0]), source)
        return STAGE.sub(r'{{ ref("\1") }}', source)


class _Compiled(jinja2.BytecodeCache):
    """Compiling the templates anew would be a sixth of a short command."""

    def __init__(self, dialect: Dialect) -> None:
        self._edition = repr((SOURCE, jinja2.__version__, sys.version, dialect))

    def load_bytecode(self, bucket: Bucket) -> None:
        if code := disk.read(self._edition + bucket.key):
            bucket.bytecode_from_string(code)  # which checks that the file is as it was

    def dump_bytecode(self, bucket: Bucket) -> None:
        disk.write(self._edition + bucket.key, bucket.bytecode_to_string())


def _finalize(value: object) -> object:
    return number(value) if isinstance(value, float) else value


def _commas(text: str) -> str:
    *lines, last = (line for line in text.splitlines() if line.strip())
    return "".join(f"{line}{',' * (not line.startswith('--'))}\n" for line in lines) + last


@cache
def environment(dialect: Dialect) -> jinja2.Environment:
    folders = [ROOT / "sql" / "engines" / dialect.name, ROOT / "sql", ROOT]
    defaults = jinja2.PrefixLoader({"default": jinja2.FileSystemLoader(ROOT / "sql")})
    jinja = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.FileSystemLoader(folders), defaults]),
        extensions=[_PlainSQL],
        bytecode_cache=_Compiled(dialect),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # it takes longer to fold constants than to render them
        finalize=_finalize,
    )
    jinja.globals.update(dialect=dialect)
    jinja.filters.update(
        quote=dialect.quote,
        literal=dialect.literal,
        portable=partial(substitute, replacements=dialect.functions),
        substitute=substitute,
        commas=_commas,
    )
    return jinja


@cache
def metric_environment() -> jinja2.Environment:
    """For metric files, which users write too: a misspelt name is an error."""
    return SandboxedEnvironment(
        loader=jinja2.FileSystemLoader(ROOT / "sql"),
        undefined=jinja2.StrictUndefined,
        finalize=_finalize,
    )
