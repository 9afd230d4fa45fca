"""What every command shares: the layout of its help, and how it fails."""

import io
import os
import re
import shlex
import signal
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from inspect import cleandoc
from textwrap import dedent
from typing import Any

import click

from sqlsim import __version__
from sqlsim.errors import Advice, Error, Option, Part
from sqlsim.log import without_passwords

INTERRUPTED, PIPE_CLOSED = 130, 141  # 128 and the signal, as shells have them
RANGE = re.compile(r" +\[[\d<=]*x[<>]=\d+\]")  # click's note on a count
GROUPS = {
    "Find what is similar": "neighbours between explain compare matrix rules",
    "Recommend": "recommend again audience popular predict",
    "Measure, draw and export": "evaluate plot export",
    "Keep tables in a database": "load build refresh status inspect drop uninstall",
    "Work in SQL": "sql create-view create-macro migrations metrics",
    "Set up": "compile completion",
}


class Shared(click.Option):
    """An option of several commands. Its value goes to `ctx.meta[section]`, under its keyword."""

    def __init__(self, flags: Sequence[str], section: str, **settings: Any) -> None:
        self.section = section
        settings.setdefault("default", None)  # so that a flag that was not given stays out
        super().__init__(flags, expose_value=False, callback=self._keep, **settings)

    def _keep(self, ctx: click.Context, option: click.Parameter, value: Any) -> None:
        if value is not None and value != ():
            ctx.meta.setdefault(self.section, {})[option.name] = value


class Command(click.Command):
    """Its help shows the example that ends its docstring, and then its options in sections."""

    def __init__(self, *args: Any, help: str, **kwargs: Any) -> None:
        help, _, example = cleandoc(help).partition("\n\nExample:\n")
        super().__init__(*args, **kwargs)
        self.help, self.short_help = help, help.partition("\n")[0]  # wrapped, where click would cut
        self.example = dedent(example)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write("".join(f"  {line}\n" for line in self.example.splitlines()))
        sections = defaultdict(list)
        for option in self.get_params(ctx):
            if record := isinstance(option, click.Option) and option.get_help_record(ctx):
                title = option.section if isinstance(option, Shared) else "Options"
                sections[title].append(
                    (record[0].replace("INTEGER RANGE", "N"), RANGE.sub("", record[1]))
                )
        for title in sorted(sections, key=lambda title: title != "Options"):
            with formatter.section(title):
                formatter.write_dl(sections[title])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Error as error:
            raise click.ClickException(spelled(error.args)) from error


def spelled(parts: Iterable[Part]) -> str:
    """A message in the running command's terms."""
    texts = (part.in_shell if isinstance(part, Advice) else part for part in parts)
    return "".join(_flag(*text) if isinstance(text, Option) else text for text in texts)


def _flag(keyword: str, value: object) -> str:
    name = keyword.removesuffix("=").replace("_", "-")
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    flags = {flag for each in click.get_current_context().command.params for flag in each.opts}
    flag = next((each for each in (f"--{name}-column", f"-{name}") if each in flags), f"--{name}")
    return flag if value is ... else f"{flag} {shlex.quote(str(value))}"


class Commands(click.Group):
    command_class = Command
    group_class = type

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        groups = {"Commands": " ".join(self.commands)} if ctx.parent else GROUPS
        for title, names in groups.items():
            rows = [
                (it.ljust(width), self.commands[it].get_short_help_str(100)) for it in names.split()
            ]
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        if ctx.parent:
            return super().invoke(ctx)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        # A database driver may report Ctrl-C as an error of its own.
        interrupts: list[int] = []

        def interrupt(number: int, frame: object) -> None:
            interrupts.append(number)
            raise KeyboardInterrupt

        previous = signal.signal(signal.SIGINT, interrupt)
        ctx.call_on_close(lambda: signal.signal(signal.SIGINT, previous))
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
            ctx.exit(PIPE_CLOSED)
        except BaseException as error:
            if interrupts:
                ctx.exit(INTERRUPTED)
            if isinstance(error, click.ClickException):
                vars(error)["message"] = without_passwords(error.message)
            if isinstance(error, OSError | MemoryError):
                raise click.ClickException(str(error) or "Out of memory.") from error
            raise


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="sqlsim")
def main() -> None:
    """Similarity and recommendations for collaborative filtering, in your own database.

    A SOURCE is a ratings file, - for standard input, a SQLite or DuckDB file, or a database URL.
    `sqlsim COMMAND --help` gives a command's options and examples.

    \b
    Example:
      sqlsim recommend examples/movies/ratings.csv --labels examples/movies/movies.csv \\
          --basket "Toy Story (1995)"
    """
