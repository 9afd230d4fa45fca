"""The source of a database that `load` has filled."""

from sqlsim.engines.base import Database
from sqlsim.source.source import Source
from sqlsim.store import catalog
from sqlsim.store.catalog import RATINGS


def source_of(kind: str) -> Source:
    rating, weight = ("rating" if kind == each else None for each in ("ratings", "weights"))
    return Source(RATINGS, None, None, "user_id", "item_id", rating, weight, "rated_at")


def loaded_source(db: Database) -> Source | None:
    """The source, if `load` made this database's ratings."""
    entry, table = catalog.lookup(db, RATINGS), db.find(RATINGS)
    if not (entry and entry.kind == RATINGS and entry.details and table and table.ours):
        return None
    if entry.details.get("has_weights"):
        return source_of("weights")
    return source_of("ratings" if entry.details["has_ratings"] else "pairs")
