"""The events behind a loaded table.

`load` merges repeats, but learning and a split by time have to know when a pair began. So the
events of repeated pairs are logged beside the ratings, in a table that is made when first needed.
"""

from sqlsim.engines.base import Database, Relation
from sqlsim.source.dataset import Dataset

EVENTS = "sqlsim_events"
OF_FORMAT_4 = "sqlsim_superseded"  # whose rows are events that each replace the one before


def log_in(db: Database, schema: str | None) -> Relation | None:
    tables = (db.find(name, schema) for name in (EVENTS, OF_FORMAT_4))
    return next((each for each in tables if each and each.ours), None)


def log_of(data: Dataset) -> Relation | None:
    """That of a loaded table whose times are wanted."""
    db, schema, loaded = data.db, data.schema, data.schema.table
    if not (loaded and schema.unique and schema.carries_time and schema.time == "rated_at"):
        return None
    # Further along the search path there may be another's ratings, with a log of their own.
    path = [loaded.schema] if loaded.schema else db.search_path()
    return log_in(db, next((each for each in path if db.find(loaded.name, each)), None))


def logged(data: Dataset) -> Dataset | None:
    """That log, with the rule that merges it."""
    if not (log := log_of(data)):
        return None
    db, table = data.db, data.db.qualified(log)
    rules = db.rows(f"SELECT DISTINCT merged_by FROM {table}") if log.name == EVENTS else []
    rule = rules[0][0] if len(rules) == 1 else "latest"  # or else each event stands for itself
    return data.having(relation=table, table=None, unique=False, duplicates=rule)
