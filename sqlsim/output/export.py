"""Export a query, a view or a table."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

import pyarrow as pa

from sqlsim.engines.base import Database, NotPortable
from sqlsim.engines.duck import DuckDB
from sqlsim.errors import Error, Option, unknown
from sqlsim.output import writers
from sqlsim.output.arrow import arrow_table
from sqlsim.output.frame import tuples
from sqlsim.output.labels import title_of
from sqlsim.output.writers import MAHOUT_FORMS, Target
from sqlsim.progress import working

BATCH = 100_000
SCORES = {"id", "neighbour_id", "score", "overlap"}
TITLES = {"id": "title", "item_id": "title", "neighbour_id": "neighbour_title"}
ORDERS = (
    ({"id", "rank"}, "id, rank"),
    ({"user_id", "rank"}, "user_id, rank"),
    (SCORES, "id, round(score, 12) DESC, overlap DESC, neighbour_id"),
)
# Mahout keeps each pair once, with the lesser id first.
PAIRS = """
    SELECT least(id, neighbour_id) AS item_id_a, greatest(id, neighbour_id) AS item_id_b,
        max(score) AS similarity, min(score) AS other_way
    FROM exported GROUP BY ALL"""


def export(
    db: Database,
    sql: str,
    path: Target,
    format: str | None,
    mahout: str | None,
    labels: Mapping[Any, str] | None = None,
) -> int:
    """Write a query's rows in the order of their lists, and give their count."""
    if mahout not in (None, *MAHOUT_FORMS):
        raise unknown("Mahout form", mahout, MAHOUT_FORMS)
    if labels and (mahout or not db.copies_out):
        why = "Mahout's forms, and exports from Spark, hold no titles."
        raise Error(f"{why} Leave out ", Option("labels"), ".")
    is_bare = mahout == "itemsimilarity"
    if is_bare and (format or str(path).lower().endswith((".parquet", ".json"))):
        why = "itemsimilarity is always tab-separated text."
        raise Error(f"{why} For other formats, use ", Option("mahout", "taste"), ".")
    format = writers.BARE_TSV if is_bare else writers.format_for(path, format)
    if not db.copies_out:
        if mahout or format != "parquet":
            raise Error("From Spark, export writes Parquet only. End the path in .parquet.")
        return db.write_parquet(sql, str(path))
    with closing(DuckDB.private(db.limits())) as scratch, working("Exporting"):
        rows = _titled(fetched(db, sql), labels or {})
        scratch.register("exported", rows)
        query = _as_pairs(scratch, rows) if mahout else _in_order(rows)
        with scratch.driver(query) as connection:
            result = connection.sql(query)  # the method has another name in DuckDB 1.4
            batches = (getattr(result, "to_arrow_reader", None) or result.fetch_arrow_reader)(BATCH)
            if format == "parquet":
                writers.write_parquet(path, batches.schema, batches)
            else:
                writers.write_text(path, format, batches.schema.names, tuples(batches))
        return int(scratch.value(f"SELECT count(*) FROM ({query})"))


def fetched(db: Database, sql: str) -> pa.Table:
    try:
        return db.export(sql)
    except NotPortable:
        return arrow_table(list(db.columns(f"({sql})")), db.rows(sql))


def _titled(rows: pa.Table, labels: Mapping[Any, str]) -> pa.Table:
    """With a title after each column of ids."""
    for column, name in TITLES.items():
        if labels and column in rows.column_names and name not in rows.column_names:
            ids = rows[column].to_pylist()
            titled = pa.array([title_of(id, labels) for id in ids], pa.string())
            rows = rows.add_column(rows.column_names.index(column) + 1, name, titled)
    return rows


def _in_order(rows: pa.Table) -> str:
    fitting = (order for columns, order in ORDERS if columns <= set(rows.column_names))
    order = next(fitting, None)
    return f"FROM exported ORDER BY {order}" if order and rows.num_rows else "FROM exported"


def _as_pairs(scratch: DuckDB, rows: pa.Table) -> str:
    if not set(rows.column_names) >= SCORES:
        raise Error("Mahout's forms hold similarities. Export a view or a stored table of them.")
    scratch.rows(f"CREATE TABLE pairs AS {PAIRS}")
    if scratch.rows(
        "FROM pairs WHERE similarity - other_way > 1e-9 * abs(similarity) + 1e-9 LIMIT 1"
    ):
        raise Error(
            "Mahout's forms hold one score for a pair, and this metric gives one for each "
            "direction. Use a symmetric metric, such as cosine or loglikelihood."
        )
    return "SELECT item_id_a, item_id_b, similarity FROM pairs ORDER BY ALL"
