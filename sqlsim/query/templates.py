"""The files of sql/ as templates, one for each named step.

A file is written as the query that it prints:

    WITH
    -- What the step is for.
    _pairs AS (
        ...
    )
    SELECT ...

The last SELECT, or all of a file that has no steps, is a step with the file's own name. A file of
the same name under engines/<name>/ overrides steps for that engine, and `default()` there gives
the usual body.
"""

import re
import sys
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from textwrap import dedent
from typing import Any

import jinja2
from jinja2.bccache import Bucket
from jinja2.ext import Extension
from jinja2.sandbox import SandboxedEnvironment

from sqlsim import cache as disk
from sqlsim.query.dialects import Dialect, number
from sqlsim.query.expressions import substitute

_PACKAGE = Path(__file__).parent.parent
# A wheel holds sql/ and migrations/ inside the package, and a checkout holds them beside it.
ROOT = _PACKAGE if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent
SOURCE = disk.source_digest(Path(__file__).parent)

STEP = re.compile(r"(?m)^((?:--.*\n)*_(\w+).*\(\n)((?: .*\n|\n)*)\),?$")
READ = re.compile(r"(?<=FROM |JOIN )_([a-z_]+)")
NOT_PORTABLE = re.compile(r"\b(?:least|greatest|round)(?=\()|\bDOUBLE\b")


@cache
def steps(file: str) -> dict[str, str]:
    """The source of each: its comment, its first line, and its body without the indent."""
    path = (ROOT if file.startswith("migrations/") else ROOT / "sql") / f"{file}.sql"
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    matches = list(STEP.finditer(text))
    found = {each[2]: each[1] + dedent(each[3]) for each in matches}
    if last := text[matches[-1].end() if matches else 0 :].strip():
        found[path.stem] = f"_{path.stem} AS (\n{last}"
    return found


@cache
def templates(file: str, step: str, dialect: Dialect) -> tuple[str, ...]:
    """The names of a step's templates, the engine's own first. A file without it has none."""
    files = (f"engines/{dialect.name}/{file}", file)
    return tuple(f"{each}.{step}" for each in files if step in steps(each))


def _source(name: str) -> str:
    if name == "macros":
        return (ROOT / "sql" / "macros.sql").read_text(encoding="utf-8")
    file, _, step = name.rpartition(".")
    return steps(file)[step]


class _PlainSQL(Extension):
    """Lets a file name a step as a table, and use the standard's types and functions."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        dialect: Any = self.environment.globals["dialect"]
        spelt = {**dialect.functions, "DOUBLE": dialect.double}
        source = dialect.spelt(NOT_PORTABLE.sub(lambda word: spelt.get(word[0], word[0]), source))
        return READ.sub(r'{{ ref("\1") }}', source)


class _Compiled(jinja2.BytecodeCache):
    """Compiling the templates anew would be a sixth of a short command."""

    def __init__(self, dialect: Dialect | None) -> None:
        self._edition = repr((SOURCE, jinja2.__version__, sys.version, dialect))

    def load_bytecode(self, bucket: Bucket) -> None:
        if code := disk.read(self._edition + bucket.key):
            bucket.bytecode_from_string(code)  # which checks that the source is as it was

    def dump_bytecode(self, bucket: Bucket) -> None:
        disk.write(self._edition + bucket.key, bucket.bytecode_to_string())


def _finalize(value: object) -> object:
    return number(value) if isinstance(value, float) else value


def _portable(dialect: Dialect, expression: str) -> str:
    """A metric's. MySQL would keep four decimals of a quotient of whole numbers."""
    expression = dialect.spelt(substitute(expression, dialect.functions))
    return re.sub(r"/ *[\d.]+(?![\w.])", r"\g<0>e0", expression) if dialect.coerces else expression


def _commas(text: str) -> str:
    *lines, last = (line for line in text.splitlines() if line.strip())
    return "".join(f"{line}{',' * (not line.startswith('--'))}\n" for line in lines) + last


@cache
def environment(dialect: Dialect) -> jinja2.Environment:
    jinja = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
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
        portable=partial(_portable, dialect),
        substitute=substitute,
        commas=_commas,
    )
    return jinja


@cache
def metric_template(text: str) -> jinja2.Template:
    """For metric files, which users write too: a misspelt name is an error."""
    name = sha256(text.encode()).hexdigest()
    loaders = jinja2.DictLoader({name: text}), jinja2.FileSystemLoader(ROOT / "sql")
    jinja = SandboxedEnvironment(
        loader=jinja2.ChoiceLoader(loaders),
        bytecode_cache=_Compiled(None),  # which serves only what comes through a loader
        undefined=jinja2.StrictUndefined,
        finalize=_finalize,
    )
    return jinja.get_template(name)
