"""What is remembered of a stored table: one of a model's links, or one of every user's list."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, Self

from sqlsim.engines.base import Database
from sqlsim.errors import Advice, Error
from sqlsim.models.model import Model, model_from_json
from sqlsim.query.user_sql import single_select
from sqlsim.source.ids import Ids
from sqlsim.source.schema import Schema, describe
from sqlsim.source.source import Source
from sqlsim.store import catalog, privileges
from sqlsim.store.records import Entry
from sqlsim.store.scope import Scope

KIND = "neighbours"


@dataclass(frozen=True, kw_only=True)
class Built:
    """What any stored table was made of, and what was written."""

    kind: ClassVar[str]
    name: str
    source: Source
    model: Model
    k: int  # the most rows that one id has
    liked: float | None = None  # the lowest rating that counts as liking
    # The rest is filled in as it is built.
    route: str = ""
    inputs: dict[str, str] = field(default_factory=dict)  # a checksum of each thing that it read
    rows: int = 0
    companions: dict[str, str] = field(default_factory=dict)  # names by kind, from format 4
    companion_rows: dict[str, int] = field(default_factory=dict)  # by kind, from format 5
    scope: Scope | None = None  # from format 5
    built_at: str = ""
    revision: str = ""

    def entry(self) -> Entry:
        details = {k: v for k, v in vars(self).items() if k not in ("name", "source", "model")}
        details |= {"spec": asdict(self.source), "definition": self.model.to_json()}
        return Entry(self.name, self.kind, details | {"scope": self.scope and asdict(self.scope)})

    @classmethod
    def read(cls, db: Database, name: str) -> Self:
        return cls.of(db, catalog.require(db, name, cls.kind))

    @classmethod
    def of(cls, db: Database, entry: Entry) -> Self:
        if is_of_unknown_source(entry):
            again = Advice("recommend_all", "sqlsim recommend --all")
            raise Error("These lists have no record of their source. Write them again with ", again)
        try:
            fields = _in_todays_format(entry.details)
            fields["source"] = Source.from_json(fields.pop("spec"))
            fields["model"] = model_from_json(fields.pop("definition"))
            fields["k"] = int(fields["k"])
            fields["liked"] = fields["liked"] and float(fields["liked"])
            fields["scope"] = fields.get("scope") and Scope(**fields["scope"])
            if "schema" in fields:
                fields["schema"] = Schema.from_json(fields["schema"], fields["source"], db)
            elif "ids" in fields:  # format 3 knows only the ids that the table holds
                ids: dict[str, Any] = {fields["model"].of[:-1]: Ids.from_json(fields.pop("ids"))}
                fields["schema"] = replace(describe(fields["source"], db.dialect), **ids)
            return cls(name=entry.name, **fields)
        except (AttributeError, Error, KeyError, TypeError, ValueError) as error:
            damage = f"The record of {entry.name!r} is damaged ({error}). Build it again."
            raise Error(damage) from None


@dataclass(frozen=True, kw_only=True)
class StoredTable(Built):
    kind = KIND
    schema: Schema  # the source's, so that serving asks the catalog nothing
    asked_route: str | None  # None lets the cost decide

    @property
    def ids(self) -> Ids:
        return self.schema.ids(self.model.of)

    def tables(self, db: Database, standalone: bool = False) -> dict[str, str]:
        """The relations that hold its stages. Here an older format is made to look like today's.

        Python knows the settings from the record. SQL that stands alone has to read them, and
        cannot count on the search path.
        """

        def relation(name: str) -> str:
            return db.pinned(db.table(name)) if standalone else db.dialect.quote(name)

        items, settings = map(self.companions.get, (catalog.ITEMS, catalog.SETTINGS))
        held = {"neighbours": relation(self.name)}
        if items:
            found = relation(items)
            if self.model.voting.fills and not settings:  # format 4 has the rise in its links
                found = f"(SELECT *, 1 AS rise FROM {found})"
            if privileges.has_policies(db):
                of, schema = self.model.of, self.schema
                found = privileges.readable_items(found, held["neighbours"], of, schema)
            held["items"] = found
        if settings and standalone:  # the limit tells a planner that there is one row
            held["settings"] = f"(SELECT * FROM {relation(settings)} LIMIT 1)"
        if (links := self.companions.get(catalog.LINKS)) and standalone:
            held["signals"] = relation(self.companions[catalog.SIGNALS])
        return held | ({"further": relation(links)} if links else {})

    def reads_as(self, other: StoredTable) -> bool:
        """Whether a query made for the one suits the other's rows."""
        meant = ("source", "model", "k", "schema", "companions", "liked")
        return all(getattr(self, name) == getattr(other, name) for name in meant)

    def entry(self) -> Entry:
        entry = super().entry()
        return replace(entry, details=entry.details | {"schema": self.schema.to_json()})


@dataclass(frozen=True, kw_only=True)
class ListTable(Built):
    kind = "recommendations"
    table: str | None  # the model's, unless it was live
    among: str | None  # queries
    exclude: str | None
    repeats: bool
    users: str | None = None  # more queries, from format 5
    one_per: str | None = None
    boost: str | None = None
    exclude_pairs: str | None = None

    @property
    def queries(self) -> dict[str, str | None]:
        """Under the names of the options that gave them."""
        names = ("among", "exclude", "users", "one_per", "boost", "exclude_pairs")
        return {name: getattr(self, name) for name in names}

    def __post_init__(self) -> None:
        for query in filter(None, self.queries.values()):
            single_select(query)


KINDS: dict[str, type[Built]] = {each.kind: each for each in (StoredTable, ListTable)}


def is_of_unknown_source(entry: Entry) -> bool:
    """Format 3 kept only a description of its tables of lists."""
    described = entry.kind == ListTable.kind and "rows" in entry.details
    return described and not entry.details.keys() & {"spec", "source"}


def _in_todays_format(details: dict[str, Any]) -> dict[str, Any]:
    fields = dict(details)
    if "checksum" in fields:  # formats 3 and 4
        fields["inputs"] = {"events": fields.pop("checksum")}
    if items := fields.pop("items", None):  # format 4's one companion
        fields["companions"] = {catalog.ITEMS: items}
    if "allowed" in fields:  # format 4's lists
        fields["spec"], fields["definition"] = fields.pop("source"), fields.pop("model")
        fields["inputs"]["links"] = fields.pop("table_revision") or ""
        fields["inputs"]["filters"] = fields.pop("allowed")
        del fields["metric"], fields["of"]
    return fields
