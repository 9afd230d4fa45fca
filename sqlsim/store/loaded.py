"""The source of a database that `load` has filled."""

from dataclasses import replace

from sqlsim.engines.base import Database
from sqlsim.source.source import Attributes, Source
from sqlsim.store import catalog
from sqlsim.store.catalog import RATINGS

IF_EXISTS = ("error", "append", "replace")


def source_of(kind: str) -> Source:
    rating, weight = ("rating" if kind == each else None for each in ("ratings", "weights"))
    return Source(RATINGS, None, None, "user_id", "item_id", rating, weight, "rated_at")


def loaded_source(db: Database) -> Source | None:
    """The source, if `load` made this database's ratings."""
    entry, table = catalog.lookup(db, RATINGS), db.find(RATINGS)
    if not (entry and entry.kind == RATINGS and entry.details and table and table.ours):
        return None
    details, goal = entry.details, tuple(entry.details.get("goal", ()))
    kind = "ratings" if details["has_ratings"] else "pairs"
    source = source_of("weights" if details.get("has_weights") else kind)
    attributes = Attributes(details["attributes"]) if "attributes" in details else None
    return replace(source, event="kind" if goal else None, goal=goal, attributes=attributes)
