"""Which rows are the ratings: as the user names them, and as the database has them."""

import re
from dataclasses import dataclass, replace

from sqlsim.engines.base import Database, Relation
from sqlsim.errors import Error, unknown
from sqlsim.models.parameters import count
from sqlsim.query.dialects import Dialect
from sqlsim.query.expressions import balanced, words
from sqlsim.reading.headers import guess_columns
from sqlsim.source.ids import Ids, kind_of

DUPLICATES = ("latest", "mean", "sum", "max", "error")
LOADED = "table", "ratings", "user_id", "item_id"  # what `load` makes
QUOTED_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/""", re.DOTALL)


@dataclass(frozen=True)
class Spec:
    """What a stored table remembers of its source."""

    table: str | None = None
    schema: str | None = None
    query: str | None = None
    user: str | None = None
    item: str | None = None
    rating: str | None = None
    time: str | None = None
    duplicates: str | None = None
    max_per_user: int | None = None
    hex_uuids: tuple[str, ...] = ()  # columns that SQLAlchemy shows as UUIDs

    def __str__(self) -> str:
        return ".".join(filter(None, (self.schema, self.table))) or "the query"


@dataclass(frozen=True)
class Source:
    relation: str  # a quoted name, or a query in brackets
    user: Ids
    item: Ids
    rating: str | None = None
    time: str | None = None
    duplicates: str = "mean"
    max_per_user: int | None = None
    rating_may_be_text: bool = False
    unique: bool = False  # no (user, item) pair comes twice
    clean: bool = False  # no row has to be left out
    carries_time: bool = False  # past the merge, to be loaded
    table: Relation | None = None

    def ids(self, axis: str) -> Ids:
        return self.user if axis == "users" else self.item

    def rating_sql(self, dialect: Dialect) -> str | None:
        if not self.rating:
            return None
        column = f"source.{dialect.quote(self.rating)}"
        return dialect.text_as_number.format(column) if self.rating_may_be_text else column

    @property
    def keeps_time(self) -> bool:
        return bool(self.time and (self.max_per_user or self.carries_time))

    @property
    def reads_time(self) -> bool:
        picks_latest = self.duplicates == "latest" and self.rating and not self.unique
        return self.keeps_time or bool(picks_latest)


def duplicates_rule(duplicates: str | None, has_time: bool) -> str:
    if duplicates is None:
        return "latest" if has_time else "mean"
    if duplicates not in DUPLICATES:
        raise unknown("rule", duplicates, DUPLICATES, " for duplicates")
    if duplicates == "latest" and not has_time:
        raise Error("duplicates='latest' needs a time column. Name one, or choose another rule.")
    return duplicates


def single_select(query: str, remedy: str = "") -> str:
    """The query in brackets, where it can be nothing but one SELECT."""
    bare = QUOTED_OR_COMMENT.sub(lambda part: " " * len(part[0]), query)
    if bare.rstrip().endswith(";"):
        query, bare = query[: bare.rindex(";")], bare[: bare.rindex(";")]
    if (
        ";" in bare
        or not balanced(bare)
        or not re.match(r"(?i)[\s(]*(select|with|from|values)\b", bare)
    ):
        raise Error(
            f"A query must be one SELECT statement, which {query!r} is not. {remedy}".strip()
        )
    return f"(\n{query.strip()}\n)"


def bare_names(relation: str) -> set[str]:
    """The names in a query that have no table's name before them, in lower case."""
    if not relation.startswith("("):
        return set()
    bare = QUOTED_OR_COMMENT.sub(lambda part: part[0][1:-1] if part[0][0] == '"' else " ", relation)
    return set(words(bare.lower()))


def describe(spec: Spec, dialect: Dialect) -> Source:
    """A source taken at its word, for printing SQL with no database at hand."""
    return Source(
        single_select(str(spec.query)) if spec.query else dialect.quote(spec.schema, spec.table),
        Ids(spec.user or "user_id"),
        Ids(spec.item or "item_id"),
        spec.rating,
        spec.time,
        duplicates_rule(spec.duplicates, bool(spec.time)),
        spec.max_per_user and count("max_per_user", spec.max_per_user),
        rating_may_be_text=dialect.loose_types,
    )


def with_guessed_columns(spec: Spec, db: Database) -> Spec:
    """Once the user and item are both named, only named columns are used."""
    if spec.user and spec.item:
        return spec
    relation, _ = _relation(spec, db)
    columns = db.columns(relation)
    named = {str(name).lower() for name in (spec.user, spec.item, spec.rating, spec.time) if name}
    guessed = guess_columns([name for name in columns if name.lower() not in named])
    roles = {
        role: getattr(spec, role) or guessed.get(role)
        for role in ("user", "item", "rating", "time")
    }
    if missing := [role for role in ("user", "item") if not roles[role]]:
        raise Error(
            f"Cannot tell which column of {spec} is the {' or the '.join(missing)}. Name it, from:"
            f" {', '.join(columns)}."
        )
    if roles["rating"] and not spec.rating:
        rated = f"source.{db.dialect.quote(roles['rating'])} IS NOT NULL"
        rows = f"SELECT 1 FROM {relation} AS source"
        # An empty table's ratings are still to come.
        if not db.rows(f"{rows} WHERE {rated} LIMIT 1") and db.rows(f"{rows} LIMIT 1"):
            roles["rating"] = None
    return replace(spec, **roles)  # type: ignore[arg-type]


def resolve(spec: Spec, db: Database) -> Source:
    """Check the source against the database, and learn its types and keys."""
    relation, table = _relation(spec, db)
    columns = db.columns(relation)

    def column(name: str | None) -> str:
        matches = [each for each in columns if each.lower() == str(name).lower()]
        if not matches:
            raise unknown("column", name, columns, f" in {spec}")
        return name if name in matches else matches[0]

    def ids(name: str) -> Ids:
        declared, suffix = db.id_type(relation, db.dialect.quote(name), columns[name])
        kind = "uuid_hex" if name in spec.hex_uuids else kind_of(declared)
        return Ids(name, declared, kind, suffix, db.dialect.loose_types)

    user, item = column(spec.user), column(spec.item)
    if user == item:
        raise Error(f"The user and the item are both the column {user!r}. Name two columns.")
    rating = spec.rating and column(spec.rating)
    loaded = bool(table and table.ours and (table.kind, table.name, user, item) == LOADED)
    return replace(
        describe(spec, db.dialect),
        relation=relation,
        user=ids(user),
        item=ids(item),
        rating=rating,
        time=spec.time and column(spec.time),
        rating_may_be_text=bool(rating and _may_be_text(columns[rating])),
        unique=bool(table and ((loaded and db.is_private) or has_key(db, table, user, item))),
        clean=loaded and _is_clean(rating, relation, db),
        table=table,
    )


def has_key(db: Database, table: Relation, user: str, item: str) -> bool:
    """Whether the database itself keeps a (user, item) pair from coming twice."""
    indexes = db.indexes(table) if table.kind == "table" else []
    return any(index.unique and set(index.columns) <= {user, item} for index in indexes)


def _may_be_text(declared: str) -> bool:
    return kind_of(declared) == "text" or declared.startswith("ENUM") or not declared


def _is_clean(rating: str | None, loaded: str, db: Database) -> bool:
    """Its constraints keep out what other sources have to filter. Ratings are all or none."""
    first = db.rows(f"SELECT rating FROM {loaded} LIMIT 1")
    return not rating or (rating == "rating" and bool(first) and first[0][0] is not None)


def _relation(spec: Spec, db: Database) -> tuple[str, Relation | None]:
    if spec.query is not None:
        return single_select(str(spec.query)), None
    table = db.table(str(spec.table), spec.schema)
    return db.qualified(table), table
