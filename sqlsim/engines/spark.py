"""Spark, through Spark SQL alone. Ratings and pairs never come to the driver."""

from __future__ import annotations

import math
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NoReturn

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException

from sqlsim.engines.base import MARK, Database, IdType, Relation, Row
from sqlsim.errors import Error
from sqlsim.query.dialects import SPARK

JOINED_ROWS_A_TASK = 100e6
SPARE_PARTITIONS = 8  # for each task, so that their numbers seldom hash to the same one


class Spark(Database):
    dialect = SPARK
    driver_errors = (PySparkException, Py4JError)
    copies_out = False

    @classmethod
    def failure(cls, error: Exception, sql: str | None = None) -> Error:
        """Without the query plan and the JVM's stack."""
        return super().failure(Exception(str(error).strip().partition("\n")[0]), sql)

    def _execute(self, connection: Any, sql: str, values: Mapping[str, object]) -> list[Row]:
        return [tuple(row) for row in connection.sql(str(sql), dict(values) or None).collect()]

    def transaction(self) -> AbstractContextManager[None]:
        return nullcontext()

    def relations(self, schema: str | None = None) -> list[Relation]:
        return [self._relation(schema, name) for name in self._names(schema)]

    def find(self, name: str, schema: str | None = None) -> Relation | None:
        """Describing every table of a metastore would be slow."""
        names = (each for each in self._names(schema) if each.lower() == name.lower())
        return next((self._relation(schema, each) for each in names), None)

    def _names(self, schema: str | None) -> list[str]:
        with self.driver() as spark:
            if schema and not spark.catalog.databaseExists(self._path(schema)):
                return []
        where = f" IN {self._path(schema)}" if schema else ""
        return [
            name
            for _, name, temporary in self.rows(f"SHOW TABLES{where}")
            if not (schema and temporary)
        ]

    def _path(self, schema: str | None, name: str | None = None) -> str:
        return self.dialect.quote(*(schema or "").split("."), name)

    def _described(self, schema: str | None, name: str) -> tuple[str, str]:
        """Its kind and its comment. A temporary view can keep one only on a column."""
        path = self._path(schema, name)
        with self.driver() as spark:
            described = spark.catalog.getTable(path)
        if described.tableType in ("VIEW", "TEMPORARY"):
            return "view", self.rows(f"DESCRIBE {path}")[0][2] or ""
        return "table", described.description or ""

    def _relation(self, schema: str | None, name: str) -> Relation:
        kind, comment = self._described(schema, name)
        return Relation(schema, name, kind, comment.startswith(MARK))

    def qualified(self, relation: Relation) -> str:
        return self._path(relation.schema, relation.name)

    def columns(self, relation: str) -> dict[str, str]:
        sql = f"SELECT * FROM {relation} AS source"
        with self.driver(sql) as spark:
            return dict(spark.sql(sql).dtypes)

    def id_type(self, relation: str, column: str, declared: str) -> IdType:
        collated = declared.startswith("string collate")
        return IdType("string", " COLLATE UTF8_BINARY") if collated else IdType(declared)

    def indexed_columns(self, table: Relation) -> set[str]:
        return set()

    def checksum(self, sql: str) -> str:
        total = "sum(CAST(xxhash64(*) AS DECIMAL(38, 0)))"
        return str(self.value(f"SELECT {total} FROM ({sql}) AS each"))

    def tasks_for(self, joined_rows: Callable[[], float]) -> int:
        """Few enough that each task sums many rows for a pair before the shuffle."""
        return self.whole_rounds(joined_rows() / JOINED_ROWS_A_TASK)

    def whole_rounds(self, tasks: float) -> int:
        """At least so many tasks, and as many for each core."""
        with self.driver() as spark:
            cores = int(spark.sparkContext.defaultParallelism)
        return cores * math.ceil(max(tasks, 1) / cores)

    def notes(self, name: str | None = None) -> dict[str, str]:
        names = (each for each in self._names(None) if not name or each.lower() == name.lower())
        comments = {each: self._described(None, each)[1] for each in names}
        return {
            each: text[len(MARK) :]
            for each, text in comments.items()
            if text.startswith(f"{MARK} ")
        }

    def annotate(self, name: str, note: str) -> None:
        self.rows(f"COMMENT ON TABLE {self.dialect.quote(name)} IS {self._comment(note)}")

    def _comment(self, note: str) -> str:
        return self.dialect.literal(f"{MARK} {note}")

    def create_view(self, name: str, select: str, note: str) -> None:
        columns = f"id COMMENT {self._comment(note)}, neighbour_id, score, overlap"
        view = f"VIEW {self.dialect.quote(name)} ({columns}) AS\n{select}"
        try:
            self.rows(f"CREATE {view}")
        except Error as error:
            if "INVALID_TEMP_OBJ_REFERENCE" not in str(error):
                raise
            self.rows(f"CREATE TEMPORARY {view}")  # it can last no longer than its source

    @contextmanager
    def computed(self, sql: str) -> Iterator[str]:
        table = f"sqlsim_{uuid.uuid4().hex}"
        try:
            self.rows(f"CREATE TABLE {table} USING parquet COMMENT '{MARK}' AS {sql}")
            yield table
        finally:
            self.rows(f"DROP TABLE IF EXISTS {table}")

    @contextmanager
    def mapped(
        self, work: Callable[..., Any], left: str, right: str, columns: str, tasks: int
    ) -> Iterator[str]:
        """A table of what `work` gives in the executors, from each task's rows of two queries.

        Their column `task` says whose a row is. The rows come in Arrow.
        """
        view = f"sqlsim_{uuid.uuid4().hex}"

        def in_task(one: Any, other: Any) -> Any:  # Spark counts a function's parameters
            return work(one, other)

        with self.driver() as spark:
            one, other = (
                spark.sql(str(query)).repartition(tasks * SPARE_PARTITIONS, "task").groupBy("task")
                for query in (left, right)
            )
            one.cogroup(other).applyInArrow(in_task, columns).createTempView(view)
        try:
            with self.computed(f"SELECT * FROM {view}") as table:
                yield table
        finally:
            self.rows(f"DROP VIEW IF EXISTS {view}")

    def write_parquet(self, sql: str, path: str) -> int:
        """From the executors, to a folder that does not exist yet."""
        with self.driver(sql) as spark:
            spark.sql(str(sql)).write.parquet(path)
            return int(spark.read.parquet(path).count())

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise Error(
            "On Spark, sqlsim moves no rows through the driver. Build a table, and use Spark to"
            " read or write it."
        )

    export = insert = _refuse
