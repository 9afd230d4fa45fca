"""What the database says of a source today: its columns' true names and their types.

A user's unique key is no part of it: a key may be deferred, miss inheriting tables, or be dropped.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlsim.engines.base import Database, Relation
from sqlsim.errors import Error, Option, unknown
from sqlsim.models.metric.metric_files import Kind
from sqlsim.models.parameters import count
from sqlsim.query.dialects import Dialect
from sqlsim.query.user_sql import single_select
from sqlsim.source.ids import Ids, kind_of
from sqlsim.source.source import Source

LOADED = "table", "ratings", "user_id", "item_id"  # what `load` makes
EVIDENCE = "sqlsim_evidence"  # and its other kinds of event
NO_TIMES = "'', 'NaN', 'nan', 'NaT', 'inf', 'infinity', 'Infinity', '-infinity'"


@dataclass(frozen=True)
class Schema:
    relation: str  # a quoted name, or a query in brackets
    table: Relation | None
    user: Ids
    item: Ids
    kind: Kind
    rating: str | None  # the column of ratings or of weights
    time: str | None
    duplicates: str
    max_per_user: int | None
    rating_may_be_text: bool = False
    unique: bool = False  # the rows are ours, and no (user, item) pair comes twice
    clean: bool = False  # no row has to be left out
    carries_time: bool = False  # past the merge
    time_kind: str = ""  # "date", "number" or "text", if its type has values that are no time
    event: str | None = None  # the column of kinds
    goal: tuple[str, ...] = ()
    evidence: str | None = None  # the relation of the other kinds, where they are kept apart
    carries_evidence: bool = False  # into a snapshot and a checksum

    def ids(self, axis: str) -> Ids:
        return self.user if axis == "users" else self.item

    def type_of(self, axis: str, dialect: Dialect) -> str:
        """For a function's signature, where PostgreSQL can look up a type that we do not know."""
        ids = self.ids(axis)
        return ids.declared or f"{self.relation}.{dialect.quote(ids.column)}%TYPE"

    def rating_sql(self, dialect: Dialect) -> str:
        column = f"source.{dialect.quote(self.rating)}" if self.rating else "1"
        if self.rating_may_be_text:
            return dialect.text_as_number.format(column)
        # SQLite would cast stray text to 0, so there the cast comes after the test of the value.
        is_raw = dialect.loose_types and self.rating
        return column if is_raw else f"CAST({column} AS {dialect.double})"

    def kind_sql(self, dialect: Dialect) -> str:
        column = f"source.{dialect.quote(self.event)}"
        if dialect.coerces:
            return Ids("", "text", "text", coerced=True).exactly(column)
        return f"CAST({column} AS {dialect.text})"

    def time_sql(self, dialect: Dialect) -> str:
        """NULL for a value that stands for no time."""
        # The plus keeps a sqlite3 connection's own converters off the column.
        time = f"{'+' * dialect.loose_types}source.{dialect.quote(self.time)}"
        if self.clean or not self.time_kind:
            return time
        if self.time_kind == "date":
            is_time = dialect.is_finite.format(time)
        elif self.time_kind == "number":
            number = dialect.text_as_number if dialect.loose_types else "CAST({0} AS {1})"
            time = number.format(time, dialect.double)
            is_time = f"abs({time}) < 1e300"
        else:
            time = time if dialect.loose_types else f"CAST({time} AS {dialect.text})"
            is_time = f"{time} NOT IN ({NO_TIMES}{', 9e999' * dialect.loose_types})"
        return f"CASE WHEN {is_time} THEN {time} END"

    @property
    def keeps_time(self) -> bool:
        return bool(self.time and (self.max_per_user or self.carries_time))

    @property
    def picks_latest(self) -> bool:
        return self.duplicates == "latest" and bool(self.rating) and not self.unique

    @property
    def reads_time(self) -> bool:
        return self.keeps_time or self.picks_latest

    def to_json(self) -> dict[str, Any]:
        """What the source does not say itself."""
        kept = {"table", "user", "item", "rating", "time", "time_kind", "rating_may_be_text"}
        kept |= {"unique", "clean", "carries_time", "event", "evidence", "carries_evidence"}
        return {name: value for name, value in asdict(self).items() if name in kept}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any], source: Source, db: Database) -> "Schema":
        table = fields["table"] and Relation(*fields["table"])
        known = {**fields, "table": table, "relation": db.qualified(table) if table else None}
        known |= {role: Ids.from_json(fields[role]) for role in ("user", "item")}
        known["evidence"] = fields.get("evidence") and _evidence_beside(table, db)
        given = {name: value for name, value in known.items() if value is not None}
        return replace(describe(source, db.dialect), **given)


def describe(source: Source, dialect: Dialect) -> Schema:
    """A source taken at its word, for printing SQL with no database at hand."""
    if source.rating and source.weight:
        rating, weight = Option("rating"), Option("weight")
        raise Error("Name ", rating, " for how good, or ", weight, " for how much, but not both.")
    if bool(source.event) != bool(source.goal):
        event, goal = Option("event"), Option("goal")
        raise Error("Name the column of kinds with ", event, ", and with ", goal, " what counts.")
    table = None if source.query else Relation(source.schema, str(source.table), "table", False)
    return Schema(
        dialect.quote(table.schema, table.name) if table else single_select(str(source.query)),
        table,
        Ids(source.user or "user_id"),
        Ids(source.item or "item_id"),
        source.kind,
        source.rating or source.weight,
        source.time,
        source.rule,
        source.max_per_user and count("max_per_user", source.max_per_user),
        rating_may_be_text=dialect.loose_types and bool(source.rating or source.weight),
        time_kind="text" if dialect.loose_types and source.time else "",
        event=source.event,
        goal=source.goal,
    )


def resolve(source: Source, db: Database) -> Schema:
    """Check the source against the database, and learn its types."""
    relation, table = source.relation(db)
    columns = db.columns(relation)

    def column(name: str | None) -> str:
        matches = [each for each in columns if each.lower() == str(name).lower()]
        if not matches:
            raise unknown("column", name, columns, f" in {source}")
        return name if name in matches else matches[0]

    def ids(name: str) -> Ids:
        declared, suffix = db.id_type(relation, db.dialect.quote(name), columns[name])
        kind = "uuid_hex" if name in source.hex_uuids and declared != "uuid" else kind_of(declared)
        return Ids(name, declared, kind, suffix, db.dialect.loose_types, db.dialect.coerces)

    user, item = column(source.user), column(source.item)
    if user == item:
        raise Error(f"The user and the item are both the column {user!r}. Name two columns.")
    described = describe(source, db.dialect)
    rating = described.rating and column(described.rating)
    time = source.time and column(source.time)
    loaded = bool(table and table.ours and (table.kind, table.name, user, item) == LOADED)
    return replace(
        described,
        relation=relation,
        table=table,
        user=ids(user),
        item=ids(item),
        rating=rating,
        time=time,
        event=source.event if loaded else source.event and column(source.event),
        evidence=_evidence_beside(table, db) if table and loaded and source.event else None,
        time_kind=described.time_kind or (_time_kind(columns[time]) if time else ""),
        rating_may_be_text=bool(rating and _may_be_text(columns[rating])),
        unique=loaded,
        clean=loaded and _is_clean(rating, relation, db),
    )


def _evidence_beside(loaded: Relation, db: Database) -> str:
    return db.qualified(loaded._replace(name=EVIDENCE))


def _may_be_text(declared: str) -> bool:
    return kind_of(declared) == "text" or declared.startswith("ENUM") or not declared


def _time_kind(declared: str) -> str:
    if _may_be_text(declared):
        return "text"
    if kind_of(declared) == "real" or declared.startswith("numeric"):  # PostgreSQL's has NaN
        return "number"
    return "date" if declared.upper().startswith(("DATE", "TIMESTAMP")) else ""


def _is_clean(rating: str | None, loaded: str, db: Database) -> bool:
    """Its constraints keep out what other sources have to filter. Ratings are all or none."""
    if rating != "rating":
        return not rating
    return db.value(f"SELECT rating FROM {loaded} LIMIT 1") is not None
