"""Write the log of source/events.py, inside the transaction that changes the ratings."""

from sqlsim.engines.base import MARK, Database
from sqlsim.query.renderer import render
from sqlsim.source.events import EVENTS, OF_FORMAT_4, log_in
from sqlsim.store import catalog
from sqlsim.store.catalog import RATINGS
from sqlsim.store.records import Entry

COLUMNS = ("user_id", "item_id", "rating", "rated_at")


def create_table(db: Database, name: str, kind: str, columns: dict[str, str]) -> None:
    """One that holds more of the ratings' own data."""
    listed = ", ".join(f"{column} {declared}" for column, declared in columns.items())
    db.rows(f"CREATE TABLE {name} /* {MARK} */ ({listed}){db.dialect.table_options}")
    db.mark("table", name)
    if "user_id" in columns and db.dialect.indexed:
        db.rows(f"CREATE INDEX {name}_by_pair ON {name} (user_id, item_id)")
    if (ratings := db.find(RATINGS)) and ratings.ours:
        db.share_readers(RATINGS, name)
    catalog.record(db, Entry(name, kind, {}))


def open_log(db: Database, kind: str) -> None:
    """Make it unless it is there, with the events of any that format 4 kept."""
    earlier = log_in(db, db.home())
    if earlier and earlier.name == EVENTS:
        return
    types = db.columns(db.dialect.quote(RATINGS))
    columns = {name: types[name] for name in COLUMNS} | {"merged_by": db.dialect.text_column()}
    create_table(db, EVENTS, "events", columns)
    if earlier:
        db.rows(f"INSERT INTO {EVENTS} {render('events.of_format_4', db.dialect, kind=kind)}")
        catalog.discard(db, OF_FORMAT_4)


def forget(db: Database, where: str) -> None:
    if log := log_in(db, db.home()):
        db.rows(f"DELETE FROM {log.name} WHERE {where}")
