"""Render a query from sql/, with the stages that it refers to as named CTEs before it."""

import re
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from sqlsim.query.dialects import Dialect, number
from sqlsim.query.expressions import substitute

_PACKAGE = Path(__file__).parent.parent
# A wheel holds sql/ and migrations/ inside the package, and a checkout holds them beside it.
ROOT = _PACKAGE if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent

BIAS_ROUNDS = 10
PASS_THROUGH = re.compile(r"SELECT \* FROM (\w+)")
# A line break between quotes is the user's text, which tidying must leave as it is.
LINE = re.compile(r"""(?:[^\n'"`/-]+|'[^']*'|"[^"]*"|`[^`]*`|--.*|/\*(?s:.*?)\*/|.)+""")


class Statement(str):
    """SQL text that knows its parameters' names, in the order of their positions."""

    parameters: tuple[str, ...] = ()


class Parameter:
    """A bound value in a template, alone or after an operator."""

    def __init__(self, name: str, operator: str = "") -> None:
        self.name, self.operator = name, operator


def opposite(axis: str) -> str:
    return "items" if axis == "users" else "users"


def render(
    template: str, dialect: Dialect, tables: Mapping[str, str] | None = None, **context: Any
) -> Statement:
    """Render sql/<template>.sql. `tables` names the stages that already exist as tables."""
    query = _Query(dialect, tables or {}, context)
    body, _ = query.render(template)
    ctes = ",\n\n".join(query.ctes)
    statement = Statement(f"WITH {ctes}\n\n{body}" if ctes else body)
    statement.parameters = tuple(query.parameters)
    return statement


def stage_name(stage: str, **arguments: object) -> str:
    """Words go before the stage and numbers after: item_biases_10."""
    before = [value for value in arguments.values() if isinstance(value, str)]
    after = [str(value) for value in arguments.values() if isinstance(value, int)]
    return "_".join([*before, stage, *after])


class _Query:
    def __init__(self, dialect: Dialect, tables: Mapping[str, str], context: dict[str, Any]):
        self.dialect = dialect
        self.relations = dict(tables)
        self.ctes: list[str] = []
        self.parameters: list[str] = []
        self.environment = environment(dialect)
        self.context = {name: self._bound(value) for name, value in context.items()}
        macros = self.environment.get_template("macros.sql").make_module(self.context)
        self.context |= {name: macro for name, macro in vars(macros).items() if callable(macro)}
        self.context["ref"] = self.ref

    def _bound(self, value: object) -> object:
        if not isinstance(value, Parameter):
            return value
        if value.name not in self.parameters:
            self.parameters.append(value.name)
        position = self.parameters.index(value.name) + 1
        mark = self.dialect.placeholder.format(name=value.name, position=position)
        return f"{value.operator} {mark}".lstrip()

    def render(self, template: str, **arguments: object) -> tuple[str, bool]:
        """A file's SQL, and whether it asks to be inlined."""
        file = self.environment.get_template(f"{template}.sql")
        module = file.make_module(self.context | arguments)
        lines = [line.rstrip() for line in LINE.findall(str(module)) if line.strip()]
        return "\n".join(lines), getattr(module, "inline", False)

    def ref(self, stage: str, **arguments: object) -> str:
        """The relation that holds a stage. A stage with nothing to do is the one before it."""
        name = stage_name(stage, **arguments)
        if name not in self.relations:
            body, inline = self.render(f"stages/{stage}", **arguments)
            if earlier := PASS_THROUGH.fullmatch(body):
                self.relations[name] = earlier[1]
            else:
                # The underscore keeps a CTE from hiding one of the user's tables.
                self.relations[name] = f"_{name}"
                hint = self.dialect.inline if inline else ""
                indented = "\n    ".join(LINE.findall(body))
                self.ctes.append(f"_{name} AS {hint}(\n    {indented}\n)")
        return self.relations[name]


def _finalize(value: object) -> object:
    return number(value) if isinstance(value, float) else value


def _commas(lines: str) -> str:
    return ",\n".join(line for line in lines.splitlines() if line.strip()) + "\n"


@cache
def environment(dialect: Dialect) -> jinja2.Environment:
    jinja = jinja2.Environment(
        loader=jinja2.FileSystemLoader([ROOT / "sql", ROOT]),
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # it takes longer to fold constants than to render them
        finalize=_finalize,
    )
    jinja.globals.update(dialect=dialect, opposite=opposite, BIAS_ROUNDS=BIAS_ROUNDS)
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
