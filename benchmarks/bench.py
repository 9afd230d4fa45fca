"""What every benchmark needs: ratings in a database, a stopwatch, and a row to report."""

import json
import math
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow.parquet as parquet

import sqlsim
from benchmarks.shapes import SHAPES, generate

K = 50
REAL = {
    "ml-latest-small": "SELECT userId, movieId, rating FROM '{}/ml-latest-small/ratings.csv'",
    "movietweetings": "SELECT #1::BIGINT, #2, #3::DOUBLE FROM read_csv("
    "'{}/movietweetings/ratings.dat', sep = '::', header = false, all_varchar = true)",
    "online-retail": "SELECT customer_id::BIGINT, sku, count(*)::DOUBLE"
    " FROM '{}/online-retail/order_lines.parquet'"
    " WHERE customer_id IS NOT NULL AND quantity > 0 GROUP BY ALL",
}
BARE = {"gowalla": "SELECT #1, #2, 1::DOUBLE FROM '{}/gowalla/train.parquet'"}


class Result(NamedTuple):
    work: str
    ours: float
    against: str = ""
    theirs: float | None = None
    unit: str = "s"

    titles = "Work", "sqlsim", "Against", "Theirs", "Theirs / ours"


@dataclass(frozen=True)
class Bench:
    folder: Path  # for generated files
    threads: int
    real_data: Path | None = None

    @property
    def real(self) -> list[str]:
        return [*REAL, *BARE] if self.real_data else []

    def file(self, data: str) -> Path:
        """A shape, or some real data, as Parquet."""
        path = self.folder / f"{data}.parquet"
        if data not in SHAPES and not path.exists():
            rows = (REAL | BARE)[data].format(str(self.real_data).replace("'", "''"))
            duckdb.sql(f"FROM ({rows}) AS t (user_id, item_id, rating)").to_parquet(str(path))
        elif not path.exists():
            parquet.write_table(generate(SHAPES[data]), path)
        return path

    def duckdb(self, data: str, text_ids: bool = False, on_disk: bool = False, **config):
        """A plain table `ratings`, with no key or index."""
        path = self.new_file(f"{data}.duckdb") if on_disk else ":memory:"
        connection = duckdb.connect(path, config={"threads": self.threads, **config})
        connection.execute("SET enable_progress_bar = false")
        ids = (
            "'user-' || user_id AS user_id, 'item-' || item_id AS item_id"
            if text_ids
            else "user_id, item_id"
        )
        rows = f"SELECT {ids}, rating FROM read_parquet(?)"
        return connection.execute(f"CREATE TABLE ratings AS {rows}", [str(self.file(data))])

    def sqlite(self, data: str, indexed: bool = False, text_ids: bool = False):
        with self.duckdb(data, text_ids) as source:
            connection = self.sqlite_of(source.sql("FROM ratings").to_arrow_table(), "ratings")
        for key in ("user_id, item_id", "item_id, user_id") if indexed else ():
            connection.execute(f"CREATE INDEX by_{key[:4]} ON ratings ({key}, rating)")
        return connection

    def sqlite_of(self, rows, table: str) -> sqlite3.Connection:
        """A new file that holds Arrow rows."""
        connection = sqlite3.connect(self.new_file(f"{table}.db"), isolation_level=None)
        types = {"string": "TEXT", "double": "REAL"}
        columns = [f"{each.name} {types.get(str(each.type), 'INTEGER')}" for each in rows.schema]
        insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})"
        with connection:
            connection.execute("BEGIN")
            connection.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            for batch in rows.to_batches(100_000):
                connection.executemany(insert, zip(*batch.to_pydict().values(), strict=True))
        return connection

    def new_file(self, name: str) -> Path:
        (self.folder / name).unlink(missing_ok=True)
        return self.folder / name

    def alone(self, **job) -> dict[str, float]:
        """One build in a process of its own. benchmarks/alone.py has the choices."""
        self.file(job["data"])
        settings = json.dumps({"folder": str(self.folder), "threads": self.threads, **job})
        command = [sys.executable, "-m", "benchmarks.alone", settings]
        return json.loads(subprocess.check_output(command))


def connect(connection, rating: str | None = "rating"):
    return sqlsim.connect(
        connection, table="ratings", user="user_id", item="item_id", rating=rating
    )


def build(connection, metric, of="items", route=None, rating="rating", **parameters):
    """From the table `ratings` to the table `top`."""
    if metric == "recommender":
        return connect(connection, rating).recommender(**parameters).build("top", route=route)
    similarity = connect(connection, rating).similarity(metric, of=of, **parameters)
    return similarity.build("top", k=K, route=route)


def check_agreement(connection) -> None:
    """A race means nothing unless both sides did the same job."""
    best = "SELECT sum(best) FROM (SELECT max(score) AS best FROM {} GROUP BY id) AS lists"
    ours, theirs = (connection.execute(best.format(t)).fetchone()[0] for t in ("top", "peer_top"))
    if not math.isclose(ours, theirs, rel_tol=1e-4):
        raise AssertionError(f"The best scores total {ours} here and {theirs} in the peer's table.")


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def race(*works: Callable[[], object], rounds: int = 5, patience: float = 2) -> list[float]:
    """The best time of each. They take turns: two, and more for up to `patience` seconds."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            if len(taken) < 2 or sum(taken[1:]) < patience:
                taken.append(seconds(work))
    return [min(taken) for taken in times]
