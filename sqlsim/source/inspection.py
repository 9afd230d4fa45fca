"""What a source holds, what a build would cost, and which indexes it lacks."""

from dataclasses import dataclass

from sqlsim.compute.costs import seconds
from sqlsim.source.origin import Origin


@dataclass(frozen=True)
class Inspection:
    source: str
    rows: int
    left_out: int  # for a missing id, or a missing or unusable rating
    repeats: int  # rows merged into another of the same pair
    over_cap: int  # ratings past max_per_user
    ratings: int
    users: int
    items: int
    joined_rows: dict[str, int]  # the size of the self-join, for each axis
    build_seconds: dict[str, float]
    missing_indexes: list[str]  # the SQL that would add each


def inspect(origin: Origin) -> Inspection:
    [(rows, usable, pairs, ratings, users, items, user_join, item_join)] = origin.rows(
        "inspect", "users"
    )
    joined = {"users": int(user_join or 0), "items": int(item_join or 0)}
    return Inspection(
        source=str(origin.spec),
        rows=rows,
        left_out=rows - usable,
        repeats=usable - pairs,
        over_cap=pairs - ratings,
        ratings=ratings,
        users=users,
        items=items,
        joined_rows=joined,
        build_seconds={
            axis: round(min(seconds(size).values()), 1) for axis, size in joined.items()
        },
        missing_indexes=missing_indexes(origin),
    )


def missing_indexes(origin: Origin) -> list[str]:
    """A live query looks rows up by user and by item."""
    source, db = origin.source, origin.db
    if not (db.dialect.indexed and source.table and source.table.kind == "table"):
        return []
    table, quote = source.table, db.dialect.quote
    leading = {index.columns[0] for index in db.indexes(table)}
    user, item = source.user.column, source.item.column
    covered = [source.rating, source.time if source.reads_time else None]
    suffixes = {
        ids.column: ids.suffix if db.dialect.loose_types else ""
        for ids in (source.user, source.item)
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
