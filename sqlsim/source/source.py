"""Which rows are the ratings, as the user names them. A stored table remembers this."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from sqlsim.engines.base import Database, Relation
from sqlsim.errors import Error, Option, unknown
from sqlsim.models.metric.metric_files import Kind
from sqlsim.query.user_sql import single_select
from sqlsim.reading.headers import guess_columns

Duplicates = Literal["latest", "mean", "sum", "max", "error"]
DUPLICATES: tuple[Duplicates, ...] = get_args(Duplicates)


@dataclass(frozen=True)
class Source:
    table: str | None = None
    schema: str | None = None
    query: str | None = None
    user: str | None = None
    item: str | None = None
    rating: str | None = None
    weight: str | None = None
    time: str | None = None
    duplicates: str | None = None
    max_per_user: int | None = None
    hex_uuids: tuple[str, ...] = ()  # columns that a framework shows as UUIDs

    def __str__(self) -> str:
        return ".".join(filter(None, (self.schema, self.table))) or "the query"

    @property
    def kind(self) -> Kind:
        """The sum of a pair's bare rows is a count, and so a weight."""
        if self.rating:
            return "ratings"
        return "weights" if self.weight or self.duplicates == "sum" else "pairs"

    @property
    def rule(self) -> str:
        """How a repeated pair is resolved."""
        if self.duplicates is None:
            return "sum" if self.weight else "latest" if self.time else "mean"
        if self.duplicates not in DUPLICATES:
            raise unknown("rule", self.duplicates, DUPLICATES, " for ", Option("duplicates"))
        if self.duplicates == "latest" and not self.time:
            latest = Option("duplicates", "latest")
            raise Error(latest, " needs a time column. Name one, or choose another rule.")
        return self.duplicates

    def relation(self, db: Database) -> tuple[str, Relation | None]:
        """What to read from, and the table if it is one."""
        if self.query is not None:
            return single_select(str(self.query)), None
        table = db.table(str(self.table), self.schema)
        return db.qualified(table), table


def with_guessed_columns(source: Source, db: Database) -> Source:
    """Once the user and item are both named, only named columns are used."""
    if source.user and source.item:
        return source
    relation, _ = source.relation(db)
    columns = db.columns(relation)
    given = {role: getattr(source, role) for role in ("user", "item", "rating", "weight", "time")}
    named = {str(name).lower() for name in given.values() if name}
    guessed = guess_columns([name for name in columns if name.lower() not in named])
    roles = {role: given[role] or guessed.get(role) for role in given}
    if missing := [role for role in ("user", "item") if not roles[role]]:
        raise Error(
            f"Cannot tell which column of {source} is the {' or the '.join(missing)}.",
            " Name it with ",
            *[part for role in missing for part in (" and ", Option(f"{role}="))][1:],
            f", from: {', '.join(columns)}.",
        )
    if roles["rating"] and not source.rating:
        rated = f"source.{db.dialect.quote(roles['rating'])} IS NOT NULL"
        rows = f"SELECT 1 FROM {relation} AS source"
        # An empty table's ratings are still to come.
        unused = not db.rows(f"{rows} WHERE {rated} LIMIT 1") and db.rows(f"{rows} LIMIT 1")
        if unused or source.weight:
            roles["rating"] = None
    return replace(source, **roles)  # type: ignore[arg-type]
