"""The columns that the caller did not name."""

from dataclasses import replace

from sqlsim.engines.base import Database
from sqlsim.errors import Error, Option
from sqlsim.source.source import Source


def with_guessed_columns(source: Source, db: Database) -> Source:
    """Once the user and item are both named, only named columns are used."""
    if source.user and source.item:
        return source
    from sqlsim.reading.headers import guess_columns

    relation, _ = source.relation(db)
    columns = db.columns(relation)
    given = {role: getattr(source, role) for role in ("user", "item", "rating", "weight", "time")}
    named = {str(name).lower() for name in (*given.values(), source.event) if name}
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
