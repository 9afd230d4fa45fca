"""What a loaded table's repeated pairs were before their latest time.

`load` merges repeats, and a split by time has to know that a pair began before the cut. So the
earlier states are kept beside the ratings, in a table that exists only if there are any.
"""

from sqlsim.engines.base import Database, Relation
from sqlsim.query.renderer import render
from sqlsim.source.dataset import Dataset

SUPERSEDED = "sqlsim_superseded"


def superseded_table(db: Database, schema: str | None) -> Relation | None:
    table = db.find(SUPERSEDED, schema)
    return table if table and table.ours else None


def valid_states(db: Database, table: Relation, ratings: str, kind: str) -> str:
    """A query in brackets."""
    names = {
        "superseded": db.qualified(table),
        "ratings": ratings,
        "has_returns": kind == "weights",
    }
    return f"({render('load.valid', db.dialect, **names)})"


def superseded(here: Dataset) -> Dataset | None:
    """The earlier states of a loaded table whose times are wanted."""
    db, schema, loaded = here.db, here.schema, here.schema.table
    if not (loaded and schema.unique and schema.carries_time and schema.time == "rated_at"):
        return None
    # Further along the search path there may be another's ratings, with states of their own.
    path = [loaded.schema] if loaded.schema else db.search_path()
    holder = next((each for each in path if db.find(loaded.name, each)), None)
    table = superseded_table(db, holder)
    states = table and valid_states(db, table, schema.relation, schema.kind)
    return here.having(relation=states, table=None) if states else None
