"""Find metric files and read their headers."""

import os
import re
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Literal

from sqlsim.errors import Error, unknown
from sqlsim.models.parameters import Parameter
from sqlsim.query.templates import ROOT

FOLDER = ROOT / "sql" / "metrics"
ADJUSTMENTS = ROOT / "sql" / "adjustments.sql"
TRAITS = ("bounded", "needs_ratings", "non_negative", "ordered", "shift_invariant")

# What the data says of a pair: how good it was, how much there was of it, or only that it exists.
Kind = Literal["ratings", "weights", "pairs"]


@dataclass(frozen=True)
class Metric:
    path: Path
    text: str
    description: str
    undefined: str  # when a pair that overlaps still has no score
    parameters: dict[str, Parameter]
    traits: frozenset[str]

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def custom(self) -> bool:
        return self.path.parent != FOLDER and self.path != ADJUSTMENTS

    @property
    def label(self) -> str:
        """The text for which `find` gives this metric."""
        if not self.custom:
            return self.name
        return str(self.path) if _is_path(str(self.path)) else f"./{self.path}"

    def fits(self, kind: Kind) -> bool:
        return kind == "ratings" or "needs_ratings" not in self.traits


def find(metric: str | os.PathLike[str]) -> Metric:
    """One of ours by name, or the user's own by path."""
    if isinstance(metric, os.PathLike) or _is_path(str(metric)):
        path = Path(metric).expanduser()
        if not path.is_file():
            raise unknown("metric file", str(path), map(str, path.parent.glob("*.sql")))
        from sqlsim.engines.paths import is_database_file

        if is_database_file(path):  # opening it would drop this process's locks on it
            raise Error(f"{path} is a database, and a metric's file is SQL text.")
        return _read(path)
    if metric not in names():
        raise unknown("metric", metric, names())
    return _built_in(FOLDER / f"{metric}.sql")


def _is_path(text: str) -> bool:
    return text.lower().endswith(".sql") or "/" in text or os.sep in text


@cache
def names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in FOLDER.glob("*.sql")))


def catalogue() -> list[Metric]:
    return [find(name) for name in names()]


def adjustments() -> Metric:
    """The parameters that every metric takes are a file of the same form."""
    return _built_in(ADJUSTMENTS)


def _read(path: Path) -> Metric:
    # Only comments may hold other than ASCII, so a wrong encoding cannot change a score.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    header = takewhile(lambda line: line.startswith("--"), text.lstrip().splitlines())
    prose = " ".join(" ".join(line[2:] for line in header).split())
    description, *directives = re.split(r"(?:^| )@", prose)
    undefined, parameters, traits = "", [], set()
    try:
        for keyword, _, rest in (directive.partition(" ") for directive in directives):
            if keyword == "param":
                parameters.append(Parameter.parse(rest))
            elif keyword == "undefined":
                undefined = rest
            elif keyword in TRAITS:
                traits.add(keyword)
            else:
                raise unknown("directive", keyword, ("param", "undefined", *TRAITS))
    except Error as error:
        raise Error(f"{path}: ", *error.args) from None
    by_name = {parameter.name: parameter for parameter in parameters}
    return Metric(path, text, description, undefined, by_name, frozenset(traits))


_built_in = cache(_read)
