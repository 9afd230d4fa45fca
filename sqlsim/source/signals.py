"""`event`, `goal` and `attributes` as the caller gives them, checked and made fit to remember."""

from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from sqlsim.engines.base import Database
from sqlsim.errors import Error, Option, unknown
from sqlsim.query.kinds import MOST_KINDS, among_kinds, each_kind, no_goal, spellings
from sqlsim.query.scanning import bare
from sqlsim.query.user_sql import single_select
from sqlsim.source.dataset import Dataset
from sqlsim.source.filters import LIKE_A_QUERY
from sqlsim.source.frameworks import adapter_of
from sqlsim.source.source import Attributes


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

    if not each_kind(goal):
        raise no_goal(kinds())
    return tuple(map(spelt, each_kind(goal)))


def attributes_of(given: Any, db: Database) -> Attributes:
    if adapter := adapter_of(given) or adapter_of(getattr(given, "__table__", None)):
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
