"""Each item's look-alikes, by its words. Words are read in this process, whatever the engine."""

from contextlib import closing
from dataclasses import replace
from typing import cast

import pyarrow as pa

from sqlsim.arrays import to_numpy
from sqlsim.engines.base import Database
from sqlsim.engines.duck import DuckDB
from sqlsim.models.learned.links import Links, joined
from sqlsim.models.metric.definition import define
from sqlsim.query.templates import ROOT
from sqlsim.routes.choosing import for_many
from sqlsim.routes.database import RouteName
from sqlsim.routes.sql import SqlRoute
from sqlsim.source.dataset import Dataset
from sqlsim.source.ids import Ids
from sqlsim.source.schema import Schema

LIKENESS = ROOT / "sql" / "likeness.sql"
LOOK_ALIKES = 100


def numbered(db: Database, pairs: str) -> Dataset:
    """Numbered pairs, as a source for any metric."""
    user, voter = Ids("user_number", kind="integer"), Ids("voter_number", kind="integer")
    relation = f"(SELECT user_number, voter_number FROM {pairs})"
    schema = Schema(relation, None, user, voter, "pairs", None, None, "mean", None)
    return Dataset(db, replace(schema, unique=True, clean=True))


def look_alikes(words: pa.Table, route: RouteName) -> Links:
    """From numbered pairs, whose users are words."""
    if not words:
        return joined()
    metric = define(LIKENESS, "items", "pairs", {})
    with closing(DuckDB.private()) as db:
        db.register("words", words)
        asked = None if route == "database" else route
        with for_many(numbered(db, "words"), "items", metric.formula, asked) as found:
            rows = cast(SqlRoute, found).scorer(metric).best(LOOK_ALIKES)
    if not rows:
        return joined()
    links = Links(*(to_numpy(rows[name]) for name in ("id", "neighbour_id", "score")))
    return links.where(links.scores > 0)
