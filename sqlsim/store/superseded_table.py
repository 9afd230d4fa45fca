"""Keep the superseded states (source/superseded.py) in step with the loaded ratings.

Every function here runs inside the transaction that changes the ratings.
"""

from collections.abc import Callable
from dataclasses import replace

from sqlsim.engines.base import MARK, Database
from sqlsim.query.renderer import render
from sqlsim.source.dataset import Dataset
from sqlsim.source.schema import Schema
from sqlsim.source.superseded import SUPERSEDED, superseded_table, valid_states
from sqlsim.store import catalog
from sqlsim.store.catalog import RATINGS
from sqlsim.store.records import Entry, records_of

KIND = "superseded"
INCOMING_PAIRS = "(user_id, item_id) IN (SELECT user_id, item_id FROM sqlsim_incoming)"


def columns_of_ratings(db: Database) -> str:
    types = db.columns(db.dialect.quote(RATINGS))
    return ", ".join(
        f"{name} {types[name]}" for name in ("user_id", "item_id", "rating", "rated_at")
    )


def create(db: Database) -> None:
    db.rows(f"CREATE TABLE {SUPERSEDED} /* {MARK} */ ({columns_of_ratings(db)})")
    db.mark("table", SUPERSEDED)
    if db.dialect.indexed:
        db.rows(f"CREATE INDEX {SUPERSEDED}_by_pair ON {SUPERSEDED} (user_id, item_id)")
    db.share_readers(RATINGS, SUPERSEDED)
    catalog.record(db, Entry(SUPERSEDED, KIND, {}))


def drop(db: Database) -> None:
    if table := superseded_table(db, db.home()):
        db.drop(table)
        if (records := records_of(db)).tables():
            records.forget(SUPERSEDED)


def forget(db: Database, where: str) -> None:
    if superseded_table(db, db.home()):
        db.rows(f"DELETE FROM {SUPERSEDED} WHERE {where}")


def combine(db: Database, schema: Schema, rule: str, fill: Callable[[str], None] | None) -> None:
    """Work out the states of the pairs in sqlsim_incoming, before those are merged in by `rule`.

    `schema` describes the new rows, and `fill` puts their own superseded states in a table.
    """
    table = superseded_table(db, db.home())
    sides = [("old", 1, RATINGS), ("new", 1, "sqlsim_incoming")]
    if table:
        sides.append(("old", 0, valid_states(db, table, RATINGS, schema.kind)))
    if fill:
        sides.append(("new", 0, "sqlsim_earlier"))
        db.rows(f"CREATE TEMPORARY TABLE sqlsim_earlier ({columns_of_ratings(db)})")
        fill("sqlsim_earlier")
    rows = render("load.combined", db.dialect, rule=rule, sides=sides)
    rule = rule if rule in ("sum", "max") else "latest"
    both = Dataset(db, replace(schema, relation=f"({rows})", duplicates=rule))
    db.rows(f"CREATE TEMPORARY TABLE sqlsim_states AS {both.sql('load.found')}")
    if schema.kind == "weights" and rule == "sum":
        states = both.sql("dated_states")
        db.rows(render("redate", db.dialect, states=states))
    if table:
        db.rows(f"DELETE FROM {SUPERSEDED} WHERE {INCOMING_PAIRS}")
    if db.rows("SELECT 1 FROM sqlsim_states LIMIT 1"):
        if not table:
            create(db)
        db.rows(f"INSERT INTO {SUPERSEDED} SELECT * FROM sqlsim_states")
    db.rows("DROP TABLE sqlsim_states")
    if fill:
        db.rows("DROP TABLE sqlsim_earlier")
