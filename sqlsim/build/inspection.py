"""What a source holds, what a build would cost, and which indexes it lacks."""

from dataclasses import dataclass

from sqlsim.query.plans import Plan
from sqlsim.routes.choosing import build_seconds
from sqlsim.source.dataset import Dataset
from sqlsim.source.outsized import find_outsized, outsized_hints


@dataclass(frozen=True)
class Inspection:
    """What `Ratings.inspect` found."""

    source: str
    rows: int
    left_out: int  # for a missing id, a missing or unusable rating, or weights that total nothing
    repeats: int  # rows merged into another of the same pair
    over_cap: int  # ratings past max_per_user
    ratings: int
    users: int
    items: int
    joined_rows: dict[str, int]  # the size of the self-join, for each axis
    build_seconds: dict[str, float]
    missing_indexes: list[str]  # the SQL that would add each
    hints: tuple[str, ...] = ()  # on users who are best left out


def inspect(data: Dataset, name: str) -> Inspection:
    [(rows, usable, pairs, counted, ratings)] = data.rows("checks.counts")
    [(items, user_join)] = data.rows("checks.join_size", Plan("users"))
    [(users, item_join)] = data.rows("checks.join_size", Plan("items"))
    joined = {"users": int(user_join), "items": int(item_join)}
    return Inspection(
        source=name,
        rows=rows,
        left_out=rows - usable + pairs - counted,
        repeats=usable - pairs,
        over_cap=counted - ratings,
        ratings=ratings,
        users=users,
        items=items,
        joined_rows=joined,
        build_seconds={axis: round(build_seconds(size), 1) for axis, size in joined.items()},
        missing_indexes=missing_indexes(data),
        hints=outsized_hints(find_outsized(data), data),
    )


def missing_indexes(data: Dataset) -> list[str]:
    """A live query looks rows up by user and by item."""
    schema, db = data.schema, data.db
    if not (db.dialect.indexed and schema.table and schema.table.kind == "table"):
        return []
    table, quote = schema.table, db.dialect.quote
    leading = db.indexed_columns(table)
    user, item = schema.user.column, schema.item.column
    covered = [schema.rating, None if schema.unique else schema.time]
    suffixes = {
        ids.column: ids.suffix if ids.suffix.startswith(" COLLATE") else ""
        for ids in (schema.user, schema.item)
    }
    statements = []
    for first, second in ((user, item), (item, user)):
        if first not in leading:
            name, on = quote(f"{table.name}_by_{first}"), db.qualified(table)
            if db.dialect.name == "sqlite":  # where the schema goes with the index's name
                name, on = quote(table.schema, f"{table.name}_by_{first}"), quote(table.name)
            keys = [quote(each) + suffixes[each] for each in (first, second)]
            columns = ", ".join([*keys, *(quote(each) for each in covered if each)])
            statements.append(f"CREATE INDEX {name} ON {on} ({columns});")
    return statements
