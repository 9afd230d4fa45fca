"""`event`, `goal` and `attributes` as the caller gives them, checked and made fit to remember."""

from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from os import PathLike
from pathlib import Path
from typing import Any

from sqlsim.engines.base import Database
from sqlsim.errors import Error, Option, unknown
from sqlsim.query.dialects import plain
from sqlsim.query.scanning import bare
from sqlsim.query.user_sql import single_select
from sqlsim.source.dataset import Dataset
from sqlsim.source.filters import LIKE_A_QUERY
from sqlsim.source.frameworks import adapter_of
from sqlsim.source.source import Attributes

MOST_KINDS = 50  # to name in an error


def goal_in(data: Dataset, goal: Any) -> tuple[str, ...]:
    """Each kind of the goal, spelt as the rows have it."""
    db, kind = data.db, data.schema.kind_sql(data.db.dialect)
    rows = f"{kind} FROM {data.schema.relation} AS source WHERE {kind}"

    def spelt(given: Any) -> str:
        for text in spellings(given):
            if db.rows(f"SELECT {rows} = {db.dialect.literal(text)} LIMIT 1"):
                return text
        return among_kinds(given, kinds())

    def kinds() -> list[str]:
        return [it for (it,) in db.rows(f"SELECT DISTINCT {rows} IS NOT NULL LIMIT {MOST_KINDS}")]

    is_one = isinstance(goal, str | bytes | Enum) or not isinstance(goal, Iterable)
    if goal is None or not (wanted := [goal] if is_one else list(goal)):
        counts = ", for the kinds of event that count as having an item."
        raise Error("Name the ", Option("goal"), counts, _listed(kinds()))
    return tuple(map(spelt, wanted))


def among_kinds(given: Any, kinds: list[str]) -> str:
    """With no rows there is nothing to check it against."""
    found = [text for text in spellings(given) if text in kinds or not kinds]
    if not found:
        raise Error("No row has the kind that ", Option("goal", given), " names.", _listed(kinds))
    return found[0]


def _listed(kinds: list[str]) -> str:
    return f" The kinds are: {', '.join(map(repr, sorted(kinds)))}." if kinds else ""


def spellings(kind: Any) -> list[str]:
    """What a kind may be when it is cast to text, the likeliest first."""
    if isinstance(kind, Enum):
        by_value = spellings(kind.value)
        return [*by_value, kind.name] if isinstance(kind, str | int) else [kind.name, *by_value]
    if isinstance(kind := plain(kind), bool):
        return [str(int(kind)), str(kind).lower(), str(kind)]
    is_whole = isinstance(kind, int | float) and float(kind).is_integer()
    return [str(int(kind)), f"{int(kind)}.0"] if is_whole else [str(kind)]


def attributes_of(given: Any, db: Database) -> Attributes:
    if adapter := adapter_of(given):
        return _query(adapter.described(given, db), db)
    if not isinstance(given, str | PathLike):
        from sqlsim.source.words import read_cells

        return Attributes(cells=read_cells(given))
    if isinstance(given, str) and LIKE_A_QUERY.match(bare(given, names=True)):
        return _query(given, db)
    path = Path(given).expanduser()
    if isinstance(given, str):
        with suppress(*[Error] * (path.is_file() or not given.isidentifier())):
            schema = None if "." in given else db.pool.schemas.get(None)
            return _query(f"SELECT * FROM {db.qualified(db.table(given, schema))}", db)
    if not path.is_file():
        raise unknown("table or file", str(given), map(str, Path(given).parent.glob("*.*")))
    return Attributes(file=str(path.absolute()))  # so that a refresh works from any folder


def _query(text: str, db: Database) -> Attributes:
    if len(db.columns(single_select(text))) < 2:
        raise Error(Option("attributes"), " needs the items' ids, and then what describes them.")
    return Attributes(query=text)
