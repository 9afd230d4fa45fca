"""Turn ratings, however they are kept, into one staged DuckDB table."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlsim.reading.columns import guess_columns
from sqlsim.reading.options import Options

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

__all__ = ["Options", "Staged", "read", "read_labels"]


@dataclass(frozen=True)
class Staged:
    columns: dict[str, str]
    has_rating: bool
    has_time: bool
    read: int
    left_out: int


def _relation(source: Any, connection: DuckDBPyConnection) -> Any:
    if isinstance(source, str | os.PathLike):
        path = str(source)
        return (
            connection.read_parquet(path) if path.endswith("parquet") else connection.read_csv(path)
        )
    import pyarrow as pa

    if isinstance(source, dict):
        source = [(u, i, r) for u, row in source.items() for i, r in row.items()]
    if not hasattr(source, "__arrow_c_stream__"):
        names = ["user", "item", "rating", "time"]
        source = pa.Table.from_pylist([dict(zip(names, row, strict=False)) for row in source])
    return connection.from_arrow(pa.table(source))


def read(source: object, connection: DuckDBPyConnection, options: Options) -> Staged:
    relation = _relation(source, connection)
    roles = ("user", "item", "rating", "time")
    columns = guess_columns(relation.columns) or dict(zip(roles, relation.columns, strict=False))
    columns |= {
        role: getattr(options, role) for role in roles if getattr(options, role) is not None
    }
    columns = {role: name for role, name in columns.items() if name}
    user, item, rating, time = (f'"{columns[r]}"' if r in columns else "NULL" for r in roles)
    if "time" in columns and relation[columns["time"]].types[0] == "BIGINT":
        time = f"make_timestamp({time} * 1000000)"
    relation.create_view("source")
    connection.execute(
        f"CREATE OR REPLACE TEMP TABLE staged AS SELECT {user} AS user_id, {item} AS item_id,"
        f" {rating}::DOUBLE AS rating, {time}::TIMESTAMP AS rated_at FROM source; DROP VIEW source"
    )
    count = len(connection.table("staged"))
    empty = "user_id IS NULL OR item_id IS NULL" + " OR rating IS NULL" * ("rating" in columns)
    ((left_out,),) = connection.execute(f"DELETE FROM staged WHERE {empty}").fetchall()
    return Staged(columns, "rating" in columns, "time" in columns, count, left_out)


def read_labels(source: object, connection: DuckDBPyConnection) -> dict[str, str]:
    rows = source.items() if isinstance(source, dict) else _relation(source, connection).fetchall()
    return {str(row[0]): str(row[1]) for row in rows}
