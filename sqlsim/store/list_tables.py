"""What is remembered of a table of every user's list."""

from __future__ import annotations

import uuid
from dataclasses import asdict, dataclass, field

from sqlsim.engines.base import Database
from sqlsim.errors import Advice, Error
from sqlsim.models.model import Model, model_from_json
from sqlsim.query.user_sql import single_select
from sqlsim.source.source import Source
from sqlsim.store import catalog, migrations
from sqlsim.store.records import Entry
from sqlsim.store.scope import Scope
from sqlsim.store.tables import damaged, source_from_json

KIND = "recommendations"


@dataclass(frozen=True)
class ListTable:
    name: str
    source: Source
    model: Model
    table: str | None  # the model's, unless it was live
    table_revision: str | None
    n: int
    among: str | None  # queries
    exclude: str | None
    repeats: bool
    liked: float | None
    route: str
    checksum: str  # of the ratings that it was computed from
    allowed: str  # the checksums of its filters
    rows: int
    scope: Scope | None = None  # which format 4 lacks
    built_at: str = field(default_factory=migrations.now)
    revision: str = field(default_factory=lambda: uuid.uuid4().hex)

    def entry(self) -> Entry:
        details = {key: each for key, each in vars(self).items() if key not in ("name", "n")}
        details |= {"source": asdict(self.source), "model": self.model.to_json()}
        details |= {"scope": self.scope and asdict(self.scope)}
        shown = {"metric": str(self.model), "of": self.model.of, "k": self.n}
        return Entry(self.name, KIND, details | shown)

    @classmethod
    def read(cls, db: Database, name: str) -> ListTable:
        entry = catalog.require(db, name, KIND)
        details = {key: each for key, each in entry.details.items() if key not in ("metric", "of")}
        if "rows" in details and "source" not in details:
            again = Advice("recommend_all", "sqlsim recommend --all")
            raise Error("These lists have no record of their source. Write them again with ", again)
        with damaged(name):
            for query in filter(None, (details["among"], details["exclude"])):
                single_select(query)
            details["source"] = source_from_json(details["source"])
            details["model"] = model_from_json(details["model"])
            details["scope"] = details.get("scope") and Scope(**details["scope"])
            return cls(entry.name, n=int(details.pop("k")), **details)
